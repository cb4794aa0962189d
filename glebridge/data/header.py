"""The columns of a dataset, which of them are labels, and MEKA's `-C n` that says so."""

import gc
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from glebridge._arrays import Ints
from glebridge.data.values import label_meanings
from glebridge.errors import DataError, Option

Kind = Literal["numeric", "nominal", "string", "date"]

BINARY = ("0", "1")
_USUAL = (("numeric", ()), ("nominal", BINARY))
DEFAULT_DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"

# Weka's and MEKA's filters append their own names to the relation without a space.
_OPTION = re.compile(r"(?<![^\s:])-([Cc])\s+([+-]?[0-9]{1,18})(?=\s|\Z|-[wm]eka\.)")
_FLAG = re.compile(r"(?<![^\s:])-[Cc](?=\s)")
_FILTER_HISTORY = re.compile(r"-[wm]eka\.filters\..*", re.DOTALL)
_COLUMN_FILTER = re.compile(r"-weka\.filters\.\w+\.attribute\.(.*?)(?=-[wm]eka\.|\Z)")
# These leave two-valued columns at either end in place. NominalToBinary -A makes two of each.
_KEEPS_ENDS = re.compile(
    r"AddNoise|AddValues|Center|ClassAssigner|(PKI)?Discretize|MathExpression|Merge|Normalize"
    r"|Numeric|Rename|Replace|SortLabels|Standardize|StringToNominal|SwapValues"
    r"|NominalToBinary(?!(-N)?-A)"
)
# These put their new columns last.
_APPENDS = re.compile(
    r"StringToWordVector|Copy|AddExpression|AddCluster|AddClassification|InterquartileRange"
    r"|Add(ID)?-(.*-)?Clast"
)
_SELECTION = re.compile(r"(Remove|Reorder)(-V)?-R([0-9firstla,-]+?)(-V)?")
_RANGE = re.compile(r"(first|last|[0-9]{1,9})(?:-(first|last|[0-9]{1,9}))?")


@dataclass(frozen=True)
class Attribute:
    """One column of a dataset.

    Parameters
    ----------
    name : str
        As the file spells it, without quotes.
    kind : {"numeric", "nominal", "string", "date"}, default="numeric"
        Its ARFF type.
    values : tuple of str, default=()
        A nominal column's values, in their declared order.
    date_format : str, default=None
        A date's Java pattern; by default `yyyy-MM-dd'T'HH:mm:ss`.
    """

    name: str
    kind: Kind = "numeric"
    values: tuple[str, ...] = ()
    date_format: str | None = None

    def __post_init__(self) -> None:
        is_usual = type(self.values) is tuple and (self.kind, self.values) in _USUAL
        if is_usual and isinstance(self.name, str):
            return  # a file may have a million of these
        object.__setattr__(self, "values", tuple(self.values))
        if self.kind == "date" and self.date_format is None:
            object.__setattr__(self, "date_format", DEFAULT_DATE_FORMAT)
        if self.kind not in get_args(Kind):
            raise DataError(f"column {self.name!r} has kind {self.kind!r}; use {get_args(Kind)}")
        if not all(isinstance(text, str) for text in (self.name, *self.values)):
            raise DataError(f"the name and the values of column {self.name!r} must be strings")
        if self.kind == "nominal" and not self.values:
            raise DataError(f"nominal column {self.name!r} declares no values")
        if self.kind != "nominal" and self.values:
            raise DataError(f"{self.kind} column {self.name!r} cannot declare values")
        if len(set(self.values)) < len(self.values):
            twice = Counter(self.values).most_common(1)[0][0]
            raise DataError(f"column {self.name!r} declares the value {twice!r} twice")

    @classmethod
    def binary(cls, name: str) -> Self:
        """Declare a column as `{0,1}`, as labels usually are.

        Parameters
        ----------
        name : str
            The column's name.

        Returns
        -------
        Attribute
        """
        return cls(name, "nominal", BINARY)

    @property
    def is_text(self) -> bool:
        """Whether this is a string or date column, which is carried along but is not in X."""
        return self.kind in ("string", "date")

    @property
    def is_present_first(self) -> bool:
        """Whether it is declared like `{1,0}` or `{yes,no}`, and so is 1 where a row omits it."""
        meanings = label_meanings(self.values)
        return meanings[:1] == (1,) and set(meanings[1:]) <= {0, -1}

    @property
    def is_one_hot(self) -> bool:
        """Whether X gives each declared value a column, as it does from three values up."""
        return len(self.values) > 2


