import json

import pytest
from django.core.management import CommandError, call_command

from labeler.pipelines.models import Pipeline
from tests.build import box, exported_marks, make_image, picture_bytes, write_files

pytestmark = pytest.mark.django_db(transaction=True)
MARK = {"label": "dent", "shape": "box", "box": [0.1, 0.2, 0.3, 0.4], "tag": "issue", "severity": "major"}


def test_annotate_shows_its_cost_first_and_a_dry_run_calls_nothing(project, service, capsys):
    make_image(project)
    service.will({"marks": [MARK]})
    flags = ["--route=openai", "--prompt=Mark ${{ what }}", "--var=what=dents", "--shape=box", "--grounding=native"]
    call_command("annotate", "street", *flags, "--field=severity=minor,major", "--dry-run")
    assert "about 1 call to openai, $0.0096." in capsys.readouterr().out
    assert service.seen == []
    call_command("annotate", "street", *flags, "--field=severity=minor,major")
    assert exported_marks(project, everything=True) == [MARK]


def test_judge_prints_its_verdict_on_a_json_file(project, service, tmp_path, capsys):
    write_files(tmp_path, {"a.json": json.dumps({"a": 1}).encode("utf-16"), "guide.txt": "Café".encode("utf-8-sig")})
    service.will({"criteria": {"c1": False}, "reason": "short", "verdict": "reject"})
    call_command(
        "judge",
        "street",
        "--route=gemini",
        f"--json={tmp_path}/a.json",
        f"--context={tmp_path}/guide.txt",
        "--criterion=Long",
    )
    assert "rejected (short, not met: Long)" in capsys.readouterr().out
    assert "guide.txt:\nCafé" in service.seen[0].prompt


def test_a_saved_pipeline_runs_as_part_of_an_import(project, tmp_path):
    call_command("pipeline", "street", "--judge=glare", "--queue=Glare", "--save")
    call_command(
        "import", "street", write_files(tmp_path, {"a.png": picture_bytes(colour="white"), "b.png": picture_bytes()})
    )
    assert [image.name for image in project.queues.get().referred.all()] == ["a.png"]
    call_command("pipeline", "street", "--remove", "--dry-run")
    call_command("pipeline", "street", "--budget=2", "--save")
    assert (Pipeline.objects.get().plan["budget"], project.jobs.count()) == (2, 2)
    call_command("pipeline", "street", "--remove")
    assert not Pipeline.objects.exists()


def test_retake_repairs_what_a_person_marked(project, first):
    image = make_image(project)
    first.review(image={"decision": "reject", "evidence": [box("here").model_dump()]})
    call_command("retake", "street")
    assert image.takes.count() == 2


def test_routes_are_listed_and_tested(service, capsys, monkeypatch):
    service.will({"colour": "red"})
    call_command("routes")
    assert "facebook/detr-resnet-50" in capsys.readouterr().out
    call_command("routes", "--test=openai")
    assert "openai works" in capsys.readouterr().out
    monkeypatch.delenv("TEST_KEY")
    with pytest.raises(CommandError, match=r"does not work.*Set TEST_KEY"):
        call_command("routes", "--test=openai")
