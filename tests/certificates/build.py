"""A project whose marks say in their label whether they are right, and people who audit by that."""

from labeler.certificates.audits import ask_for_audits
from labeler.certificates.freeze_marks import start_certificate
from labeler.certificates.issue_certificates import issue_certificate
from labeler.datasets.models import Decision
from tests.build import box, make_image, picture_bytes, run_jobs


def herd(project, images=8, cats=24, ghosts=6):
    """On each image, sure marks of cats and unsure ones of ghosts, side by side."""
    data, count = picture_bytes((160, 100)), cats + ghosts
    places = [(n / count, 0.2, (n + 0.9) / count, 0.6) for n in range(count)]
    marks = [box("cat", at, score=0.99) if n < cats else box("ghost", at, score=0.71) for n, at in enumerate(places)]
    return [make_image(project, f"{number}.png", marks, data=data) for number in range(images)]


def frozen(project, decision=Decision.ACCEPT, error=0.3, audits=0, **filters):
    certificate = start_certificate(project, None, decision, filters, error, 0.95)
    run_jobs()
    if audits:
        ask_for_audits(certificate, audits)
    certificate.refresh_from_db()
    return certificate


def take(person, count=1, **body):
    response = person.api("projects/street/audits/next/", count=count, **body)
    assert response.status_code == 200, response.content
    return response.json()["audits"]


def answer(person, audit, word=None):
    word = word or ("reject" if audit["label"] == "ghost" else "accept")
    return person.api(f"projects/street/audits/{audit['id']}/", answer=word)


def audit_all(person, word=None):
    while audits := take(person, 20):
        for audit in reversed(audits):
            assert answer(person, audit, word).status_code == 204


def issued(project, auditor, **filters):
    certificate = frozen(project, error=0.5, audits=12, **filters)
    audit_all(auditor)
    certificate = issue_certificate(certificate, None)
    run_jobs()
    return certificate
