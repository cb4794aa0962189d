"""Scoring a method's outputs for a dataset's rows, with the notes that go with the values.

`glebridge score`, a study's tables and its tuning all score here.
"""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glebridge._arrays import Bools, Floats, Ints
from glebridge._checks import choice, known_rows
from glebridge._wording import listed
from glebridge.data import Dataset
from glebridge.errors import DataError, Option
from glebridge.metrics.conventions import (
    CONVENTIONS,
    EARLIER_CONVENTION,
    OWN_CONVENTION,
    Convention,
    convention_name,
    find_convention,
)
from glebridge.metrics.entries import SKIP_ADVICE, scored_rows
from glebridge.metrics.hierarchy import parent_columns, with_ancestors
from glebridge.metrics.metric import Metric
from glebridge.metrics.per_label import label_report
from glebridge.metrics.probabilities import bin_columns
from glebridge.metrics.sets import count_unused_labels
from glebridge.metrics.table import evaluate, get_metric, metrics_to_score

_MACRO_OF_SETS = ("macro_f1", "macro_precision", "macro_recall")


@dataclass(frozen=True)
class ScoringRules:
    """How values are made, and the notes that say so."""

    TITLES: ClassVar[dict[str, str]] = {  # of the conventions, by name
        OWN_CONVENTION: "glebridge",
        **{name: library.title for name, library in CONVENTIONS.items()},
        EARLIER_CONVENTION: "glebridge up to 0.3",
    }

    convention: str = OWN_CONVENTION
    unknown_labels: str = "skip"  # or "drop"

    @classmethod
    def of(cls, convention: object, unknown_labels: str | None = None) -> Self:
        """Check what the user gave. No other library scores partly known rows, so it drops them."""
        name = convention_name(convention)
        usual = "drop" if name in CONVENTIONS else "skip"
        return cls(
            name, choice(Option("unknown_labels"), unknown_labels or usual, ("drop", "skip"))
        )

    @property
    def counts_unused_labels(self) -> bool:
        """Whether these are our earlier rules, by which a label that no row uses counts 1."""
        return self.convention == EARLIER_CONVENTION

    @property
    def library(self) -> Convention | None:
        return find_convention(self.convention)

    @property
    def takes_weights(self) -> bool:
        return self.library is None or self.library.takes_weights

    def metrics(
        self, chosen: list[Metric] | None, inputs: Collection[Container[str]]
    ) -> list[Metric]:
        """The chosen, if the convention has them, or else the usual ones for all these inputs."""
        return metrics_to_score(chosen, inputs, self.library)

    def scored_rows(self, truth: Floats) -> Bools:
        return scored_rows(truth, self.unknown_labels)

    def unknown_labels_for(self, metric: Metric) -> str:
        """A function of whole rows can only be given those."""
        return self.unknown_labels if metric.skips_unknown else "drop"

    def notes_on_convention(self) -> Iterator[str]:
        if self.library is not None:
            yield f"Ties and empty label sets are scored as {self.library.title} scores them"
        if self.counts_unused_labels:
            yield (
                "Scored by the rule of glebridge 0.3 and earlier: in a mean over labels, one that "
                "is neither true nor predicted counts 1. The convention 'glebridge' leaves it out"
            )

    def notes_on_unknown_labels(self, truth: Floats) -> Iterator[str]:
        if n := int((~known_rows(truth)).sum()):
            have, are = ("has", "is") if n == 1 else ("have", "are")
            fate = "only the known entries are scored"
            if self.unknown_labels == "drop":
                fate = f"{are} left out of scoring" + ("" if self.library else "; " + SKIP_ADVICE)
            yield f"{n} of {len(truth)} test rows {have} unknown labels, and " + fate

    def notes_on_whole_rows(self, metrics: Iterable[Metric]) -> Iterator[str]:
        """For test rows of which some have an unknown label."""
        if names := [m.name for m in metrics if self.unknown_labels_for(m) != self.unknown_labels]:
            yield f"only rows without unknown labels can be scored by {listed(names)}"

    def note_on_weights(self) -> str:
        if self.takes_weights:
            return "rows count by their instance weights"
        return (
            "rows count by their instance weights in training, but this convention's measures "
            "ignore them"
        )

    def notes_on_unused_labels(self, amount: str, rows: str) -> Iterator[str]:
        """For so many labels, in these words, that a mean over labels cannot judge."""
        rule = (
            "They are left out of macro F1, precision and recall; with the convention 'sklearn' or "
            "'meka' each counts 0"
        )
        if self.counts_unused_labels:
            rule = "Each counts 1"
        if self.library is None:
            yield f"{amount} labels are neither true nor predicted in {rows}. {rule}"

    @staticmethod
    def unused_labels_matter(metrics: Iterable[Metric]) -> bool:
        return any(metric.name in _MACRO_OF_SETS for metric in metrics)


