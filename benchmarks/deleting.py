"""Whether deleting by filter grows faster than the images that it deletes.

    python -m benchmarks.deleting [--sizes 10000 100000]

It works in a SQLite install of its own, so that the process's processor time is all of the work. Each image has five
boxes. The small project is filled and measured before the large one exists. Exits non-zero if a target is missed.

By a tag, it deletes the same 1,000 images of each project, whose cost may at most double. By a label, it then deletes
all the others, whose cost an image may grow by at most a quarter. Restoring and erasing the 1,000 are only reported.

The tagged images are spread evenly, so in the large project each lies on database pages of its own. Deleting 1,000 that
were imported together is reported too, to tell that cost from one that follows the project's size.
"""

import argparse
import hashlib
import os
import sys
import tempfile
import time

TAGGED, BATCH = 1000, 1000


def hash_of(name, number):
    return hashlib.sha256(f"{name} {number}".encode()).hexdigest()


def fill(name, count):
    from django.db import transaction

    from judging.marks import Mark
    from labeler.datasets.first_marks import FirstMarks, add_first_marks
    from labeler.datasets.models import Image, Kind, State, Who
    from labeler.datasets.models.images import ImageTag
    from labeler.datasets.tallies import tally
    from labeler.projects.find_projects import get_or_add_project

    project, _ = get_or_add_project(name)
    marks = [Mark(shape="box", box=(n / 8, 0.25, n / 8 + 0.25, 0.75), label=f"class {n}", score=0.9) for n in range(5)]
    same = {"project": project, "format": "JPEG", "width": 1280, "height": 960}
    for start in range(0, count, BATCH):
        with transaction.atomic():
            images = Image.objects.bulk_create(
                Image(name=f"{n:07}.jpg", stem=f"{n:07}", sha256=hash_of(name, n), shuffle=n, **same)
                for n in range(start, start + BATCH)
            )
            tally(project.pk, "", State.UNMARKED, BATCH)
            add_first_marks([FirstMarks(image, marks, None, "") for image in images], Who(Kind.MODEL, "detr"))
            ImageTag.objects.bulk_create(ImageTag(image=image, name=name) for image in images[:: count // TAGGED])
            if not start:
                ImageTag.objects.bulk_create(ImageTag(image=image, name=f"first {name}") for image in images)
    return project


def measure(count):
    """Processor seconds, from the filter to the end of the job."""
    from labeler.datasets.filters import filter_images
    from labeler.deleting.bin_images import bin_of, start_deleting, start_restoring
    from labeler.deleting.erase_images import start_erasing
    from labeler.jobs.terminal import finish_job

    project = fill(f"of {count}", count)

    def seconds(start, choose, left):
        began = time.process_time()
        progress = finish_job(start(project, choose(), None))
        spent = time.process_time() - began
        assert (progress.state, project.images.count()) == ("done", left), progress.summary
        return spent

    def tagged(prefix=""):
        return filter_images(project, {"image_tag": prefix + project.name})

    figures = {"together": seconds(start_deleting, lambda: tagged("first "), count - TAGGED)}
    seconds(start_restoring, lambda: bin_of(project), count)
    figures["delete"] = seconds(start_deleting, tagged, count - TAGGED)
    figures["restore"] = seconds(start_restoring, lambda: bin_of(project), count)
    figures["delete"] = min(figures["delete"], seconds(start_deleting, tagged, count - TAGGED))
    figures["erase"] = seconds(start_erasing, lambda: bin_of(project), count - TAGGED)
    figures["rest"] = seconds(start_deleting, lambda: filter_images(project, {"label": "class 3"}), 0)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000])
    sizes = parser.parse_args().sizes
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("TRUEMARK_", "DATABASE_URL"))]:
            del os.environ[name]  # a developer's own install must play no part
        os.environ["TRUEMARK_DATA"] = folder
        import labeler.wsgi  # noqa: F401 - sets Django up
        from labeler.commands import prepare_database

        prepare_database()
        small, large = map(measure, sizes)
    for figures, count in zip((small, large), sizes, strict=True):
        figures["each"] = figures["rest"] / (count - TAGGED) * TAGGED
    titles = {
        "delete": f"Delete {TAGGED:,} by a tag",
        "together": "  that were imported together",
        "rest": "Delete the others by a label",
        "each": f"  for each {TAGGED:,}",
        "restore": f"Restore {TAGGED:,}",
        "erase": f"Erase {TAGGED:,}, which have no files",
    }
    print(f"{'processor seconds':36}{sizes[0]:10,}{sizes[1]:10,}")
    for name, title in titles.items():
        print(f"{title:36}{small[name]:10.2f}{large[name]:10.2f}{large[name] / small[name]:8.2f} times")
    sys.exit(large["delete"] > 2 * small["delete"] or large["each"] > 1.25 * small["each"])


if __name__ == "__main__":
    main()
