import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_more3"),
        ("projects", "0003_project_gold_rate_project_planted_rate"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "old",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unmarked", "No marks yet"),
                            ("unreviewed", "To review"),
                            ("partial", "Partly reviewed"),
                            ("rework", "Sent back"),
                            ("collecting", "Awaiting opinions"),
                            ("disputed", "Disputed"),
                            ("reviewed", "Reviewed"),
                            ("rejected", "Rejected"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "new",
                    models.CharField(
                        choices=[
                            ("unmarked", "No marks yet"),
                            ("unreviewed", "To review"),
                            ("partial", "Partly reviewed"),
                            ("rework", "Sent back"),
                            ("collecting", "Awaiting opinions"),
                            ("disputed", "Disputed"),
                            ("reviewed", "Reviewed"),
                            ("rejected", "Rejected"),
                        ],
                        max_length=12,
                    ),
                ),
                ("images", models.PositiveIntegerField()),
            ],
        ),
        migrations.AlterField(
            model_name="mark",
            name="basis",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="datasets.mark",
            ),
        ),
        migrations.AlterField(
            model_name="mark",
            name="replaces",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="datasets.mark",
            ),
        ),
        migrations.AlterField(
            model_name="mark",
            name="tag",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="datasets.tag",
            ),
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(
                condition=models.Q(("replaces__isnull", False)), fields=["replaces"], name="marks_with_replaces"
            ),
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(condition=models.Q(("basis__isnull", False)), fields=["basis"], name="marks_with_basis"),
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(condition=models.Q(("tag__isnull", False)), fields=["tag"], name="marks_with_tag"),
        ),
        migrations.AddField(
            model_name="tally",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
    ]
