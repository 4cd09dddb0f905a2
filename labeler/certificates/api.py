from django.db.models import Exists, OuterRef, Q
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging import geometry
from labeler.api import Body, Page, PageQuery, Resource, RowId, each, endpoint, page_of
from labeler.certificates import audits, issue_certificates
from labeler.certificates.audit_images import take_image_audit
from labeler.certificates.freeze_marks import CONFIDENCES, ERRORS, MOST_CORRECTIONS, start_certificate
from labeler.certificates.missed import SAMPLE_SIZES, draw_sample
from labeler.certificates.models import Audit, Certificate, Unit
from labeler.certificates.records import CertificateRecord, CertificateSummary, MarkFilter, record_of, summary_of
from labeler.datasets.figures import outlines
from labeler.datasets.files import PREVIEW_SIDE
from labeler.datasets.links import file_url, tiles_url
from labeler.datasets.models import Decision, Label, Mark
from labeler.pipelines.rank_marks import bounds_of
from labeler.projects.access import Member
from labeler.projects.models import Project, Role
from labeler.review.items import describe_item
from labeler.review.resources import ItemResource

TWIN_IOU = 0.2
SHARP_FROM = 200  # a mark that spans fewer pixels of the preview is shown from the full picture


class NewCertificate(Body):
    decision: Decision = Decision.ACCEPT
    error: float = Field(0.05, ge=ERRORS[0], le=ERRORS[1], description="The share of its decisions that may be wrong.")
    confidence: float = Field(0.95, ge=CONFIDENCES[0], le=CONFIDENCES[1])
    filter: MarkFilter = Field(default_factory=MarkFilter)
    unit: Unit = Field(Unit.MARKS, description="With `images`, an audit is a full review, and its images end finished.")
    corrections: int = Field(0, ge=0, le=MOST_CORRECTIONS, description="That an image may need, and still be right.")


class MoreAudits(Body):
    audits: int = Field(ge=1, le=audits.MOST_AUDITS)


class Revocation(Body):
    reason: str = ""


class NewMissedSample(Body):
    images: int = Field(ge=SAMPLE_SIZES[0], le=SAMPLE_SIZES[1])


class AuditsWanted(Body):
    count: int = Field(1, ge=0, le=20)
    holding: list[RowId] = Field([], max_length=500, description="Audits in hand. Any other of yours is released.")


class ImageAuditWanted(Body):
    queue: None = Field(None, description="Audits are in no queue. This is here for clients that also take from one.")
    holding: list[RowId] = Field([], max_length=5000, description="Leases that you have in hand and do not want again.")


class AuditAnswer(Body):
    answer: Audit.Answer


class AuditImage(Resource):
    id: int
    name: str
    width: int
    height: int
    picture: str = Field(description="The path of a JPEG that is sharp enough for this mark, unless it has tiles.")
    tiles: str | None = Field(description="For a huge picture, its tiles' path, with {level}, {column} and {row}.")


class AuditResource(Resource):
    """All that an auditor sees: no score, no verdict, and nothing of the certificate. Paths are SVG, in pixels."""

    id: int
    label: str | None
    tag: str | None
    shape: str
    bounds: geometry.Box = Field(description="In fractions of the image.")
    path: str
    mask_path: str
    twins: list[str] = Field(description="Paths of marks that make this one a duplicate, if right and on its object.")
    image: AuditImage


class AuditBatch(Resource):
    audits: list[AuditResource]
    left: int


def find_certificate(member: Member, certificate_id: int) -> Certificate:
    return get_object_or_404(member.project.certificates, pk=certificate_id)


@endpoint("GET", Role.VIEWER)
def list_certificates(request: Request, member: Member, query: PageQuery) -> Page[CertificateSummary]:
    """List the certificates."""
    return page_of(request, query, member.project.certificates.all(), ["pk"], each(summary_of))


@endpoint("POST", Role.LEAD, status=202)
def add_certificate(request: Request, member: Member, body: NewCertificate) -> CertificateRecord:
    """Freeze and rank undecided marks, or unreviewed images. Its stage becomes `auditing` when that is done."""
    terms = body.model_dump(exclude={"filter"})
    return record_of(start_certificate(member.project, member.user, filters=body.filter.filters(), **terms))


@endpoint("GET", Role.VIEWER)
def get_certificate(request: Request, member: Member, certificate_id: int) -> CertificateRecord:
    """Read a certificate and its evidence. Looking early does not weaken it."""
    return record_of(find_certificate(member, certificate_id))


