"""The queue that hands out what teaches most. Before there is a model, that is the most varied images."""

import numpy as np
from PIL import Image as Pillow

from judging.learning.teaching import most_varied
from labeler.accounts.models import User
from labeler.datasets.files import open_variant
from labeler.datasets.models import Image, Split
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.jobs.report_progress import progress_reporter
from labeler.learning.job_kinds import VARY
from labeler.pipelines.routes import learned_back_end
from labeler.projects.models import Project
from labeler.review.models import Order, Queue

QUEUE = "Most to learn from"
MOST_COMPARED = 400  # a random sample, so that it takes seconds in any project
MOST_RANKED = 40  # by then a model has taken over


def teaching_queue(project: Project) -> Queue:
    return project.queues.get_or_create(name=QUEUE, defaults={"order": Order.TEACHING})[0]


def start_varying(project: Project, user: User | None) -> Job:
    return start_job(project, VARY, "Choose varied images to begin with", [Item(name="The images")], user)


def vary_item(item: Item) -> Store:
    learned, report = learned_back_end(), progress_reporter(item)
    candidates = item.job.project.images.filter(is_open=True).exclude(split__in=[Split.VAL, Split.TEST])
    images, vectors = list(candidates.order_by("shuffle", "pk")[:MOST_COMPARED]), list[object]()
    for image in images:
        report(len(vectors) / len(images), "looking at the images")
        with open_variant(image, "thumbnail") as file:
            vectors.append(learned.describe_picture(Pillow.open(file).convert("RGB")))
    chosen = [images[place] for place in most_varied(np.array(vectors), MOST_RANKED)] if images else []

    def store() -> str:
        for rank, image in enumerate(chosen):
            # Below 1, from where a model's doubts begin.
            Image.objects.filter(pk=image.pk, teaching__lt=1).update(teaching=1 / (2 + rank))
        return f"{len(chosen)} of {len(images)} images come first in the queue “{QUEUE}”"

    return store
