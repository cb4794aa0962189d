"""Reading the datasets of a study, and joining the files of each into one table of rows."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from glebridge._arrays import Ints
from glebridge._checks import as_names
from glebridge._read_options import ReadOptions, given_options, options_for_test_file
from glebridge._wording import counted, warn
from glebridge.analysis import DatasetTable
from glebridge.data import Dataset, Header, with_ids_as_text
from glebridge.datasets import fetch_files
from glebridge.errors import DataError, Notice, Option, OptionError
from glebridge.experiments.data_spec import (
    FETCH,
    DataSpec,
    StoredRows,
    as_specs,
    has_counts_file,
    is_fetched,
    paired,
    paths_in,
)
from glebridge.experiments.names import check_distinct, check_known
from glebridge.experiments.overlap import Divisions, fold_positions, overlaps
from glebridge.formats import (
    FileGroup,
    check_not_parts,
    counts_file,
    data_parts,
    files_to_read,
    format_to_read,
    listing_folders_once,
    read_costs,
    read_input,
)
from glebridge.learners import take_groups


@dataclass(frozen=True)
class LoadedData:
    """All the rows of a dataset. A given split is `folds`, or else the first `n_train` rows."""

    name: str
    rows: Dataset
    n_train: int | None
    files: tuple[Path, ...]
    folds: Divisions = ()
    _: KW_ONLY
    parts: Sequence[tuple[str, int]] = ()  # if several were joined, their names and numbers of rows
    spec: DataSpec | None = None  # which reads just this dataset
    groups: Ints | None = None

    @property
    def origin(self) -> str:
        """Where its rows came from, in words."""
        kept = "the stored study's copy" if isinstance(self.spec, StoredRows) else "memory"
        return ", ".join(file.name for file in self.files) or kept


class _Piece(NamedTuple):
    """A file, or the training or test part of one."""

    path: Path
    part: Literal["train", "test", "all"] | None = None


@listing_folders_once()
def load_datasets(datasets: Any, *, given: bool = False) -> list[LoadedData]:
    """Read every dataset. With `given`, each must have training and test rows of its own."""
    loaded = []
    for spec, group in paired(as_specs(datasets)):
        if group is not None:
            chosen = files_to_read(group, given=given)
            if chosen.folds:
                loaded.append(_load_folds(spec, chosen, given))
            else:
                loaded.append(_load(spec, chosen.name, chosen.paths, given))
        elif given and isinstance(spec, StoredRows) and spec.folds:
            loaded.append(replace(_load(spec, None, _parts(spec), False), folds=spec.folds))
        elif is_fetched(spec.source):
            loaded.append(_fetch(spec, given))
        else:
            loaded.append(_load(spec, None, _parts(spec), given))
        own = replace(spec, source=group.paths if group else spec.source, name=loaded[-1].name)
        loaded[-1] = replace(loaded[-1], spec=own)
        if spec.groups is not None:
            rows, groups = take_groups(loaded[-1].rows, spec.groups)
            loaded[-1] = replace(loaded[-1], rows=rows, groups=groups)
    check_distinct("dataset", (each.name for each in loaded))
    check_not_parts(each.name for each in loaded)
    return loaded


def dataset_table(datasets: Any) -> DatasetTable:
    """Tabulate the datasets' sizes and label figures, as a paper does.

    Parameters
    ----------
    datasets : list
        As for `compare`. A dataset's training and test files, or its folds, count as one.

    Returns
    -------
    DatasetTable
        Print it, or call its `to_frame`, `to_latex`, `to_csv` or `to_html`.
    """
    return DatasetTable({data.name: data.rows.statistics() for data in load_datasets(datasets)})


def _parts(spec: DataSpec) -> list[Path | Dataset]:
    parts: list[Path | Dataset] = []
    for source in [spec.source] if spec.test is None else [spec.source, spec.test]:
        found = [source] if isinstance(source, Dataset) else paths_in(source)
        if len(found) != 1:
            raise OptionError("the training and the test rows are each one file or one Dataset")
        parts.extend(found)
    return parts


def _fetch(spec: DataSpec, given: bool) -> LoadedData:
    name = str(spec.source).removeprefix(FETCH).strip().lower()
    if spec.test is not None:
        raise OptionError(f"{spec.source} brings its own test rows, so it takes no test")
    *paths, xml = fetch_files(name, "train" if given else "all")
    paths += fetch_files(name, "test")[:1] if given else []
    return _load(replace(spec, labels=spec.labels or xml), name, paths, given)


def _load(
    spec: DataSpec, name: str | None, sources: Sequence[Path | Dataset], given: bool
) -> LoadedData:
    pieces = _pieces(spec, sources)
    if has_counts_file(spec) and len(pieces) > 1 and spec.test_counts is None:
        raise OptionError(f"{spec.counts} has the training rows' counts; give test_counts too")
    if spec.test_counts is not None and len(pieces) == 1:
        raise OptionError(f"{sources[0]} is one part, so it takes counts and no test_counts")
    parts, files = _read(spec, pieces)
    if spec.costs is not None:
        parts = _with_costs(parts, spec)
        files += [path for each in (spec.costs, spec.test_costs) for path in paths_in(each)]
    name = spec.name or name or parts[0].name.removesuffix("-train" if parts[1:] else "")
    if given and len(parts) == 1:
        raise DataError(
            f"{files[0] if files else name}: "
            + Notice.naming(
                "{split='given'} needs training and test rows, as in files named NAME-train.arff "
                "and NAME-test.arff, or numbered folds"
            )
        )
    rows = _finished(spec, _joined(spec, parts, name, is_read=isinstance(sources[0], Path)))
    roles = zip(parts, ["training part", "test part"], strict=False)
    _warn_of_overlap(name, [replace(part, name=f"the {role}") for part, role in roles])
    return LoadedData(
        name, rows, len(parts[0]) if given else None, tuple(files), parts=_sizes(parts)
    )


def _load_folds(spec: DataSpec, group: FileGroup, given: bool) -> LoadedData:
    """Each row once, and with `given` where each fold's rows are."""
    name = spec.name or group.name
    if has_counts_file(spec) or spec.test_counts or spec.costs is not None:
        raise OptionError(
            f"{name} comes as folds, which one file of counts or costs cannot fit; put a "
            "NAME-counts.csv beside each of its files"
        )
    folds = [
        _pieces(spec, FileGroup(name, files).paths) for _, files in sorted(group.folds.items())
    ]
    if len(set(map(len, folds))) > 1:
        raise DataError(f"{name}: only some of its folds have a training and a test part")
    parts, files = _read(spec, [piece for fold in folds for piece in fold])
    divisions: Divisions
    if len(folds[0]) == 2:
        rows = _joined(spec, parts[:2], name)
        divisions = fold_positions(rows, [parts[at : at + 2] for at in range(0, len(parts), 2)])
        _warn_of_overlap(name, parts[:2])
    else:
        rows = _joined(spec, parts, name)
        fold_of = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        tested = (fold_of == fold for fold in range(len(parts)))
        divisions = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]
        _warn_of_overlap(name, parts)
        for path in group.files.values():  # nothing else would show that the last fold is missing
            (whole_file,), _ = _read(spec, [_Piece(path, spec.part)])
            if len(whole_file) != len(rows):
                raise DataError(
                    f"{path} has {counted(len(whole_file), 'row')}, but its {len(parts)} folds "
                    f"have {len(rows)}, so a fold is missing or is of other data"
                )
    joined = _sizes(parts[:2] if len(folds[0]) == 2 else parts)
    rows = _finished(spec, rows)
    return LoadedData(name, rows, None, tuple(files), divisions if given else (), parts=joined)


