"""Saying where the datasets of a study are, and which files make each."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from glebridge._arrays import Matrix
from glebridge._checks import whole
from glebridge._read_options import READ_OPTIONS, ReadOptions, describe_options
from glebridge._wording import shared_docs
from glebridge.data import Dataset
from glebridge.errors import OptionError
from glebridge.experiments.names import check_name
from glebridge.experiments.overlap import Divisions
from glebridge.formats import (
    FileGroup,
    data_stem,
    files_at,
    group_files,
    name_and_role,
)

StrPath = str | os.PathLike[str]

Source = StrPath | Dataset

FETCH = "fetch:"
_FILE_FIELDS = ("source", "test", "labels", "counts", "test_counts", "costs", "test_costs")


@dataclass(frozen=True)
class _Origin:
    """Where a dataset is. As the last base of `DataSpec`, it gives that its first fields."""

    source: Source | Sequence[StrPath]
    _: KW_ONLY
    test: Source | None = None
    name: str | None = None


@shared_docs(reading=describe_options(name for name in READ_OPTIONS if name != "counts"))
@dataclass(frozen=True, kw_only=True)
class DataSpec(ReadOptions, _Origin):
    """A dataset of a study, with how to read it.

    Parameters
    ----------
    source : path, list of paths, Dataset or "fetch:NAME"
        Data files and folders of them, rows in memory, or one of `glebridge.datasets`.
    test : path or Dataset, optional
        The test rows, if `source` holds the training rows and the files' names do not say so.
    name : str, optional
        Its name in the results. By default, that of its file or Dataset.
    counts, test_counts : path, "labels" or False, optional
        Tag counts. By default, those in `NAME-counts.csv` beside each file, if it is there.
    costs, test_costs : array, DataFrame or path, optional
        The cost of getting each label of each row wrong, in place of tag counts. An array has
        the labels in the order of its dataset, before `keep_labels`. A DataFrame, or a file laid
        out like one of counts, is matched by name.
    keep_labels : int or list of names, optional
        The labels to keep, or how many of the most frequent. The others are dropped.
    groups : str or array of shape (n_rows,), optional
        Rows with the same value stay on one side of every split. A name is that of a column,
        which then is no feature. An array has the training rows first, and then the test rows.
    $reading
    """

    test_counts: StrPath | None = None
    keep_labels: int | Sequence[str] | None = None
    costs: Matrix | StrPath | None = None
    test_costs: Matrix | StrPath | None = None
    groups: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name is not None:
            check_name(self.name)
        keep = self.keep_labels
        if keep is not None and not (isinstance(keep, list | tuple) and keep):
            whole("keep_labels, unless it lists names,", keep)
        ReadOptions(counts=self.test_counts)  # which checks them as it has the training rows'
        if self.costs is not None and (has_counts_file(self) or self.test_counts):
            raise OptionError("give counts or costs, not both")
        if self.costs is None and self.test_costs is not None:
            raise OptionError("test_costs has the test rows' costs; give costs too")
        if not isinstance(self.source, Dataset) and not paths_in(self.source):
            raise OptionError(
                "a dataset is a path, a Dataset, a (train, test) pair or a DataSpec; got "
                f"{type(self.source).__name__}. Dataset.from_arrays makes one of X and Y"
            )

    @property
    def paths(self) -> list[Path]:
        """The files and folders of its `source`. Rows in memory and "fetch:NAME" have none."""
        return [] if is_fetched(self.source) else paths_in(self.source)


@dataclass(frozen=True)
class StoredRows(DataSpec):
    """A dataset as a store has it, with the folds of its split "given" if it has those."""

    folds: Divisions = field(default=(), compare=False)
    n_unseen: int = 0  # in that split, the last labels, which only its test rows have


def as_specs(datasets: Any) -> list[DataSpec]:
    """One spec for each entry, however it was given."""
    single = isinstance(datasets, str | os.PathLike | Dataset | DataSpec)
    if not single and not isinstance(datasets, list | tuple | Iterator):
        raise OptionError(f"datasets must be a list; got {type(datasets).__name__}")
    specs = []
    for each in [datasets] if single else datasets:
        if isinstance(each, tuple) and len(each) == 2:
            specs.append(DataSpec(each[0], test=each[1]))
        else:
            specs.append(each if isinstance(each, DataSpec) else DataSpec(each))
    if not specs:
        raise OptionError("a study needs at least one dataset")
    return specs


def paths_in(source: Any) -> list[Path]:
    listed = source if isinstance(source, list | tuple) else [source]
    is_path = (isinstance(each, str | os.PathLike) for each in listed)
    return [Path(each).expanduser() for each in listed] if all(is_path) else []


def is_fetched(source: object) -> bool:
    return isinstance(source, str) and source.startswith(FETCH)


def with_paths(fields: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The fields of a `DataSpec`, with each text that names a file as a path from the folder."""

    def path(key: str, value: Any) -> Any:
        if key == "source" and isinstance(value, list | tuple):
            return [path(key, each) for each in value]
        if not isinstance(value, str) or is_fetched(value) or (key, value) == ("counts", "labels"):
            return value
        return path_from(folder, key, value)

    return {key: path(key, each) if key in _FILE_FIELDS else each for key, each in fields.items()}


