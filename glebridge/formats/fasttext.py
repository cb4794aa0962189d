"""fastText's format: on each line a text, whose words that start with `__label__` are labels."""

import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from glebridge._wording import error_at, listed, shown, warn
from glebridge.data import Attribute, Attributes, Dataset, ReadNotes, ReadRequest, Table
from glebridge.errors import DataError, Notice
from glebridge.formats.text_files import read_lines, write_text

_MARK = "__label__"
_LABEL = re.compile(rf"{_MARK}(?<!\S{_MARK})(\S*)\s*", re.ASCII)
_GLUED = re.compile(rf"{_MARK}(?:(?<=[^\w\s]{_MARK})|\S*?(?:{_MARK}|,(?!\S)|[^\S\t-\r ]))")


@Attributes.in_bulk()
def read_fasttext(path: Path, options: ReadRequest) -> Table:
    """The columns are `text` and `labels`, or are named as the training data's are."""
    lines = read_lines(path, options.encoding, options.max_unpacked)
    split = [_LABEL.split(line) for line in (lines if lines[-1] else lines[:-1])]
    texts = ["".join(row[::2]).strip() for row in split]
    has_text, has_labels = any(texts), any(len(row) > 1 for row in split)
    if not (has_text or has_labels):
        raise DataError(f"{path}: the file is empty")
    # `fasttext predict` writes only labels, and an empty line for a row that gets none.
    numbers = [n for n, line in enumerate(lines[: len(split)], 1) if line.strip() or not has_text]
    pieces = [split[number - 1] for number in numbers]
    for number, row in zip(numbers, pieces, strict=True):
        if "" in row[1::2]:
            raise error_at(path, number, f"a label's name must follow {_MARK} without a space")
        if glued := _GLUED.search(lines[number - 1]):
            word = shown(glued.string[max(0, glued.start() - 1) : glued.end()].lstrip())
            cause = f"at {word}, a label touches something else; put plain spaces around each label"
            raise error_at(path, number, cause + ", and remove any commas and quotes there")
    learned = options.training.text_features if options.training else ()
    text_name = learned[0] if len(learned) == 1 else "text"
    columns = {text_name: [texts[number - 1] for number in numbers]} if has_text else {}
    tag_name = None
    if has_labels:  # or else nobody has labelled these rows yet
        as_json = cache(json.JSONEncoder(ensure_ascii=False).encode)
        tag_name = options.tag_column[0] or "labels"
        columns[tag_name] = [as_json(tuple(row[1::2])) for row in pieces]
    return Table(
        path.name.partition(".")[0] or "data",
        tuple(Attribute(name, "string") for name in columns),
        np.zeros((len(numbers), len(columns))),
        {name: np.array(cells, dtype=object) for name, cells in columns.items()},
        origin=path,
        lines=np.array(numbers),
        read_notes=ReadNotes(("values",), tag_column=tag_name),
    )


def tag_lists(dataset: Dataset) -> list[list[str]]:
    """Each row's labels. One that reading had to call `COLUMN=TAG` is the plain tag again."""
    column = dataset.header.read_notes.tag_column
    plain = {f"{column}={name}": name for name in dataset.feature_names}
    names = np.array([plain.get(name, name) for name in dataset.label_names], dtype=object)
    rows, labels = np.nonzero(dataset.Y == 1)
    tags, starts = names[labels].tolist(), np.searchsorted(rows, range(len(dataset) + 1)).tolist()
    return [tags[start:end] for start, end in pairwise(starts)]


def write_fasttext(path: Path, dataset: Dataset) -> None:
    learned = dataset.header.text_features
    if not learned:
        remedy = Notice.naming("name a column in {text_features}")
        raise DataError(f"{path}: fastText's format holds only text to learn from; " + remedy)
    if spaced := [name for name in dataset.label_names if name.split() != [name]]:
        raise DataError(
            f"{path}: in fastText's format a label is one word, unlike {listed(spaced)}"
        )
    if others := [name for name in dataset.feature_names if name not in learned]:
        warn(f"{path}: fastText's format cannot keep {listed(others)}")
    lines = []
    texts = zip(*(dataset.text[name] for name in learned), strict=True)
    for row, (tags, cells) in enumerate(zip(tag_lists(dataset), texts, strict=True), 1):
        text = " ".join(" ".join(filter(None, cells)).splitlines())
        if _MARK in text and (word := _LABEL.search(text) or _GLUED.search(text)):
            raise DataError(f"{path}: {shown(word[0])} in the text of row {row} would be a label")
        if not (text.strip() or tags):
            raise DataError(f"{path}: row {row} has no text and no label, so it would be lost")
        lines.append(f" {_MARK}".join(["", *tags]).lstrip() + f" {text}\n")
    write_text(path, lines)
