import pytest
from django.core.management import load_command_class
from drf_spectacular.generators import SchemaGenerator

from tests.release.interface import lacking, offered, public_names, recorded


@pytest.fixture(scope="module")
def present():
    return offered()


def test_no_command_flag_route_api_field_or_library_name_has_gone(present):
    assert lacking(recorded(), present) == []


def test_everything_on_offer_is_in_the_record(present):
    assert lacking(present, recorded()) == [], "add these with `python -m tests.release.interface`"


def test_a_flag_and_a_field_that_go_are_noticed(monkeypatch):
    def without_title(*arguments, **options):
        schema = describe(*arguments, **options)
        del schema["components"]["schemas"]["Job"]["properties"]["title"]
        return schema

    describe = SchemaGenerator.get_schema
    monkeypatch.setattr(SchemaGenerator, "get_schema", without_title)
    monkeypatch.setattr(type(load_command_class("labeler.operations", "scheduler")), "add_arguments", lambda *_: None)
    gone = lacking(recorded(), offered())
    assert sorted(gone) == ["schema Job | title", "truemark scheduler | --alive-file"]


def test_a_new_name_is_public_only_if_its_module_lists_it():
    source = "__all__ = ['listed']\ndef listed(a): ...\ndef released(b, added): ...\ndef inner(c): ..."
    found = public_names(source, "judging.x", {"judging.x": {"released", "released(b)"}})
    assert {part for _, parts in found for part in parts} == {"listed", "listed(a)", "released", "released(b)"}
