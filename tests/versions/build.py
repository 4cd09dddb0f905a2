from labeler.versions.make_versions import find_version, start_version
from tests.build import run_jobs


def make_version(project, name="v1", **options):
    start_version(project, name, **options)
    run_jobs()
    return find_version(project, name)
