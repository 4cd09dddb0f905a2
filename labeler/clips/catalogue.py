"""Adding to a project's catalogue, from files and by hand."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.rpx.catalogue import Facts
from judging.rpx.mapping import checked
from judging.rpx.prompts import as_annotate_prompt
from labeler.clips.models import CatalogueObject, Clip, Track
from labeler.clips.tracks import follow_object_name
from labeler.projects.models import Project

MAX_LISTED = 20


def lock_clips(project: Project) -> None:
    """Locks the project, and notes that it has clips. Every write to its clips or catalogue starts here."""
    Project.objects.filter(pk=project.pk).update(has_clips=True)  # an update holds the row, as a lock would


@transaction.atomic
def import_objects(project: Project, objects: Sequence[Facts]) -> str:
    """A file adds what it says to what other files said. It changes nothing that a person has set."""
    lock_clips(project)
    counts: Counter[str] = Counter()
    for facts in objects:
        values = facts.model_dump(exclude_none=True)
        row = project.catalogue.filter(source_id=facts.source_id).first()
        if row is None:
            if facts.name is None:
                raise Refused(f"the object {facts.source_id!r} has no object_name; import the catalogue first")
            project.catalogue.create(**values)
            counts["new"] += 1
            continue
        differing = {name for name, value in values.items() if getattr(row, name) != value}
        if changed := differing - set(row.edited):
            project.catalogue.filter(pk=row.pk).update(**{name: values[name] for name in changed})
        counts["updated"] += bool(changed)
        counts["with edits that were kept"] += changed != differing
    notes = [f"{count:,} {what}" for what, count in counts.items() if count]
    return f"{len(objects):,} object{pluralize(objects)}: {', '.join(notes)}" if notes else "already in the project"


def cross_check(project: Project, asked: set[str]) -> str:
    """Says whether the catalogue has every object that RPX's questions ask about. It stores nothing."""
    unknown = sorted(asked - set(project.catalogue.values_list("source_id", flat=True)))
    listed = ", ".join(unknown[:MAX_LISTED]) + (" and more" if unknown[MAX_LISTED:] else "")
    verdict = f"the catalogue lacks {listed}" if unknown else "the catalogue has them all"
    return f"questions about {len(asked):,} object{pluralize(asked)}; {verdict}"


@transaction.atomic
def add_object(project: Project, name: str, source_id: str = "", **answers: list[str]) -> CatalogueObject:
    """Adds an object that a person typed in. With no id, it gets one that cannot be any of RPX's."""
    lock_clips(project)
    number = (project.catalogue.aggregate(last=Max("global_id"))["last"] or 0) + 1
    facts = checked(Facts, {"source_catalog_id": source_id or f"added-{number}", "object_name": name})
    if other := project.catalogue.filter(source_id=facts.source_id).first():
        raise Refused(f"“{other.name}” already has the id {other.source_id}.")
    values: dict[str, Any] = {"name": name} | {attribute: given for attribute, given in answers.items() if given}
    return project.catalogue.create(
        source_id=facts.source_id, object_id=name.replace(" ", "_"), global_id=number, edited=sorted(values), **values
    )


@transaction.atomic
def edit_object(row: CatalogueObject, **values: Any) -> None:
    lock_clips(row.project)
    row.refresh_from_db()
    old = row.name
    for name, value in values.items():
        if getattr(row, name) != value:
            setattr(row, name, value)
            row.edited = sorted({*row.edited, name})
    row.save()
    if row.name != old:
        follow_object_name(row)


@transaction.atomic
def delete_object(row: CatalogueObject) -> None:
    lock_clips(row.project)
    tracks = Track.objects.filter(clip__project=row.project).select_related("clip")
    if user := next((track for track in tracks.iterator() if track.source_id == row.source_id), None):
        raise Refused(f"“{row.name}” is index {user.index} of the clip {user.clip.name}, so it stays.")
    row.delete()


def objects_in(clip: Clip) -> QuerySet[CatalogueObject]:
    ids = {track.source_id for track in clip.tracks.all()}
    return CatalogueObject.objects.filter(project=clip.project_id, source_id__in=ids)


def annotate_prompt(objects: QuerySet[CatalogueObject]) -> str:
    return as_annotate_prompt(row.prompt for row in objects.order_by("name", "source_id"))
