"""Marks each test by the fixtures that it needs, so that `-m` can choose among them and no list has to be kept."""

import pytest

FIXTURES = {
    "database": {"db", "transactional_db", "live_server"},
    "browser": {"browser"},
    "model": {"backbone", "detector", "open_detector", "segmenter", "small_vlm"},
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        used = {*item.fixturenames, *(["db"] if item.get_closest_marker("django_db") else [])}
        for marker, fixtures in FIXTURES.items():
            if used & fixtures:
                item.add_marker(marker)


@pytest.hookimpl(wrapper=True, specname="pytest_collection_modifyitems")
def pytest_collection_modifyitems_slowest_first(config, items):
    """Processes take a file at a time, and one that began the longest last would leave the others idle."""
    yield
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: item.path.name != "test_faults.py")
