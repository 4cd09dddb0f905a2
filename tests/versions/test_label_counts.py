"""The running counts of each label's marks."""

from labeler.datasets import label_counts
from labeler.datasets.label_counts import count_marks, miscounts
from labeler.datasets.labels import label_named, rename_label
from labeler.datasets.models import LabelTally
from labeler.deleting.bin_images import delete_images, restore_images
from labeler.operations.audit import Audit
from tests.build import cat_and_dog, export, fx_box, fx_file, import_files, make_image, picture_bytes, run_jobs


def test_the_counts_follow_every_kind_of_change_and_agree_with_an_export(project, lead, tmp_path):
    def check(undecided, accepted, rejected):
        run_jobs()
        cat = label_named(project.pk, "cat").pk
        counts = count_marks([cat])
        assert [counts[cat, decision] for decision in ("", "accept", "reject")] == [undecided, accepted, rejected]
        assert export(project, "csv")["annotations.csv"].count(b",cat,") == accepted
        assert miscounts(project.pk) == {}

    import_files(project, tmp_path, {"z.png": picture_bytes(), "z.json": fx_file(fx_box("cat"))}, accepted=True)
    a, b = (make_image(project, name, cat_and_dog()) for name in ("a.png", "b.png"))
    check(2, 1, 0)
    lead.submit(lead.open(a).json(), fix={"dog": {"label": "cat"}})
    lead.submit(lead.open(b).json(), reject=["cat"])
    check(0, 3, 1)
    lead.post("images/bulk/", action="rework", comment="again", image=b.pk)
    rename_label(label_named(project.pk, "dog"), "cat")
    check(1, 3, 1)
    lead.post("images/bulk/", action="reject-images", image=a.pk)
    check(1, 1, 3)
    delete_images(project, [a.pk, b.pk], None)
    check(0, 1, 0)
    restore_images(project, [a.pk], None)
    label_counts.sum_up()
    check(0, 1, 2)
    assert LabelTally.objects.count() == 1


def test_the_audit_finds_and_repairs_wrong_counts(project):
    make_image(project, marks=cat_and_dog())
    LabelTally.objects.all().delete()
    assert [problem.cause for problem in Audit(repairs=True).states()] == ["its counts of marks by label are wrong"]
    assert list(Audit().states()) == []
