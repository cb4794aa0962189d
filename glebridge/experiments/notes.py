"""What a study did with a dataset's rows, in words for the readers of its results."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from glebridge._arrays import row_groups
from glebridge._checks import known_rows
from glebridge._wording import counted, listed, shown
from glebridge.analysis import Note
from glebridge.data import Dataset, telling_apart
from glebridge.experiments.overlap import Divisions, overlaps
from glebridge.experiments.resampling import Shares
from glebridge.experiments.store import Cell, Manifest, Outcome
from glebridge.metrics import SKIP_ADVICE

_FATES = {
    "drop": "were left out for",
    "absent": "had their unknown labels read as absent by",
    "skip": "were passed with their known entries to",
    "fill": "had their unknown labels estimated from the known ones for",
}


def on_unknown_test_rows(data: Dataset, splits: Divisions, unknown_labels: str) -> Iterator[str]:
    tested = np.unique(np.concatenate([test for _, test in splits]))
    if n := int((~known_rows(data.Y[tested])).sum()):
        have, are = ("has", "is") if n == 1 else ("have", "are")
        fate = f"and {are} left out of scoring; {SKIP_ADVICE}"
        if unknown_labels == "skip":
            fate = "and only the known entries are scored"
        yield f"{data.name}: {n} of {len(tested)} test rows {have} unknown labels, {fate}"


def on_unknown_training_rows(name: str, done: Mapping[Cell, Outcome]) -> Iterator[str]:
    fates = []
    for option, fate in _FATES.items():
        methods = dict.fromkeys(c.method for c in done if done[c].unknown_labels == option)
        if methods:
            fates.append(f"{fate} {listed(methods, len(methods))}")
    if fates:
        yield f"{name}: training rows with unknown labels {'; they '.join(fates)}"


def on_hidden_labels(shares: Shares | None, seed: int) -> Iterator[str]:
    if shares is None:
        return
    if isinstance(shares, dict):
        which = ", ".join(f"{100 * share:g}% for {shown(name)}" for name, share in shares.items())
    else:
        which = f"{100 * shares:g}% for each label"
    yield (
        f"Training labels were hidden at random ({which}; seed {seed}), the same entries for every "
        "method. No test label was hidden"
    )


def on_oversampling(name: str, done: Mapping[Cell, Outcome]) -> Iterator[str]:
    added: dict[str, list[int]] = {}
    for cell, outcome in done.items():
        if outcome.copies is not None:
            added.setdefault(cell.method, []).append(outcome.copies)
    for method, counts in added.items():
        yield (
            f"{method} on {name}: oversampling added {'up to ' * (len(set(counts)) > 1)}"
            f"{counted(max(counts), 'row')} to a split's training rows"
        )


def on_warnings(said: Iterable[tuple[Cell, str]], start: str = "") -> Iterator[Note]:
    """Those of a method on a dataset that differ only in their numbers make one note."""
    kinds: dict[tuple[str, str, str], dict[str, None]] = {}
    for cell, text in said:
        wording = re.sub(r"(?<!\S)\d[\d,.]*(?!\S)", "", text)
        kinds.setdefault((cell.dataset, cell.method, wording), {})[text] = None
    for (dataset, method, _), (first, *others) in kinds.items():
        more = f" (and {len(others)} like this, with other numbers)" * bool(others)
        yield Note(f"{start}{method} on {dataset}: {first}{more}").about([dataset], [method])


def on_skipped(manifest: Manifest) -> Iterator[str]:
    planned = {(cell.dataset, cell.method) for cell in manifest.cells}
    for entry in manifest.datasets:
        for method in manifest.methods:
            if (entry.name, method) not in planned:
                yield f"{method} on {entry.name}: the study leaves this method out there"


def on_shared_rows(datasets: Sequence[Dataset]) -> Iterator[str]:
    for overlap in overlaps(datasets, by_labels=True):
        yield Note(
            f"{overlap}. They are not independent datasets, so ranks and tests across datasets "
            "count the same evidence twice"
        ).about(overlap.datasets)


def on_repeated_rows(data: Dataset, splits: Divisions) -> Iterator[str]:
    groups = row_groups(X := telling_apart(data))
    if not X.shape[1] or not (repeated := len(groups) - int(groups.max()) - 1):
        return
    seen = np.concatenate([np.isin(groups[test], groups[train]) for train, test in splits])
    yield (
        f"{data.name}: {repeated} of {len(data)} rows repeat an earlier row's features. "
        f"{f'Over the {len(splits)} splits, ' * (len(splits) > 1)}{seen.sum()} of {len(seen)} "
        f"test rows ({seen.mean():.1%}) have the features of a training row"
    )
