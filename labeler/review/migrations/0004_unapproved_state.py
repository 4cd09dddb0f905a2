from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0003_teamwork"),
    ]

    operations = [
        migrations.AlterField(
            model_name="attempt",
            name="state",
            field=models.CharField(
                choices=[
                    ("unmarked", "No marks yet"),
                    ("unreviewed", "To review"),
                    ("partial", "Partly reviewed"),
                    ("unapproved", "Part awaits approval"),
                    ("rework", "Sent back"),
                    ("collecting", "Awaiting opinions"),
                    ("disputed", "Disputed"),
                    ("pending", "Awaiting approval"),
                    ("reviewed", "Reviewed"),
                    ("rejected", "Rejected"),
                ],
                max_length=12,
            ),
        ),
    ]
