from labeler.jobs.kinds import JobKind, register

CLIP = register(JobKind("clip", "labeler.clips.decide_clips.decide_frame", is_undoable=True))
GAPS = register(JobKind("gaps", "labeler.clips.coverage.refer_item"))
