"""After a new model, marks again every image that nobody has touched."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from labeler.accounts.models import User
from labeler.certificates.frozen import is_frozen
from labeler.datasets.models import Image, Review
from labeler.datasets.state import lock_image
from labeler.jobs.control import cancel_job, start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.learning.job_kinds import MARK_AGAIN
from labeler.pipelines.models import LearnedModel
from labeler.pipelines.plan import AnnotateStep, Plan
from labeler.pipelines.routes import route_to
from labeler.pipelines.steps.annotate import annotate_step, needs_marks, source_of
from labeler.pipelines.steps.context import Run
from labeler.projects.models import Project
from labeler.review.leases import awaiting_model, live_leases
from labeler.review.models import Draft, Order, Thread
from labeler.review.queues import ORDERINGS


def mark_again(model: LearnedModel, user: User | None = None) -> Job | None:
    """It replaces an earlier run, and goes in the order that people get the images, so that it stays ahead of them."""
    project, plan = model.project, Plan(annotate=AnnotateStep(route=route_to(model).name))
    stop_marking(project)
    assigned_first = F("allotment__place").asc(nulls_last=True)
    images = untouched(project, plan).order_by(assigned_first, *ORDERINGS[Order.TEACHING]).values_list("pk", "name")
    if not images.exists():
        return None
    items = (Item(name=name, image_id=pk) for pk, name in list(images))
    return start_job(
        project, MARK_AGAIN, f"Mark with model {model.number}", items, user, plan=plan.model_dump(mode="json")
    )


def marking_now(project: Project) -> QuerySet[Job]:
    unfinished = Item.objects.filter(job=OuterRef("pk"), state__in=UNFINISHED)
    return project.jobs.filter(Exists(unfinished), kind=MARK_AGAIN.name)


def left_to_mark(project: Project) -> int:
    return Item.objects.filter(job__in=marking_now(project), state__in=UNFINISHED).count()


def reorder_marking(project: Project) -> None:
    """Starts a run that is under way afresh, after a change to the order in which people get the images."""
    if job := marking_now(project).first():
        mark_again(project.learned_models.get(in_use=True), job.user)


def stop_marking(project: Project) -> None:
    for job in marking_now(project):
        cancel_job(job)


def untouched(project: Project, plan: Plan) -> QuerySet[Image]:
    """Those that lack this model's marks, and that no review, lease, draft, thread, certificate or model run holds.

    Reviews count only since an image was last cleared. The model whose marks were thrown out does not bring them back.
    """
    route = plan.routes(project, "annotate")[0]
    clearings = Review.objects.filter(image=OuterRef("image"), action=Review.Action.CLEAR, pk__gte=OuterRef("pk"))
    reviews, threads = Review.objects.filter(~Exists(clearings)), Thread.objects.filter(resolved=None)
    holders = (reviews, live_leases(), Draft.objects.all(), threads, awaiting_model())
    images = project.images.filter(needs_marks(plan, route), ~Q(annotation__source=source_of(plan, route)))
    images = images.exclude(is_frozen(project))
    return images.filter(*(~Exists(rows.filter(image=OuterRef("pk"))) for rows in holders))


def mark_item(item: Item) -> Store:
    run = Run(item, Plan.model_validate(item.job.settings["plan"]))

    def require_untouched() -> None:
        if not untouched(item.job.project, run.plan).filter(pk=run.image.pk).exists():
            raise Skipped("someone reached it first")

    require_untouched()
    store_marks = annotate_step(run)

    def store() -> str:
        lock_image(run.image.pk)  # as taking a lease does, so one of the two comes first
        require_untouched()
        return store_marks()

    return store
