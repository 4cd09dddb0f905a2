from labeler.clips.next_step import next_clip_step
from labeler.projects.access import member_of
from labeler.projects.models import Role
from tests.build import import_files, run_jobs
from tests.clips.build import catalogue_files, clip_files, mapping_files, mask_files


def step_for(person):
    person.project.refresh_from_db()
    step = next_clip_step(member_of(person.user, person.project, Role.VIEWER))
    return step and step.action


def test_the_next_step_follows_a_clip_from_its_import_to_its_review(project, lead, first, viewer, tmp_path):
    assert step_for(lead) is None
    import_files(project, tmp_path / "clip", clip_files("lone/"))
    page = f"clips/{project.clips.get().pk}/"
    assert [step_for(person) for person in (lead, first, viewer)] == ["Name the clip", "Identify it", None]
    lead.post(f"{page}rename/", scene="scene058", phase="ego")
    assert step_for(lead) == "Add the object"
    catalogue = "manifest/object_catalog_v1.json"
    import_files(project, tmp_path / "names", {catalogue: catalogue_files()[catalogue]})
    assert step_for(lead) == "Give it a colour"
    import_files(project, tmp_path / "catalogue", catalogue_files())
    lead.post(f"{page}identify/", index=8, action="placeholder")
    assert step_for(lead) == "Identify it"
    lead.post(f"{page}identify/", index=10006, action="reject")
    run_jobs()
    assert step_for(lead) == "Step through the clip"
    lead.post(f"{page}accept/")
    run_jobs()
    assert step_for(lead) is None


def test_an_index_in_masks_that_have_no_frames_needs_an_identity_too(project, first, tmp_path):
    import_files(project, tmp_path, mask_files() | mapping_files())
    assert step_for(first) == "Identify it"
