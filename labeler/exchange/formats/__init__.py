"""File formats. A new one is one module and one line in a table."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from labeler.exchange.archive import write_archives as archive
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.formats import (
    ade20k,
    box_table,
    cityscapes,
    class_folders,
    class_lists,
    coco,
    coco_panoptic,
    coco_results,
    createml,
    crops,
    cvat,
    cvat_writer,
    dota,
    fx,
    fx_run,
    huggingface,
    kitti,
    label_studio,
    label_studio_writer,
    labelme,
    legends,
    mask_writers,
    named_lines,
    open_images,
    png_masks,
    repair_masks,
    rows,
    rpx,
    rpx_release,
    sa1b,
    split_lists,
    strap,
    trace,
    trace_counts,
    unknown,
    verdicts,
    via,
    voc,
    yolo,
    yolo_lines,
)
from labeler.exchange.formats.unknown import why_skipped as why_skipped
from labeler.exchange.imports import last_steps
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
    is_sidecar: bool = False  # each file is about one image, so many are read at a time
    # What a file's start shows that matters to the others. It is kept with its item, before any is read.
    survey: Callable[[Document], str] | None = None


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
    reads_versions: bool = True  # all that it writes is among what a version freezes
    keeps_fields: bool = False  # those of an image, such as its licence


# The first that recognises a file reads it.
READERS = {
    "rpx-mask": Reader("RPX mask", rpx.recognises_mask, rpx.read_mask, Stage.MASK),
    "rpx-mapping": Reader("RPX mapping", rpx.recognises_mapping, rpx.read_mapping_file, Stage.LEGEND),
    "rpx-objects": Reader("RPX catalogue", rpx.recognises_objects, rpx.read_object_file, Stage.CONTEXT),
    "rpx-answers": Reader("RPX questionnaire", rpx.recognises_answers, rpx.read_answers, Stage.LEGEND),
    "rpx-table": Reader("RPX table", rpx.recognises_table, rpx.read_table, Stage.MARKS),
    coco_panoptic.FORMAT: Reader("PNG mask", coco_panoptic.recognises, coco_panoptic.read, Stage.MASK),
    "cityscapes": Reader("Cityscapes", cityscapes.recognises, cityscapes.read, Stage.MASK),
    "ade20k": Reader("ADE20K", ade20k.recognises, ade20k.read, Stage.MASK),
    "png-mask": Reader("PNG mask", png_masks.recognises, png_masks.read, Stage.MASK),
    "legend": Reader("Mask legend", legends.recognises, legends.check, Stage.LEGEND),
    "classes": Reader("Class list", class_lists.recognises, class_lists.check, Stage.CONTEXT),
    open_images.FORMAT: Reader("Open Images classes", open_images.recognises, open_images.check, Stage.CONTEXT),
    "fx-run": Reader("fx run", fx_run.recognises, fx_run.read),
    "fx": Reader("fx", fx.recognises, fx.read, is_sidecar=True),
    "strap": Reader("STRAP", strap.recognises, strap.read, is_sidecar=True),
    "sa1b": Reader("SA-1B", sa1b.recognises, sa1b.read, is_sidecar=True),
    "via": Reader("VIA", via.recognises, via.read),
    "createml": Reader("Create ML", createml.recognises, createml.read),
    "coco": Reader("COCO", coco.recognises, coco.read),
    "coco-results": Reader("COCO results", coco_results.recognises, coco_results.read, Stage.RESULTS),
    "label-studio": Reader("Label Studio", label_studio.recognises, label_studio.read),
    "labelme": Reader("LabelMe", labelme.recognises, labelme.read, is_sidecar=True),
    "trace": Reader("Trace", trace.recognises_lines, trace.read),
    # Last, so that it adds no picture that the same import holds as a file.
    "trace-parquet": Reader("Trace", trace.recognises_parquet, trace.read, Stage.RESULTS),
    "rows": Reader("Rows", rows.recognises, rows.read),
    "huggingface": Reader("Hugging Face", huggingface.recognises, huggingface.read),
    "cvat": Reader("CVAT", cvat.recognises, cvat.read),
    "voc": Reader("Pascal VOC", voc.recognises, voc.read, is_sidecar=True),
    "split": Reader("Split", split_lists.recognises, split_lists.read, Stage.RESULTS),
    "csv": Reader("CSV", box_table.recognises, box_table.read),
    "dota": Reader("DOTA", dota.recognises, dota.read, is_sidecar=True),
    "kitti": Reader("KITTI", kitti.recognises, kitti.read, is_sidecar=True),
    "yolo": Reader("YOLO", yolo.recognises, yolo.read, is_sidecar=True, survey=yolo_lines.survey),
    "named-lines": Reader("Text with class names", named_lines.recognises, named_lines.read, is_sidecar=True),
    # No file is one of these two. An import adds them itself.
    last_steps.FOLDERS: Reader("Class folders", lambda document: False, class_folders.read, Stage.LAST),
    last_steps.BACKGROUNDS: Reader("Empty images", lambda document: False, last_steps.read_backgrounds, Stage.LAST),
    "unknown": Reader("Unknown", unknown.recognises, unknown.read),
}
TRAINING: dict[str, Any] = {"is_for_training": True}
IN_PARTS: dict[str, Any] = {"splits_itself": True, "is_for_training": True}
YOLO: dict[str, Any] = IN_PARTS | {"needs_val": True}
NO_MARKS: dict[str, Any] = {"splits_itself": True, "holds_marks": False, "reads_versions": False}
FIELDS: dict[str, Any] = {"keeps_fields": True}
WRITERS = {
    "coco": Writer(
        "COCO JSON",
        coco.write,
        "annotations.json",
        holds="Boxes, polygons, masks and skeletons in one file",
        **TRAINING,
        **FIELDS,
    ),
    "yolo": Writer("YOLO boxes", yolo.write_boxes, holds="Images and labels, to train a detector", **YOLO),
    "yolo-polygons": Writer("YOLO polygons", yolo.write_polygons, holds="To train a segmenter", **YOLO),
    "yolo-pose": Writer("YOLO pose", yolo.write_poses, holds="Boxes with their keypoints", **YOLO),
    "yolo-obb": Writer("YOLO rotated boxes", yolo.write_rotated, holds="Four corners for each object", **YOLO),
    "voc": Writer("Pascal VOC", voc.write, holds="An XML file of boxes for each image", **IN_PARTS),
    "dota": Writer("DOTA", dota.write, holds="Rotated boxes, in pixels", **IN_PARTS),
    "huggingface": Writer(
        "Hugging Face", huggingface.write, holds="An image folder with boxes and labels", **IN_PARTS, **FIELDS
    ),
    "class-folders": Writer("A folder for each class", class_folders.write, holds="To train a classifier", **IN_PARTS),
    "cvat": Writer("CVAT XML", cvat_writer.write, splits_itself=True, holds="Every shape, with attributes"),
    "label-studio": Writer(
        "Label Studio", label_studio_writer.write, "", True, holds="Tasks, and their set-up", **FIELDS
    ),
    "labelme": Writer("LabelMe", labelme.write, holds="A JSON file for each image", **FIELDS),
    "csv": Writer("CSV", box_table.write, splits_itself=True, holds="A row for each box or whole-image label"),
    "fx": Writer("fx annotations", fx.write, "{}.annotations.json", holds="Every shape and field, with the verdicts"),
    "strap": Writer("STRAP inventories", strap.write, "{}.strap.json", holds="An inventory for each image"),
    "jsonl": Writer(
        "JSON Lines", rows.write_lines, "annotations.jsonl", True, holds="A row an image, with every field", **FIELDS
    ),
    "parquet": Writer("Parquet", rows.write_parquet, "", True, holds="The same rows, for data frames", **FIELDS),
    "instance-masks": Writer(
        "Instance masks", mask_writers.write_instances, "{}.png", holds="A value for each object", **TRAINING
    ),
    "class-masks": Writer(
        "Class masks", mask_writers.write_classes, "{}.png", holds="A value for each label", **TRAINING
    ),
    "object-masks": Writer("Object masks", mask_writers.write_objects, holds="A black and white PNG for each object"),
    "edit-masks": Writer("Edit masks", mask_writers.write_edit_masks, "{}.png", holds="Transparent where marked"),
    "crops": Writer("Crops", crops.write, holds="Each mark cut out, in a folder for each label"),
    "rpx": Writer("RPX", rpx_release.write, "", True, holds="Clips' masks and text prompts", reads_versions=False),
    "trace": Writer("Answered questions", trace.write, holds="Questions and answers (Trace)"),
    "trace-counts": Writer("Counting questions", trace_counts.write, holds="“How many?”, answered by the marks"),
    "repair-masks": Writer("Repair masks", repair_masks.write, holds="Where each rejected picture fails", **NO_MARKS),
    "verdicts": Writer("Verdicts", verdicts.write_table, holds="A CSV of who decided what, and why", **NO_MARKS),
    "archive": Writer(
        "Archive", archive.write, role=Role.OWNER, holds="The whole project, to restore elsewhere", **NO_MARKS
    ),
}


def recognise(document: Document) -> str:
    return next((name for name, reader in READERS.items() if reader.recognises(document)), "")
