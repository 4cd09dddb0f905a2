"""Judges that users write: a function, registered under the entry point group `truemark.judges`."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from judging import fx
from judging.errors import Refused, RouteUnavailable
from judging.json_text import check_storable
from judging.marks import Mark
from judging.routes.config import Route
from judging.steps.judgement import Judgement


@dataclass
class Context:
    """What a judge is given."""

    name: str
    picture: Image.Image  # upright RGB
    marks: Sequence[Mark] = ()
    criteria: Sequence[str] = ()
    evidence: list[Mark] = field(default_factory=list)

    def annotate(self, **fields: Any) -> None:
        """Add a mark that justifies the verdict, with the fields of an fx mark."""
        self.evidence.append(fx.read_mark(fields))


def run_own_judge(route: Route, ctx: Context) -> Judgement:
    """A judge returns "accept" or "reject", or one of those and a reason."""
    try:
        judge: Callable[[Context], Any] = pkgutil.resolve_name(route.model)
    except (ImportError, AttributeError, ValueError) as error:
        raise RouteUnavailable(f"The judge {route.name} ({route.model}) cannot be imported: {error}") from error
    match result := judge(ctx):
        case "accept" | "reject":
            return Judgement(result == "accept", marks=ctx.evidence)
        case ("accept" | "reject" as verdict, str() as reason):
            check_storable(reason)
            return Judgement(verdict == "accept", reason, marks=ctx.evidence)
    raise Refused(f'the judge {route.name} returned {result!r:.60}, and not "accept" or "reject"')
