"""The errors and warnings that glebridge raises on purpose, and the messages that they carry."""

from collections.abc import Callable
from dataclasses import dataclass
from string import Formatter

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


class Notice(str):
    """The text of an error, a warning or a note, with the options that it names as fields.

    As a string it names them as Python does. The command line and the workbench put their own
    names in with `worded`, so no text of the user's is ever taken for an option. Notices keep their
    fields when they are joined with `+` or as parts, but not in an f-string.

    >>> notice = "blank.csv has blanks; " + Notice.naming("say {blank='absent'}")
    >>> print(Notice("study.toml: ", DataError(notice)))
    study.toml: blank.csv has blanks; say blank='absent'
    >>> notice.worded(lambda option: f"--{option.name}")
    'blank.csv has blanks; say --blank'
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: object) -> "Notice":
        flat: list[str | Option] = []
        for part in parts:
            if isinstance(part, GlebridgeError | GlebridgeWarning) and len(part.args) == 1:
                part = part.args[0]
            if isinstance(part, Notice):
                flat += part.parts
            else:
                flat.append(part if isinstance(part, Option) else str(part))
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

    @property
    def options(self) -> list[Option]:
        return [part for part in self.parts if isinstance(part, Option)]

    def worded(self, name_of: Callable[[Option], str]) -> str:
        """The text, with an interface's own name for each option."""
        return "".join(name_of(part) if isinstance(part, Option) else part for part in self.parts)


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
