"""MULAN's XML file, which names the labels and may nest them."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from glebridge._wording import error_at, shown
from glebridge.errors import DataError

_MAX_XML_BYTES = 16 * 2**20
_MAX_XML_DEPTH = 100
_SIGNATURE = "<!-- Written by glebridge -->"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {c: f"&#{ord(c)};" for c in "\t\n\r"}
)


@dataclass
class _LabelXml:
    """The line that names each label, and the parent of each nested one."""

    lines: dict[str, int] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)


def read_label_xml(path: Path) -> _LabelXml:
    with path.open("rb") as stream:
        content = stream.read(_MAX_XML_BYTES + 1)
    if len(content) > _MAX_XML_BYTES:
        raise DataError(f"{path}: the file is over the limit of {_MAX_XML_BYTES:,} bytes")
    parser = expat.ParserCreate()
    handler = _Handler(parser)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        line = b"".join(content.splitlines()[error.lineno - 1 : error.lineno])
        place = shown(line.decode(errors="replace").strip())
        cause = f"not valid XML: {expat.ErrorString(error.code)}, in {place}"
        if error.code == expat.errors.codes[expat.errors.XML_ERROR_INVALID_TOKEN]:
            cause += "; save it as UTF-8, put names in straight quotes, and write & as &amp;"
        raise error_at(path, error.lineno, cause) from None
    except (LookupError, ValueError) as error:
        raise error_at(path, parser.CurrentLineNumber, error) from None
    if not handler.labels.lines:
        raise DataError(f"{path}: the file names no labels")
    return handler.labels


class _Handler:
    def __init__(self, parser: expat.XMLParserType) -> None:
        self.labels = _LabelXml()
        self._parser = parser
        self._open: list[str | None] = []
        parser.StartDoctypeDeclHandler = self._refuse_declarations
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda name: self._open.pop()

    @staticmethod
    def _refuse_declarations(
        name: str, system_id: str | None, public_id: str | None, has_subset: bool
    ) -> None:
        """Entities and default attributes can both make a small file stand for a huge one."""
        if has_subset or system_id is not None:
            raise DataError("entity declarations and DTDs are not allowed; remove the <!DOCTYPE>")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        expected = "label" if self._open else "labels"
        if name.rpartition(":")[2] != expected:
            raise DataError(f"a MULAN label file has <{expected}> here, not {shown(name)}")
        if not self._open:
            self._open.append(None)
            return
        if len(self._open) > _MAX_XML_DEPTH:
            raise DataError(f"labels are nested deeper than the limit of {_MAX_XML_DEPTH}")
        label = attributes.get("name")
        if label is None:
            raise DataError('<label> lacks its name="..."')
        if label in self.labels.lines:
            raise DataError(f"label {shown(label)} is named twice")
        self.labels.lines[label] = self._parser.CurrentLineNumber
        if (parent := self._open[-1]) is not None:
            self.labels.parents[label] = parent
        self._open.append(label)


def format_label_xml(names: list[str], parents: dict[str, str]) -> str:
    children: dict[str | None, list[str]] = {}
    for name in names:
        if _NOT_XML.search(name):
            raise DataError(f"label {shown(name)} has a character that XML cannot hold")
        children.setdefault(parents.get(name), []).append(name)

    def elements(parent: str | None, depth: int) -> str:
        if depth > _MAX_XML_DEPTH:
            raise DataError(f"labels are nested deeper than the limit of {_MAX_XML_DEPTH}")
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
