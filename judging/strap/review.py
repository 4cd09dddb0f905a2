"""Findings on an inventory that is under review."""

from collections.abc import Sequence
from dataclasses import replace

from judging.marks import Mark
from judging.strap.convert import marks_to_inventory, object_ids
from judging.strap.inventory import Scene
from judging.strap.repair import remainder, without
from judging.strap.rules import Finding, find_breaches


def findings_under_review(marks: Sequence[tuple[Mark, bool]], scene: Scene | None) -> list[Finding]:
    """Findings on what an export would hold, given (mark, is rejected) pairs.

    Indices and paths count the rejected objects and their interactions too, since the reviewer still sees them.
    """
    if scene is None:
        return []
    places = [place for place, (mark, rejected) in enumerate(marks) if mark.bounds and not rejected]
    dropped = [mark for mark, rejected in marks if rejected]
    kept, rest = without([marks[place][0] for place in places], dropped, scene)
    gone = object_ids(dropped) - object_ids(kept)
    numbers = [number for number, interaction in enumerate(scene.interactions) if remainder(interaction, gone)]

    def as_seen(finding: Finding) -> Finding:
        if finding.index is not None:
            return replace(finding, index=places[finding.index])
        _, number, field = finding.field.split(".", 2)
        return replace(finding, field=f"interactions.{numbers[int(number)]}.{field}")

    return [as_seen(finding) for finding in find_breaches(marks_to_inventory(kept, rest))]
