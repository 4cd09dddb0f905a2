"""Takes a job's rows off one image, and tells when that would cost someone their work."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.db.models import Q

from labeler.accounts.models import User
from labeler.datasets.labels import put_in_list
from labeler.datasets.models import Annotation, Decision, Image, Kind, Label, Review, Score, State, Verdict, Who
from labeler.datasets.questions import record_score
from labeler.datasets.state import refresh_state
from labeler.pipelines.models import Take
from labeler.review.leases import live_leases, overtake_leases
from labeler.review.models import Draft

Row = TypeVar("Row", Annotation, Review, Verdict)
OF_SINGLE_MARKS = (Review.Action.GRID, Review.Action.AUDIT)


class Since:
    """What has happened to some locked images, in a few queries for all of them."""

    def __init__(self, job: int, images: Sequence[Image], user: User | None) -> None:
        ids, self._job = [image.pk for image in images], job
        self._annotations = _by_image(Annotation.objects.filter(image__in=ids).defer("kept", "scene").order_by("pk"))
        self._reviews = _by_image(Review.objects.filter(image__in=ids).order_by("pk"))
        chosen = Verdict.objects.filter(image__in=ids, review=None, judge_kind=Kind.PERSON)
        self._choices = _by_image(chosen.only("image", "judge", "job"))
        held = live_leases().filter(image__in=ids).exclude(user=user)
        self._holders = dict(held.values_list("image", "user__username"))
        drafts = Draft.objects.filter(image__in=ids, attempt=None).values_list("image", "version", "user__username")
        versions = {image.pk: image.version for image in images}
        self._drafters = {pk: name for pk, version, name in drafts if version == versions[pk]}

    def annotations_to_undo(self, image: Image) -> set[int]:
        """The job's own, and all that were made from them."""
        undone: set[int] = set()
        for annotation in self._annotations[image.pk]:
            if annotation.job_id == self._job or annotation.parent_id in undone:
                undone.add(annotation.pk)
        return undone

    def reason_to_keep(self, image: Image) -> str:
        is_brought, undone = image.job_id == self._job, self.annotations_to_undo(image)
        own = [review.pk for review in self._reviews[image.pk] if review.job_id == self._job]
        if not (is_brought or undone or own):  # it only gave advice, on which nothing stands
            return ""
        for review in self._reviews[image.pk]:
            # A later review of the whole image confirmed what the job decided, though it holds no verdict on that.
            is_whole = not review.job_id and review.action not in OF_SINGLE_MARKS
            has_built_on_it = is_brought or review.annotation_id in undone or (own and review.pk > own[0] and is_whole)
            if review.job_id != self._job and has_built_on_it:
                if review.certificate_id:
                    return f"{review.judge} has decided its marks since"
                if review.job_id:
                    return f"job {review.job_id} has decided it since; undo that first"
                return f"{review.judge} has reviewed it since"
        if is_brought and (reason := self._added_to(image)):
            return reason
        if image.state in (State.COLLECTING, State.DISPUTED):
            return "its blind reviews are not settled"
        if image.pk in self._drafters:
            return f"{self._drafters[image.pk]} has unsubmitted work on it"
        return f"{self._holders[image.pk]} has it open" if image.pk in self._holders else ""

    def _added_to(self, image: Image) -> str:
        """Says who has added to an image since. Models do not count, since a pipeline marks each one that comes."""
        for annotation in self._annotations[image.pk]:
            if annotation.job_id != self._job and annotation.author_kind != Kind.MODEL:
                return f"it has had marks from {annotation.author} since"
        return next((f"{verdict.judge} has decided it since" for verdict in self._choices[image.pk]), "")


def take_back(job: int, image: Image, annotation_ids: set[int]) -> None:
    """Hides what the job added to an image, and derives its state again. The caller holds the image's lock."""
    reviews = list(image.reviews.filter(job=job).values_list("pk", flat=True))
    # Other models' advice on the marks goes with them.
    on_marks = Q(annotation__in=annotation_ids) | Q(mark__in=image.marks.filter(annotation__in=annotation_ids))
    image.verdicts.filter(Q(job=job) | Q(review__in=reviews) | on_marks).update(is_undone=True)
    Review.objects.filter(pk__in=reviews).update(is_undone=True)
    Annotation.objects.filter(pk__in=annotation_ids).update(is_undone=True)
    Take.with_deleted.filter(Q(job=job) | Q(annotation__in=annotation_ids), picture=image).delete()
    before = image.annotation_id
    refresh_state(image)
    standing = image.marks.filter(is_current=True).exclude(Q(decision=Decision.REJECT) | Q(shape="note"))
    put_in_list(Label.objects.filter(pk__in=standing.values("label")).exclude(name=""))  # one may have been deleted
    if image.annotation_id != before:  # or submitting in an editor that is still open would bring the marks back
        overtake_leases(image)
    _score_again(image, annotation_ids)


def _score_again(image: Image, annotation_ids: set[int]) -> None:
    """Replaces the scores of undone answers by those of their authors' earlier ones."""
    for score in Score.objects.filter(annotation__in=annotation_ids):
        score.delete()
        answers = image.annotations.filter(author_kind=score.author_kind, author=score.author).exclude(answer="")
        if earlier := answers.order_by("pk").last():
            record_score(image, Who(Kind(score.author_kind), score.author), earlier, earlier.mark_rows())


def _by_image(rows: Iterable[Row]) -> defaultdict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.image_id].append(row)
    return grouped