class Scorecard:
    """A method's outputs for some rows of a dataset, by default all, beside their true labels.

    `outputs` are named by the `needs` of a Metric. One that is None is absent.
    """

    def __init__(
        self,
        data: Dataset,
        outputs: Mapping[str, NDArray[Any] | None],
        rules: ScoringRules,
        rows: Ints | slice = slice(None),
    ) -> None:
        # Slicing the Dataset, with its features, would take longer than scoring does.
        amounts = {"counts": data.counts, "costs": data.costs}
        self.rules, self._header, self._truth = rules, data.header, data.Y[rows]
        self._name = data.source or data.name
        self._given_weights = None if data.weights is None else data.weights[rows]
        self._tables = {kind: table for kind, table in outputs.items() if table is not None}
        self._tables |= {kind: table[rows] for kind, table in amounts.items() if table is not None}
        self._inputs = (
            {*self._tables, "hierarchy"} if data.header.label_parents else {*self._tables}
        )

    @property
    def _weights(self) -> Floats | None:
        return self._given_weights if self.rules.takes_weights else None

    def in_convention(self, convention: str) -> Self:
        other = copy(self)
        other.rules = replace(self.rules, convention=convention)
        return other

    def usual_metrics(self) -> list[Metric]:
        return self.rules.metrics(None, [self._inputs])

    def measure(self, metrics: Collection[Metric]) -> dict[str, float]:
        """DataError is raised if a measure lacks what it needs, or any row to score."""
        values: dict[str, float] = {}
        for rule in {self.rules.unknown_labels_for(metric) for metric in metrics}:
            if not (rows := scored_rows(self._truth, rule)).any():
                can_skip = self.rules.library is None and all(m.skips_unknown for m in metrics)
                has_entries = scored_rows(self._truth, "skip").any()
                raise DataError(
                    f"{self._name}: every row has unknown labels, so there is nothing to score"
                    + ("; " + SKIP_ADVICE if can_skip and has_entries else "")
                )
            part = [each for each in metrics if self.rules.unknown_labels_for(each) == rule]
            needed = {"counts", "costs", *(metric.needs for metric in part)}
            tables: dict[str, Any] = {k: t[rows] for k, t in self._tables.items() if k in needed}
            values |= evaluate(
                self._truth[rows],
                **tables,
                metrics=[metric.for_labels(self._header.label_names) for metric in part],
                sample_weight=None if self._weights is None else self._weights[rows],
                convention=self.rules.convention,
                unknown_labels=rule,
                hierarchy=self._header if any(each.uses_hierarchy for each in part) else None,
            )
        return {metric.name: float(values[metric.name]) for metric in metrics}

    def measure_or_nan(self, metrics: Collection[Metric]) -> list[float]:
        """NaN stands where `measure` would raise."""
        has_rows = {rule: scored_rows(self._truth, rule).any() for rule in ("drop", "skip")}
        values = self.measure(
            [
                metric
                for metric in metrics
                if not metric.lacks(self._inputs)
                and has_rows[self.rules.unknown_labels_for(metric)]
            ]
        )
        return [values.get(metric.name, np.nan) for metric in metrics]

    def label_report(self) -> pd.DataFrame:
        return label_report(
            self._truth,
            self._tables["predictions"],
            self._tables.get("scores"),
            label_names=self._header.label_names,
            sample_weight=self._weights,
            convention=self.rules.convention,
            unknown_labels=self.rules.unknown_labels,
        )

    def reliability_bins(self) -> dict[str, Floats] | None:
        """The columns of that function's table, if there are probabilities and rows to score."""
        rule = self.rules.unknown_labels
        if "probabilities" not in self._tables or not scored_rows(self._truth, rule).any():
            return None
        chances = self._tables["probabilities"]
        return bin_columns(self._truth, chances, sample_weight=self._weights, unknown_labels=rule)

    def count_unused_labels(self) -> tuple[int, int]:
        """The labels without a true row, and those of them that are not predicted either."""
        absent, unused = (
            count_unused_labels(self._truth, said, self._weights, self.rules.unknown_labels)
            for said in (0, self._tables["predictions"])
        )
        return absent, unused

    def count_orphans(self) -> int:
        """The predicted sets that have a label but not its parent."""
        if not self._header.label_parents:
            return 0
        predicted = self._tables["predictions"] == 1
        whole = with_ancestors(predicted, parent_columns(self._header, predicted.shape[1]))
        return int((whole != predicted).any(axis=1).sum())

    def notes(self, metrics: Collection[Metric]) -> Iterator[str]:
        """All the rules' notes that apply. A study gathers its own over many scorecards."""
        rules, is_whole = self.rules, known_rows(self._truth).all()
        yield from rules.notes_on_convention()
        if not is_whole:
            yield from rules.notes_on_unknown_labels(self._truth)
            yield from rules.notes_on_whole_rows(metrics)
        if self._given_weights is not None:
            yield rules.note_on_weights()
        if rules.unused_labels_matter(metrics) and (unused := self.count_unused_labels()[1]):
            amount = f"{unused} of {self._truth.shape[1]}"
            yield from rules.notes_on_unused_labels(amount, "any row")
            macro_f1 = get_metric("macro_f1")
            if macro_f1 in metrics and is_whole and rules.convention == OWN_CONVENTION:
                (theirs,) = self.in_convention("sklearn").measure([macro_f1]).values()
                who = "MEKA and scikit-learn" if self._given_weights is None else "scikit-learn"
                yield f"In {who}, macro F1 is {theirs:.4f}"
