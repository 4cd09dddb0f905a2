import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0015_mark_count"),
        ("teamwork", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="notice",
            name="review",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.review"
            ),
        ),
    ]
