"""Lists of a split's images, one a line: VOC's `ImageSets`, Darknet's `train.txt`, and those that exports write."""

import re
from collections.abc import Iterator

from judging.pictures import SUFFIXES
from labeler.exchange.formats.text_lines import are_numbers, fields_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.imports.pair_images import find_images
from labeler.exchange.split_names import WORDS, split_of_file
from labeler.jobs.kinds import Skipped

PATH = re.compile(rf"(.+?({'|'.join(map(re.escape, SUFFIXES))}))(\s+\S+\.png)?", re.IGNORECASE)  # and perhaps its mask


def recognises(document: Document) -> bool:
    if document.suffix != ".txt" or not (_is_image_set(document) or split_of_file(document.file_name)):
        return False
    first = document.text_start.strip()[:2000].splitlines()[:5] or [""]
    if any(len(row := fields_of(line)) > 3 and are_numbers(row[-4:]) for line in first):
        return False  # boxes under each image's name, as in WIDER FACE
    is_bare = subject_of(document.file_name).casefold() in WORDS and len(first[0].split()) < 2
    return _is_image_set(document) or is_bare or PATH.fullmatch(first[0].strip()) is not None


def _is_image_set(document: Document) -> bool:
    return "imagesets/" in f"{document.within}/{document.folder}".casefold()


def read(document: Document) -> Iterator[Entry]:
    stem = subject_of(document.file_name)
    if _is_image_set(document):
        main = re.sub(r"[^/]+/$", "Main/", document.folder) + document.file_name
        if stem.casefold() not in WORDS:
            raise Skipped("a list of images that is not one split")
        if main != document.name and document.job.items.filter(name=main).exists():
            raise Skipped(f"{main} gives the split")
    if not document.text_start.strip():
        empty = Entry([stem], lambda image: [], is_sidecar=True)  # an image may be named `test` too
        yield from [empty] if any(find_images(document, [empty], document.job)) else []
    for line in filter(None, map(str.strip, document.lines())):
        name = found[1] if (found := PATH.fullmatch(line)) else line
        yield Entry([name], lambda image: None, split=split_of_file(document.file_name), may_repeat=True)
