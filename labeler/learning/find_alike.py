"""One key on a drawn box proposes the others like it. A worker finds them, and the request waits."""

from pydantic import Field
from rest_framework.request import Request

from judging.geometry import Box
from judging.marks import MAX_MARKS, OrderedBox
from labeler.api import Body, Resource, endpoint
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item
from labeler.learning.choose_examples import pixels_of
from labeler.learning.job_kinds import ALIKE
from labeler.pipelines.clicks import SegmentWaiting, ask_worker
from labeler.pipelines.routes import learned_back_end
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.api.leases import lease_view
from labeler.review.models import Lease


class AlikeWanted(Body):
    box: OrderedBox
    others: list[OrderedBox] = Field([], max_length=MAX_MARKS, description="Boxes that the image has already.")


class Proposal(Resource):
    box: Box
    score: float = Field(description="Its likeness, from 0 to 1.")


class Proposals(Resource):
    proposals: list[Proposal]


@endpoint("POST", Role.REVIEWER, guard=lease_view, statuses={SegmentWaiting: 202})
def find_alike(request: Request, member: Member, lease: Lease, body: AlikeWanted) -> Proposals | SegmentWaiting:
    """Find the objects that look like the one in a box, the likest first.

    It needs no training, and stores nothing. 202 means "ask again": the first use may wait for the model's download.
    """
    answer = ask_worker(member, lease, ALIKE, body)
    return SegmentWaiting() if answer is None else Proposals.model_validate_json(answer)


def alike_item(item: Item) -> Store:
    assert item.image is not None
    asked, backbone = AlikeWanted.model_validate(item.payload), learned_back_end().backbone()
    from judging.learning import alike

    found = alike.find_alike(backbone, pixels_of(item.image.sha256), asked.box, asked.others)
    return Proposals(proposals=[Proposal(box=box, score=score) for box, score in found]).model_dump_json
