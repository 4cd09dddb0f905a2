"""Open Images names its classes by ids such as `/m/01yrx`, and says in another file what they mean."""

import csv
import functools
import re
from collections.abc import Callable

from django.template.defaultfilters import pluralize

from judging.errors import Refused
from labeler.datasets.labels import rename_label
from labeler.datasets.models import Label
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.stages import Stage

FORMAT = "open-images-classes"
ID = re.compile(r"/[mg]/\w+")


def recognises(document: Document) -> bool:
    start = re.search(r'(?m)^"?/[mg]/\w+"?[,;\t][^,;\t]', document.text_start[:500])
    return document.suffix in (".csv", ".tsv", ".txt") and start is not None


def check(document: Document) -> Callable[[], str]:
    names = _read(document)

    def store() -> str:
        for label in Label.objects.filter(project=document.job.project_id, merged_into=None, name__startswith="/"):
            if label.name in names:  # its boxes came first
                rename_label(label, names[label.name])
        return f"{len(names):,} name{pluralize(len(names))}"

    return store


def _read(document: Document) -> dict[str, str]:
    document.require_small()
    try:
        rows = csv.reader(document.lines(), delimiter=max(",;\t", key=document.text_start[:200].count))
        return {row[0].strip(): row[1].strip() for row in rows if row[1:] and ID.fullmatch(row[0].strip())}
    except csv.Error as error:
        raise Refused(str(error)) from None


def namer(document: Document) -> Callable[[str], str]:
    """Turns an id into its name. Any other label stays as it is."""

    @functools.cache
    def names() -> dict[str, str]:
        lists = document.others(Stage.CONTEXT, FORMAT) or document.earlier(Stage.CONTEXT, FORMAT)
        return {key: name for other in reversed(lists) for key, name in _read(other).items()}

    def name_of(label: str) -> str:
        if not ID.fullmatch(label):
            return label
        if label not in names():
            document.left_out["class names: import Open Images' class-descriptions file, and the ids become names"] = 1
        return names().get(label, label)

    return name_of