declaration = attrgetter("kind", "values", "date_format")  # all of an Attribute but its name


class Attributes(tuple[Attribute, ...]):
    """Columns that are gone through once, for all the tables and headers that share them.

    A file may have a million, but they have few different declarations.
    """

    @cached_property
    def names(self) -> list[str]:
        return list(map(attrgetter("name"), self))

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self)), strict=True))

    @cached_property
    def groups(self) -> tuple[list[Attribute], Ints]:
        """The first column of each declaration, and each column's place among those."""
        seen: dict[object, int] = {}
        runs = [(seen.setdefault(k, len(seen)), list(run)) for k, run in groupby(self, declaration)]
        firsts = {group: run[0] for group, run in reversed(runs)}
        index = np.repeat(np.array([group for group, _ in runs], int), [len(r) for _, r in runs])
        return [firsts[group] for group in range(len(seen))], index

    def each(self, question: Callable[[Attribute], Any], dtype: type = bool) -> NDArray[Any]:
        """Each column's answer to a question about its declaration."""
        firsts, index = self.groups
        return np.array([question(first) for first in firsts], dtype=dtype)[index]

    def where(self, test: Callable[[Attribute], Any]) -> list[int]:
        """The positions of the columns whose declaration passes the test."""
        return list(np.flatnonzero(self.each(lambda first: bool(test(first)))).tolist())

    @cached_property
    def widths(self) -> Ints:
        """How many columns of X each takes as a feature."""
        return self.each(lambda a: len(a.values) if a.is_one_hot else not a.is_text, int)

    def same_as(self, other: "Attributes") -> bool:
        """As `==`, but without a call for each column."""
        if self is other or self.names != other.names:
            return self is other
        return self.groups[0] == other.groups[0] and np.array_equal(self.groups[1], other.groups[1])

    def changed(self, columns: Mapping[int, Attribute]) -> "Attributes":
        """With others in these positions; the same object if they are no different."""
        if all(self[column] == attribute for column, attribute in columns.items()):
            return self
        result = Attributes(map(columns.get, range(len(self)), self))
        if all(self[column].name == attribute.name for column, attribute in columns.items()):
            result.names, result.positions = self.names, self.positions
        return result

    def moved_labels(self, relation: str) -> tuple[Attribute, ...]:
        """Return the leading columns, under their old names, if MEKA moved labels there.

        For a negative `-C`, it puts them first and appends "-" to each name, but keeps the `-C`.
        """
        count = -(label_count(relation) or 0)
        if not 0 < count <= len(self):
            return ()
        first, names = self[:count], {column.name for column in self[count:]}
        if any(not column.name.endswith("-") or column.name[:-1] in names for column in first):
            return ()
        return tuple(replace(column, name=column.name[:-1]) for column in first)

    @staticmethod
    @contextmanager
    def in_bulk() -> Iterator[None]:
        """Pause the garbage collector, which would search a million new objects repeatedly."""
        was_on = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_on:
                gc.enable()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)


def indexed(attributes: Iterable[Attribute]) -> Attributes:
    """Free of cost for those of a header or a table."""
    return attributes if isinstance(attributes, Attributes) else Attributes(attributes)


class Scale(NamedTuple):
    """The spread of a numeric column, over so many values."""

    name: str
    rows: int
    mean: float
    deviation: float
    low: float
    high: float


@dataclass(frozen=True)
class ReadNotes:
    """What reading found out besides the columns. It serves only to line up other files.

    `undeclared` says what the file shows only where it occurs: nominal "values" in a CSV file,
    "labels" in a column of tags, and those and "features" in LIBSVM's text. `dropped`,
    the fields after it and the two for tags are choices that a test file then need not repeat.
    """

    undeclared: tuple[str, ...] = ()
    empty_columns: tuple[str, ...] = ()
    tag_column: str | None = None
    tag_separator: str | None = None
    scales: tuple[Scale, ...] = ()
    dropped: tuple[str, ...] = ()
    minus_is_unknown: bool = False
    blank: str | None = field(default=None, repr=False)
    same_scale: bool = field(default=False, repr=False)
    decimal: str | None = field(default=None, repr=False)
    options: tuple[tuple[str, Any], ...] = field(default=(), repr=False)  # those that are `is_kept`


