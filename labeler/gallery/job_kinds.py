from labeler.jobs.kinds import JobKind, register

BULK = register(JobKind("bulk", "labeler.gallery.bulk.decide_item"))
