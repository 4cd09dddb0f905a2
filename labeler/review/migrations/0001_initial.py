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
            name="Draft",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField()),
                ("revision", models.PositiveIntegerField()),
                ("work", models.JSONField()),
                ("saved", models.DateTimeField(auto_now=True)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drafts", to="datasets.image"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.BigIntegerField()),
                ("opinions", models.PositiveSmallIntegerField(default=1)),
                ("settles", models.BooleanField(default=False)),
                ("marks", models.JSONField(null=True)),
                ("expires", models.DateTimeField()),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("draft", models.UUIDField(null=True)),
                (
                    "annotation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.annotation",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="leases", to="datasets.image"
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.review"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("review", None)), fields=["user", "expires"], name="unsubmitted_leases"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=80)),
                ("filters", models.JSONField(default=dict)),
                (
                    "order",
                    models.CharField(
                        choices=[
                            ("least-sure", "Least sure first"),
                            ("judge-rejected", "Judge-rejected first"),
                            ("random", "Random"),
                            ("name", "By name"),
                        ],
                        default="name",
                        max_length=16,
                    ),
                ),
                ("opinions", models.PositiveSmallIntegerField(default=1)),
                ("since", models.BigIntegerField(default=0)),
                ("is_by_referral", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="queues", to="projects.project"
                    ),
                ),
                ("referred", models.ManyToManyField(related_name="referrals", to="datasets.image")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "name"), name="queue_name_is_unique"),
                    models.CheckConstraint(condition=models.Q(("opinions__gte", 1)), name="queue_asks_for_an_opinion"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Skip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.BigIntegerField()),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="skips", to="datasets.image"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("image", "user"), name="one_skip_a_person")],
            },
        ),
    ]
