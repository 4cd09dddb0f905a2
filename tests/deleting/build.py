import html
import re

from labeler.datasets.models import Image
from labeler.deleting.bin_images import bin_of, start_deleting, start_restoring
from labeler.deleting.erase_images import start_erasing
from labeler.deleting.undo_jobs import start_undoing
from labeler.operations.audit import Audit
from tests.build import run_jobs


def ran(job):
    """Runs it, and returns the outcomes of its items, none of which may fail."""
    run_jobs()
    items = list(job.items.order_by("pk"))
    assert {item.state for item in items} <= {"done", "skipped"}, [item.outcome for item in items]
    return [item.outcome for item in items]


def rows(*images):
    return Image.with_deleted.filter(pk__in=[image.pk for image in images])


def delete(*images):
    return ran(start_deleting(images[0].project, rows(*images), None))


def restore(project):
    return ran(start_restoring(project, bin_of(project), None))


def erase(*images):
    delete(*images)
    return ran(start_erasing(images[0].project, rows(*images), None))


def undo(job):
    return ran(start_undoing(job, job.user))


def in_bulk(lead, action, filters="", **form):
    lead.post("images/bulk/", action=action, scope="all", filters=filters, **form)
    run_jobs()
    return lead.project.jobs.latest("pk")


def problems():
    """What `truemark check` finds."""
    audit = Audit()
    return [*audit.files(), *audit.states()]


def crawl(person):
    """The text of each kind of page that links lead to, by address. None may fail, and none may be missing."""
    top = f"/projects/{person.project.slug}/"
    waiting, kinds, pages = [(top, "")], set(), {}
    while waiting:
        address, source = waiting.pop()
        response = person.client.get(address, follow=True)
        assert response.status_code == 200, (address, source)
        pages[address] = response.text if not response.streaming and "html" in response["Content-Type"] else ""
        for link in map(html.unescape, re.findall(rf'(?:href|hx-get)="({top}[^"#]*)', pages[address])):
            kind = re.sub(r"=[^&]*", "", re.sub(r"/\d+", "/n", link) if "/jobs/" not in link else link)
            if kind not in kinds:
                kinds.add(kind)
                waiting.append((link, address))
    return pages
