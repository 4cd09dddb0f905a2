from labeler.gallery import count_labels
from tests.build import box, make_image
from tests.teamwork.calls import call


def test_a_large_project_estimates_common_labels_and_counts_rare_ones(project, lead, monkeypatch):
    monkeypatch.setattr(count_labels, "SAMPLED", 2)
    monkeypatch.setattr(count_labels, "FEW_SAMPLED", 3)
    for number, labels in enumerate([["cat", "cat"], ["cat", "owl"], ["cat"], ["cat"], ["cat", "fox"], ["cat"]]):
        image = make_image(project, f"{number}.png", list(map(box, labels)))
        project.images.filter(pk=image.pk).update(shuffle=2**31 * number // 6)  # the first two are the sample

    def counts(**query):
        found = call(lead, "label-counts/", "GET", **query)
        return {label: splits[""] for label, splits in found["labels"].items()}, found["is_exact"]

    assert counts() == ({"cat": 7, "owl": 1, "fox": 1}, True)
    assert counts(estimate=True) == ({"cat": 9, "owl": 1, "fox": 1}, False)
    assert counts(estimate=True, label="fox") == ({"cat": 1, "fox": 1}, True)
    assert "Count everything" in lead.get("images/by-label/").text
    assert "Count everything" not in lead.get("images/by-label/", exact=1).text
