from argparse import ArgumentParser
from typing import Any

from django.template.defaultfilters import pluralize

from labeler.commands import TruemarkCommand
from labeler.datasets.filters import FilterForm, describe_filters, read_filters
from labeler.jobs.models import Item
from labeler.jobs.terminal import finish_job, report_job
from labeler.projects.find_projects import find_project
from labeler.projects.models import Project
from labeler.versions import make_versions
from labeler.versions.compare_versions import comparison_of
from labeler.versions.models import Version
from labeler.versions.sum_differences import changes_in, differences_in


class Command(TruemarkCommand):
    help = "Freeze a project's images, marks, label names and splits under a name, list such versions, or compare two."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make a version; `export --from-version NAME` then writes it")
        add.add_argument("name")
        add.add_argument("--note", default="", help="what is new in it, or what it is for")
        add.add_argument(
            "--filter",
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help=f"only images that meet it; may be repeated; the keys are {', '.join(FilterForm.base_fields)}",
        )
        actions.add_parser("list", help="a line for each version, the oldest first")
        diff = actions.add_parser("diff", help="count what changed from version A to version B")
        diff.add_argument("old", metavar="A")
        diff.add_argument("new", metavar="B")
        diff.add_argument("--images", action="store_true", help="name the images behind each figure")
        delete = actions.add_parser("delete", help="delete a version for good; its images and marks stay")
        delete.add_argument("name")
        delete.add_argument("--yes", action="store_true", required=True, help="it cannot be undone")

    def handle(self, project: str, action: str, **given: Any) -> None:
        found = find_project(project)
        if action == "add":
            _add(found, given["name"], given["note"], given["filter"])
        elif action == "list":
            _list(found)
        elif action == "diff":
            _diff(*(make_versions.find_version(found, given[side]) for side in ("old", "new")), images=given["images"])
        else:
            make_versions.delete_version(make_versions.find_version(found, given["name"]))
            print(f"Deleted version {given['name']}.")


def _add(project: Project, name: str, note: str, pairs: list[str]) -> None:
    version = make_versions.start_version(project, name, note=note, filters=read_filters(pairs))
    assert version.job is not None
    if (progress := finish_job(version.job)).state != Item.State.DONE:
        report_job(progress)
    made = make_versions.find_version(project, version.name)
    print(f"Made version {made.name}: {make_versions.describe_version(made)}.")


def _list(project: Project) -> None:
    versions = list(make_versions.made_versions(project).order_by("pk"))
    for version in versions:
        parts = [make_versions.describe_version(version), describe_filters(version.filters)]
        parts += [f"{version.erased:,} erased since" if version.erased else "", " ".join(version.note.split())]
        width = max(len(one.name) for one in versions)
        print(f"{version.name:{width}}  {version.made:%Y-%m-%d %H:%M}  {'; '.join(filter(None, parts))}")
    if not versions:
        print(f"{project.name} has no versions. Make one with: truemark versions {project.slug} add v1")


def _diff(old: Version, new: Version, *, images: bool) -> None:
    comparison = comparison_of(old, new, wait=True)
    changes = changes_in(comparison)
    for version in (old, new):
        erased = f"; {version.erased:,} erased since, and not compared" if version.erased else ""
        print(f"{version.name}: {make_versions.describe_version(version)}{erased}.")
    for one in changes.figures:
        where = f", on {one.images:,} image{pluralize(one.images)}" if one.kind.startswith("marks") else ""
        print(f"{one.title}: {one.count:,}{where}")
        names = differences_in(comparison, one.kind, None).order_by("name").values_list("name", flat=True).distinct()
        for name in names.iterator() if images else ():
            print(f"  {name}")
    for change in changes.names:
        if change.old and change.new:
            print(f"Label {change.old} is now {change.new}")
        else:
            print(f"Label {'added' if change.new else 'removed'}: {change.new or change.old}")
    for label in changes.labels:
        if label.old != label.new:
            print(f"Accepted {label.name or 'with no label'}: {label.old:,} -> {label.new:,}")
    if not (changes.figures or changes.names or changes.labels):
        print("Nothing changed.")
