"""What can be chosen for an import or an export. Pages, the API and commands all fill these in."""

import codecs
import re
from typing import Any, Literal, Self

from charset_normalizer.utils import iana_name
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from judging.errors import Refused, explain
from labeler.datasets.filters import FilterForm

SPLITS = ("train", "val", "test")
YOLO_COLUMNS = ("box", "polygon", "rotated", "keypoints", "angle", "score", "track")
COLUMN_NAMES = ("image", "label", "score", "split", "xmin", "ymin", "xmax", "ymax", "cx", "cy", "w", "h", "bbox")


def _pairs(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(",") if pair.strip())
    return {ours.strip().casefold(): theirs.strip() for ours, _, theirs in pairs}


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def read(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise Refused(explain(error)) from None


class ImportOptions(Options):
    accepted: bool = Field(False, description="The marks need no review.")
    dry_run: bool = Field(False, description="Report what would happen, and change nothing.")
    pngs: Literal["auto", "images", "masks"] = Field(
        "auto", title="PNG files are", description="What PNG files are, if not by their names."
    )
    image_column: str = Field(
        "",
        title="Column that names images",
        examples=["Found by name"],
        description="In JSON Lines, Parquet and CSV, the column that names each image.",
    )
    inventory_column: str = Field(
        "",
        title="Column of scene descriptions",
        examples=["Found by content"],
        description="In JSON Lines and Parquet, the column whose JSON lists an image's objects and its scene.",
    )
    split: Literal["auto", "none", "train", "val", "test"] = Field(
        "auto", title="Split", description="The images' split, if not the one that their folders and files name."
    )
    encoding: str = Field(
        "",
        title="Encoding, if not Unicode",
        examples=["cp1252, or: gbk"],
        description="Of text that is not Unicode, such as `gbk`, `cp932` or `cp1251`.",
    )

    beside: bool = Field(False, description="The marks are predictions: keep them beside the labels, to compare.")
    coordinates: Literal["auto", "pixels", "fractions"] = Field("auto", title="Coordinates", description="Their unit.")
    boxes: Literal["auto", "xywh", "xyxy", "cxcywh"] = Field(
        "auto", title="A box's numbers", description="Their order, in a file that does not name them."
    )
    angles: Literal["auto", "degrees", "radians", "ignore"] = Field(
        "auto", title="Angles", description="How to read a box's `rotation` or `angle` field."
    )
    count_from: Literal["auto", "0", "1"] = Field(
        "auto",
        title="Count from",
        description="For VOC's pixels, and for the category ids of results with no COCO file.",
    )
    groups: Literal["join", "apart"] = Field(
        "join",
        title="Parts with one group id",
        description="Whether outlines with one label and group id are one object.",
    )
    tracks: Literal["interpolate", "keyframes"] = Field(
        "interpolate", title="CVAT's tracks", description="Whether frames between a track's key frames get its shape."
    )
    folders: Literal["auto", "classes", "none"] = Field(
        "auto", title="Folders are", description="Whether an image's folder is its class."
    )
    unlabelled: Literal["unmarked", "empty"] = Field(
        "unmarked",
        title="Images with no labels",
        description="Whether an image that no file marks is known to be empty.",
    )
    yolo_columns: str = Field(
        "",
        title="YOLO's numbers",
        examples=["box,score,track"],
        description=f"What follows the class, in order, from: {', '.join(YOLO_COLUMNS)}.",
    )
    kpt_shape: str = Field(
        "",
        title="YOLO's keypoints",
        examples=["17,3"],
        description="How many, and the numbers that each has, if no data.yaml says.",
    )
    columns: str = Field(
        "",
        title="A CSV's columns",
        examples=["image=file, label=kind, xmin=left"],
        description=f"Ours=theirs, by name or by number, for any of: {', '.join(COLUMN_NAMES)}.",
    )

    @field_validator("yolo_columns")
    @classmethod
    def _are_yolo_columns(cls, text: str) -> str:
        names = re.findall(r"[^\s,;]+", text.casefold())
        shapes = [name for name in names if name in YOLO_COLUMNS[:3]]
        is_sound = len(shapes) == 1 and len(set(names)) == len(names) and set(names) <= set(YOLO_COLUMNS)
        if names and (not is_sound or (shapes != ["box"] and {"keypoints", "angle"} & set(names))):
            raise ValueError(
                "give box, polygon or rotated, with any of score and track, and for a box keypoints or angle"
            )
        return ",".join(names)

    @field_validator("kpt_shape")
    @classmethod
    def _is_a_keypoint_shape(cls, text: str) -> str:
        if text and not re.fullmatch(r"\W*[1-9]\d{0,2}[\s,x]+[23]\W*", text):
            raise ValueError("give how many keypoints there are, and 2 or 3 for the numbers of each, such as 17,3")
        return text

    @field_validator("columns")
    @classmethod
    def _name_columns(cls, text: str) -> str:
        if text.strip() and not all(ours in COLUMN_NAMES and theirs for ours, theirs in _pairs(text).items()):
            raise ValueError(
                f"give pairs such as label=kind, with commas between them, for any of {', '.join(COLUMN_NAMES)}"
            )
        return text.strip()

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if self.accepted and self.beside:
            raise ValueError("Marks that are kept beside the labels cannot be accepted too.")
        return self

    @property
    def named_columns(self) -> dict[str, str]:
        return ({"image": self.image_column} if self.image_column else {}) | _pairs(self.columns)

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str) -> str:
        try:
            "".encode(name or "ascii")
            return name and iana_name(codecs.lookup(name).name.removesuffix("-sig"))
        except (LookupError, ValueError):
            raise ValueError("there is no such encoding; try one like gbk, cp932, cp949 or cp1251") from None