def _joined(spec: DataSpec, parts: list[Dataset], name: str, *, is_read: bool = True) -> Dataset:
    """Row numbers that are thinly spread in the first file may show only among all the rows."""
    rows = Dataset.concat(parts, name=name)
    if len(parts) == 1 or not is_read:
        return rows
    return with_ids_as_text(rows, {*as_names(spec.as_feature), *as_names(spec.nominal)})


def _sizes(parts: Sequence[Dataset]) -> list[tuple[str, int]]:
    """Each part is called after its file, or after its role where files do not tell them apart."""
    names = [part.source.name if part.source else "" for part in parts]
    if len(parts) == 2 and (not all(names) or names[0] == names[1]):
        names = ["the training part", "the test part"]
    return list(zip(names, map(len, parts), strict=True)) if parts[1:] else []


def _warn_of_overlap(name: str, parts: Sequence[Dataset]) -> None:
    for overlap in overlaps(parts):
        warn(f"{name}: {overlap}, so methods are tested on rows that they have learned from")


def _finished(spec: DataSpec, rows: Dataset) -> Dataset:
    if not rows.label_names:
        raise DataError(f"{rows.name} has no labels")
    return rows if spec.keep_labels is None else _with_only(rows, spec.keep_labels)


def _pieces(spec: DataSpec, sources: Sequence[Path | Dataset]) -> list[_Piece | Dataset]:
    """A lone file that has a training and a test part counts as these two."""
    first = sources[0]
    is_lone = len(sources) == 1 and spec.part is None
    if is_lone and isinstance(first, Path) and data_parts(first, format=spec.format):
        return [_Piece(first, "train"), _Piece(first, "test")]
    return [_Piece(each, spec.part) if isinstance(each, Path) else each for each in sources]


