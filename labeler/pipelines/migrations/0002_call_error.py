from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("pipelines", "0001_initial")]

    operations = [migrations.RenameField("call", "problem", "error")]