class ExportOptions(Options):
    format: str
    from_version: str = Field("", description="The name of a version, to export what it holds and not today's data.")
    marks: Literal["accepted", "finished", "all"] = Field(
        "accepted",
        description="`finished` leaves out partly reviewed images. `all` adds the undecided, never the rejected.",
    )
    tags: list[str] = Field([], description="Only marks with one of these tags.")
    labels: list[str] = Field([], description="Only marks with one of these labels.")
    filters: dict[str, Any] = Field({}, description="Only images that meet the gallery's filter.")
    split: list[float] = Field(
        [], max_length=3, description="Deal images that have no split to train, val and test, such as 80, 10, 10."
    )
    redeal: bool = Field(False, description="Deal the images that have a split too.")
    by_split: bool = Field(False, description="A folder for each split. Giving shares implies it.")
    seed: int = Field(0, description="Picks the split.")
    images: bool = Field(False, description="Add the image files.")
    padding: float = Field(0.1, ge=0, le=10, description="Round each crop, as a fraction of its box's side.")

    @field_validator("filters")
    @classmethod
    def _is_a_filter(cls, filters: dict[str, Any]) -> dict[str, Any]:
        if unknown := filters.keys() - FilterForm.base_fields.keys():
            raise ValueError(f"there is no filter {min(unknown)!r}; there are {', '.join(FilterForm.base_fields)}")
        return FilterForm(filters).filters()

    @field_validator("split")
    @classmethod
    def _has_shares(cls, split: list[float]) -> list[float]:
        if split and (len(split) < 2 or min(split) < 0 or not 0 < sum(split) < 1e12):
            raise ValueError("give two or three shares, such as 80, 10, 10")
        return split

    @model_validator(mode="after")
    def _has_shares_to_redeal(self) -> Self:
        if self.redeal and not self.split:
            raise ValueError("To deal again, give the shares of train, val and test, such as 80/10/10.")
        return self

    @property
    def has_parts(self) -> bool:
        return self.by_split or bool(self.split)


def shares_in(text: str) -> list[float]:
    """`80/10/10`, `80-10-10`, `0.8, 0.2` or `80% 20%`."""
    shares = re.findall(r"[^\s/,:;%]+", re.sub(r"(?<=[\d%])\s*-\s*", " ", text))
    if len(shares) > len(SPLITS) or not all(re.fullmatch(r"\d*\.?\d+", share) for share in shares):
        raise Refused(f"{text!r:.40} is not a split. Give two or three shares, such as 80/10/10.")
    return list(map(float, shares))
