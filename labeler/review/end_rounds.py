"""Ending the rounds of blind reviews that no queue asks for any more."""

from labeler.datasets.change_images import change_image
from labeler.datasets.models import Kind, Review, State, Who
from labeler.datasets.state import open_opinions
from labeler.projects.models import Project
from labeler.review.models import Queue
from labeler.review.queues import blind_queues, outside

AT_ONCE = 200  # the rest follow whenever the queue of all images runs out
QUEUES = Who(Kind.RULE, "queues")


def delete_queue(queue: Queue) -> None:
    """Deletes it. Its reviews are kept, and images that it left waiting for more opinions go back to work."""
    queue.delete()
    end_stray_rounds(queue.project)


def end_stray_rounds(project: Project) -> bool:
    """Ends the rounds that no queue holds, and returns whether there were any. Their opinions stay in the history."""
    images = outside(project.images.filter(state=State.COLLECTING), blind_queues(project))
    stray = list(images.order_by("name").values_list("pk", flat=True)[:AT_ONCE])
    for image_id in stray:
        with change_image(image_id) as change:
            if (image := change.image).state == State.COLLECTING:
                annotation = image.annotation or open_opinions(image)[0].annotation
                change.add_review(QUEUES, Review.Action.DISMISSAL, annotation, [])
    return bool(stray)
