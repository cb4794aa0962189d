"""What a study did with a dataset's rows, in words for the readers of its results."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np

from glebridge._arrays import row_groups
from glebridge._wording import counted
from glebridge.analysis import TRAIN_SIZE
from glebridge.data import Dataset, telling_apart
from glebridge.errors import Names, Notice
from glebridge.experiments.description import on_hidden_labels, on_unknown_training_rows
from glebridge.experiments.fit_scores import FitScores, Outcomes
from glebridge.experiments.overlap import Divisions, overlaps
from glebridge.experiments.store import DataEntry, Manifest, Store
from glebridge.metrics import Metric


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
        notes = [*self._on_shared_rows, *([] if only_warnings else on_hidden_labels(manifest))]
        notes += _on_sweeps(manifest, state, swept)
        if not only_warnings:
            notes += manifest.notes  # which `Study.start` has warned of
            notes += _on_unlike_tuning(manifest)
            notes += scores.rules.notes_on_convention()
            if scores.pooled and scores.folded:
                notes.append(
                    "Each value scores the test rows of all of a repeat's folds together (pooled)"
                )
            for dataset, method in manifest.skipped:
                notes.append(_note("the study leaves this method out there", dataset, method))
        for entry in manifest.datasets:
            own = {cell: outcome for cell, outcome in state.items() if cell.dataset == entry.name}
            done = {cell: outcome for cell, outcome in own.items() if outcome.status == "done"}
            notes += (_note(t, entry.name) for t in self._on_dataset(entry, done, only_warnings))
            notes += [] if only_warnings else self._on_methods(entry.name, done)
            notes += (_note(t, entry.name) for t in self._on_measures(entry, own, metrics))
        return list(dict.fromkeys([*notes, *_on_warnings(state, {})]))

    @cached_property
    def _on_shared_rows(self) -> list[str]:
        datasets = [self._scores.dataset(entry.name) for entry in self._manifest.datasets]
        return [
            overlap + ". They are not independent datasets, so ranks and tests across datasets "
            "count the same evidence twice"
            for overlap in overlaps(datasets, by_labels=True)
        ]

    def _on_dataset(self, entry: DataEntry, done: Outcomes, only_warnings: bool) -> Iterator[str]:
        unknown, repeated = self._on_unknown_and_repeated_rows(entry.name)
        if not only_warnings or self._scores.rules.unknown_labels == "drop":
            yield from unknown
        if not only_warnings or any(o.unknown_labels == "drop" for o in done.values()):
            yield from on_unknown_training_rows(done)
        if self._scores.pools_a_row_twice(entry.name):
            yield "the folds' test rows overlap, so pooling counts some rows several times"
        if entry.has_weights:
            yield self._scores.rules.note_on_weights()
        if not only_warnings:
            yield from repeated

    def _on_unknown_and_repeated_rows(self, name: str) -> tuple[list[str], list[str]]:
        if name not in self._on_rows:
            places = {(c.repeat, c.fold): c for c in self._manifest.cells if c.dataset == name}
            stored = (self._store.read_input(cell.split) for cell in places.values())
            splits = [(rows["train"], rows["test"]) for rows in stored]
            data = self._scores.dataset(name)
            truth = data.Y[np.unique(np.concatenate([test for _, test in splits]))]
            unknown = self._scores.rules.notes_on_unknown_labels(truth)
            self._on_rows[name] = list(unknown), list(on_repeated_rows(data, splits))
        return self._on_rows[name]

    def _on_methods(self, name: str, done: Outcomes) -> Iterator[str]:
        """On the rows that oversampling added, and on labels predicted without their parents."""
        is_nested = bool(self._scores.dataset(name).header.label_parents)
        for method in self._manifest.methods:
            own = {cell: outcome for cell, outcome in done.items() if cell.method == method}
            if added := {each.copies for each in own.values() if each.copies is not None}:
                rows = ("up to " if len(added) > 1 else "") + counted(max(added), "row")
                yield _note(f"oversampling added {rows} to a split's training rows", name, method)
            tallies = self._scores.tallies(own, pooled=False) if is_nested else []
            if broken := sum(each.orphans for each in tallies):
                sets = f"{broken} of {sum(cell.n_test for cell in own)} predicted sets"
                yield _note(f"{sets} have a label without its parent", name, method)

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


def _note(text: str, dataset: str, *methods: str) -> Notice:
    who = Notice(Names("methods", methods), " on ") if methods else ""
    return Notice(who, Names("datasets", [dataset]), ": ", text)


def _on_unlike_tuning(manifest: Manifest) -> Iterator[str]:
    """Each note names two sides, so it goes once an analysis has the methods of only one."""
    described = manifest.descriptions.get("methods", {})
    known = {name: (described.get(name) or {}).get("tuned") for name in manifest.methods}
    tuned = {name: each for name, each in known.items() if each}

    def having(key: str, value: object) -> Names:
        return Names("methods", [name for name in tuned if tuned[name][key] == value])

    start = "Not tuned alike: "
    for key, what, lack in [
        ("options", "options were chosen", "no grid"),
        ("decisions", "predictions were fitted to a measure or cost", "no tune_threshold"),
    ]:
        some, others = having(key, True), having(key, False)
        if some.names and others.names:
            yield Notice(start, f"{what} for ", some, f", but the study has {lack} for ", others)
    aims = dict.fromkeys(each["aim"] for each in tuned.values() if each["aim"])
    for one, other in combinations(aims, 2):
        first = Notice("the threshold of ", having("aim", one), f" suits {one}")
        yield Notice(start, first, ", but that of ", having("aim", other), f" suits {other}")


def _on_sweeps(manifest: Manifest, state: Outcomes, swept: Outcomes) -> Iterator[str]:
    """Their failures, and those of their fits' warnings that the comparison's do not give."""
    for name in dict.fromkeys(point.sweep for point in manifest.points):
        own = {c: swept[c] for point in manifest.points if point.sweep == name for c in point.cells}
        where = "In the learning curve" if name == TRAIN_SIZE else f"In the sweep of {name}"
        for entry in manifest.datasets:
            for text in note_on_failures({c: own[c] for c in own if c.dataset == entry.name}):
                yield Notice(where, ", ", text).about([entry.name])
        yield from (Notice(where, ", ", note) for note in _on_warnings(own, state))


def note_on_failures(state: Outcomes) -> Iterator[str]:
    if bad := [cell for cell, outcome in state.items() if outcome.status in ("failed", "timeout")]:
        first, (have, which) = bad[0], ("has", "It") if len(bad) == 1 else ("have", "The first")
        yield (
            f"{len(bad)} of {counted(len(state), 'fit')} {have} no result. {which} is "
            f"{first.method} on {first.dataset}: " + state[first].error
        )


def _on_warnings(state: Outcomes, told: Outcomes) -> Iterator[str]:
    """Those that are not `told`. Like warnings on a dataset make one note for all methods."""
    old = {(cell.dataset, cell.method, text) for cell in told for text in told[cell].warnings}
    groups: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for cell, outcome in state.items():
        texts = outcome.warnings
        for text, kind in zip(texts, outcome.warning_kinds or texts, strict=True):
            if (said := (cell.dataset, cell.method, text)) not in old:
                old.add(said)
                groups[cell.dataset, cell.method, kind].append(text)
    methods: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (dataset, method, _), (first, *others) in groups.items():
        more = f" (and {len(others)} like this in other fits)" if others else ""
        methods[first + more, dataset].append(method)
    for (text, dataset), names in methods.items():
        yield _note(text, dataset, *names)


def on_repeated_rows(data: Dataset, splits: Divisions) -> Iterator[str]:
    groups = row_groups(X := telling_apart(data))
    if not X.shape[1] or not (repeated := len(groups) - int(groups.max()) - 1):
        return
    seen = np.concatenate([np.isin(groups[test], groups[train]) for train, test in splits])
    yield (
        f"{repeated} of {len(data)} rows repeat an earlier row's features. "
        f"{f'Over the {len(splits)} splits, ' * (len(splits) > 1)}{seen.sum()} of {len(seen)} "
        f"test rows ({seen.mean():.1%}) have the features of a training row"
    )