def _read(spec: DataSpec, pieces: Sequence[_Piece | Dataset]) -> tuple[list[Dataset], list[Path]]:
    """The rows of each piece, lined up with the first's, and the files that they came from."""
    parts: list[Dataset] = []
    files: list[Path] = []
    for piece in pieces:
        if isinstance(piece, Dataset):
            counts = spec.test_counts if parts else spec.counts
            _refuse_reading_options(piece, spec, counts, is_first=not parts)
            parts.append(piece)
            files += [piece.source] if piece.source else []
            continue
        options = replace(_options(spec, is_first=not parts), part=piece.part)
        first = parts[0].header if parts else None
        aligned = first is not None and _declares_columns(first, piece.path, options)
        try:
            parts.append(read_input(piece.path, options, first, aligned=aligned))
        except DataError as error:
            if first is None and _fails_for_its_groups(spec, piece):
                raise DataError(
                    Notice(error, ". It is read as text because ", Option("groups"), " names it")
                ) from None
            raise
        if first is not None and not aligned and np.isnan(parts[-1].Y).all():
            _require_label_columns(piece.path, options, first)
        files += filter(None, [piece.path, counts_file(piece.path, options)])
    return parts, list(dict.fromkeys(files))


def _fails_for_its_groups(spec: DataSpec, piece: _Piece) -> bool:
    """Whether a first file that was refused can be read if no column is taken for its groups."""
    if isinstance(spec.groups, str):
        options = _options(replace(spec, groups=None), is_first=True)
        with suppress(DataError):
            read_input(piece.path, replace(options, part=piece.part))
            return True
    return False


def _require_label_columns(path: Path, options: ReadOptions, first: Header) -> None:
    """New rows may lack them, but in a study that is more likely a misspelled heading."""
    tags = first.read_notes.tag_column
    named = replace(options, tags=tags, labels=None if tags else first.label_names, counts=False)
    read_input(path, named)


def _declares_columns(first: Header, later: Path, options: ReadOptions) -> bool:
    """Whether either file does. If not, joining them keeps what only the later one shows."""
    entry = format_to_read(later, options.format, options.encoding)
    return not first.read_notes.undeclared or entry.name in ("arff", "mat")


def _options(spec: DataSpec, *, is_first: bool) -> ReadOptions:
    """How to read a dataset's first file, or a later one."""
    options = ReadOptions(**given_options(spec))
    if spec.costs is not None and spec.counts is None:
        options = replace(options, counts=False)
    if not is_first:
        options = options_for_test_file(options)
        return replace(options, counts=spec.test_counts or options.counts)
    if isinstance(spec.groups, str):  # as text, an ID is read whatever it looks like
        drop = [name for name in as_names(spec.drop) if name != spec.groups]
        return replace(options, as_text=[*as_names(spec.as_text), spec.groups], drop=drop)
    return options


def _with_costs(parts: list[Dataset], spec: DataSpec) -> list[Dataset]:
    if len(parts) > 1 and spec.test_costs is None:
        raise OptionError(f"{parts[0].name} is the training part, so give test_costs too")
    if len(parts) == 1 and spec.test_costs is not None:
        raise OptionError(f"{parts[0].name} is one part, so it takes costs and no test_costs")
    priced = []
    for part, costs in zip(parts, [spec.costs, spec.test_costs], strict=False):
        if isinstance(costs, str | os.PathLike):
            costs = read_costs(Path(costs).expanduser(), part, spec.encoding)
        elif callable(costs):
            raise OptionError(
                "a dataset's costs are a matrix; give Prices or a Cost in metrics, and as a "
                "method's cost or scoring"
            )
        try:
            priced.append(part.with_costs(costs))
        except DataError as error:
            raise DataError(Notice(f"{part.source or part.name}: ", error)) from None
    return priced


def _refuse_reading_options(
    data: Dataset, spec: DataSpec, counts: object, *, is_first: bool
) -> None:
    """They would do nothing to rows in memory. A later part is matched to the first's columns."""
    if counts is not None or (is_first and spec.labels is not None):
        raise OptionError(f"{data.name} is read already, so it takes no labels or counts")
    if not is_first:
        return
    for key, value in given_options(spec).items():
        is_met = key == "text_features" and {*as_names(value)} <= {*data.header.text_features}
        if key not in ("as_text", "encoding") and not is_met:
            raise OptionError(f"{data.name} is read already; give {key} where the Dataset is made")
    for column in as_names(spec.as_text):
        if column not in data.text:
            raise OptionError(
                f"{data.name} is read already, so {column!r} cannot become text; give as_text "
                "where the Dataset is made"
            )


def _with_only(data: Dataset, keep: int | Sequence[str]) -> Dataset:
    """The dataset without its other labels, which do not become features."""
    names = data.label_names
    if isinstance(keep, Sequence):
        for name in keep:
            check_known(f"label in {data.name} named", name, names)
        kept = keep
    else:
        if keep > len(names):
            has = counted(len(names), "label")
            raise OptionError(Option("keep_labels") + f" is {keep}, but {data.name} has {has}")
        kept = [names[at] for at in np.argsort(-np.nansum(data.Y, axis=0), kind="stable")[:keep]]
    return data.without(set(names) - set(kept))
