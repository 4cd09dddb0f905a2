import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LinkedFile",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("path", models.TextField()),
                ("stamp", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("instance_id", models.TextField()),
                ("task", models.TextField(blank=True)),
                ("row", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "author_kind",
                    models.CharField(
                        choices=[
                            ("person", "Person"),
                            ("model", "Model"),
                            ("import", "Import"),
                            ("rule", "Rule"),
                            ("certificate", "Certificate"),
                        ],
                        max_length=12,
                    ),
                ),
                ("author", models.TextField()),
                ("witnesses", models.JSONField()),
                ("overall", models.FloatField()),
                ("answer_reward", models.FloatField()),
                ("annotation_reward", models.FloatField()),
            ],
        ),
        migrations.AddField(
            model_name="annotation",
            name="answer",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="image",
            name="coco_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="label",
            name="category",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="verdict",
            name="chance",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="verdict",
            name="is_revoked",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="verdict",
            name="signals",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="review",
            name="action",
            field=models.CharField(
                choices=[
                    ("review", "Reviewed"),
                    ("grid", "Reviewed in the grid"),
                    ("bulk", "Decided in bulk"),
                    ("opinion", "Gave a blind opinion"),
                    ("agreement", "Agreed"),
                    ("settlement", "Settled a dispute"),
                    ("rework", "Sent back"),
                    ("restore", "Restored a version"),
                    ("audit", "Audited"),
                    ("certify", "Decided by a certificate"),
                    ("revoke", "Certificate revoked"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("coco_id__isnull", False)), fields=["project", "coco_id"], name="with_coco_id"
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="image",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.image"
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="questions",
                to="projects.project",
            ),
        ),
        migrations.AddField(
            model_name="score",
            name="annotation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.annotation"
            ),
        ),
        migrations.AddField(
            model_name="score",
            name="question",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="scores",
                to="datasets.question",
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("project", "instance_id"), name="question_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(fields=("question", "author_kind", "author"), name="score_is_unique"),
        ),
    ]
