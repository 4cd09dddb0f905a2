from typing import Any

import django.db.models.expressions
import django.db.models.functions.comparison
from django.db import migrations, models

from labeler.datasets.recount_marks import recount_marks


def count_marks(apps: Any, schema_editor: Any) -> None:
    recount_marks(*(apps.get_model("datasets", name)._base_manager.all() for name in ("Image", "Mark")))


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0014_skeletons"),
        ("jobs", "0003_open_jobs"),
        ("projects", "0002_former_slugs"),
    ]

    operations = [
        migrations.AddField(
            model_name="image",
            name="mark_count",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AlterField(
            model_name="image",
            name="state",
            field=models.CharField(
                choices=[
                    ("unmarked", "No marks yet"),
                    ("unreviewed", "To review"),
                    ("partial", "Partly reviewed"),
                    ("unapproved", "Part awaits approval"),
                    ("rework", "Sent back"),
                    ("collecting", "Awaiting opinions"),
                    ("disputed", "Disputed"),
                    ("pending", "Awaiting approval"),
                    ("reviewed", "Reviewed"),
                    ("rejected", "Rejected"),
                ],
                default="unmarked",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="tally",
            name="new",
            field=models.CharField(
                choices=[
                    ("unmarked", "No marks yet"),
                    ("unreviewed", "To review"),
                    ("partial", "Partly reviewed"),
                    ("unapproved", "Part awaits approval"),
                    ("rework", "Sent back"),
                    ("collecting", "Awaiting opinions"),
                    ("disputed", "Disputed"),
                    ("pending", "Awaiting approval"),
                    ("reviewed", "Reviewed"),
                    ("rejected", "Rejected"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="tally",
            name="old",
            field=models.CharField(
                blank=True,
                choices=[
                    ("unmarked", "No marks yet"),
                    ("unreviewed", "To review"),
                    ("partial", "Partly reviewed"),
                    ("unapproved", "Part awaits approval"),
                    ("rework", "Sent back"),
                    ("collecting", "Awaiting opinions"),
                    ("disputed", "Disputed"),
                    ("pending", "Awaiting approval"),
                    ("reviewed", "Reviewed"),
                    ("rejected", "Rejected"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["project", "mark_count", "id"], name="images_by_marks"),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                models.F("project"),
                django.db.models.expressions.CombinedExpression(
                    django.db.models.functions.comparison.Cast("width", models.BigIntegerField()),
                    "*",
                    models.F("height"),
                ),
                models.F("id"),
                name="images_by_size",
            ),
        ),
        migrations.RunPython(count_marks, migrations.RunPython.noop),
    ]
