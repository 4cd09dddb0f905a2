"""The project that the release stored has one of nearly everything."""

from django.test import Client

from labeler.accounts.models import User
from labeler.datasets.tallies import count_states
from labeler.deleting.undo_jobs import can_undo
from labeler.projects.models import Project
from tests.build import Reviewer, run_jobs, state_of
from tests.deleting.build import crawl, delete, erase, in_bulk, problems, restore, undo
from tests.release.telling import exports
from tests.release.test_stored_projects import folder, install, upgraded  # noqa: F401


def test_its_images_can_be_deleted_restored_and_erased_and_its_jobs_undone(upgraded, settings):  # noqa: F811
    project, owner = upgraded, Reviewer(User.objects.get(username="owner"), Client(), upgraded)
    owner.client.force_login(owner.user, "django.contrib.auth.backends.ModelBackend")
    run_jobs()
    before = exports(project), count_states(project)
    undo(in_bulk(owner, "reject-images"))
    delete(*project.images.all())
    assert (count_states(project), problems()) == ({}, [])
    named = [path for path, text in crawl(owner).items() if ".png" in text and "/jobs/" not in path]
    assert [path for path in named if "/bin/" not in path] == []
    restore(project)
    assert (exports(project), count_states(project)) == before

    burnt = project.images.get(name="burnt.png")
    repair = burnt.takes.get(number=2).job
    assert (state_of(burnt), undo(repair)) == ("rejected", ["1 image moved to the bin, 1 image put back as before"])
    assert (state_of(burnt), can_undo(repair)) == ("unmarked", False)
    assert undo(project.images.filter(frame__isnull=False)[0].job) == ["3 images moved to the bin"]

    erase(*project.images.order_by("pk")[::2])
    crawl(owner)
    assert (exports(project) != before[0], problems()) == (True, [])
    owner.post("settings/delete/", name="Street")
    run_jobs()
    assert (Project.objects.count(), [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]) == (0, [])
