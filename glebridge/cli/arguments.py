"""The options that several commands share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from glebridge._read_options import READ_OPTIONS, ReadOption, ReadOptions, given_options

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
TableForm = Literal["text", "csv", "json", "latex", "markdown", "html"]
Table = Annotated[
    TableForm | None,
    typer.Option(
        help="Print a table with a row for each dataset. For a folder, text is the default."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, at full precision.")]


@dataclass(frozen=True, kw_only=True)
class Reading(ReadOptions):
    """The flags that say how to read data. The columns of --id are among `as_text` too."""

    id: tuple[str, ...] = ()

    @property
    def files(self) -> list[Path]:
        """Those that --labels and --counts name."""
        return [each for each in (self.labels, self.counts) if isinstance(each, Path)]

    def given(self) -> dict[str, Any]:
        """The flags that were given, as arguments for `read_data` or `DataSpec`."""
        return given_options(self)


def _labels(text: str) -> Path | int | list[str]:
    if re.fullmatch(r"\s*[-+]?\d{1,9}\s*", text):
        return int(text)
    return Path(text) if text.lower().endswith(".xml") else _names(text)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


# The options whose values are typed in a way of their own.
_PARSERS: dict[str, Callable[[str], Any]] = {
    "labels": _labels,
    "counts": lambda text: {"labels": "labels", "none": False}.get(text, Path(text)),
    "delimiter": lambda text: "\t" if text in ("tab", "\\t") else text,
    "variables": _names,
}
_Id = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help="As --as-text, and it names the rows of CSV predictions. Repeatable."
    ),
]


def _flag(name: str, option: ReadOption) -> Any:
    """The annotation from which Typer makes an option's flag."""
    if option.kind is bool:
        word = name.replace("_", "-")
        spelling = f"--{word}" if option.default is False else f"--{word}/--no-{word}"
        return Annotated[bool | None, typer.Option(spelling, help=option.summary)]
    kind: Any = str if name in _PARSERS else option.kind
    help = option.summary
    if kind is list:
        kind, help = list[str], f"{help} Repeatable."
    metavar = "|".join(map(str, option.choices)) or option.metavar
    return Annotated[kind | None, typer.Option(metavar=metavar, help=help)]


def _reading(flags: dict[str, Any]) -> Reading:
    typed = {name: value for name, value in flags.items() if value is not None}
    for name in typed.keys() & _PARSERS:
        typed[name] = _PARSERS[name](typed[name])
    if ids := tuple(typed.pop("id", ())):
        typed["as_text"] = [*typed.get("as_text", ()), *ids]
    return Reading(id=ids, **typed)


def reading_flags(
    *left_out: str, **defaults: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each reading option, which it gets as its argument `reading`.

    The flags `left_out` are not offered. One that is not given is None, or as in `defaults`.
    """
    flags = {name: _flag(name, option) for name, option in READ_OPTIONS.items()} | {"id": _Id}
    shared = {
        name: Parameter(name, Parameter.KEYWORD_ONLY, default=defaults.get(name), annotation=flag)
        for name, flag in flags.items()
        if name not in left_out
    }

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = dict(signature(command).parameters)
        del own["reading"]

        @wraps(command)
        def run(**arguments: Any) -> None:
            reading = _reading({name: arguments.pop(name) for name in shared})
            command(**arguments, reading=reading)

        vars(run)["__signature__"] = Signature(list((own | shared).values()))
        run.__annotations__ = {name: each.annotation for name, each in (own | shared).items()}
        return run

    return decorate
