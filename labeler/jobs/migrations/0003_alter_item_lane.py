from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_more"),
    ]

    operations = [
        migrations.AlterField(
            model_name="item",
            name="lane",
            field=models.CharField(
                choices=[
                    ("files", "Files"),
                    ("exports", "Exports"),
                    ("models", "Models"),
                    ("hosted", "Hosted"),
                    ("clicks", "Clicks"),
                ],
                max_length=10,
            ),
        ),
    ]
