"""Making one fit of a stored study again, since the store holds no models."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glebridge._arrays import Ints
from glebridge.data import Dataset
from glebridge.errors import OptionError
from glebridge.experiments.fitting import fit_split, java_parts
from glebridge.experiments.method_spec import KeptMethod, MethodSpec, names_own_code, search_for
from glebridge.experiments.spec import StudySpec
from glebridge.experiments.splits import Split
from glebridge.experiments.store import Cell, Manifest, Outcome, Store
from glebridge.experiments.sweeps import as_shown, at_point, points_of


@dataclass(frozen=True, eq=False)
class Refit:
    """A fit that `Results.refit` has made.

    Parameters
    ----------
    model : estimator
        The fitted estimator, with the options that any grid chose.
    rows : ndarray of int
        The positions in `Results.dataset(name)` of the rows that it was given, in their order.
        Copies from oversampling come last.
    is_cut : bool
        Whether the study predicts by a threshold that it tuned, and not by `model.predict`.
    is_same : bool
        Whether it gave the predictions, scores and probabilities that the study has stored for
        the method of its name. It may not, in another release.
    """

    model: Any
    rows: Ints = field(repr=False)
    is_cut: bool
    is_same: bool


def stored_method(manifest: Manifest, dataset: str, name: str, point: dict[str, Any]) -> MethodSpec:
    """The method as the study fitted it, if that needs no module or Java class that it names."""
    method = KeptMethod.unless_ours(name, manifest.spec["methods"].get(name))
    if isinstance(method, MethodSpec) and not names_own_code({"options": point}):
        method = at_point(method, dataset, point)
        if not java_parts(search_for(method, dataset)):
            return method
    raise OptionError(
        f"{name} cannot be fitted again from its results, as no code that they name is ever run; "
        "give refit the method itself"
    )


def swept_values(manifest: Manifest, asked: dict[str, Any]) -> dict[str, Any]:
    """A point is stored as it is shown. Its values are the spec's, or else those asked for."""
    if not manifest.at_point:
        return {}
    spec = StudySpec.from_plain(manifest.spec | {"datasets": {}, "methods": {}}, lambda name: None)
    points = (point for sweep in spec.sweeps for point in points_of(sweep))
    if found := next((point for point in points if as_shown(point) == manifest.at_point), asked):
        return found
    raise OptionError(
        f"the store cannot make the values {manifest.at_point} again; give the values themselves "
        "to `at` of the whole study"
    )


def stored_split(store: Store, manifest: Manifest, cell: Cell) -> Split:
    rows = store.read_input(cell.split)
    (entry,) = (each for each in manifest.datasets if each.name == cell.dataset)
    groups = store.read_input(entry.checksum).get("groups")
    return Split(
        cell.repeat,
        cell.fold,
        rows["train"],
        rows["test"],
        cell.seed,
        hidden=rows.get("hidden"),
        groups=None if groups is None else groups[rows["train"]],
        n_unseen=cell.n_unseen,
    )


def fit_again(method: MethodSpec, data: Dataset, split: Split, stored: Outcome | None) -> Refit:
    with _keeping_global_seeds():
        made = fit_split(search_for(method, data.name), data, split)
    now, before = made.outcome.arrays(), {} if stored is None else stored.arrays()
    is_same = bool(before) and all(
        kind in now and np.allclose(now[kind], table, rtol=1e-5, atol=1e-5)
        for kind, table in before.items()
    )
    return Refit(made.model, made.rows, made.is_cut, is_same)


@contextmanager
def _keeping_global_seeds() -> Iterator[None]:
    """A fit seeds the global generators, and here those are the user's."""
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002
