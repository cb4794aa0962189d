"""What `read_data` and `write_data` hand to the reader or writer of a format."""

from dataclasses import dataclass
from typing import Literal

from glebridge._checks import choice
from glebridge.arff import ReadOptions
from glebridge.data import Dataset
from glebridge.errors import OptionError


@dataclass(frozen=True)
class FileOptions(ReadOptions):
    """The arguments of `read_data` that only some formats use."""

    nominal: tuple[str, ...] = ()
    delimiter: str | None = None
    decimal: str | None = None
    heading: bool | None = None
    first_feature: int | None = None
    first_label: int | None = None
    part: str | None = None
    variables: tuple[str, ...] = ()
    labels_in: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, allowed in [
            ("decimal", (".", ",")),
            ("first_feature", (0, 1)),
            ("first_label", (0, 1)),
            ("part", ("train", "test", "all")),
            ("labels_in", ("rows", "columns")),
        ]:
            if getattr(self, name) is not None:
                choice(name, getattr(self, name), allowed)
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise OptionError(f"delimiter must be one character, such as ';'; got {mark!r}")
        if len(self.variables) not in (0, 2):
            raise OptionError("variables must be two names: those of the features and the labels")

    @property
    def features(self) -> tuple[str, ...]:
        return (*self.as_feature, *self.nominal)


@dataclass(frozen=True)
class WriteOptions:
    sparse: bool | None = None
    style: Literal["meka", "mulan"] | None = None
    test: Dataset | None = None
