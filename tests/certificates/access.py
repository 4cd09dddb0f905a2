from labeler.certificates.models import Stage
from labeler.review.models import Lease

RULES = {
    "viewer": "certificates GET, certificate GET, api-certificates GET, api-certificate GET",
    "reviewer": "audit GET, audit-images GET, api-take-image-audit, api-take-audits, api-answer-audit",
    "lead": "start-certificate, ask-for-audits, issue-certificate, revoke-certificate, sample-missed, "
    "api-certificates, api-ask-for-audits, api-issue-certificate, api-revoke-certificate, api-sample-missed",
}
BODIES = {
    "api-take-audits": {},
    "api-take-image-audit": {},
    "api-answer-audit": {"answer": "accept"},
    "api-ask-for-audits": {"audits": 1},
    "api-sample-missed": {"images": 20},
}


def furnish(project, user, values):
    terms = {"error": 0.05, "confidence": 0.95, "sizes": [1], "forecast": [0.01]}
    certificate = project.certificates.create(decision="accept", stage=Stage.AUDITING, **terms)
    entry = certificate.entries.create(mark_id=values["mark_id"], place=0, band=0, turn=0, source=0, outcome=3)
    audit = entry.audits.create(lease=Lease.objects.get(pk=values["lease_id"]))
    return {"certificate_id": certificate.pk, "audit_id": audit.pk}
