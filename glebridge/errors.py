"""The errors and warnings that glebridge raises on purpose, and the messages that they carry."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, replace
from string import Formatter
from typing import Any, Literal

__all__ = ["DataError", "GlebridgeError", "GlebridgeWarning", "ModelFileError", "OptionError"]


@dataclass(frozen=True)
class Option:
    """An option that a message names, perhaps with a value as Python writes it."""

    name: str
    value: str = ""
    of_method: bool = False  # or else of reading, scoring, a study or a command

    def __str__(self) -> str:
        return f"{self.name}={self.value}" if self.value else self.name

    def __add__(self, other: str) -> "Notice":
        return Notice(self, other)


@dataclass(frozen=True)
class Names:
    """The datasets or the methods of a study that a message is about. It holds for each of them."""

    kind: Literal["datasets", "methods"]
    names: Collection[str]
    is_written: bool = True  # whether the text lists them

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(dict.fromkeys(self.names)))

    def __str__(self) -> str:
        *others, last = self.names if self.is_written else [""]
        return f"{', '.join(others)} and {last}" if others else last


class Notice(str):
    """The text of an error, a warning or a note, with options, datasets and methods as fields.

    As a string it names options as Python does. The command line and the workbench put their own
    names in with `worded`, so no text of the user's is ever taken for an option. Notices keep their
    fields when they are joined with `+`, by `join` or as parts, but not in an f-string.

    >>> notice = "blank.csv has blanks; " + Notice.naming("say {blank='absent'}")
    >>> print(Notice("study.toml: ", DataError(notice)))
    study.toml: blank.csv has blanks; say blank='absent'
    >>> notice.worded(lambda option: f"--{option.name}")
    'blank.csv has blanks; say --blank'
    """

    parts: tuple[str | Option | Names, ...]

    def __new__(cls, *parts: object) -> "Notice":
        flat: list[str | Option | Names] = []
        for part in parts:
            if isinstance(part, GlebridgeError | GlebridgeWarning) and len(part.args) == 1:
                part = part.args[0]
            if isinstance(part, Notice):
                flat += part.parts
            else:
                flat.append(part if isinstance(part, Option | Names) else str(part))
        notice = super().__new__(cls, "".join(map(str, flat)))
        notice.parts = tuple(flat)
        return notice

    @classmethod
    def naming(cls, template: str) -> "Notice":
        """Make one of our own words, with options as in {tags}, {absent=0} or {method.votes}."""
        parts: list[str | Option] = []
        for text, field, _, _ in Formatter().parse(template):
            parts.append(text)
            if field:
                name, _, value = field.removeprefix("method.").partition("=")
                parts.append(Option(name, value, of_method=field.startswith("method.")))
        return cls(*parts)

    def __add__(self, other: str) -> "Notice":
        return Notice(self, other)

    def __radd__(self, other: str) -> "Notice":
        return Notice(other, self)

    def join(self, texts: Iterable[str], /) -> "Notice":
        return Notice(*[part for text in texts for part in (self, text)][1:])

    @property
    def options(self) -> list[Option]:
        return [part for part in self.parts if isinstance(part, Option)]

    def worded(self, name_of: Callable[[Option], str]) -> str:
        """The text, with an interface's own name for each option."""
        return Notice(*(name_of(part) if isinstance(part, Option) else part for part in self.parts))

    def about(self, datasets: Collection[str] = (), methods: Collection[str] = ()) -> "Notice":
        """The same text, to be shown while any of these datasets and any of these methods are."""
        subjects = Names("datasets", datasets, False), Names("methods", methods, False)
        return Notice(self, *(each for each in subjects if each.names))

    def within(self, datasets: Collection[str], methods: Collection[str]) -> "Notice | None":
        """What it says of these datasets and methods, if anything.

        >>> notice = Notice("{methods} ignored ", Names("methods", "abc")).about(["scene"])
        >>> notice.within(["scene"], "ac"), notice.within(["yeast"], "ac")
        ('{methods} ignored a and c', None)
        """
        parts = []
        for part in self.parts:
            if isinstance(part, Names):
                shown = datasets if part.kind == "datasets" else methods
                part = replace(part, names=[name for name in part.names if name in shown])
                if not part.names:
                    return None
            parts.append(part)
        return Notice(*parts)

    def to_plain(self) -> list[Any]:
        """JSON that keeps the fields."""
        return [part if isinstance(part, str) else asdict(part) for part in self.parts]

    @classmethod
    def from_plain(cls, stored: str | list[Any]) -> "Notice":
        def restored(part: Any) -> object:
            if isinstance(part, str):
                return part
            return Names(**part) if "names" in part else Option(**part)

        return cls(stored) if isinstance(stored, str) else cls(*map(restored, stored))


class GlebridgeError(Exception):
    """A fault that the user can mend. The command line prints it without a traceback."""


class DataError(GlebridgeError, ValueError):
    """Data that cannot be read, written or used as it is."""


class OptionError(GlebridgeError, ValueError):
    """An unknown name, or a value that an option does not allow."""


class ModelFileError(GlebridgeError, ValueError):
    """A model file that cannot be opened, or may not be without trust."""


class GlebridgeWarning(UserWarning):
    """Something that affects the results and that the user may not expect."""


class UnusedColumnWarning(GlebridgeWarning):
    """A column that nothing is learned from, which does not matter to whoever only scores."""
