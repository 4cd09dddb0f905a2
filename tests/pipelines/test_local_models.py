"""Real models."""

import io
import json
import sys
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import numpy as np
import pytest
from django.core.management import call_command
from huggingface_hub import hf_hub_download
from PIL import Image
from pycocotools.coco import COCO

from judging import geometry
from judging.geometry import Size
from judging.masks import rasterise
from judging.pictures import to_jpeg
from judging.rle import PixelMask
from judging.routes.calls import CallFailed, Request
from judging.routes.config import Route
from judging.routes.dialects import record
from judging.routes.model import Model, back_end
from judging.steps.review_image import review_image
from labeler.datasets.labels import add_labels
from labeler.pipelines.embeddings import embedding_of, view_of
from tests.build import box, demo_photo, encoded, export, exported_marks, make_image, run_plan, state_of
from tests.servers import free_port, process, wait_for

CUP, SPOON = (0.28, 0.04, 0.68, 0.76), (0.54, 0.16, 0.71, 0.82)


def coffee(project, marks=None):
    return make_image(project, marks=marks, data=encoded(demo_photo("coffee")))


def test_an_open_vocabulary_detector_finds_what_the_prompt_names(project, open_detector):
    coffee(project)
    run_plan(project, annotate={"route": "owl", "prompt": "coffee cup, giraffe"})
    marks = exported_marks(project, everything=True)
    assert {mark["label"] for mark in marks} == {"coffee cup"}
    assert max(geometry.iou(mark["box"], CUP) for mark in marks) > 0.6


def test_a_detector_with_no_background_class_runs_from_a_folder(detector, tmp_path):
    import transformers

    sizes = {"num_labels": 3, "decoder_layers": 2, "num_queries": 5}
    transformers.RTDetrV2ForObjectDetection(transformers.RTDetrV2Config(**sizes)).save_pretrained(tmp_path)
    transformers.RTDetrImageProcessor(size={"height": 128, "width": 128}).save_pretrained(tmp_path)
    route = Route(name="own", kind="detector", model=str(tmp_path))
    found = back_end(route).detect(route, demo_photo("coffee"), 0)
    assert 0 < len(found) <= 5
    assert {one.label for one in found} <= {"LABEL_0", "LABEL_1", "LABEL_2"}


@pytest.mark.django_db(transaction=True)
def test_masks_are_aligned_at_the_bottom_as_at_the_top_and_reach_every_export(project, segmenter, first, tmp_path):
    truth = np.zeros((1960, 2130), dtype=bool)
    rows, columns = np.ogrid[:1960, :2130]
    marks = []
    for x, y in ((300, 200), (1800, 1750)):
        truth |= np.hypot(columns - x, rows - y) < 160
        marks.append(box("disc", ((x - 170) / 2130, (y - 170) / 1960, (x + 170) / 2130, (y + 170) / 1960)))
    picture = Image.fromarray(np.where(truth[..., None], np.uint8([200, 30, 30]), np.uint8([220, 230, 240])))
    image = make_image(project, marks=[*marks, box("wrong")], data=encoded(picture))
    first.review(reject=["wrong"])
    call_command("segment", "street")
    assert project.jobs.get().items.get().outcome == "2 masks"

    assert state_of(image) == "reviewed", "the verdicts on the boxes carry over"
    marked = np.asarray(Image.open(io.BytesIO(export(project, "edit-masks")["a.png.png"])).getchannel("A")) == 0
    for half in (slice(0, 980), slice(980, None)):
        assert (marked & truth)[half].sum() / (marked | truth)[half].sum() > 0.96
    (tmp_path / "coco").write_bytes(export(project, "coco")["annotations.json"])
    coco = COCO(tmp_path / "coco")
    assert np.array_equal(sum(coco.annToMask(entry) for entry in coco.anns.values()), marked)
    assert first.get(f"images/{image.pk}/history/").context["current"].what == "Given masks"


def test_an_embedding_is_computed_once_even_for_another_worker(project, segmenter, monkeypatch):
    image = coffee(project)
    first = embedding_of(segmenter, view_of(image))
    embedding_of.cache_clear()
    monkeypatch.delattr(back_end(segmenter), "embed")
    assert all((a == b).all() for a, b in zip(embedding_of(segmenter, view_of(image)), first, strict=True))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("flags", "judge"), [([], "detr"), (["--route", "smolvlm"], "smolvlm")])
def test_a_local_judge_scores_a_true_label_above_a_false_one_and_finds_what_is_missing(
    project, small_vlm, detector, flags, judge
):
    add_labels(project, ["spoon"])
    inside = PixelMask.from_array(rasterise([box("cup", CUP)], Size(*demo_photo("coffee").size)))
    image = coffee(project, [box("cup", CUP, mask=inside), box("giraffe", CUP)])
    call_command("judge", "street", *flags)
    coco = json.loads(export(project, "coco", everything=True)["annotations.json"])
    cup, giraffe = (entry["judge_score"] for entry in coco["annotations"])
    assert giraffe < 0.5 < cup
    [spoon] = image.verdicts.get(subject="annotation", judge=judge).evidence
    assert geometry.iou(spoon["box"], SPOON) > 0.7


def test_the_default_judge_checks_what_a_picture_shows(small_vlm):
    expected = {"There is no cup.": False, "No giraffe": True}
    judgement = review_image(Model(small_vlm), [demo_photo("coffee")], criteria=list(expected), report="verdict")
    assert (judgement.criteria, judgement.accepts) == (expected, False)


def test_the_local_vlm_is_held_to_the_schema(small_vlm):
    route = small_vlm.model_copy(update={"yes_no": False})
    judgement = review_image(Model(route), [demo_photo("coffee")], criteria=["It shows a cup."], report="verdict")
    assert list(judgement.criteria) == ["It shows a cup."]
    with pytest.raises(CallFailed, match="cut off"):
        review_image(Model(route.model_copy(update={"max_tokens": 3})), [demo_photo("coffee")])


def without_tiling(name, folder):
    """The same model, set to look at a picture once. A server would enlarge it to 17 tiles."""
    for file in Path(hf_hub_download(name, "config.json", local_files_only=True)).parent.iterdir():
        (folder / file.name).symlink_to(file)
    settings = folder / "preprocessor_config.json"
    changed = json.loads(settings.read_text()) | {"do_image_splitting": False}
    settings.unlink()
    settings.write_text(json.dumps(changed))
    return str(folder)


def test_the_openai_route_talks_to_a_real_server(small_vlm, tmp_path):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1", "--port", str(port)]

    def is_up():
        try:
            return urlopen(f"{url}/health").status == 200
        except URLError:
            return False

    settings = {"base_url": f"{url}/v1", "image_size": 256, "max_tokens": 30, "timeout": 300}
    model = Model(Route(name="served", kind="openai", model=without_tiling(small_vlm.model, tmp_path), **settings))
    # This server ignores schemas and the model is too small to keep to one, so the reply is read as text.
    request = Request("What animal is this? One word.", (to_jpeg(demo_photo("chelsea"), 256),), record())
    with process(command):
        wait_for(is_up)
        reply = model.call(request, lambda reply: reply)
    assert "cat" in reply.text.lower()
    assert reply.input_tokens > 64
    assert reply.output_tokens > 0
