"""The coverage check on a folder in RPX's layout, read where it lies. One mask is in memory at a time."""

import io
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from judging.errors import Refused
from judging.indexed import read_indexed
from judging.json_text import decode_text, parse_json, read_json
from judging.rpx.catalogue import Facts, is_catalogue, read_catalogue, read_objects, read_questionnaire
from judging.rpx.coverage import ClipCoverage, check_clip
from judging.rpx.layout import MAPPING, MAPPING_TAR, MASK, MASKS_TAR, PHASES, ClipKey, is_clip_folder
from judging.rpx.mapping import read_mapping
from judging.rpx.vocab import CLIP_TABLE, OBJECT_TABLE

CATALOGUE = "manifest/object_catalog_v1.json"
MAX_MEMBER_BYTES = 64 * 2**20


def check_folder(root: Path, *, skip_masks: bool = False) -> Iterator[ClipCoverage]:
    keys = clips_in(root)
    if not keys and not (root / f"{CLIP_TABLE}.jsonl").exists():
        raise Refused(f"{root} has no clip in scenes/<scene>/<0|1|2|ego>/, and no {CLIP_TABLE}.jsonl.")
    prompts = prompts_in(root)
    for key in keys:
        yield check_clip(key, identities_in(root, key), prompts, () if skip_masks else _frames(root / key.folder))


def clips_in(root: Path) -> list[ClipKey]:
    folders = [one for one in root.glob("scenes/*/*") if one.name in PHASES and is_clip_folder(one)]
    return sorted((ClipKey(folder.parent.name, folder.name) for folder in folders), key=lambda key: key.order)


def prompts_in(root: Path) -> dict[str, str]:
    return {facts.source_id: facts.prompt for facts in _objects(root)}


def identities_in(root: Path, key: ClipKey) -> dict[int, str]:
    identities = {}
    for name, _, data in _files(root / key.folder, MAPPING_TAR, MAPPING):
        with naming(name):
            identities = {index: entry["object"]["id"] for index, entry in read_mapping(read_json(data)).items()}
    return identities


def rows_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Those of JSON Lines or Parquet, each with its place."""
    if path.suffix != ".parquet":
        for number, line in enumerate(decode_text(path.read_bytes()).split("\n"), start=1):
            try:
                if line.strip():
                    yield f"line {number}", parse_json(line)
            except Refused as cause:
                raise Refused(f"line {number}: {str(cause).replace('line 1, ', '')}") from None
        return
    import pyarrow.parquet  # slow to load

    try:
        rows = (row for batch in pyarrow.parquet.ParquetFile(path).iter_batches() for row in batch.to_pylist())
        yield from ((f"row {number}", row) for number, row in enumerate(rows, start=1))
    except pyarrow.ArrowException as error:
        raise Refused(f"the Parquet file is damaged: {error}") from None


def indices_in(png: bytes) -> list[int]:
    counts = np.bincount(read_indexed(io.BytesIO(png)).ravel())
    return [index for index in np.flatnonzero(counts).tolist() if index]


def _objects(root: Path) -> list[Facts]:
    if (table := root / f"{OBJECT_TABLE}.jsonl").exists():
        with naming(table):
            return read_objects(rows_in(table))
    if not (root / CATALOGUE).exists():
        raise Refused(f"{root} has neither {table.name} nor {CATALOGUE}, so no object has a prompt.")
    with naming(root / CATALOGUE):
        if not is_catalogue(document := read_json((root / CATALOGUE).read_bytes())):
            raise Refused("it lists no `objects` with a `source_catalog_id`")
        objects = {facts.source_id: facts for facts in read_catalogue(document)}
    for path in sorted(root.glob("objects_meta/*/questionnaire.json")):
        with naming(path):
            answers = read_questionnaire(read_json(path.read_bytes()))
        if answers.source_id in objects:
            objects[answers.source_id].colors = answers.colors
    return list(objects.values())


def _frames(folder: Path) -> Iterator[tuple[str, list[int]]]:
    for name, match, data in _files(folder, MASKS_TAR, MASK):
        with naming(name):
            indices = indices_in(data)
        yield match["frame"], indices


def _files(folder: Path, tar_name: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, re.Match[str], bytes]]:
    """Those in the tar that match, or those beside it if it has been unpacked."""
    path = folder / tar_name
    with naming(path):
        if not path.exists():
            for file in sorted(path.parent.rglob("*")):
                if match := pattern.fullmatch(file.relative_to(folder).as_posix()):
                    yield str(file), match, file.read_bytes()
            return
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (match := pattern.fullmatch(member.name)) and (data := tar.extractfile(member)):
                    if member.size > MAX_MEMBER_BYTES:
                        raise Refused(f"{member.name} is over the limit of {MAX_MEMBER_BYTES // 2**20} MiB")
                    yield f"{path}: {member.name}", match, data.read()
            # A tar that was cut between two files reads as a shorter one, and would pass.
            assert tar.fileobj is not None
            tar.fileobj.seek(tar.offset)
            if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise Refused("it is cut short or damaged")


@contextmanager
def naming(file: Path | str) -> Iterator[None]:
    """Whatever goes wrong inside is refused under this file's name."""
    try:
        yield
    except Refused as error:
        raise Refused(f"{file}: {error}") from None
    except (OSError, EOFError, tarfile.TarError) as error:
        cause = getattr(error, "strerror", None) or "it is no tar, or is cut short"
        raise Refused(f"{file}: it could not be read: {cause}") from None
