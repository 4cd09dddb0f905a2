from collections import Counter, defaultdict
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def count_marks(apps: Any, schema_editor: Any) -> None:
    marks = apps.get_model("datasets", "Mark")._base_manager.filter(is_current=True, label__isnull=False)
    groups = marks.order_by().values_list("label__project", "label", "decision", "image__state")
    projects: defaultdict[int, Counter[tuple[int, str]]] = defaultdict(Counter)
    for project, label, decision, state, count in groups.annotate(models.Count("pk")):
        if state == "rejected":
            decision = "reject"
        elif decision == "accept" and state not in ("reviewed", "partial"):
            decision = ""
        projects[project][label, decision] += count
    for project, counts in projects.items():
        changes = [(*key, count) for key, count in counts.items()]
        apps.get_model("datasets", "LabelTally").objects.create(project_id=project, changes=changes)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0012_clear_action"), ("projects", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="LabelTally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("changes", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.RunPython(count_marks, migrations.RunPython.noop),
    ]
