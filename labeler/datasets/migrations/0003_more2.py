from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0002_more"),
        ("projects", "0003_project_gold_rate_project_planted_rate"),
    ]

    operations = [
        migrations.AlterField(
            model_name="review",
            name="created",
            field=models.DateTimeField(auto_now_add=True, db_index=True),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["project", "state", "shuffle"], name="datasets_im_project_1b60bd_idx"),
        ),
    ]
