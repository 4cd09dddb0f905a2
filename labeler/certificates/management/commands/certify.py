from argparse import ArgumentParser
from typing import Any

from judging.errors import Refused
from labeler.certificates.audits import ask_for_audits
from labeler.certificates.evidence import CertificateEvidence, prospects_of, what_would_help
from labeler.certificates.freeze_marks import FILTERS, start_certificate
from labeler.certificates.issue_certificates import issue_certificate, revoke_certificate
from labeler.certificates.missed import draw_sample, unchecked_images
from labeler.certificates.models import Certificate, Stage, Unit
from labeler.certificates.records import record_of
from labeler.commands import TruemarkCommand
from labeler.datasets.filters import FilterForm
from labeler.datasets.models import Decision
from labeler.jobs.terminal import finish_job, report_job
from labeler.projects.find_projects import find_project
from labeler.projects.models import Project


class Command(TruemarkCommand):
    help = "Accept or reject marks, or finish whole images, without a person, under a bound on the error."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        actions = parser.add_subparsers(dest="action", help="with none, list the certificates")
        start = actions.add_parser("start", help="freeze and rank the undecided marks, or the unreviewed images")
        start.add_argument("--reject", action="store_true", help="reject the least sure, and accept nothing")
        start.add_argument("--images", action="store_true", help="finish whole images; an audit is a full review")
        start.add_argument(
            "--corrections", type=int, default=0, metavar="N", help="that a right image may need; 0 by default"
        )
        start.add_argument("--error", type=float, default=0.05, metavar="SHARE", help="0.05 by default")
        start.add_argument("--confidence", type=float, default=0.95, metavar="SHARE", help="0.95 by default")
        start.add_argument("--label", help="only marks with this label")
        start.add_argument("--name-contains", dest="name", metavar="TEXT", help="only images with this in their name")
        start.add_argument("--min-score", metavar="S", help="only marks with at least this score")
        start.add_argument("--max-score", metavar="S", help="only marks with at most this score")

        def on_one(name: str, text: str) -> ArgumentParser:
            action = actions.add_parser(name, help=text)
            action.add_argument("id", type=int)
            return action

        on_one("show", "print its evidence").add_argument("--json", action="store_true")
        on_one("audit", "ask for more audits").add_argument("count", type=int)
        on_one("issue", "decide the largest slice that meets the bound")
        on_one("revoke", "make its marks undecided again").add_argument("--reason", default="")
        on_one("sample", "queue random images, to estimate missed objects").add_argument("count", type=int)

    def handle(self, **options: Any) -> None:
        project = find_project(options["project"])
        if options["action"] is None:
            print("\n".join(map(_heading, project.certificates.order_by("pk"))) or "There are no certificates.")
            return
        certificate = _act(project, options)
        if certificate.job and options["action"] in ("start", "issue", "revoke"):
            report_job(finish_job(certificate.job))
        certificate.refresh_from_db()
        print(record_of(certificate).model_dump_json(indent=2) if options.get("json") else _describe(certificate))


def _act(project: Project, options: dict[str, Any]) -> Certificate:
    if options["action"] == "start":
        decision = Decision.REJECT if options["reject"] else Decision.ACCEPT
        filters = FilterForm({name: options[name] for name in FILTERS}).filters()
        terms = {name: options[name] for name in ("error", "confidence", "corrections")}
        unit = Unit.IMAGES if options["images"] else Unit.MARKS
        return start_certificate(project, None, decision, filters, unit=unit, **terms)
    if (certificate := project.certificates.filter(pk=options["id"]).first()) is None:
        raise Refused(f"{project.name} has no certificate {options['id']}.")
    match options["action"]:
        case "audit":
            ask_for_audits(certificate, options["count"])
        case "issue":
            return issue_certificate(certificate, None)
        case "revoke":
            return revoke_certificate(certificate, None, options["reason"])
        case "sample":
            return draw_sample(certificate, options["count"])
    return certificate


def _heading(certificate: Certificate) -> str:
    return (
        f"Certificate {certificate.pk} ({certificate.get_stage_display().lower()}): {certificate.decision} from "
        f"{certificate.marks:,} {certificate.unit}, {certificate.scope}."
    )


def _describe(certificate: Certificate) -> str:
    record, lines = record_of(certificate), [_heading(certificate)]
    if record.claim:
        lines += [record.claim, "It does not cover:", *(f"  {gap}" for gap in record.not_covered)]
    if certificate.stage == Stage.AUDITING and record.evidence:
        lines += _progress(certificate, record.evidence)
    if missed := record.missed:
        share = missed.share_of_images
        lines.append(f"{share.value:.0%} of images ({share.low:.0%} to {share.high:.0%}) have an object with no mark.")
    elif unchecked := unchecked_images(certificate).count():
        lines.append(f"Sampled images still to review for missed objects: {unchecked:,}.")
    return "\n".join(lines)


def _progress(certificate: Certificate, evidence: CertificateEvidence) -> list[str]:
    prospects, best = prospects_of(certificate, evidence), evidence.certified
    return [
        f"Audits: {evidence.audits:,} done of {certificate.budget:,} asked for.",
        f"Issued now, it would {certificate.decision} {best.undecided:,} {certificate.unit}."
        if best
        else "Nothing passes yet.",
        *what_would_help(certificate, evidence, prospects),
        *(f"  {one.audits:>6,} more audits: {one.saved:,} {certificate.unit}" for one in prospects[1:]),
    ]
