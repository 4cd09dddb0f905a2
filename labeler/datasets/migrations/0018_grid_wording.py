from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0017_fewer_key_checks"),
    ]

    operations = [
        migrations.AlterField(
            model_name="review",
            name="action",
            field=models.CharField(
                choices=[
                    ("review", "Reviewed"),
                    ("grid", "Reviewed in the grid"),
                    ("bulk", "Decided in bulk"),
                    ("clear", "Needs new marks"),
                    ("opinion", "Gave a blind opinion"),
                    ("agreement", "Agreed"),
                    ("settlement", "Settled a dispute"),
                    ("dismissal", "Ended a round of blind reviews"),
                    ("approval", "Approved"),
                    ("rework", "Sent back"),
                    ("restore", "Restored a version"),
                    ("audit", "Audited"),
                    ("certify", "Decided by a certificate"),
                    ("revoke", "Certificate revoked"),
                ],
                max_length=12,
            ),
        ),
    ]
