import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("jobs", "0001_initial"),
        ("projects", "0001_initial"),
        ("review", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Certificate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("decision", models.CharField(choices=[("accept", "Accept"), ("reject", "Reject")], max_length=6)),
                ("filters", models.JSONField(default=dict)),
                ("error", models.FloatField()),
                ("confidence", models.FloatField()),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("freezing", "Freezing"),
                            ("auditing", "Being audited"),
                            ("issued", "Issued"),
                            ("revoked", "Revoked"),
                        ],
                        default="freezing",
                        max_length=10,
                    ),
                ),
                ("budget", models.PositiveIntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("ranking", models.JSONField(default=dict)),
                ("sizes", models.JSONField(default=list)),
                ("forecast", models.JSONField(default=list)),
                ("labels", models.JSONField(default=dict)),
                ("issued", models.DateTimeField(null=True)),
                ("evidence", models.JSONField(null=True)),
                ("revoked", models.DateTimeField(null=True)),
                ("revoked_for", models.TextField(blank=True)),
                ("sampled_from", models.PositiveIntegerField(default=0)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="certificates", to="projects.project"
                    ),
                ),
                ("sample", models.ManyToManyField(related_name="+", to="datasets.image")),
                (
                    "sample_queue",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="review.queue"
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
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("place", models.PositiveIntegerField()),
                ("band", models.PositiveSmallIntegerField()),
                ("turn", models.PositiveIntegerField()),
                ("source", models.PositiveSmallIntegerField(null=True)),
                (
                    "outcome",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "right"), (1, "wrong"), (2, "skipped"), (3, "waiting")], null=True
                    ),
                ),
                ("is_covered", models.BooleanField(default=False)),
                ("is_applied", models.BooleanField(default=False)),
                (
                    "certificate",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="certificates.certificate",
                    ),
                ),
                (
                    "mark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.mark"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "answer",
                    models.CharField(
                        blank=True, choices=[("accept", "Accept"), ("reject", "Reject"), ("skip", "Skip")], max_length=6
                    ),
                ),
                ("answered", models.DateTimeField(null=True)),
                (
                    "lease",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.lease"
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="datasets.review"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="audits", to="certificates.entry"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="certificate",
            constraint=models.CheckConstraint(
                condition=models.Q(("confidence__gt", 0), ("confidence__lt", 1), ("error__gt", 0), ("error__lt", 1)),
                name="terms_are_shares",
            ),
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
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("is_applied", True)), fields=["certificate"], name="applied_entries"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("certificate", "mark"), name="mark_is_frozen_once"),
        ),
    ]
