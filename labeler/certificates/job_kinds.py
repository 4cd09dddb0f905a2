from labeler.jobs.kinds import JobKind, register

FREEZE = register(JobKind("freeze", "labeler.certificates.freeze_marks.freeze_item"))
CERTIFY = register(JobKind("certify", "labeler.certificates.issue_certificates.decide_item"))
REVOKE = register(JobKind("revoke", "labeler.certificates.issue_certificates.revoke_item", takes_deleted=True))
