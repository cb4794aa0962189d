"""The options that several commands share, and reading a file as they say."""

import inspect
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Data files or folders.")]
Folder = Annotated[
    Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the new files go.")
]
FileOrFolder = Annotated[
    Path,
    typer.Option(
        "--output", "-o", metavar="FOLDER|FILE", help="Where the new files go, or the one new file."
    ),
]
Labels = Annotated[
    str | None,
    typer.Option(
        metavar="XML|N|NAMES",
        help="The label columns: an XML file, a count (negative from the end), or names with "
        "commas between. By default, what the file or the XML beside it says.",
    ),
]
Counts = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|labels",
        help="Tag counts: a CSV or ARFF file, or 'labels' if the label columns hold them.",
    ),
]
AsText = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="A column not to learn from. Repeatable."),
]
CountsEncoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="That of the counts file, if it differs.")
]
UnknownLabels = Annotated[
    str | None,
    typer.Option(
        metavar="drop|skip",
        help="Leave rows with an unknown true label out of scoring, or score their known entries "
        "(the default, where the measures allow it).",
    ),
]
Convention = Annotated[
    str | None,
    typer.Option(
        metavar="meka|mulan|sklearn", help="Treat ties and empty sets as that library does."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, at full precision.")]


def label_choice(text: str | None) -> Path | int | list[str] | None:
    if text is None:
        return None
    if re.fullmatch(r"\s*[-+]?\d{1,9}\s*", text):
        return int(text)
    if text.lower().endswith(".xml"):
        return Path(text)
    return [name.strip() for name in text.split(",")]


def named_files(*options: str | None) -> list[Path]:
    """The files that --labels and --counts may name."""
    return [Path(option) for option in options if option is not None]


def is_counts_file(counts: str | None) -> bool:
    """Whether --counts names a file, which belongs to the rows of one data file only."""
    return counts not in (None, "labels")


def _flag(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@dataclass(frozen=True)
class Reading:
    """The flags that say how to read data, named as the arguments of `read_data` but for `id`."""

    labels: Labels = None
    tags: Annotated[
        str | None, _flag("COLUMN", "The column that lists each row's labels, as in rock;live.")
    ] = None
    text_features: Annotated[
        list[str] | None, _flag("COLUMN", "A column of text to learn from. Repeatable.")
    ] = None
    id: Annotated[
        list[str] | None,
        _flag("COLUMN", "As --as-text, and it names the rows of CSV predictions. Repeatable."),
    ] = None
    as_text: AsText = None
    as_feature: Annotated[
        list[str] | None,
        _flag("COLUMN", "A column to learn from although it seems to be an ID. Repeatable."),
    ] = None
    drop: Annotated[list[str] | None, _flag("COLUMN", "A column to leave out. Repeatable.")] = None
    counts: Counts = None
    encoding: Annotated[
        str | None, _flag("NAME", "The text encoding of the input, if not UTF-8.")
    ] = None
    counts_encoding: CountsEncoding = None
    format: Annotated[
        str | None,
        _flag("NAME", "The input's format, whatever its ending: arff, csv, tsv, libsvm, xc, mat."),
    ] = None
    absent: Annotated[
        int | None, _flag("-1|0", "Which of the two means absent, if the labels have both.")
    ] = None
    blank: Annotated[
        str | None, _flag("absent|unknown", "What an empty label cell means, if that is in doubt.")
    ] = None
    same_scale: Annotated[
        bool | None,
        typer.Option("--same-scale", help="Take test rows that seem to be on another scale."),
    ] = None
    tag_separator: Annotated[str | None, _flag("TEXT", "What stands between two tags.")] = None
    nominal: Annotated[
        list[str] | None, _flag("COLUMN", "CSV: a column of numbered categories. Repeatable.")
    ] = None
    delimiter: Annotated[str | None, _flag("CHAR|tab", "CSV: what separates the cells.")] = None
    decimal: Annotated[str | None, _flag(".|,", "CSV: the decimal mark.")] = None
    heading: Annotated[
        bool | None,
        typer.Option("--heading/--no-heading", help="CSV: whether the first row has the names."),
    ] = None
    first_feature: Annotated[int | None, _flag("0|1", "LIBSVM: the first feature's number.")] = None
    first_label: Annotated[int | None, _flag("0|1", "LIBSVM: the first label's number.")] = None
    part: Annotated[
        str | None, _flag("train|test|all", "MATLAB: which part of a file that has two.")
    ] = None
    variables: Annotated[
        str | None, _flag("X,Y", "MATLAB: the matrices of features and of labels.")
    ] = None
    labels_in: Annotated[
        str | None, _flag("rows|columns", "MATLAB: whether the labels are K x N or N x K.")
    ] = None

    def given(self) -> dict[str, Any]:
        """The flags that were given, as arguments for `read_data`."""
        options = asdict(self) | {"labels": label_choice(self.labels)}
        del options["id"]
        options["as_text"] = [*(self.as_text or ()), *(self.id or ())]
        if self.variables is not None:
            options["variables"] = [name.strip() for name in self.variables.split(",")]
        if self.delimiter in ("tab", "\\t"):
            options["delimiter"] = "\t"
        return {name: value for name, value in options.items() if value not in (None, [])}


def reading_flags(
    *left_out: str, **defaults: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the flags of `Reading`, which it gets as its argument `reading`.

    The flags `left_out` are not offered, and nor are those that the command declares itself.
    A flag that is not given is None, or as in `defaults`.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = dict(inspect.signature(command).parameters)
        del own["reading"]
        shared = {
            each.name: inspect.Parameter(
                each.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=defaults.get(each.name),
                annotation=each.type,
            )
            for each in fields(Reading)
            if each.name not in (*own, *left_out)
        }

        @wraps(command)
        def run(**arguments: Any) -> None:
            reading = Reading(**{name: arguments.pop(name) for name in shared})
            command(**arguments, reading=reading)

        vars(run)["__signature__"] = inspect.Signature(list((own | shared).values()))
        run.__annotations__ = {name: each.annotation for name, each in (own | shared).items()}
        return run

    return decorate