@endpoint("POST", Role.LEAD)
def ask_for_audits(request: Request, member: Member, certificate_id: int, body: MoreAudits) -> None:
    """Ask for more audits."""
    audits.ask_for_audits(find_certificate(member, certificate_id), body.audits)


@endpoint("POST", Role.LEAD, status=202)
def issue_certificate(request: Request, member: Member, certificate_id: int) -> CertificateRecord:
    """Decide the largest slice that meets the bound. Above 10,000, its stage becomes `issued` once its job begins."""
    return record_of(issue_certificates.issue_certificate(find_certificate(member, certificate_id), member.user))


@endpoint("POST", Role.LEAD, status=202)
def revoke_certificate(request: Request, member: Member, certificate_id: int, body: Revocation) -> CertificateRecord:
    """Make its marks undecided again, abandon one that was not issued, or finish a revocation."""
    return record_of(
        issue_certificates.revoke_certificate(find_certificate(member, certificate_id), member.user, body.reason)
    )


@endpoint("POST", Role.LEAD)
def sample_missed_objects(request: Request, member: Member, certificate_id: int, body: NewMissedSample) -> None:
    """Queue random images for full review, to estimate the objects that have no mark."""
    draw_sample(find_certificate(member, certificate_id), body.images)


@endpoint("POST", Role.REVIEWER)
def lease_audits(request: Request, member: Member, body: AuditsWanted) -> AuditBatch:
    """Lease the next marks to audit."""
    taken = audits.take_audits(member.user, member.project, body.count, body.holding)
    described = [
        describe_audit(member.project, one.pk, one.entry.mark, one.entry.label) for one in taken if one.entry.mark
    ]
    return AuditBatch(audits=described, left=audits.audits_left(member.project, member.user, Unit.MARKS))


@endpoint("POST", Role.REVIEWER)
def lease_image_audit(request: Request, member: Member, body: ImageAuditWanted) -> ItemResource | None:
    """Lease the next whole image to audit. Review it in full, and submit the lease like any other.

    Answers 204 when none is left for you.
    """
    lease = take_image_audit(member.user, member.project, body.holding)
    return describe_item(member, lease) if lease else None


@endpoint("POST", Role.REVIEWER)
def answer_audit(request: Request, member: Member, audit_id: int, body: AuditAnswer) -> None:
    """Answer an audit, or correct the answer."""
    own = Audit.objects.filter(lease__user=member.user, entry__certificate__project=member.project)
    audits.answer_audit(get_object_or_404(own, pk=audit_id), body.answer)


def describe_audit(project: Project, audit_id: int, row: Mark, label: str | None) -> AuditResource:
    image = row.image
    mark, [outline] = row.to_mark(), outlines(image, [(row, "")])
    assert mark.bounds is not None
    _, _, width, height = geometry.fractions_to_pixel_xywh(mark.bounds, image.size)
    is_speck = max(image.size) > PREVIEW_SIDE and max(width, height) * PREVIEW_SIDE / max(image.size) < SHARP_FROM
    tiles = tiles_url(project, image)
    picture = file_url(project, image, "full" if is_speck and not tiles else "preview")
    return AuditResource(
        id=audit_id,
        label=label,
        tag=mark.tag,
        shape=mark.shape,
        bounds=mark.bounds,
        path=outline.path,
        mask_path=outline.mask_path,
        twins=[twin.path for twin in outlines(image, [(twin, "") for twin in _twins(row, mark.bounds)])],
        image=AuditImage.of(image, picture=picture, tiles=tiles),
    )


def _twins(row: Mark, bounds: geometry.Box) -> list[Mark]:
    """The surer marks of its label that overlap it and are not rejected. If one is right, this one is a duplicate."""
    first, score = row.basis or row, row.score or 0
    ahead = Q(score__gt=score) | (Q(score=row.score) & Q(pk__lt=first.pk))
    rejected = Mark.objects.filter(Q(pk=OuterRef("pk")) | Q(basis=OuterRef("pk")), decision=Decision.REJECT)
    together = Mark.objects.filter(ahead, ~Exists(rejected), annotation=first.annotation_id).named().defer("mask")
    alike = (twin for twin in together if _label(twin) == _label(row))
    return [twin for twin in alike if geometry.iou(bounds_of(twin), bounds) >= TWIN_IOU]


def _label(row: Mark) -> Label | None:
    return row.label and row.label.current
