import json
import re

import pytest
from django.core.management import CommandError, call_command

from tests.build import import_files
from tests.clips.build import catalogue_files, exported, prompts_of, rows_of

BOOT = "objects_meta/boot/questionnaire.json"


def test_an_edit_changes_the_prompt_everywhere_and_outlasts_an_import(project, clip, lead, tmp_path):
    boot = project.catalogue.get(name="boot")
    page = lead.post(
        f"clips/catalogue/{boot.pk}/", name="boot", colors="Red, white\r\n\r\nblue", materials="rubber, mostly"
    )
    assert "Its prompt is “red, white boot”" in page.text
    files = catalogue_files()
    files[BOOT] = files[BOOT].replace(b"rubber, mostly", b"leather")
    assert "1 updated, 1 with edits that were kept" in import_files(project, tmp_path / "again", files)[BOOT][1]
    files = exported(project)
    assert prompts_of(files)[1] == "red, white boot"
    assert rows_of(files, "object_catalog_vocab")[0]["materials_raw"] == ["leather"]


def test_saving_the_form_unchanged_leaves_the_answers_as_authored(project, clip, lead):
    row = project.catalogue.get(name="tall_boot")
    lead.post(f"clips/catalogue/{row.pk}/", name="tall_boot", colors=" GRAY \r\nred", materials="rubber, mostly")
    row.refresh_from_db()
    assert (row.colors, row.edited) == ([" GRAY ", "red"], [])


def test_a_questionnaire_that_asks_less_erases_nothing(project, clip, tmp_path):
    older = {"object_id": "boot", "source_catalog_id": "18.2", "questions": {"Its category?": ["footwear"]}}
    import_files(project, tmp_path / "older", {"answers.json": json.dumps(older).encode("utf-16")})
    boot = project.catalogue.get(name="boot")
    assert (boot.prompt, boot.categories) == ("white boot", ["footwear"])


def test_a_catalogue_can_be_made_by_hand(project, lead):
    assert 'href="/projects/street/clips/"' not in lead.get("").text
    lead.post("clips/catalogue/new/", name="pallet", source_id="1", colors="blue")
    assert "already has the id 1" in lead.post("clips/catalogue/new/", name="crate", source_id="1").text
    assert [row["prompt_text"] for row in rows_of(exported(project), "object_catalog_vocab")] == ["blue pallet"]
    assert 'href="/projects/street/clips/"' in lead.get("").text


def test_only_an_object_that_is_in_no_clip_can_be_deleted(project, clip, lead):
    for row in project.catalogue.all():
        lead.post(f"clips/catalogue/{row.pk}/", action="delete")
    assert sorted(project.catalogue.values_list("name", flat=True)) == ["boot", "tall_boot"]


def test_the_command_prints_the_prompts_of_the_catalogue_or_of_one_clip(clip, capsys):
    call_command("prompts", "street")
    assert capsys.readouterr().out == "white boot\ndark gray mug\ngrey tall boot\n"
    call_command("prompts", "street", "--clip", "scene058/ego")
    assert capsys.readouterr().out == "white boot\ngrey tall boot\n"
    with pytest.raises(CommandError, match="has no clip"):
        call_command("prompts", "street", "--clip", "scene058/0")


def test_a_clips_prompts_fill_in_the_models_page(clip, lead):
    form = re.search(
        r'action="/projects/street/(models/\?[^"]+)">(.*?)</form>', lead.get(f"clips/{clip.pk}/").text, re.S
    )
    page = lead.post(form[1], **dict(re.findall(r'name="(\w+)" value="([^"]*)"', form[2])))
    plan = json.loads(page.context["seen"])["annotate"]
    assert (plan["route"], plan["prompt"]) == ("owl", "white boot\ngrey tall boot")
    assert "rgb/" in page.context["description"]
