import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0008_label_schema"),
        ("jobs", "0003_open_jobs"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=80)),
                ("note", models.TextField(blank=True)),
                ("filters", models.JSONField(default=dict)),
                ("made", models.DateTimeField(null=True)),
                ("project_names", models.JSONField(default=dict)),
                ("labels", models.JSONField(default=list)),
                ("keypoints", models.JSONField(default=list)),
                ("groups", models.JSONField(default=dict)),
                ("certificates", models.JSONField(default=list)),
                ("audit", models.JSONField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_done", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
                (
                    "new",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="versions.version"
                    ),
                ),
                (
                    "old",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="versions.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VersionImage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                (
                    "state",
                    models.CharField(
                        max_length=12,
                    ),
                ),
                ("is_rejected", models.BooleanField()),
                ("has_question", models.BooleanField()),
                (
                    "split",
                    models.CharField(blank=True, max_length=5),
                ),
                ("dealt_with", models.TextField(blank=True)),
                ("coco_id", models.BigIntegerField()),
                ("fields", models.JSONField(null=True)),
                ("annotation", models.BigIntegerField(null=True)),
                ("marks", models.JSONField()),
                ("decisions", models.TextField()),
                ("judge_scores", models.JSONField(null=True)),
                ("verdicts", models.JSONField()),
                ("revoked", models.JSONField(null=True)),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.image",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="images",
                        to="versions.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Difference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("images-added", "Images added"),
                            ("images-removed", "Images removed"),
                            ("images-moved", "Images moved to another split"),
                            ("images-finished", "Images finished"),
                            ("images-reopened", "Images no longer finished"),
                            ("images-rejected", "Images rejected"),
                            ("images-described", "Images with another answer or scene"),
                            ("marks-added", "Marks added"),
                            ("marks-removed", "Marks rejected or removed"),
                            ("marks-relabelled", "Marks relabelled"),
                            ("marks-reshaped", "Marks moved or reshaped"),
                            ("marks-edited", "Marks with other attributes"),
                            ("marks-accepted", "Marks accepted"),
                            ("marks-reopened", "Marks no longer accepted"),
                        ],
                        max_length=20,
                    ),
                ),
                ("label", models.TextField(blank=True)),
                ("was", models.TextField(blank=True)),
                ("count", models.PositiveIntegerField()),
                (
                    "comparison",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="differences",
                        to="versions.comparison",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.image",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["comparison", "name"], name="versions_di_compari_31ad86_idx"),
                    models.Index(fields=["image", "comparison"], name="versions_di_image_i_694544_idx"),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="version_name_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="comparison",
            constraint=models.UniqueConstraint(fields=("old", "new"), name="comparison_is_unique"),
        ),
        migrations.AddIndex(
            model_name="versionimage",
            index=models.Index(fields=["version", "name"], name="versions_ve_version_6fa330_idx"),
        ),
        migrations.AddConstraint(
            model_name="versionimage",
            constraint=models.UniqueConstraint(fields=("image", "version"), name="version_image_is_unique"),
        ),
    ]
