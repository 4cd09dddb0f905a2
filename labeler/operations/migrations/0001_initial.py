from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "lane",
                    models.CharField(
                        choices=[
                            ("files", "Files"),
                            ("exports", "Exports"),
                            ("models", "Models"),
                            ("hosted", "Hosted"),
                            ("clicks", "Clicks"),
                        ],
                        max_length=10,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("seen", models.DateTimeField()),
            ],
        ),
    ]
