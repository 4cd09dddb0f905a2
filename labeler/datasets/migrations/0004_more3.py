from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_more2"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(
                condition=models.Q(("is_current", True)), fields=["image", "label", "decision"], name="current_by_image"
            ),
        ),
    ]
