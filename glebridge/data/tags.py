"""Labels that a file lists in one column, such as `rock;live`."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

from glebridge._wording import composed, listed, respellings, shown
from glebridge.data.header import Attributes, Header
from glebridge.data.table import Table, warn_of_twins
from glebridge.data.tag_lists import NULLS, SIGNS, is_fragment, is_quoted, separated, unwrapped
from glebridge.data.values import label_meanings, parse_number
from glebridge.errors import DataError, Notice, OptionError

_SEPARATORS = (",", ";", "|", "\n", "\t")
_INSIDE_WORDS = "-_.&"
_ENCLOSED = re.compile(r'\([^()\0]*+\)|"[^"\0]*+"')
_RANGE = re.compile(r"([0-9]{1,4}):([0-9]{1,4})")
_LONGEST_RANGE = 100
_LONGEST_PAIR = 50
_MOST_WORDS_OF_VECTORS = 50
_GAPS = {"", "?", *map(str.lower, NULLS)}
_PAIRED = re.compile(r"(?i).*[^\W\d].*?(?:[:=]|=>|->)\s?(-?[0-9.]++|true|false|yes|no)")
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*+))(\.0)?")

_Tags = dict[Any, Sequence[str]]  # by cell


@dataclass(frozen=True)
class _Column:
    """Its cells are text, tuples of tags, or None. `known` has the training data's labels.

    It `is_confirmed` to hold tags if its separator was given.
    """

    table: Table
    name: str
    cells: list[Any]
    known: Sequence[str]
    is_confirmed: bool

    def refusal(self, cell: Any, cause: object) -> DataError:
        where = self.table.where(self.cells.index(cell))
        return DataError(
            Notice(f"{where}: column {shown(self.name)} has {shown(str(cell))}", cause)
        )


@Attributes.in_bulk()
def split_tags(
    table: Table,
    name: str,
    separator: str | None,
    training: Header | None,
    blank: str | None = None,
) -> Table:
    """Replace a column of tags by a label for each tag, in alphabetical order."""
    table.check_named([name], "tags")
    if separator == "":
        raise OptionError(Notice.naming("{tag_separator} must not be empty"))
    known = () if training is None else training.label_names
    cells = table.column_as_text(table.positions[name]).tolist()
    column = _Column(table, name, cells, known, separator is not None)
    tags, separator = _read_cells(column, separator, blank)
    stem = (training and training.read_notes.tag_column) or name
    if names := _as_indicators(column, tags, stem):
        labels = dict(zip(names, names, strict=True))
    else:
        labels = _label_names(column, tags)
        names = sorted(set(labels.values()))
    if training is None and not names:
        raise DataError(f"{table.origin}: column {shown(name)} has no tags")
    warn_of_twins(table.origin, name, names)
    table = table.spread_tags(name, tags, names, labels)
    undeclared = (*table.read_notes.undeclared, "labels")
    notes = replace(
        table.read_notes, undeclared=undeclared, tag_column=name, tag_separator=separator
    )
    return replace(table, read_notes=notes)


def _read_cells(
    column: _Column, separator: str | None, blank: str | None
) -> tuple[_Tags, str | None]:
    """Return the tags of each cell in which they are known, and what separates them."""
    cells = [cell for cell in dict.fromkeys(column.cells) if cell is not None]
    tags: _Tags = {cell: cell for cell in cells if isinstance(cell, tuple)}
    texts = {cell: cell.strip() for cell in cells if cell not in tags}
    signed = list(filter(SIGNS.search, texts))
    try:
        for cell in signed:
            if isinstance(found := unwrapped(cell), str):
                texts[cell] = found
            else:
                tags[cell] = found
                del texts[cell]
        if any(cell.startswith("c(") for cell in signed):  # R writes c(2, 3, 4) as 2:4
            for ends in list(filter(None, map(_RANGE.fullmatch, texts))):
                cell, span = ends[0], range(int(ends[1]), int(ends[2]) + 1)
                if not 0 < len(span) <= _LONGEST_RANGE:
                    raise DataError(f"a range must rise, and is limited to {_LONGEST_RANGE} tags")
                tags[cell] = list(map(str, span))
                del texts[cell]
        if any(cell.startswith("(") and cell in tags for cell in signed):  # (a) among (a, b)
            texts |= {c: texts[c][1:-1] for c in signed if _ENCLOSED.fullmatch(texts.get(c, ""))}
        single = {*column.known, *chain.from_iterable(tags.values())}  # whatever marks they have
        gaps = {cell: text for cell, text in texts.items() if text in NULLS and text not in single}
        for cell in gaps:
            del texts[cell]
        cell = None
        separator = separator or _separator(column, texts, single)
        mark = separator or "\0"
        tags |= {
            each: (text,) if text in single else text.split(mark) for each, text in texts.items()
        }
        for cell in signed:
            if cell in texts and texts[cell] not in single:
                tags[cell] = separated(texts[cell], separator)
    except DataError as error:
        if cell is None:
            raise
        remedy = 'write each row\'s tags as a;b or ["a", "b"], or give each label a column'
        raise column.refusal(cell, f", but {error}; {remedy}") from None
    elsewhere = set(map(str.strip, chain.from_iterable(tags.values()))) if gaps else ()
    for cell, text in gaps.items():
        if text in elsewhere or blank == "absent":
            tags[cell] = [text] if text in elsewhere else []
        elif blank is None:
            cause = " for its tags. Rename it if it is a tag, or else say what it means with "
            raise column.refusal(
                cell, Notice.naming(cause + "{blank='absent'} or {blank='unknown'}")
            )
    if blank == "unknown":  # but `[]` says that there are none
        tags = {cell: each for cell, each in tags.items() if texts.get(cell) != ""}
    return tags, separator


def _separator(column: _Column, texts: dict[str, str], single: Collection[str]) -> str | None:
    """Return the one mark that can separate the tags, or None if each text is a single tag."""
    unknown = [text for text in texts.values() if text not in single]
    joined = _ENCLOSED.sub("", "\0".join(unknown))
    marks = [mark for mark in _SEPARATORS if mark in joined]
    if marks == [";"] and joined.count(";") == joined.count(";#") and "\0#" not in f"\0{joined}":
        return ";#"  # SharePoint's
    if not marks and " " in joined and re.fullmatch(r"[0-9 \0]*", joined):
        return " "
    if len(marks) == 1 and not _holds_combinations(joined, marks[0]):
        # Among lists, R and Label Studio write a single tag bare, whatever is in it.
        parts = (
            part.strip() for text in unknown if marks[0] in text for part in text.split(marks[0])
        )
        if len(single) == len(column.known) or all(part in single for part in parts):
            return marks[0]
    doubtful = marks or _other_marks({each.strip() for each in joined.split("\0")}, single)
    if not doubtful:
        return None
    cell = next(cell for cell, text in texts.items() if doubtful[-1] in text and text not in single)
    remedy = "; say with {tag_separator} what separates the tags, or give ';' if each cell is one"
    raise column.refusal(
        cell, f", with {listed(doubtful)} in it or in others" + Notice.naming(remedy)
    )


def _holds_combinations(joined: str, mark: str) -> bool:
    """Whether a mark is only inside a tag or two, and the others are joined by something else."""
    if 10 * joined.count(mark) > joined.count("\0"):
        return False
    tags = set(joined.replace(mark, "\0").split("\0"))
    words = (re.split(r"[ #/+]", tag) for tag in tags)
    return 2 * sum(len(each) > 1 and not tags.isdisjoint(each) for each in words) > len(tags)


def _other_marks(texts: set[str], single: Collection[str]) -> list[str]:
    """List the characters that stand between two words, and may separate them.

    A hyphen or the like counts only if some word stands both before and after one. Where other
    cells have shown what single tags look like, a mark counts only if it joins one of those.
    """
    marks = []
    signs = {c for c in "".join(texts) if unicodedata.category(c)[0] in "PSZ" and c not in "'’\""}
    for mark in sorted(signs):
        cut = ([word for word in text.split(mark) if any(map(str.isalnum, word))] for text in texts)
        parts = [words for words in cut if words]
        firsts = {text.partition(mark)[0] for text in texts}
        others = {word for words in parts for word in words[1:]}
        if single:
            joined = (words for words in parts if len(words) > 1)
            is_doubtful = any(all(word in single for word in words) for words in joined)
        else:
            is_doubtful = bool(firsts & others if mark in _INSIDE_WORDS else others)
        if is_doubtful:
            marks.append(mark)
    return marks


def _as_indicators(column: _Column, tags: _Tags, stem: str) -> list[str]:
    """If each cell has a 0 or 1 for every label, list the labels, and put theirs in `tags`.

    Other lists that mostly repeat their items are no sets of tags either, and are refused.
    """
    words = set(map(str.strip, set(chain.from_iterable(tags.values()))))
    if sum(parse_number(word) is None for word in words) > _MOST_WORDS_OF_VECTORS:
        return []
    rows = {cell: list(map(str.strip, each)) for cell, each in tags.items() if any(each)}
    are_bits = all(re.fullmatch("[01]{2,}", ",".join(each)) for each in rows.values())
    if (
        are_bits := are_bits
        and min(words - {""}, default="1") < "1"
        and words.isdisjoint(column.known)
    ):
        rows, words = {cell: list("".join(each)) for cell, each in rows.items()}, {"0", "1"}
    said = tuple(word for word in words if word.lower() not in _GAPS)
    meanings = dict(zip(said, label_meanings(said), strict=True))
    if (width := max(map(len, rows.values()), default=0)) < 2 or not said:
        return []
    names, values = [f"{stem}_{position}" for position in range(width)], set(meanings.values())
    repeating = [cell for cell, each in rows.items() if len(set(each)) < len(each)]
    repeating = [c for c in repeating if len({*rows[c]} - {""}) < len(rows[c]) - rows[c].count("")]
    is_even = min(map(len, rows.values())) == width
    is_repetitive = 2 * len(repeating) + is_even > len(rows)
    has_shares = is_even and None not in values and any(0 < (each or 0) < 1 for each in values)
    is_trained = column.known and names != column.known  # on named tags
    fits = names == column.known or not (is_trained or are_bits)  # 01 and 10 may be codes
    if not (values <= {-1, 0, 1} or has_shares):
        is_settled = is_trained or len(rows) == 1 or (column.is_confirmed and not is_even)
        if is_settled or not is_repetitive:
            return []
        if not is_even:
            cause = ", and most cells repeat an item, as sets of tags do not. If they are tags, "
            raise column.refusal(repeating[0], cause + Notice.naming("give {tag_separator=','}"))
    elif not (is_repetitive or has_shares or (is_even and fits)):
        return []
    for cell, each in rows.items():
        bits = list(map(meanings.get, each))
        if len(each) < width or names != (column.known or names) or set(bits) - {0, 1}:
            raise column.refusal(
                cell,
                ", which looks like a vector with a value for each label. That must hold only 0 "
                "and 1, and be alike in all rows and in the training data. Give each label a "
                "column, or list each row's tags once",
            )
        tags[cell] = list(compress(names, bits))
    return names


def _label_names(column: _Column, tags: _Tags) -> dict[str, str]:
    """The label of each tag as it is written: in the training data's spelling, if that has it."""
    written = set(chain.from_iterable(tags.values()))
    names = {tag: name for tag in written if (name := composed(tag.strip()))}
    known = set(column.known)
    new = {tag: name for tag, name in names.items() if name not in known}
    cause = "has an unmatched bracket or quote, or is cut off. Mend it"
    _refuse(column, tags, new, cause, is_fragment)
    pairs = {name: _PAIRED.fullmatch(name[-_LONGEST_PAIR:]) for name in names.values()}
    if all(pairs.values()):
        has_zeros = 0 in label_meanings(tuple(pair[1] for pair in pairs.values() if pair))
        cause = "pairs a name with a value. List only the tags that are present"
        _refuse(column, tags, new, cause, lambda _, is_confirmed: has_zeros or not is_confirmed)
    taken = column.table.positions.keys() - {column.name}
    names = {tag: f"{column.name}={each}" if each in taken else each for tag, each in names.items()}
    spelled = _numbers(set(names.values()), known) | respellings(names.values(), known)
    return {tag: spelled.get(name, name) for tag, name in names.items()}


