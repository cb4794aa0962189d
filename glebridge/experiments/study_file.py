"""Reading a study from a TOML file."""

import inspect
import tomllib
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from glebridge.errors import Notice, Option, OptionError
from glebridge.experiments.data_spec import DataSpec, StrPath, path_from, with_paths
from glebridge.experiments.method_spec import (
    Imported,
    MethodSpec,
    with_files,
    with_files_in,
)
from glebridge.experiments.names import (
    check_known,
    located,
)
from glebridge.experiments.splits import FOLDED
from glebridge.experiments.splitters import is_split_file
from glebridge.experiments.study import Study
from glebridge.experiments.sweeps import Sweep
from glebridge.methods import parse_cost


def read_study(path: StrPath, **changes: Any) -> Study:
    """Read a study from a TOML file, whose keys are the arguments of `Study` and its specs.

    Parameters
    ----------
    path : path
        The file. The paths in it are relative to its folder.
    **changes : dict
        Arguments of `Study` that replace the file's, such as `repeats=1`.

    Returns
    -------
    Study
        The study, not yet run.
    """
    file = Path(path)
    with _naming_keys(file, changes):
        try:
            table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise OptionError(f"not a TOML file in UTF-8: {error}") from None
        if "split" in changes:
            kind = changes["split"] if isinstance(changes["split"], str) else None
            if kind not in FOLDED:
                table.pop("folds", None)
            if kind != "holdout":
                table.pop("test_size", None)
        elif is_split_file(table.get("split")):
            table["split"] = path_from(file.parent, "split", table["split"])
        if "sweep" in table:
            given = table["sweep"] if isinstance(table["sweep"], list) else [table["sweep"]]
            table["sweep"] = [_sweep(entry, file.parent) for entry in given]
        _check_keys(Study, table | changes)
        for key, read in [("datasets", _dataset), ("methods", _method)]:
            entries = table.get(key, [])
            if not isinstance(entries, list):
                raise OptionError(f"{key} must be a list, or tables headed [[{key}]]")
            table[key] = []
            for number, entry in enumerate(entries, start=1):
                with located(f"entry {number} of {key}"):
                    table[key].append(read(entry, file.parent))
        if "metrics" in table.keys() - changes.keys():
            named = table["metrics"] if isinstance(table["metrics"], list) else [table["metrics"]]
            table["metrics"] = [parse_cost(each, file.parent) for each in named]
        study = Study(**table | changes)
    study._origin = str(file)
    return study


@contextmanager
def _naming_keys(file: Path, changes: Container[str]) -> Iterator[None]:
    """An option that stands in the file is called by its key there, and never by a flag."""
    try:
        yield
    except OptionError as error:
        parts = Notice(f"{file}: ", error).parts
        worded = (p if isinstance(p, Option) and p.name in changes else str(p) for p in parts)
        raise OptionError(Notice(*worded)) from None


def _check_keys(make: Callable[..., object], table: Mapping[str, Any]) -> None:
    parameters = inspect.signature(make).parameters
    general = inspect.signature(Study).parameters
    for key in table:
        if key not in parameters and key in general:
            raise OptionError(f"{key} is for the whole study, so it goes above the first [[table]]")
        check_known("key", key, parameters)
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in table:
            raise OptionError(f"{key} is missing")


def _dataset(entry: Any, folder: Path) -> DataSpec:
    table = dict(entry) if isinstance(entry, dict) else {"source": entry}
    _check_keys(DataSpec, table)
    for each in table["source"] if isinstance(table["source"], list) else [table["source"]]:
        path_from(folder, "source", each)  # `DataSpec` would offer Python's objects as a remedy
    return DataSpec(**with_paths(table, folder))


def _method(entry: Any, folder: Path) -> MethodSpec | Imported:
    table = dict(entry) if isinstance(entry, dict) else {"method": entry}
    if "predictions" in table:
        _check_keys(Imported, table)
        for key in table.keys() & {"predictions", "scores", "probabilities"}:
            table[key] = path_from(folder, key, table[key])
        return Imported(**table)
    _check_keys(MethodSpec, table)
    for key in table.keys() & {"options", "grid"}:
        table[key] = _options(table[key], folder)
    if isinstance(table.get("per_dataset"), dict):
        tables = table["per_dataset"].items()
        table["per_dataset"] = {name: _options(own, folder) for name, own in tables}
    if "tune_for" in table:
        table["tune_for"] = parse_cost(table["tune_for"], folder)
    if isinstance(text := table["method"], str) and (moved := with_files_in(text, folder)) != text:
        table = {"name": text.strip()} | table | {"method": moved}
    return MethodSpec(**table)


def _sweep(entry: Any, folder: Path) -> Sweep:
    """Its options stand under `values`, or directly in the table."""
    if not isinstance(entry, dict):
        raise OptionError(f"a sweep is a table, such as sweep.nu = [0, 1]; got {entry!r}")
    table = {key: entry[key] for key in entry.keys() & {"methods", "datasets", "name"}}
    values = {key: value for key, value in entry.items() if key not in table}
    return Sweep(_options(values["values"] if [*values] == ["values"] else values, folder), **table)


def _options(table: Any, folder: Path) -> Any:
    return with_files(_flat(table), folder) if isinstance(table, dict) else table


def _flat(options: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `estimator.C = 1` as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in options.items():
        if isinstance(value, dict):
            flat |= {f"{key}__{inner}": each for inner, each in _flat(value).items()}
        else:
            flat[key] = value
    return flat
