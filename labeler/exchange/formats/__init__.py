"""File formats. A new one is one module and one line in a table."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from labeler.exchange.archive import write_archives as archive
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats import (
    box_table,
    class_lists,
    coco,
    coco_panoptic,
    coco_results,
    crops,
    cvat,
    fx,
    fx_run,
    label_studio,
    labelme,
    legends,
    mask_writers,
    png_masks,
    repair_masks,
    rows,
    rpx,
    rpx_release,
    split_lists,
    strap,
    trace,
    trace_counts,
    unknown,
    verdicts,
    voc,
    yolo,
)
from labeler.exchange.formats.unknown import why_skipped as why_skipped
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.stages import Stage
from labeler.projects.models import Role


class Reader(NamedTuple):
    title: str
    recognises: Callable[[Document], bool]  # by the file's name and its start. It refuses nothing.
    # Yields entries. A file that holds something else returns a function instead, which stores it inside a
    # transaction and says what it did; a dry run does not call that.
    read: Callable[[Document], Iterable[Entry] | Callable[[], str]]
    stage: Stage = Stage.MARKS


class Writer(NamedTuple):
    title: str
    write: Callable[[Selection, Bundle], None]
    image_file: str = ""  # the one file that an export of one image is asked for; {} is the image's name
    splits_itself: bool = False  # otherwise it is called for each part of a split, in a folder of that part's name
    role: Role = Role.VIEWER
    holds: str = ""  # a few words for the export page
    is_for_training: bool = False
    needs_val: bool = False  # it names a val split even when there is none
    holds_marks: bool = True  # those that `Selection` chooses, so that they can be counted beforehand


YOLO: dict[str, Any] = {"splits_itself": True, "is_for_training": True, "needs_val": True}
# The first that recognises a file reads it.
READERS = {
    "rpx-mask": Reader("RPX mask", rpx.recognises_mask, rpx.read_mask, Stage.MASK),
    "rpx-mapping": Reader("RPX mapping", rpx.recognises_mapping, rpx.read_mapping_file, Stage.LEGEND),
    "rpx-objects": Reader("RPX catalogue", rpx.recognises_objects, rpx.read_object_file, Stage.CONTEXT),
    "rpx-answers": Reader("RPX questionnaire", rpx.recognises_answers, rpx.read_answers, Stage.LEGEND),
    "rpx-table": Reader("RPX table", rpx.recognises_table, rpx.read_table, Stage.MARKS),
    coco_panoptic.FORMAT: Reader("PNG mask", coco_panoptic.recognises, coco_panoptic.read, Stage.MASK),
    "png-mask": Reader("PNG mask", png_masks.recognises, png_masks.read, Stage.MASK),
    "legend": Reader("Mask legend", legends.recognises, legends.check, Stage.LEGEND),
    "classes": Reader("Class list", class_lists.recognises, class_lists.check, Stage.CONTEXT),
    "fx-run": Reader("fx run", fx_run.recognises, fx_run.read),
    "fx": Reader("fx", fx.recognises, fx.read),
    "strap": Reader("STRAP", strap.recognises, strap.read),
    "coco": Reader("COCO", coco.recognises, coco.read),
    "coco-results": Reader("COCO results", coco_results.recognises, coco_results.read, Stage.RESULTS),
    "label-studio": Reader("Label Studio", label_studio.recognises, label_studio.read),
    "labelme": Reader("LabelMe", labelme.recognises, labelme.read),
    "trace": Reader("Trace", trace.recognises_lines, trace.read),
    # Last, so that it adds no picture that the same import holds as a file.
    "trace-parquet": Reader("Trace", trace.recognises_parquet, trace.read, Stage.RESULTS),
    "rows": Reader("Rows", rows.recognises, rows.read),
    "cvat": Reader("CVAT", cvat.recognises, cvat.read),
    "voc": Reader("Pascal VOC", voc.recognises, voc.read),
    "split": Reader("Split", split_lists.recognises, split_lists.read, Stage.RESULTS),
    "csv": Reader("CSV", box_table.recognises, box_table.read),
    "yolo": Reader("YOLO", yolo.recognises, yolo.read),
    "unknown": Reader("Unknown", unknown.recognises, unknown.read),
}
WRITERS = {
    "coco": Writer(
        "COCO JSON", coco.write, "annotations.json", holds="Boxes, polygons and masks in one file", is_for_training=True
    ),
    "yolo": Writer("YOLO boxes", yolo.write_boxes, holds="Images and labels, to train a detector", **YOLO),
    "yolo-polygons": Writer("YOLO polygons", yolo.write_polygons, holds="To train a segmenter", **YOLO),
    "fx": Writer("fx annotations", fx.write, "{}.annotations.json", holds="Every shape and field, with the verdicts"),
    "strap": Writer("STRAP inventories", strap.write, "{}.strap.json", holds="An inventory for each image"),
    "jsonl": Writer(
        "JSON Lines", rows.write_lines, "annotations.jsonl", True, holds="A row an image, with every field"
    ),
    "parquet": Writer("Parquet", rows.write_parquet, splits_itself=True, holds="The same rows, for data frames"),
    "instance-masks": Writer(
        "Instance masks", mask_writers.write_instances, "{}.png", holds="A value for each object", is_for_training=True
    ),
    "class-masks": Writer(
        "Class masks", mask_writers.write_classes, "{}.png", holds="A value for each label", is_for_training=True
    ),
    "object-masks": Writer("Object masks", mask_writers.write_objects, holds="A black and white PNG for each object"),
    "edit-masks": Writer("Edit masks", mask_writers.write_edit_masks, "{}.png", holds="Transparent where marked"),
    "crops": Writer("Crops", crops.write, holds="Each mark cut out, in a folder for each label"),
    "rpx": Writer("RPX", rpx_release.write, splits_itself=True, holds="Clips' indexed masks and text prompts"),
    "trace": Writer("Answered questions", trace.write, holds="Answers with their witnesses, in Trace's form"),
    "trace-counts": Writer("Counting questions", trace_counts.write, holds="Made from inventories, in Trace's form"),
    "repair-masks": Writer(
        "Repair masks",
        repair_masks.write,
        splits_itself=True,
        holds="Where each rejected picture fails",
        holds_marks=False,
    ),
    "verdicts": Writer(
        "Verdicts",
        verdicts.write_table,
        splits_itself=True,
        holds="A CSV of who decided what, and why",
        holds_marks=False,
    ),
    "archive": Writer(
        "Archive", archive.write, "", True, Role.OWNER, "The whole project, to restore elsewhere", holds_marks=False
    ),
}


def recognise(document: Document) -> str:
    return next((name for name, reader in READERS.items() if reader.recognises(document)), "")
