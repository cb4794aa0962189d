"""The options for reading data, each declared once.

The arguments of `read_data` and `read_arff`, the commands' flags, the fields of `DataSpec` and the
workbench's form all come from `ReadOptions`. This module loads no NumPy, so that --help is quick.
"""

# ruff: noqa: RUF009 (`_option` returns a dataclass field)
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from textwrap import fill
from typing import Any, Literal, TypeVar

from glebridge.errors import OptionError

LabelChoice = str | os.PathLike[str] | int | Iterable[str]

MAX_UNPACKED_BYTES = 256 * 2**20


@dataclass(frozen=True)
class ReadOption:
    """How a reading option is described, checked and offered."""

    kind: type  # str, int, float, bool, list for the names of columns, or object for several kinds
    summary: str  # the help of its flag, and the start of its entry in a docstring
    details: str = ""  # the rest of that entry
    default: Any = None
    choices: tuple[Any, ...] = ()
    metavar: str = "COLUMN"  # what stands for its value in --help, unless it has choices
    type_name: str | None = None  # for docstrings, where the kind does not say enough
    caption: str | None = None  # gives names their own box in the workbench's form
    for_arff: bool = True
    in_header: bool = False  # a test file takes it from its training data's header
    is_kept: bool = False  # in the header, for a test file that is read without it

    def docstring_entry(self, name: str) -> str:
        type_name = self.type_name or ("list of names" if self.kind is list else self.kind.__name__)
        if self.choices:
            type_name = f"{{{', '.join(map(repr, self.choices))}}}"
        heading = f"{name} : {type_name}, default={self.default!r}".replace("'", '"')
        text = f"{self.summary} {self.details}"
        return f"{heading}\n{fill(text, 92, initial_indent='    ', subsequent_indent='    ')}"


def _option(kind: type, summary: str, details: str = "", **others: Any) -> Any:
    option = ReadOption(kind, summary, details, **others)
    return field(default=option.default, metadata={"option": option})


