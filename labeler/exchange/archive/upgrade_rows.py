"""What the first release did not store. A migration works it out, and so does restoring one of its archives."""

from typing import Any

from django.db.models import QuerySet

from labeler.exchange.archive.upgrade_keypoints import upgrade_keypoints
from labeler.exchange.split_names import split_named, split_of_file, split_of_folders

UNEXPLAINED = "undirected-without-note"


def upgrade_rows(images: QuerySet[Any], annotations: QuerySet[Any], marks: QuerySet[Any]) -> None:
    """It takes a migration's models too, so it uses only the release's columns, and those that it fills."""
    _recover_splits(images, annotations, marks)
    _recover_findings(images, marks)
    upgrade_keypoints(marks.filter(image__in=images))


def _recover_findings(images: QuerySet[Any], marks: QuerySet[Any]) -> None:
    """That release had no finding for an undirected interaction with no note."""
    with_interactions = images.filter(annotation__scene__interactions__0__isnull=False)
    for pk, findings, scene in with_interactions.values_list("pk", "findings", "annotation__scene").iterator():
        both_ways = (one for one in scene["interactions"] if not one["direction"]["is_directional"])
        if not (unexplained := [set(one["object_ids"]) for one in both_ways if not (one["note"] or "").strip()]):
            continue
        objects = marks.filter(image=pk, is_current=True, strap__isnull=False).values_list("strap", "decision")
        ids = [(strap["id"], decision == "reject") for strap, decision in objects]
        gone = {number for number, is_rejected in ids if is_rejected and (number, False) not in ids}
        if any(members.isdisjoint(gone) or len(members - gone) > 1 for members in unexplained):
            images.filter(pk=pk).update(findings=" ".join(sorted({*findings.split(), UNEXPLAINED})))


def _recover_splits(images: QuerySet[Any], annotations: QuerySet[Any], marks: QuerySet[Any]) -> None:
    """Gives images the splits that their imports would give them now."""
    after = 0
    while names := dict(images.filter(pk__gt=after, split="").order_by("pk").values_list("pk", "name")[:2000]):
        after, imported = max(names), annotations.filter(image__in=names, author_kind="import", aside=False)
        found: dict[int, str] = {}
        for pk, file in imported.order_by("-pk").values_list("image", "author"):
            stem = names[pk].rpartition("/")[2].rpartition(".")[0]
            is_sidecar = file.rpartition("/")[2].startswith(f"{stem}.")
            found[pk] = (split_of_folders(file) if is_sidecar else split_of_file(file)) or found.get(pk, "")
        found |= {pk: split for pk, name in names.items() if (split := split_of_folders(name))}
        columns = marks.filter(image__in=names, extra__has_key="split").values_list("image", "extra")
        found |= {pk: split for pk, extra in columns if (split := split_named(extra["split"]))}
        for split in set(found.values()) - {""}:
            images.filter(pk__in=[pk for pk in found if found[pk] == split]).update(split=split)
