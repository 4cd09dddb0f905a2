import io

from PIL import Image

from tests.build import box, export, make_image, picture_bytes, run_plan


def marked(project, **options):
    files = export(project, "repair-masks", **options)
    masks = {name: Image.open(io.BytesIO(data)) for name, data in files.items() if name.startswith("masks/")}
    return {name: mask.getchannel("A").point(lambda alpha: 255 - alpha).getbbox() for name, mask in masks.items()}


def test_a_persons_marks_outrank_the_judges_in_repair_masks(project, first):
    for name in ("a.png", "b.png", "c.png"):
        make_image(project, name, data=picture_bytes((80, 50), "white"))
    run_plan(project, judge={"route": "glare"})
    first.review(image={"decision": "reject", "evidence": [box("here", tag="issue").model_dump()]})
    first.review(image={"decision": "accept"})
    assert marked(project) == {"masks/a.png.png": (8, 10, 40, 30)}
    assert marked(project, everything=True) == {"masks/a.png.png": (8, 10, 40, 30), "masks/c.png.png": (0, 0, 80, 50)}
    assert marked(project, tags=["other"]) == {}
