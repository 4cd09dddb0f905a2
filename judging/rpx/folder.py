"""The coverage check on a folder in RPX's layout, read where it lies. One mask is in memory at a time."""

import io
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from judging.errors import Refused
from judging.indexed import read_indexed
from judging.json_text import decode_text, parse_json, read_json
from judging.rpx.catalogue import Facts, is_catalogue, read_catalogue, read_objects, read_questionnaire
from judging.rpx.coverage import ClipCoverage, check_clip
from judging.rpx.layout import MAPPING, MAPPING_TAR, MASK, MASKS_TAR, PHASES, ClipKey, is_clip_folder
from judging.rpx.mapping import read_mapping
from judging.rpx.prompts import prompt_text
from judging.rpx.vocab import OBJECT_TABLE

CATALOGUE = "manifest/object_catalog_v1.json"
MAX_MEMBER_BYTES = 64 * 2**20


def check_folder(root: Path) -> Iterator[ClipCoverage]:
    folders = [one for one in root.glob("scenes/*/*") if one.name in PHASES and is_clip_folder(one)]
    keys = sorted((ClipKey(folder.parent.name, folder.name) for folder in folders), key=lambda key: key.order)
    if not keys:
        raise Refused(f"{root} has no clip in scenes/<scene>/<0|1|2|ego>/.")
    prompts = {facts.source_id: prompt_text(facts.name or "", facts.colours or []) for facts in _objects(root)}
    for key in keys:
        identities = {}
        for name, _, data in _files(root / key.folder, MAPPING_TAR, MAPPING):
            with _naming(name):
                identities = {index: entry["object"]["id"] for index, entry in read_mapping(read_json(data)).items()}
        yield check_clip(key, identities, prompts, _frames(root / key.folder))


def indices_in(png: bytes) -> list[int]:
    counts = np.bincount(read_indexed(io.BytesIO(png)).ravel())
    return [index for index in np.flatnonzero(counts).tolist() if index]


def _objects(root: Path) -> list[Facts]:
    if (table := root / f"{OBJECT_TABLE}.jsonl").exists():
        with _naming(table):
            lines = enumerate(decode_text(table.read_bytes()).split("\n"), start=1)
            return read_objects((f"line {number}", parse_json(line)) for number, line in lines if line.strip())
    if not (root / CATALOGUE).exists():
        raise Refused(f"{root} has neither {table.name} nor {CATALOGUE}, so no object has a prompt.")
    with _naming(root / CATALOGUE):
        if not is_catalogue(document := read_json((root / CATALOGUE).read_bytes())):
            raise Refused("it lists no `objects` with a `source_catalog_id`")
        objects = {facts.source_id: facts for facts in read_catalogue(document)}
    for path in sorted(root.glob("objects_meta/*/questionnaire.json")):
        with _naming(path):
            answers = read_questionnaire(read_json(path.read_bytes()))
        if answers.source_id in objects:
            objects[answers.source_id].colours = answers.colours
    return list(objects.values())


def _frames(folder: Path) -> Iterator[tuple[str, list[int]]]:
    for name, match, data in _files(folder, MASKS_TAR, MASK):
        with _naming(name):
            indices = indices_in(data)
        yield match["frame"], indices


def _files(folder: Path, tar_name: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, re.Match[str], bytes]]:
    """Those in the tar that match, or those beside it if it has been unpacked."""
    path = folder / tar_name
    with _naming(path):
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
def _naming(file: Path | str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise Refused(f"{file}: {error}") from None
    except (OSError, EOFError, tarfile.TarError) as error:
        cause = getattr(error, "strerror", None) or "it is no tar, or is cut short"
        raise Refused(f"{file}: it could not be read: {cause}") from None
