from labeler.jobs.kinds import JobKind, register

APPROVE = register(JobKind("approve", "labeler.teamwork.approve_in_bulk.approve_item", is_undoable=True))
