from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_project_has_clips"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="gold_rate",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="project",
            name="planted_rate",
            field=models.FloatField(default=0.5),
        ),
    ]
