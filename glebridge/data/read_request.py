"""The reading options for one file, and what follows for them from its training data."""

from dataclasses import dataclass, replace
from typing import Self

from glebridge._checks import as_names, choice
from glebridge._read_options import READ_OPTIONS, LabelChoice, ReadOptions
from glebridge.data.dataset import Dataset
from glebridge.data.header import Header, ReadNotes
from glebridge.errors import Notice, OptionError


@dataclass(frozen=True, kw_only=True)
class ReadRequest(ReadOptions):
    """Checked options, and the training data that fills in those that were not given."""

    labels: LabelChoice | Header | Dataset | None = None  # types that `ReadOptions` cannot import
    like: Header | Dataset | None = None

    def __post_init__(self) -> None:
        for name, option in READ_OPTIONS.items():
            value = getattr(self, name)
            if option.kind is list:
                object.__setattr__(self, name, as_names(value))
            elif option.choices and value is not None:
                choice(name, value, option.choices)
        super().__post_init__()
        if not isinstance(self.like, Header | Dataset | None):
            raise OptionError(f"like must be a Dataset or a Header, not {self.like!r}")
        if both := set(self.as_feature) & {*self.as_text, *self.text_features, *self.drop}:
            raise OptionError(
                repr(both.pop())
                + Notice.naming(" is in {as_feature}, so it cannot be text or dropped")
            )
        if self.tags is not None and not isinstance(self.labels, Header | Dataset | None):
            raise OptionError(Notice.naming("give {labels} or {tags}, not both"))
        if both := set(self.drop) & {*self.text_features, self.tags}:
            raise OptionError(f"{both.pop()!r} cannot be both dropped and learned from")
        least = self.present_from
        if least is not None and not (isinstance(least, int | float) and least > 0):
            raise OptionError(Notice.naming("{present_from} must be a number above 0"))
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise OptionError(f"delimiter must be one character, such as ';'; got {mark!r}")
        if len(self.variables) not in (0, 2):
            raise OptionError("variables must be two names: those of the features and the labels")

    def with_kept_options(self) -> Self:
        """Fill in the options that the training data was read with, and that its header keeps."""
        noted = dict(self._noted.options)
        kept = (name for name, option in READ_OPTIONS.items() if option.is_kept and name in noted)
        return replace(self, **{name: noted[name] for name in kept if getattr(self, name) is None})

    @property
    def like_header(self) -> Header | None:
        return self.like.header if isinstance(self.like, Dataset) else self.like

    @property
    def training(self) -> Header | None:
        """The header that was given as `labels`, or else as `like`."""
        lender = self.labels.header if isinstance(self.labels, Dataset) else self.labels
        return lender if isinstance(lender, Header) else self.like_header

    @property
    def _noted(self) -> ReadNotes:
        return ReadNotes() if self.training is None else self.training.read_notes

    @property
    def dropped(self) -> tuple[str, ...]:
        """The columns to leave out, with those that were dropped from the training data."""
        inherited = (name for name in self._noted.dropped if name not in self.as_text)
        return tuple(dict.fromkeys((*self.drop, *inherited)))

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that the user has asked for as features."""
        return (*self.as_feature, *self.nominal)

    @property
    def named_columns(self) -> tuple[str, ...]:
        """The columns that options other than `labels` name."""
        tags = filter(None, self.tag_column[:1])
        return (*tags, *self.as_text, *self.text_features, *self.drop, *self.features)

    @property
    def blank_means(self) -> str | None:
        """By default, what it did in the training data."""
        return self.blank or self._noted.blank

    @property
    def tag_column(self) -> tuple[str | None, str | None]:
        """The column of tags and its separator; by default those of the training data."""
        noted = self._noted
        return self.tags or noted.tag_column, self.tag_separator or noted.tag_separator
