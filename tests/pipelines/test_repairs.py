"""A repair lines up, and changes nothing that was not marked."""

import io

import numpy as np
import png
import pytest
from PIL import Image, ImageCms, ImageOps

from judging.errors import Refused
from judging.geometry import Size
from judging.marks import Mark
from judging.masks import edit_mask
from judging.patching import patch_original
from judging.pictures import read_picture
from judging.routes.model import Model
from judging.steps.repair import repair
from labeler.datasets.files import open_original
from tests.build import make_image, run_plan
from tests.pipelines.replies import BY_CRITERIA, REPAIR, review

NOISE = np.random.default_rng(0).integers(0, 2**16, (30, 40, 4), dtype=np.uint16)
BYTES = (NOISE >> 8).astype(np.uint8)
PATCH = np.s_[5:10, 8:20]


def saved(image, format="PNG", **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def deep_png(values, mode):
    png.from_array(values.reshape(len(values), -1).tolist(), mode).write(buffer := io.BytesIO())
    return buffer.getvalue()


def values_in(data):
    image = Image.open(io.BytesIO(data))
    if image.format == "PNG" and data[24] == 16:
        return np.array(list(png.Reader(bytes=data).read()[2]), np.uint16).reshape(image.height, image.width, -1)
    image = ImageOps.exif_transpose(image)
    return np.atleast_3d(np.asarray(image.convert("RGBA") if image.mode == "P" else image))


def opaque_where_patched(values):
    values = values.copy()
    values[PATCH][..., -1] = np.iinfo(values.dtype).max
    values[5, 8, -1] = 0
    return values


TURNED = Image.Exif()
TURNED[274] = 6
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ORIGINALS = {
    "alpha": saved(Image.fromarray(opaque_where_patched(BYTES)), icc_profile=PROFILE),
    "grey with alpha": saved(Image.fromarray(opaque_where_patched(BYTES[..., :2]))),
    "palette with a clear colour": saved(Image.fromarray(BYTES[..., :3]).quantize(), transparency=0),
    "grey": saved(Image.fromarray(BYTES[..., 0])),
    "12-bit grey": saved(Image.fromarray(NOISE[..., 0] >> 4)),
    "floats": saved(Image.fromarray(NOISE[..., 0] / np.float32(7)), "TIFF"),
    "16-bit colour": deep_png(NOISE[..., :3], "RGB;16"),
    "16-bit with alpha": deep_png(opaque_where_patched(NOISE), "RGBA;16"),
    "turned JPEG": saved(Image.fromarray(BYTES[..., :3]), "JPEG", exif=TURNED),
}


@pytest.mark.parametrize("kind", ORIGINALS)
def test_unmarked_values_alpha_and_depth_stay_and_the_repair_shows(kind):
    original = ORIGINALS[kind]
    repaired = np.array(read_picture(io.BytesIO(original)).pixels)
    repaired[PATCH] = 100
    patched = patch_original(io.BytesIO(original), Image.fromarray(repaired))
    before, after = values_in(original), values_in(patched)
    assert (after.shape, after.dtype) == (before.shape, before.dtype)
    is_same = before == after
    if has_alpha := before.shape[-1] in (2, 4):
        assert is_same[..., -1].all()
    is_same[PATCH] = True
    assert is_same.all()
    shown = np.asarray(read_picture(io.BytesIO(patched)).pixels).astype(int)
    visible = before[..., -1] > 0 if has_alpha else ...
    assert np.abs(shown - repaired)[visible].max() <= 1
    assert Image.open(io.BytesIO(patched)).info.get("icc_profile") == (PROFILE if kind == "alpha" else None)


def test_a_take_of_a_transparent_picture_is_as_transparent(project, service):
    image = make_image(project, data=ORIGINALS["alpha"])
    service.will(review(False), "green", review(True))
    run_plan(project, judge=BY_CRITERIA, on_reject=REPAIR)
    with open_original(project.images.exclude(pk=image.pk).get().sha256) as file:
        before, after = values_in(ORIGINALS["alpha"]), values_in(file.read())
    assert (np.array_equal(before[..., 3], after[..., 3]), np.array_equal(before, after)) == (True, False)


@pytest.mark.parametrize("size", [(400, 100), (90, 160)])
def test_an_edit_lines_up_whatever_the_pictures_shape(service, model, size):
    picture = Image.new("RGB", size, "black")
    picture.paste("white", (size[0] // 2, size[1] // 2, *size))
    mask = edit_mask([Mark(shape="box", box=(0, 0, 1, 1))], Size(*size))
    service.will("")
    edited = repair(painter := model("openai-edit"), picture, mask, "Invert it.")
    assert np.array_equal(np.asarray(edited) > 127, np.asarray(picture) < 127)
    with pytest.raises(Refused, match="would not line up"):
        repair(Model(painter.route.model_copy(update={"edit_sizes": ()})), picture, mask, "Invert it.")
    assert len(service.seen) == 2
