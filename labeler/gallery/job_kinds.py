from labeler.jobs.kinds import JobKind, register

BULK = register(JobKind("bulk", "labeler.gallery.bulk.decide_item", is_undoable=True))
ARRANGE = register(
    JobKind(
        "arrange",
        "labeler.gallery.arrange_images.arrange_item",
        undo_function="labeler.gallery.arrange_images.undo_arranging",
        template="gallery/arrange_job.html",
    )
)
