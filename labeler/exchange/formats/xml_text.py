"""XML, streamed, and without the entities that could swell it or name other files."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException, ElementTree

from judging.errors import Refused
from judging.json_text import MAX_DEPTH
from labeler.exchange.imports.documents import Document

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def root_tag(document: Document) -> str:
    found = re.match(r"\s*(?:<[?!][^>]*>\s*)*<([\w.-]+)", re.sub(r"(?s)<!--.*?-->", "", document.text_start[:4000]))
    return found[1] if found else ""


def check(document: Document) -> None:
    for _ in children(document):
        pass


def children(document: Document) -> Iterator[Element]:
    """The root's children, each whole, and forgotten once the next is asked for."""
    path: list[Element] = []
    try:
        for event, element in ElementTree.iterparse(_Text(document), ("start", "end")):
            if event == "start":
                path.append(element)
                if len(path) > MAX_DEPTH:
                    raise Refused(f"elements nest deeper than {MAX_DEPTH} levels")
            elif path.pop() is not None and len(path) == 1:
                yield element
                path[0].remove(element)
    except ParseError as error:
        line, column = error.position
        raise Refused(f"not valid XML at line {line}, column {column + 1}: {ErrorString(error.code)}") from None
    except DefusedXmlException:
        raise Refused("XML that defines entities is not read") from None


def text_of(element: Element | None, path: str) -> str:
    return (element.findtext(path) or "").strip() if element is not None else ""


class _Text:
    """Hands the parser text, since the encoding that a file declares is often not the one that it was saved in."""

    def __init__(self, document: Document) -> None:
        self._lines, self._has_begun = document.lines(), False

    def read(self, size: int = 2**16) -> str:
        text = ""
        for line in self._lines:
            text += line if self._has_begun else line.lstrip()
            self._has_begun = self._has_begun or bool(text)
            if len(text) >= size:
                break
        return text


def add_element(parent: Element, tag: str, content: Any = "") -> Element:
    """Its content is text, or a table of children."""
    element = SubElement(parent, tag)
    if isinstance(content, dict):
        for name, value in content.items():
            add_element(element, name, value)
    else:
        element.text = str(content)
    return element


def as_xml(element: Element) -> bytes:
    indent(element)
    return NOT_XML.sub("\ufffd", tostring(element, "unicode")).encode() + b"\n"
