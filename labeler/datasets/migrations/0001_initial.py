import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import labeler.datasets.models.annotations


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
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
            name="Annotation",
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
                ("kept", models.JSONField(default=list)),
                ("scene", models.JSONField(null=True)),
                ("answer", models.TextField(blank=True, default="")),
                ("aside", models.BooleanField(default=False)),
                ("source", models.CharField(blank=True, max_length=64)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.annotation",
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
            name="Image",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("stem", models.TextField()),
                ("sha256", models.CharField(max_length=64)),
                ("format", models.CharField(max_length=10)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("orientation", models.PositiveSmallIntegerField(default=1)),
                ("shuffle", models.PositiveIntegerField()),
                ("coco_id", models.BigIntegerField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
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
                        default="unmarked",
                        max_length=12,
                    ),
                ),
                ("is_open", models.BooleanField(default=True)),
                ("version", models.BigIntegerField(default=0)),
                ("sureness", models.FloatField(default=1)),
                ("judge_rejected", models.BooleanField(default=False)),
                ("findings", models.TextField(default="")),
                (
                    "annotation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.annotation",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="images",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="annotation",
            name="image",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="annotations", to="datasets.image"
            ),
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("digest", models.CharField(max_length=64)),
                ("number", models.PositiveIntegerField()),
                ("is_listed", models.BooleanField(default=False)),
                ("place", models.PositiveIntegerField(null=True)),
                ("category", models.JSONField(null=True)),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="datasets.label",
                    ),
                ),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="projects.project")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("instance_id", models.TextField()),
                ("task", models.TextField(blank=True)),
                ("row", models.JSONField()),
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.image"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "action",
                    models.CharField(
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
                ("judge", models.TextField()),
                ("version", models.BigIntegerField()),
                ("opinions", models.PositiveSmallIntegerField(default=1)),
                ("created", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "annotation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.annotation"
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reviews", to="datasets.image"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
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
                (
                    "annotation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.annotation"
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="datasets.question",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("digest", models.CharField(max_length=64)),
                ("number", models.PositiveIntegerField()),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="projects.project")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("shape", models.CharField(max_length=10)),
                ("geometry", models.JSONField()),
                ("color", models.TextField(null=True)),
                ("score", models.FloatField(null=True)),
                ("mask", models.JSONField(null=True)),
                ("extra", models.JSONField(default=dict)),
                ("strap", models.JSONField(null=True)),
                ("is_current", models.BooleanField(default=False)),
                (
                    "decision",
                    models.CharField(blank=True, choices=[("accept", "Accept"), ("reject", "Reject")], max_length=6),
                ),
                ("judge_score", models.FloatField(null=True)),
                (
                    "annotation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.annotation"
                    ),
                ),
                (
                    "basis",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.mark",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="marks",
                        to="datasets.image",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="marks",
                        to="datasets.label",
                    ),
                ),
                (
                    "replaces",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.mark",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="datasets.tag",
                    ),
                ),
            ],
            bases=(labeler.datasets.models.annotations.StoredMark, models.Model),
        ),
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
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "subject",
                    models.CharField(
                        choices=[("mark", "Mark"), ("annotation", "Annotation"), ("image", "Image")], max_length=10
                    ),
                ),
                ("decision", models.CharField(choices=[("accept", "Accept"), ("reject", "Reject")], max_length=6)),
                (
                    "judge_kind",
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
                ("judge", models.TextField()),
                ("advisory", models.BooleanField(default=False)),
                ("score", models.FloatField(null=True)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("wrong-label", "Wrong label"),
                            ("loose", "Loose"),
                            ("duplicate", "Duplicate"),
                            ("not-there", "Not there"),
                        ],
                        max_length=12,
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                ("criteria", models.JSONField(default=list)),
                ("evidence", models.JSONField(default=list)),
                ("signals", models.JSONField(default=dict)),
                ("chance", models.FloatField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("is_revoked", models.BooleanField(default=False)),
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="verdicts", to="datasets.image"
                    ),
                ),
                (
                    "mark",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="datasets.mark",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="datasets.review",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["project", "stem"], name="datasets_im_project_f4f907_idx"),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("coco_id__isnull", False)), fields=["project", "coco_id"], name="with_coco_id"
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["project", "state", "name"], name="datasets_im_project_39df9d_idx"),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["project", "state", "shuffle"], name="datasets_im_project_1b60bd_idx"),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("findings", ""), _negated=True), fields=["project", "name"], name="with_findings"
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(condition=models.Q(("is_open", True)), fields=["project", "name"], name="open_by_name"),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("is_open", True)), fields=["project", "sureness", "id"], name="open_by_sureness"
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("is_open", True)), fields=["project", "shuffle", "id"], name="open_by_shuffle"
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("is_open", True)),
                fields=["project", "-judge_rejected", "sureness", "id"],
                name="open_by_judge",
            ),
        ),
        migrations.AddConstraint(
            model_name="image",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="image_name_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("project", "digest"), name="label_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("project", "instance_id"), name="question_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(fields=("question", "author_kind", "author"), name="score_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="tag",
            constraint=models.UniqueConstraint(fields=("project", "digest"), name="tag_is_unique"),
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(
                condition=models.Q(("is_current", True)), fields=["label", "decision", "score"], name="current_marks"
            ),
        ),
        migrations.AddIndex(
            model_name="mark",
            index=models.Index(
                condition=models.Q(("is_current", True)), fields=["image", "label", "decision"], name="current_by_image"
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
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("annotation", None), ("mark__isnull", False), ("subject", "mark")),
                    models.Q(("annotation__isnull", False), ("mark", None), ("subject", "annotation")),
                    models.Q(("annotation", None), ("mark", None), ("subject", "image")),
                    _connector="OR",
                ),
                name="verdict_has_one_subject",
            ),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.CheckConstraint(
                condition=models.Q(("decision__in", ["accept", "reject"])), name="verdict_accepts_or_rejects"
            ),
        ),
    ]
