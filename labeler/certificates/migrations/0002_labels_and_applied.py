from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("certificates", "0001_initial"),
        ("datasets", "0005_tallies"),
    ]

    operations = [
        migrations.AddField(
            model_name="certificate",
            name="labels",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="entry",
            name="is_applied",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("is_applied", True)), fields=["certificate"], name="applied_entries"
            ),
        ),
    ]