def _refuse(
    column: _Column, tags: _Tags, names: dict[str, str], cause: str, is_bad: Callable[..., bool]
) -> None:
    """Refuse the first bad one of these tags, unless it stands in quotes."""
    bad = {tag for tag, name in names.items() if is_bad(name, is_confirmed=column.is_confirmed)}
    for cell, each in tags.items() if bad else ():
        for tag in each:
            if tag in bad and not is_quoted(tag, str(cell)):
                remedy = '; if it is a tag, write the cell as ["a", "b"]'
                if not is_bad(names[tag], is_confirmed=True):
                    remedy += Notice.naming(", or say with {tag_separator} what separates the tags")
                raise column.refusal(cell, f", and {shown(tag)} {cause}" + remedy)


def _numbers(names: set[str], known: set[str]) -> dict[str, str]:
    """Make `1.0` and `1` one label, unless they are among codes such as `1.5`."""
    numbers = [match for name in names - known if (match := _WHOLE.fullmatch(name))]
    twins = {each[0]: each[1] if each[2] else f"{each[0]}.0" for each in numbers}
    has_codes = any((parse_number(name) or 0) % 1 > 0 for name in names | known) if twins else False
    return {
        name: twin
        for name, twin in twins.items()
        if (twin in known or (twin in names and "." in name)) and not (has_codes and twin in names)
    }
