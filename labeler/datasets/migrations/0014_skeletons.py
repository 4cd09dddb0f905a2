from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0013_label_tallies")]

    operations = [
        migrations.AddIndex(
            "mark", models.Index(fields=["id"], condition=models.Q(shape="skeleton"), name="skeletons")
        ),
    ]