@dataclass(frozen=True, repr=False)
class Header:
    """The columns of a dataset, which alone decide what each column of X and Y means.

    Parameters
    ----------
    relation : str
        The dataset's name, with any MEKA options such as `-C 6`.
    attributes : tuple of Attribute
        Every column, in the file's order.
    label_columns : tuple of int
        The labels' positions in `attributes`, ascending.
    label_parents : tuple of (str, str), default=()
        The (label, parent) pairs of a nested MULAN XML.
    text_features : tuple of str, default=()
        The string columns that learners are to learn from. They are not in X.
    read_notes : object, default=empty
        What reading noted in order to line up test files, such as the ranges of some features.
        It is not part of a comparison of headers.
    """

    relation: str
    attributes: tuple[Attribute, ...]
    label_columns: tuple[int, ...]
    label_parents: tuple[tuple[str, str], ...] = ()
    text_features: tuple[str, ...] = ()
    read_notes: ReadNotes = field(default=ReadNotes(), compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "text_features", tuple(self.text_features))
        object.__setattr__(self, "attributes", columns := indexed(self.attributes))
        object.__setattr__(self, "label_columns", tuple(map(int, self.label_columns)))
        object.__setattr__(self, "label_parents", tuple(sorted(map(tuple, self.label_parents))))
        if len(columns.positions) < len(columns):
            raise DataError(
                f"two columns are named {Counter(columns.names).most_common(1)[0][0]!r}"
            )
        valid = {column for column in self.label_columns if 0 <= column < len(columns)}
        if list(self.label_columns) != sorted(valid):
            raise DataError(
                f"label_columns must be ascending positions below {len(columns)}, "
                f"not {self.label_columns}"
            )
        strangers = {name for pair in self.label_parents for name in pair} - set(self.label_names)
        if strangers:
            raise DataError(f"label_parents names {min(strangers)!r}, which is not a label")
        named = (
            columns[columns.positions[n]] for n in self.text_features if n in columns.positions
        )
        strings = {attribute.name for attribute in named if attribute.kind == "string"}
        if strangers := set(self.text_features) - strings:
            raise DataError(
                Option("text_features") + f" names {min(strangers)!r}, which is not a string column"
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, attributes=indexed(state["attributes"]))

    @cached_property
    def feature_columns(self) -> tuple[int, ...]:
        """The positions of the columns that are not labels."""
        labels = set(self.label_columns)
        return tuple(column for column in range(len(self.attributes)) if column not in labels)

    @property
    def label_names(self) -> list[str]:
        """One name for each column of Y."""
        return [self.attributes[column].name for column in self.label_columns]

    @property
    def meka_count(self) -> int | None:
        """The n of a true `-C n`, or None if the labels are not one block at either end."""
        columns = self.label_columns
        if columns and columns[-1] == len(columns) - 1:
            return len(columns)
        if columns and columns[0] == len(self.attributes) - len(columns):
            return -len(columns)
        return None

    @property
    def meka_relation(self) -> str:
        """The relation as it is written: with a true `-C` if there is one, and with no other."""
        return relation_with_count(self.relation, self.meka_count)

    @property
    def feature_names(self) -> list[str]:
        """The names of all other columns, strings and dates included."""
        return [self.attributes[column].name for column in self.feature_columns]

    @cached_property
    def encoding(self) -> tuple[tuple[Attribute, slice], ...]:
        """Each numeric or nominal feature, in order, with its columns of X.

        A slice of one column holds the number, or the position of the nominal value in its
        declaration. A wider slice is one-hot. A missing value is NaN throughout the slice.
        """
        encoding, start = [], 0
        for column in self.feature_columns:
            attribute = self.attributes[column]
            if not attribute.is_text:
                width = len(attribute.values) if attribute.is_one_hot else 1
                encoding.append((attribute, slice(start, start + width)))
                start += width
        return tuple(encoding)

    @property
    def encoded_names(self) -> list[str]:
        """One name for each column of X; `colour=red` is 1 where the colour is red."""
        return list(self._encoded_names)

    @cached_property
    def _encoded_names(self) -> list[str]:
        names: list[str] = []
        for attribute, _ in self.encoding:
            if len(attribute.values) < 2 or attribute.values == BINARY:
                names.append(attribute.name)
            else:
                shown = attribute.values if attribute.is_one_hot else attribute.values[1:]
                names.extend(f"{attribute.name}={value}" for value in shown)
        return names

    def to_dict(self, *, read_notes: bool = False) -> dict[str, Any]:
        """Return the header as plain JSON values, which `from_dict` reads in every release.

        Parameters
        ----------
        read_notes : bool, default=False
            Whether to include `read_notes`, as a model file does. A column that is declared like
            the one before it is then given by its name alone.

        Returns
        -------
        dict
        """
        columns = indexed(self.attributes)
        attributes: list[Any] = list(columns.names)
        in_full = np.diff(columns.groups[1], prepend=-1) if read_notes else np.ones(len(columns))
        for column in np.flatnonzero(in_full).tolist():
            attribute = columns[column]
            entry: dict[str, Any] = {"name": attribute.name, "kind": attribute.kind}
            if attribute.kind == "nominal":
                entry["values"] = list(attribute.values)
            if attribute.kind == "date":
                entry["date_format"] = attribute.date_format
            attributes[column] = entry
        stored: dict[str, Any] = {
            "relation": self.relation,
            "attributes": attributes,
            "label_columns": list(self.label_columns),
            "label_parents": dict(self.label_parents),
        }
        if self.text_features:  # left out otherwise, since stored experiments hash this text
            stored["text_features"] = list(self.text_features)
        if read_notes and self.read_notes != ReadNotes():
            notes = json.loads(json.dumps(asdict(self.read_notes)))
            stored["background"] = {"unlisted": notes.pop("undeclared"), **notes}  # keys of 0.2.0
        return stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild a stored header.

        Parameters
        ----------
        stored : dict
            What `to_dict` gave, in this or an earlier release.

        Returns
        -------
        Header
        """
        try:
            attributes: list[Attribute] = []
            with Attributes.in_bulk():
                for entry in stored["attributes"]:
                    if isinstance(entry, str) and attributes:
                        attributes.append(Attribute(entry, *declaration(attributes[-1])))
                    else:
                        declared = entry["kind"], entry.get("values", ()), entry.get("date_format")
                        attributes.append(Attribute(entry["name"], *declared))
            parents = tuple(stored.get("label_parents", {}).items())
            noted = stored.get("background", {})
            notes = ReadNotes(
                tuple(noted.get("unlisted", ())),
                tuple(noted.get("empty_columns", ())),
                noted.get("tag_column"),
                noted.get("tag_separator"),
                tuple(
                    Scale(str(name), int(rows), *map(float, figures))
                    for name, rows, *figures in noted.get("scales", ())
                ),
                tuple(noted.get("dropped", ())),
                bool(noted.get("minus_is_unknown")),
                noted.get("blank"),
                bool(noted.get("same_scale")),
                noted.get("decimal"),
                tuple((str(name), value) for name, value in noted.get("options", ())),
            )
            labels, text = stored["label_columns"], stored.get("text_features", ())
            return cls(stored["relation"], indexed(attributes), labels, parents, text, notes)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise DataError(f"not a stored header: {error!r}") from error

    def __repr__(self) -> str:
        return (
            f"<Header {self.relation!r}: {sum(features_by_kind(self).values())} features, "
            f"{len(self.label_columns)} labels>"
        )


def feature_widths(header: Header) -> Ints:
    """For each column, how many columns of X it takes: `Header.encoding`, for very many."""
    widths = indexed(header.attributes).widths.copy()
    widths[list(header.label_columns)] = 0
    return widths


def features_by_kind(header: Header) -> dict[str, int]:
    """Count the columns that are learned from, which IDs, dates and other text are not."""
    in_X = feature_widths(header) > 0
    is_nominal = indexed(header.attributes).each(lambda each: each.kind == "nominal")[in_X]
    numeric, nominal = np.bincount(is_nominal, minlength=2).tolist()
    return {"numeric": numeric, "nominal": nominal, "string": len(header.text_features), "date": 0}


def label_count(relation: str) -> int | None:
    """Return the n of `-C n`. As in MEKA, options follow the first colon and `-c` is a stand-in.

    >>> label_count("Vitamin -C 3: -R -C -2")
    -2
    """
    _, colon, options = relation.partition(":")
    found = _OPTION.findall(options if colon else relation)
    counts = [int(count) for letter, count in sorted(found, key=lambda option: option[0])]
    return counts[0] if counts else None


def may_be_stale(relation: str, attributes: Sequence[Attribute]) -> bool:
    """Tell whether a Weka filter may have put other columns where `-C` points.

    Where the relation does not say what a filter did, the columns do: the labels are right if they
    are a whole run of two-valued columns, and there is no such run at the other end.
    """
    kept, count = _filters_keep_labels(relation, len(attributes))
    if False in kept or None not in kept:
        return False in kept
    is_binary = [len(each.values) == 2 for each in (attributes if count > 0 else attributes[::-1])]
    size = abs(count)
    is_run = is_binary[: size + 1] == [True] * size + [False]
    return not is_run or all(is_binary[-size:])


def is_stale(relation: str, attributes: Sequence[Attribute]) -> bool:
    """Tell whether the relation itself shows that a filter took the labels from their place."""
    return False in _filters_keep_labels(relation, len(attributes))[0]


def _filters_keep_labels(relation: str, width: int) -> tuple[list[bool | None], int]:
    """Return `_keeps_labels` of each filter that came after the `-C n`, and n."""
    if (option := _OPTION.search(relation)) is None:
        return [], 0
    count = int(option[2])
    filters = _COLUMN_FILTER.findall(relation, option.end())
    filters = [each for each in filters if not _KEEPS_ENDS.match(each)]
    # The width that a filter met is known only for the last one, and only if it removed by number.
    kept = [_keeps_labels(each, count, None) for each in filters[:-1]]
    return kept + [_keeps_labels(each, count, width) for each in filters[-1:]], count


def _keeps_labels(applied: str, count: int, width_after: int | None) -> bool | None:
    """Tell whether a filter left the labels at their end, or None if the relation does not say."""
    if _APPENDS.match(applied):
        return count > 0 or None
    selection = _SELECTION.fullmatch(applied)
    ranges = [_RANGE.fullmatch(each) for each in selection[3].split(",")] if selection else []
    if selection is None or not all(ranges):
        return None
    words = {"first": 1.0, "last": math.inf}
    spans = [
        [words.get(end) or float(end) for end in (each[1], each[2] or each[1])]
        for each in ranges
        if each
    ]
    if selection[1] == "Reorder" or selection[2] or selection[4]:  # the ranges are what stays
        (start, stop), size = spans[0 if count > 0 else -1], abs(count)
        if count > 0 and size < start <= stop == math.inf:  # all the others now come first
            return False
        if count > 0:
            return (start == 1 and stop >= size) or None
        return (start == 1 and stop == math.inf) or None
    if count > 0:
        return min(map(min, spans)) > count
    highest = max(map(max, spans))
    if highest == math.inf or width_after is None:
        return False if highest == math.inf else None
    removed, reached = 0.0, 0.0
    for start, stop in sorted(map(sorted, spans)):
        removed += max(0, stop - max(start - 1, reached))
        reached = max(reached, stop)
    return highest <= width_after + removed + count


def relation_name(relation: str) -> str:
    """Return the name without options."""
    return _without_label_count(relation.partition(":")[0]).strip() or "data"


def relation_with_count(relation: str, count: int | None) -> str:
    """Replace any `-C` by this one, in the form that MEKA parses, and keep the other options.

    >>> relation_with_count("Mail: -R -C  45", -2)
    'Mail: -C -2 -R'
    """
    options = _FILTER_HISTORY.sub("", relation.partition(":")[2])
    words = _without_label_count(options).split()
    if count is not None:
        words = ["-C", str(count), *words]
    name = relation_name(relation)
    return f"{name}: {' '.join(words)}" if words else name


def _without_label_count(text: str) -> str:
    text = _OPTION.sub("", text)
    # Taking one out of "-C -C 1 2" makes another.
    return _FLAG.sub("", text) if _OPTION.search(text) else text
