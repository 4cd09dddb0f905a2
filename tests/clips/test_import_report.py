from labeler.exchange.imports.report_imports import report_of
from tests.clips.build import SHOWN, import_clip


def test_the_report_counts_each_mask_once(project, tmp_path):
    counts = []
    for _ in range(2):
        import_clip(project, tmp_path)
        counts.append(report_of(project.jobs.latest("pk")).marks)
    assert counts == [sum(map(len, SHOWN)), 0]
