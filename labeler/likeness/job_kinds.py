from labeler.jobs.kinds import JobKind, register
from labeler.jobs.models import Lane

EMBED = register(
    JobKind("embed", "labeler.likeness.prepare_search.embed_item", Lane.MODELS, runs_models=True, changes_project=False)
)
REINDEX = register(
    JobKind("reindex", "labeler.likeness.prepare_search.reindex_item", is_listed=False, changes_project=False)
)
WORDS = register(
    JobKind(
        "words",
        "labeler.likeness.search_by_words.words_item",
        Lane.CLICKS,
        runs_models=True,
        is_listed=False,
        changes_project=False,
    )
)
# The request does its work. The job is the record of that, by which it can be undone.
DECIDE = register(JobKind("decide-alike", "", is_personal=True, is_undoable=True))
