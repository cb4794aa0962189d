"""MULAN's XML file, which names the labels and may nest them."""

import re
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from glebridge.arff._header import Header
from glebridge.arff._limits import MAX_XML_BYTES, MAX_XML_DEPTH
from glebridge.arff._messages import error_at, shown
from glebridge.errors import DataError

_SIGNATURE = "<!-- Written by glebridge -->"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {c: f"&#{ord(c)};" for c in "\t\n\r"}
)


@dataclass
class LabelXml:
    """The line that names each label, and the parent of each nested one."""

    lines: dict[str, int] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)


def read_label_xml(path: Path) -> LabelXml:
    from defusedxml import DefusedXmlException, sax

    with path.open("rb") as stream:
        content = stream.read(MAX_XML_BYTES + 1)
    if len(content) > MAX_XML_BYTES:
        raise DataError(f"{path}: the file is over the limit of {MAX_XML_BYTES:,} bytes")
    handler = _Handler()
    try:
        sax.parse(BytesIO(content), handler)
    except SAXParseException as error:
        raise error_at(path, handler.line, f"not valid XML: {error.getMessage()}") from None
    except DefusedXmlException:
        raise error_at(path, handler.line, "XML entity declarations are not allowed") from None
    except (LookupError, ValueError) as error:
        raise error_at(path, handler.line, error) from None
    if not handler.labels.lines:
        raise DataError(f"{path}: the file names no labels")
    return handler.labels


class _Handler(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.labels = LabelXml()
        self._open: list[str | None] = []

    @property
    def line(self) -> int:
        return int(self._locator.getLineNumber())  # type: ignore[attr-defined]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        expected = "label" if self._open else "labels"
        if name.rpartition(":")[2] != expected:
            raise DataError(f"a MULAN label file has <{expected}> here, not {shown(name)}")
        if not self._open:
            self._open.append(None)
            return
        if len(self._open) > MAX_XML_DEPTH:
            raise DataError(f"labels are nested deeper than the limit of {MAX_XML_DEPTH}")
        label = attrs.get("name")
        if label is None:
            raise DataError('<label> lacks its name="..."')
        if label in self.labels.lines:
            raise DataError(f"label {shown(label)} is named twice")
        self.labels.lines[label] = self.line
        if (parent := self._open[-1]) is not None:
            self.labels.parents[label] = parent
        self._open.append(label)

    def endElement(self, name: str) -> None:
        self._open.pop()


def format_label_xml(header: Header) -> str:
    parents = dict(header.label_parents)
    children: dict[str | None, list[str]] = {}
    for name in header.label_names:
        if _NOT_XML.search(name):
            raise DataError(f"label {shown(name)} has a character that XML cannot hold")
        children.setdefault(parents.get(name), []).append(name)

    def elements(parent: str | None, depth: int) -> str:
        if depth > MAX_XML_DEPTH:
            raise DataError(f"labels are nested deeper than the limit of {MAX_XML_DEPTH}")
        indent, lines = "  " * depth, []
        for name in children.pop(parent, []):
            start = f'{indent}<label name="{name.translate(_ENTITIES)}"'
            if name in children:
                lines.append(f"{start}>\n{elements(name, depth + 1)}{indent}</label>\n")
            else:
                lines.append(f"{start}/>\n")
        return "".join(lines)

    body = elements(None, 1)
    if children:
        raise DataError("the label hierarchy has a label that is its own ancestor")
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n{_SIGNATURE}\n'
        f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{body}</labels>\n'
    )


def is_written_by_us(path: Path) -> bool:
    with path.open("rb") as stream:
        return _SIGNATURE.encode() in stream.read(200)
