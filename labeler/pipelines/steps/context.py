"""What a step has to work with."""

from dataclasses import dataclass
from functools import cached_property

from PIL import Image as Pillow

from judging.marks import Mark as MarkValue
from judging.routes.config import Route
from labeler.datasets.files import load_picture
from labeler.datasets.models import Decision, Image, Mark
from labeler.jobs.models import Item
from labeler.pipelines.calls import RecordedModel
from labeler.pipelines.plan import Plan, Step


@dataclass
class Run:
    item: Item
    plan: Plan

    @property
    def image(self) -> Image:
        assert self.item.image is not None
        return self.item.image

    @cached_property
    def images(self) -> list[Image]:
        """More than one when they go together."""
        ids = self.item.payload.get("images")
        return list(self.item.job.project.images.filter(pk__in=ids).order_by("name")) if ids else [self.image]

    @cached_property
    def pictures(self) -> list[Pillow.Image]:
        return [load_picture(image.sha256).pixels for image in self.images]

    @cached_property
    def all_rows(self) -> list[Mark]:
        return self.image.annotation.mark_rows() if self.image.annotation else []

    @property
    def rows(self) -> list[Mark]:
        """The current marks that nobody has rejected."""
        return [row for row in self.all_rows if row.decision != Decision.REJECT]

    @property
    def rejected(self) -> list[MarkValue]:
        return [row.to_mark() for row in self.all_rows if row.decision == Decision.REJECT]

    @property
    def variables(self) -> dict[str, str]:
        return self.plan.variables_for(self.item.name)

    def model(self, step: Step) -> RecordedModel:
        return self.model_of(self.plan.routes(self.item.job.project, step)[0])

    def model_of(self, route: Route) -> RecordedModel:
        return RecordedModel(route, self.item)
