"""A padded crop of each mark, in a folder for each label, as classifiers' loaders expect."""

from judging.crops import crop_pixels
from judging.errors import Refused
from judging.pictures import to_png
from labeler.datasets.files import load_picture
from labeler.exchange.exports.bundle import Bundle, to_json
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats.class_folders import folder_for
from labeler.exchange.formats.mask_writers import describe_object


def write(selection: Selection, bundle: Bundle) -> None:
    bundle.record["padding"] = selection.options.padding
    folders: dict[str, str] = {}
    with bundle.open("crops.jsonl") as index:
        for chosen in selection:
            image = chosen.image
            pixels = load_picture(image.sha256).pixels if chosen.marks else None
            if selection.options.images:
                bundle.write_image(f"images/{chosen.name}", image)
            for place, (row, mark) in enumerate(chosen, start=1):
                try:
                    window = crop_pixels(mark.bounds or (0, 0, 0, 0), image.size, selection.options.padding)
                except Refused:
                    bundle.losses["notes, points and other marks with no area"] += 1
                    continue
                assert pixels is not None
                name = f"crops/{folder_for(selection.classes.name_of(row), folders)}/{image.name}.{place}.png"
                bundle.write(name, to_png(pixels.crop(window)))
                index.write(
                    to_json({"file": name, "image": chosen.name, "window": window} | describe_object(mark)) + b"\n"
                )
