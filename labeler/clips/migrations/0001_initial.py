import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Clip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("scene", models.CharField(max_length=50)),
                (
                    "phase",
                    models.CharField(
                        choices=[("0", "Clutter"), ("1", "Interaction"), ("2", "Clean"), ("ego", "Egocentric")],
                        max_length=3,
                    ),
                ),
                ("is_name_guessed", models.BooleanField(default=False)),
                ("folder", models.TextField(null=True)),
                ("revision", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clips",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Frame",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=9)),
                ("mask", models.CharField(blank=True, max_length=64)),
                ("mask_name", models.TextField(blank=True)),
                ("indices", models.JSONField(default=list)),
                ("accepted_by", models.TextField(blank=True)),
                (
                    "clip",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="frames",
                        to="clips.clip",
                    ),
                ),
                (
                    "image",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="frame",
                        to="datasets.image",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Track",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("index", models.PositiveIntegerField()),
                ("imported", models.JSONField(null=True)),
                ("given", models.JSONField(null=True)),
                ("given_at", models.DateTimeField(null=True)),
                (
                    "clip",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tracks",
                        to="clips.clip",
                    ),
                ),
                (
                    "given_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="datasets.label"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CatalogueObject",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_id", models.CharField(max_length=200)),
                ("name", models.CharField(max_length=200)),
                ("colors", models.JSONField(default=list)),
                ("materials", models.JSONField(default=list)),
                ("functions", models.JSONField(default=list)),
                ("categories", models.JSONField(default=list)),
                ("edited", models.JSONField(default=list)),
                ("object_id", models.TextField(blank=True)),
                ("global_id", models.PositiveIntegerField(null=True)),
                ("questionnaire_path", models.TextField(blank=True)),
                ("data_path", models.TextField(blank=True)),
                ("revision", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="catalogue",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "source_id"), name="object_id_is_unique")],
            },
        ),
        migrations.AddConstraint(
            model_name="clip",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="clip_name_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="clip",
            constraint=models.UniqueConstraint(fields=("project", "folder"), name="one_clip_a_folder"),
        ),
        migrations.AddConstraint(
            model_name="frame",
            constraint=models.UniqueConstraint(fields=("clip", "number"), name="frame_number_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="track",
            constraint=models.UniqueConstraint(fields=("clip", "index"), name="mask_index_is_unique"),
        ),
    ]