def path_from(folder: Path, key: str, text: object) -> Path:
    if not isinstance(text, str) or not text:
        raise OptionError(f"{key} must be a path in quotes; got {text!r}")
    return folder / Path(text).expanduser()


def list_datasets(datasets: Any) -> list[DataSpec]:
    """A named spec for each dataset on offer, with those in subfolders. No file is read."""
    pairs = list(paired(as_specs(datasets), on_offer=True))
    found = []
    for spec, group in pairs:
        if group is None:
            found.append(replace(spec, name=spec.name or _default_name(spec)))
        else:
            own = spec.name if sum(each is spec for each, _ in pairs) == 1 else None
            found.append(replace(spec, source=group.paths, name=own or group.shown_name))
    return found


def _default_name(spec: DataSpec) -> str:
    if isinstance(spec.source, Dataset):
        name = spec.source.name
    else:
        name = data_stem(spec.paths[0]) if spec.paths else str(spec.source).removeprefix(FETCH)
    return name if spec.test is None else name_and_role(Path(name))[0]


def paired(
    specs: Sequence[DataSpec], *, on_offer: bool = False
) -> Iterator[tuple[DataSpec, FileGroup | None]]:
    """Each dataset's spec and files. Files that are read alike pair up, whichever spec has them.

    Datasets `on_offer` are also looked for in subfolders, and two may have one name.
    """
    files = {
        position: _files_of(spec, deep=on_offer)
        for position, spec in enumerate(specs)
        if spec.test is None and spec.paths
    }
    settings = {position: _settings(specs[position]) for position in files}
    for position, spec in enumerate(specs):
        if position not in files:
            yield spec, None
            continue
        alike = [other for other in files if settings[other] == settings[position]]
        earlier = {file for other in alike if other < position for file in files[other]}
        pooled = [file for other in alike for file in files[other]]
        groups = _grouped_by_folder(pooled) if on_offer else group_files(pooled)
        for group in groups:
            members = set(group.paths)
            if len(groups) > 1 and has_counts_file(spec):
                raise OptionError(f"the counts in {spec.counts} cannot belong to several datasets")
            if len(groups) > 1 and spec.costs is not None:
                raise OptionError("one matrix of costs cannot belong to several datasets")
            if len(groups) > 1 and not isinstance(spec.groups, str | None):
                raise OptionError("one array of groups cannot belong to several datasets")
            if members & set(files[position]) and not members & earlier:
                yield spec, group


def _grouped_by_folder(files: list[Path]) -> list[FileGroup]:
    folders = dict.fromkeys(file.parent for file in files)
    together = ([file for file in files if file.parent == folder] for folder in folders)
    return [group for each in together for group in group_files(each, twins=True)]


def _files_of(spec: DataSpec, *, deep: bool) -> list[Path]:
    """A file that the spec names for counts or costs is not one of its folder's datasets."""
    tables = (spec.counts, spec.test_counts, spec.costs, spec.test_costs)
    side_files = {path.resolve() for each in tables for path in paths_in(each)}
    return [
        file
        for path in spec.paths
        for file in files_at(path, deep=deep)
        if file == path or file.resolve() not in side_files
    ]


def _settings(spec: DataSpec) -> tuple[object, ...]:
    """How a spec's files are read, in a form that `==` can compare."""
    tables = (paths_in(each) or id(each) for each in (spec.costs, spec.test_costs))
    groups = spec.groups if isinstance(spec.groups, str) else id(spec.groups)
    return replace(spec, source="", costs=None, test_costs=None, groups=groups), *tables


def has_counts_file(spec: DataSpec) -> bool:
    return spec.counts not in (None, False, "labels")
