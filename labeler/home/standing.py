"""Where a project's work stands."""

from collections import Counter
from dataclasses import dataclass

from labeler.datasets.models import OPEN_STATES, State
from labeler.datasets.models.words import FINISHED_STATES, WAITING_STATES
from labeler.datasets.tallies import count_states
from labeler.jobs.control import listed_jobs
from labeler.jobs.models import Item
from labeler.jobs.progress import Progress, progress_of
from labeler.learning.keep_learning import loop_of
from labeler.learning.models import Loop
from labeler.learning.train_models import training_now
from labeler.learning.use_models import model_in_use
from labeler.pipelines.models import LearnedModel
from labeler.projects.access import Member
from labeler.review.leases import awaiting_model

RECENT_JOBS = 4


@dataclass(frozen=True)
class Standing:
    counts: Counter[str]  # of images, by state
    jobs: list[Progress]  # the latest first
    marking: int  # images that wait for a model
    has_team: bool  # it has a member other than the one who looks
    loop: Loop
    model: LearnedModel | None  # the one in use
    training: Item | None

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def finished(self) -> int:
        return count_finished(self.counts)

    @property
    def open(self) -> int:
        return sum(self.counts[state] for state in OPEN_STATES)

    @property
    def to_review(self) -> int:
        """Images with marks that anyone may decide."""
        return sum(self.counts[state] for state in (State.UNREVIEWED, State.PARTIAL, State.UNAPPROVED, State.REWORK))

    @property
    def is_live(self) -> bool:
        return bool(self.marking or self.training) or any(job.left for job in self.jobs)

    @property
    def segments(self) -> list[tuple[State, int, int]]:
        """Each state that has images, how many, and where it starts in a bar of them all."""
        segments, start = [], 0
        for state in (*FINISHED_STATES, *WAITING_STATES, *reversed(OPEN_STATES)):
            if count := self.counts[state]:
                segments.append((state, count, start))
                start += count
        return segments


def standing_of(member: Member) -> Standing:
    project = member.project
    has_team = project.memberships.exclude(user=member.user).exists()
    jobs = progress_of(listed_jobs(project).order_by("-pk")[:RECENT_JOBS])
    marking = awaiting_model().filter(job__project=project).count()
    loop = loop_of(project)
    learning = (model_in_use(project), training_now(project)) if loop.pk else (None, None)
    return Standing(count_states(project), jobs, marking, has_team, loop, *learning)


def count_finished(counts: Counter[str]) -> int:
    return sum(counts[state] for state in FINISHED_STATES)
