from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0003_alter_item_lane"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="final_counts",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="revision",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
