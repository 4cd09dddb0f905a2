from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

TRAIN = register(
    JobKind(
        "train",
        "labeler.learning.train_models.train_item",
        Lane.TRAINING,
        runs_models=True,
        template="learning/job.html",
    )
)
# Unlike annotating, it holds no image: people go on reviewing, and it leaves alone whatever they reach first.
MARK_AGAIN = register(
    JobKind("mark-again", "labeler.learning.mark_again.mark_item", Lane.MODELS, runs_models=True, is_undoable=True)
)
VARY = register(JobKind("vary", "labeler.learning.teaching_order.vary_item", Lane.MODELS, runs_models=True))
ALIKE = register(
    JobKind("alike", "labeler.learning.find_alike.alike_item", Lane.CLICKS, runs_models=True, is_listed=False)
)
