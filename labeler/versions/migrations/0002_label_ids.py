from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("versions", "0001_initial")]

    operations = [migrations.AddField("version", "label_ids", models.JSONField(default=list))]