def _columns(summary: str, details: str = "", **others: Any) -> Any:
    return _option(list, summary, details, default=(), **others)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a data file. Stored studies have these fields by name, so none is renamed."""

    labels: Any = _option(
        object,
        "The label columns: an XML file, a count (negative from the end), or their names. By "
        "default, those that the file itself marks, or else the XML beside it, or else MEKA's -C.",
        "A Header or Dataset lends its label names; if the file has none of them they are appended "
        "as unknown.",
        metavar="XML|N|NAME,NAME",
        type_name="XML path, int, list of names, Header or Dataset",
        in_header=True,
    )
    tags: str | None = _option(
        str,
        "The column that lists each row's labels, as in rock;live.",
        "It stands in place of `labels`. For a test file it is by default the training data's.",
        in_header=True,
    )
    counts: str | os.PathLike[str] | Literal[False] | None = _option(
        object,
        'Tag counts: a CSV or ARFF file with a column for each label, or "labels" if the label '
        "columns hold them. By default, commands and studies take the file's NAME-counts.csv.",
        metavar="FILE|labels|none",
        type_name='path or "labels"',
    )
    as_text: Sequence[str] = _columns(
        "Columns to carry along as text, and not to learn from.",
        "One that only numbers or names the rows is carried along unasked.",
        caption="ID columns, not learned from",
        in_header=True,
    )
    as_feature: Sequence[str] = _columns(
        "Columns to learn from although they seem to be IDs, or the file marks them as labels.",
        caption="Features, though like IDs",
        in_header=True,
    )
    text_features: Sequence[str] = _columns(
        "Columns of text to learn from.",
        "They are in `Dataset.text`, not in X.",
        caption="Text to learn from",
        in_header=True,
    )
    drop: Sequence[str] = _columns(
        "Columns to leave out.",
        "A count of labels counts the file's columns, these included.",
        caption="Columns to leave out",
        in_header=True,
    )
    absent: int | None = _option(
        int,
        "The value that means absent, for labels that are written as -1, 0 and 1.",
        "The other means unknown.",
        choices=(-1, 0),
    )
    blank: Literal["absent", "unknown"] | None = _option(
        str,
        "What an empty label cell means.",
        "By default it is absent if no label is 0, and unknown if zeros are common. A file in "
        "between is refused.",
        choices=("absent", "unknown"),
    )
    present_from: float | None = _option(
        float,
        "For labels that hold shares or numbers of votes: the least that means present.",
        metavar="NUMBER",
        is_kept=True,
    )
    same_scale: bool = _option(
        bool,
        "Take the features to be on one scale in the training and the test data.",
        "Otherwise test rows are refused if only one side looks standardised or normalised.",
        default=False,
    )
    tag_separator: str | None = _option(
        str,
        "What stands between two tags.",
        "By default, the one of `,`, `;` and `|` that the column has.",
        metavar="TEXT",
    )
    encoding: str = _option(str, "The data's text encoding.", default="utf-8", metavar="NAME")
    counts_encoding: str | None = _option(
        str, "The text encoding of the counts file, if it differs.", metavar="NAME"
    )
    max_unpacked: int = _option(
        int,
        "The most bytes that a compressed file may unpack to: by default 256 MiB.",
        default=MAX_UNPACKED_BYTES,
        metavar="BYTES",
    )
    format: str | None = _option(
        str,
        "The input's format, whatever its ending: arff, csv, tsv, jsonl, parquet, xlsx, libsvm, "
        "xc, fasttext or mat.",
        metavar="NAME",
        for_arff=False,
    )
    nominal: Sequence[str] = _columns(
        "CSV: columns of categories that would be taken for numbers or for text.",
        caption="Categories",
        in_header=True,
        for_arff=False,
    )
    delimiter: str | None = _option(
        str,
        "CSV: what separates the cells.",
        "By default, whichever of comma, semicolon, tab and `|` gives the rows one width.",
        metavar="CHAR|tab",
        for_arff=False,
    )
    decimal: Literal[".", ","] | None = _option(
        str,
        "CSV: the decimal mark.",
        "By default, the one that the numbers show.",
        choices=(".", ","),
        for_arff=False,
    )
    heading: bool | None = _option(
        bool,
        "CSV: whether the first row names the columns.",
        "By default it must, and not with numbers.",
        for_arff=False,
        is_kept=True,
    )
    quoting: bool | None = _option(
        bool,
        "CSV: whether quotes enclose cells, or are just part of the text.",
        "By default they enclose cells, unless only the other reading fits a file with tabs.",
        for_arff=False,
        is_kept=True,
    )
    sheet: str | None = _option(
        str, "Excel: the sheet to read, if several have tables.", metavar="NAME", for_arff=False
    )
    first_feature: int | None = _option(
        int, "LIBSVM: the number of the first feature.", choices=(0, 1), for_arff=False
    )
    first_label: int | None = _option(
        int, "LIBSVM: the number of the first label.", choices=(0, 1), for_arff=False
    )
    part: Literal["train", "test", "all"] | None = _option(
        str,
        "MATLAB: which part of a file that has two.",
        "See `data_parts`. By default `read_data` takes all, with a warning, and a study takes the "
        'two as its split "given".',
        choices=("train", "test", "all"),
        for_arff=False,
    )
    variables: Sequence[str] = _columns(
        "MATLAB: the matrices of features and of labels, if their names are not the usual ones.",
        metavar="X,Y",
        type_name="pair of names",
        for_arff=False,
    )
    labels_in: Literal["rows", "columns"] | None = _option(
        str,
        "MATLAB: whether the labels are K x N or N x K, where the shapes allow both.",
        choices=("rows", "columns"),
        for_arff=False,
    )

    def __post_init__(self) -> None:
        """Check the kinds of the values. Whether they make sense is found out on reading."""
        for name, option in READ_OPTIONS.items():
            value = getattr(self, name)
            if option.kind is list and not isinstance(value, str | list | tuple):
                raise OptionError(f"{name} must list column names; got {value!r}")
            is_text = option.kind is str and not option.choices
            if is_text and not isinstance(value, str) and value is not option.default:
                raise OptionError(f"{name} must be a name or other text; got {value!r}")
        if self.counts is not False and not isinstance(self.counts, str | os.PathLike | None):
            raise OptionError("counts must be a path or 'labels'; give an array to with_counts")


READ_OPTIONS: dict[str, ReadOption] = {
    each.name: each.metadata["option"] for each in fields(ReadOptions)
}


_Options = TypeVar("_Options", bound=ReadOptions)


def options_for_test_file(options: _Options) -> _Options:
    """The options of a training file that apply to its test file too."""
    reset = {name: option.default for name, option in READ_OPTIONS.items() if option.in_header}
    if options.counts and options.counts != "labels":  # a file has the training rows' counts
        reset["counts"] = None
    return replace(options, **reset)


def given_options(options: ReadOptions) -> dict[str, Any]:
    """The reading options that are not at their defaults."""
    given = {}
    for name, option in READ_OPTIONS.items():
        value = getattr(options, name)
        is_default = type(value) is type(option.default) and value == option.default
        if not is_default and not (option.kind is list and value == []):
            given[name] = value
    return given


def describe_options(names: Iterable[str]) -> str:
    """Their entries for a docstring's Parameters."""
    return "\n".join(READ_OPTIONS[name].docstring_entry(name) for name in names)
