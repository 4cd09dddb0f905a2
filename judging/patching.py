"""Writes a repair into the original file's own pixels, so that the rest keeps its values, alpha, depth and profile."""

import contextlib
import io
import zlib
from typing import IO, Any

import numpy as np
import png
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps

from judging.pictures import open_picture, read_picture, to_png

Array = NDArray[Any]


def patch_original(file: IO[bytes], repaired: Image.Image) -> bytes:
    """`repaired` is an edit of the picture as people see it: upright, 8-bit sRGB, on white.

    The result is an upright PNG, or a TIFF for 32-bit values. A CMYK original, which PNG cannot hold, becomes sRGB.
    """
    picture = read_picture(file)
    shown, edit = np.asarray(picture.pixels), np.asarray(repaired)
    changed = (shown != edit).any(axis=-1)
    file.seek(0)
    with open_picture(file) as image:
        is_deep = image.format == "PNG" and any(
            str(tile.args).endswith(("RGB;16B", "A;16B")) for tile in getattr(image, "tile", ())
        )
        profile = image.info.get("icc_profile")
        original = ImageOps.exif_transpose(image) if picture.orientation != 1 else image.copy()
    if original.mode == "CMYK":
        return to_png(repaired)
    if original.mode.startswith("I") or original.mode == "F":
        return _patch_deep_grey(np.array(original), shown[..., 0], np.asarray(repaired.convert("L")), changed)
    is_grey = original.mode in ("1", "L", "LA")
    mode = ("L" if is_grey else "RGB") + "A" * original.has_transparency_data
    values = np.array(original.convert(mode)).reshape(*changed.shape, -1)
    colours = edit
    if mode.endswith("A"):
        changed &= values[..., -1] > 0
        alpha = values[..., -1:].clip(1) / np.float32(255)
        colours = np.rint((edit - 255 * (1 - alpha)) / alpha).clip(0, 255).astype(np.uint8)  # takes the white out
    stored = Image.fromarray(colours).convert("L") if is_grey else _in_profile(Image.fromarray(colours), profile)
    patch = np.asarray(stored).reshape(*changed.shape, -1)
    if is_deep and picture.orientation == 1:
        return _patch_deep_png(file, patch, changed, profile)
    values[changed, : patch.shape[-1]] = patch[changed]
    return _encoded(Image.fromarray(values[..., 0] if mode == "L" else values), "PNG", icc_profile=profile)


def _in_profile(pixels: Image.Image, profile: bytes | None) -> Image.Image:
    with contextlib.suppress(OSError, ImageCms.PyCMSError):  # a broken one was ignored when the picture was read
        if profile:
            target = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            return ImageCms.profileToProfile(pixels, ImageCms.createProfile("sRGB"), target) or pixels
    return pixels


def _patch_deep_grey(values: Array, shown: Array, edit: Array, changed: Array) -> bytes:
    """Each of the 256 greys that people see stands for the mean of the values that were shown as it."""
    counts = np.bincount(shown.ravel())
    sums = np.bincount(shown.ravel(), np.nan_to_num(values, posinf=0, neginf=0).ravel())
    [greys] = counts.nonzero()
    patch = np.interp(edit[changed], greys, sums[greys] / counts[greys])
    values[changed] = patch if values.dtype.kind == "f" else np.rint(patch)
    if values.dtype.itemsize == 2:
        return _encoded(Image.fromarray(values.astype(np.uint16)), "PNG")
    return _encoded(Image.fromarray(values), "TIFF", compression="tiff_adobe_deflate")


def _patch_deep_png(file: IO[bytes], patch: Array, changed: Array, profile: bytes | None) -> bytes:
    """Patches a PNG in 16-bit colour with pypng, since Pillow narrows it as it reads, and cannot write it."""
    file.seek(0)
    width, height, rows, info = png.Reader(file=file).read()
    values = np.array([np.asarray(row, np.uint16) for row in rows]).reshape(height, width, -1)
    channels = 1 if info["greyscale"] else 3
    values[changed, :channels] = patch[changed, :channels].astype(np.uint16) * 257
    kept = {name: info[name] for name in ("greyscale", "alpha", "bitdepth", "gamma", "transparent") if name in info}
    written, result = io.BytesIO(), io.BytesIO()
    png.Writer(width, height, **kept).write_packed(written, (row.astype(">u2").tobytes() for row in values))
    header, *chunks = png.Reader(bytes=written.getvalue()).chunks()
    profiles = [(b"iCCP", b"ICC\0\0" + zlib.compress(profile))] if profile else []
    png.write_chunks(result, [header, *profiles, *chunks])
    return result.getvalue()


def _encoded(pixels: Image.Image, format: str, **options: Any) -> bytes:
    pixels.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()
