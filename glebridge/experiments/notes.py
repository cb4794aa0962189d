"""What a study did with a dataset's rows, in words for the readers of its results."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from glebridge._arrays import row_groups
from glebridge._wording import counted, listed, shown
from glebridge.analysis import TRAIN_SIZE, Note
from glebridge.data import Dataset, telling_apart
from glebridge.errors import Notice
from glebridge.experiments.fit_scores import FitScores, Outcomes
from glebridge.experiments.overlap import Divisions, overlaps
from glebridge.experiments.resampling import Shares
from glebridge.experiments.store import Cell, DataEntry, Manifest, Store
from glebridge.metrics import Metric

_FATES = {
    "drop": "were left out for",
    "absent": "had their unknown labels read as absent by",
    "skip": "were passed with their known entries to",
    "fill": "had their unknown labels estimated from the known ones for",
}


class StudyNotes:
    """Gathers the notes of a study, and remembers those that no outcome changes."""

    def __init__(self, store: Store, manifest: Manifest, scores: FitScores) -> None:
        self._store, self._manifest, self._scores = store, manifest, scores
        self._on_rows: dict[str, tuple[list[str], list[str]]] = {}

    def gather(
        self, state: Outcomes, swept: Outcomes, metrics: list[Metric], *, only_warnings: bool
    ) -> list[str]:
        """`swept` are the sweeps' outcomes. Warnings are the notes on what may be unintended."""
        manifest, scores = self._manifest, self._scores
        shares = None if only_warnings else manifest.splitting.get("hide_labels")
        notes = [*self._on_shared_rows, *on_hidden_labels(shares, manifest.splitting["seed"])]
        notes += on_sweeps(manifest, state, swept)
        if not only_warnings:
            notes += manifest.notes  # which `Study.start` has warned of
            notes += scores.rules.notes_on_convention()
            if scores.pooled and scores.folded:
                notes.append(
                    "Each value scores the test rows of all of a repeat's folds together (pooled)"
                )
            notes += on_skipped(manifest)
        for entry in manifest.datasets:
            own = {cell: outcome for cell, outcome in state.items() if cell.dataset == entry.name}
            notes += self._on_dataset(entry, own, only_warnings)
            notes += (f"{entry.name}: " + note for note in self._on_measures(entry, own, metrics))
        notes += on_warnings((cell, text) for cell in state for text in state[cell].warnings)
        return list(dict.fromkeys(notes))

    @cached_property
    def _on_shared_rows(self) -> list[str]:
        datasets = [self._scores.dataset(entry.name) for entry in self._manifest.datasets]
        return list(on_shared_rows(datasets))

    def _on_dataset(self, entry: DataEntry, state: Outcomes, only_warnings: bool) -> Iterator[str]:
        name, scores = entry.name, self._scores
        done = {cell: outcome for cell, outcome in state.items() if outcome.status == "done"}
        unknown, repeated = self._on_unknown_and_repeated_rows(name)
        if not only_warnings or scores.rules.unknown_labels == "drop":
            yield from unknown
        if not only_warnings or any(o.unknown_labels == "drop" for o in done.values()):
            yield from on_unknown_training_rows(name, done)
        if scores.pools_a_row_twice(name):
            yield f"{name}: the folds' test rows overlap, so pooling counts some rows several times"
        if entry.has_weights:
            yield f"{name}: {scores.rules.note_on_weights()}"
        if not only_warnings:
            yield from repeated
            yield from on_oversampling(name, done)
            yield from self._on_orphans(name, done)

    def _on_unknown_and_repeated_rows(self, name: str) -> tuple[list[str], list[str]]:
        if name not in self._on_rows:
            places = {(c.repeat, c.fold): c for c in self._manifest.cells if c.dataset == name}
            stored = (self._store.read_input(cell.split) for cell in places.values())
            splits = [(rows["train"], rows["test"]) for rows in stored]
            data = self._scores.dataset(name)
            truth = data.Y[np.unique(np.concatenate([test for _, test in splits]))]
            unknown = self._scores.rules.notes_on_unknown_labels(truth)
            repeated = on_repeated_rows(data, splits)
            self._on_rows[name] = [f"{name}: " + note for note in unknown], list(repeated)
        return self._on_rows[name]

    def _on_orphans(self, name: str, done: Outcomes) -> Iterator[str]:
        """A note for each method that predicts a label without its parent."""
        if not self._scores.dataset(name).header.label_parents:
            return
        for method in self._manifest.methods:
            own = {cell: outcome for cell, outcome in done.items() if cell.method == method}
            if broken := sum(each.orphans for each in self._scores.tallies(own, pooled=False)):
                yield (
                    f"{method} on {name}: {broken} of {sum(cell.n_test for cell in own)} "
                    "predicted sets have a label without its parent"
                )

    def _on_measures(
        self, entry: DataEntry, state: Outcomes, metrics: list[Metric]
    ) -> Iterator[str]:
        """On the rows and the labels that some of the measures cannot judge."""
        scores, rules = self._scores, self._scores.rules
        if entry.n_unknown:
            yield from rules.notes_on_whole_rows(metrics)
        if not rules.unused_labels_matter(metrics):
            return
        tallies = scores.tallies(state, pooled=scores.pooled)
        n_labels = len(scores.dataset(entry.name).label_names)
        if most := max((each.unused for each in tallies), default=0):
            rows = f"a {'repeat' if scores.pooled else 'split'}'s test rows"
            yield from rules.notes_on_unused_labels(f"up to {most} of {n_labels}", rows)
        most = max((each.absent for each in tallies), default=0)
        if most and entry.name in scores.folded and not scores.pooled:
            yield (
                f"up to {most} of {n_labels} labels have no true row in a fold, so a macro "
                "measure that is averaged over the folds can differ from that of all rows. "
                + Notice.naming("{pooled=True} scores the folds' rows together, as MEKA's -x does")
            )


def on_sweeps(manifest: Manifest, state: Outcomes, swept: Outcomes) -> Iterator[str]:
    """Their failures, and those of their fits' warnings that the comparison's do not give."""
    usual = {(c.method, c.dataset, text) for c in state for text in state[c].warnings}
    for name in dict.fromkeys(point.sweep for point in manifest.points):
        cells = [cell for point in manifest.points if point.sweep == name for cell in point.cells]
        where = "In the learning curve" if name == TRAIN_SIZE else f"In the sweep of {name}"
        for entry in manifest.datasets:
            for text in note_on_failures({c: swept[c] for c in cells if c.dataset == entry.name}):
                yield Note(f"{where}, {text}").about([entry.name])
        said = ((cell, text) for cell in cells for text in swept[cell].warnings)
        new = ((c, text) for c, text in said if (c.method, c.dataset, text) not in usual)
        yield from on_warnings(new, f"{where}, ")


def note_on_failures(state: Outcomes) -> Iterator[str]:
    if bad := [cell for cell, outcome in state.items() if outcome.status in ("failed", "timeout")]:
        first, (have, which) = bad[0], ("has", "It") if len(bad) == 1 else ("have", "The first")
        yield (
            f"{len(bad)} of {counted(len(state), 'fit')} {have} no result. {which} is "
            f"{first.method} on {first.dataset}: {state[first].error}"
        )


def on_unknown_training_rows(name: str, done: Outcomes) -> Iterator[str]:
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


def on_oversampling(name: str, done: Outcomes) -> Iterator[str]:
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
