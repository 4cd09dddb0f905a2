from django.core.files.storage import default_storage
from PIL import ImageOps

from judging.likeness.index import VectorIndex
from labeler.datasets.models import Mark
from labeler.deleting.delete_projects import start_deleting_project
from labeler.likeness.embed_images import update_embeddings
from labeler.likeness.find_copies import near_duplicates
from labeler.likeness.indexes import WIDTH
from labeler.likeness.models import Fingerprint, Vector
from labeler.likeness.search import similar_images
from labeler.likeness.vectors import mark_vectors
from tests.build import encoded, exported_labels, make_image, run_jobs
from tests.deleting.build import delete, erase, restore, undo
from tests.likeness.build import mark_of
from tests.likeness.test_copies import scene
from tests.likeness.test_search import decide, like


def test_a_deleted_image_is_never_found_and_comes_back_with_its_vectors(project, images, asked, viewer):
    gone = mark_of(images[2], 1)
    delete(images[2])
    update_embeddings(project)
    assert sorted(like(mark_of(images[0]), 50)) == ["a1", "a2", "b0", "b1"]
    assert [image.name for image, _ in similar_images(project, images[0].pk, 5)] == ["b"]
    assert (
        viewer.get("search/", mark=gone.pk).status_code == viewer.get("search/", image=gone.image_id).status_code == 404
    )
    assert {mark.image.name for mark, _, _ in viewer.get("search/").context["crops"]} == {"a", "b"}
    restore(project)
    assert (like(mark_of(images[0]), 1), asked) == (["c1"], [])


def test_erasing_leaves_no_vector_in_the_tables_or_the_index(project, images):
    _, [blue] = mark_vectors(Mark.objects.filter(label__name="plum"))
    trace, name = VectorIndex.empty(WIDTH)._coarse(blue[None]).tobytes(), project.spaces.get(name="marks").file_name
    near_duplicates(project)

    def is_in_index():
        with default_storage.open(name) as file:
            return trace in file.read()

    assert is_in_index()
    erase(images[0])
    assert not is_in_index()
    assert not Vector.objects.filter(image=images[0]).exists()
    assert not Fingerprint.objects.filter(image=images[0]).exists()
    assert like(mark_of(images[1]), 1) == ["c1"]


def test_deleting_the_project_removes_its_indexes(project, images, owner):
    names = [space.file_name for space in project.spaces.all()]
    start_deleting_project(project, owner.user, project.name)
    run_jobs()
    assert (list(filter(default_storage.exists, names)), Vector.objects.count()) == ([], 0)


def test_a_relabelling_can_be_undone_and_the_old_mark_is_found_again(project, images, first):
    job = decide(first, [mark_of(images[2], 1)], "relabel", label="apple").json()["job"]
    undo(project.jobs.get(pk=job))
    assert (exported_labels(project, "c", everything=True), like(mark_of(images[0]), 1)) == (["pear"] * 2, ["c1"])


def test_copies_of_a_deleted_image_are_still_copies_of_each_other(project):
    pictures = scene(1), ImageOps.mirror(scene(1)), scene(1).resize((200, 150))
    a, b, c = (make_image(project, f"{n}.png", data=encoded(picture)) for n, picture in enumerate(pictures))
    assert len(near_duplicates(project)) == 3
    delete(a)
    assert [(one.image, one.other) for one in near_duplicates(project)] == [(b, c)]
    restore(project)
    assert len(near_duplicates(project)) == 3
