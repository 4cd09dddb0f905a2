from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("certificates", "0001_initial"),
        ("datasets", "0002_unchecked_image_key"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="entry",
            name="certificate_certifi_78c029_idx",
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("outcome", None)), fields=["certificate", "turn"], name="undrawn_entries"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("outcome__isnull", False)), fields=["certificate", "outcome"], name="drawn_entries"
            ),
        ),
    ]
