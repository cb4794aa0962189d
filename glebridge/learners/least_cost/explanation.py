"""Why one row got its prediction."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glebridge._arrays import Bools, Floats, Ints
from glebridge.learners.hierarchy import without_orphans
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.least_cost.distribution import Distributions, all_sets
from glebridge.learners.least_cost.rules import Rule

_LIKELY_SETS = 16
_SHOWN_LABELS = 8  # the most labels that the text lists, unless more are predicted


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `LeastCost.explain` finds for one row. Print it, or read its four tables.

    Parameters
    ----------
    cost : str
        The name of the cost that was minimised.
    labels : DataFrame of K rows
        Each `label`, its calibrated `chance` and whether it is `predicted`; the likeliest first.
    sets : DataFrame
        The predicted set of `labels`, then the runners-up, each with its `expected_cost`.
    training_rows : DataFrame
        For each `label`, the training rows that `push` its estimate most, up (above 0) and down.
        `row` is a position in the data that `fit` was given, from 0, and `its_labels` are that
        row's, as are `id` and `text` if it has them. It is empty for a model without a kernel.
    features : DataFrame
        For each `label`, each `feature` or word that has the largest `push` on its chance.
    label : str or int, default=None
        The label that reasons were asked for, if only one.
    """

    cost: str
    labels: pd.DataFrame
    sets: pd.DataFrame
    training_rows: pd.DataFrame
    features: pd.DataFrame
    label: Any = None

    def tables(self, first_row: int = 0) -> dict[str, pd.DataFrame]:
        """The tables as text, cut to the labels that are predicted or likeliest.

        Parameters
        ----------
        first_row : int, default=0
            The number that the first training row gets.

        Returns
        -------
        dict from title to DataFrame of str
        """
        is_asked = self.labels.label == self.label
        labels = self.labels[self.labels.predicted | is_asked | (self.labels.index < _SHOWN_LABELS)]
        shown = labels.label[labels.predicted | (labels.index <= labels.predicted.sum())]
        rows, features = (
            table[table.label.isin([*shown, self.label])]
            for table in (self.training_rows, self.features)
        )
        more = f", the likeliest {len(labels)} of {len(self.labels)}"
        tables = {
            f"Chances of the labels{more if len(labels) < len(self.labels) else ''}": {
                "label": labels.label.map(str),
                "chance": labels.chance.map("{:.3f}".format),
                "predicted": labels.predicted.map({True: "yes", False: ""}),
            },
            f"The predicted set and the runners-up, for the cost {self.cost}": {
                "labels": self.sets.labels.map(_joined),
                "expected cost": self.sets.expected_cost.map("{:.4g}".format),
            },
            "Features or words that pushed a label's chance up (+) or down (-) most": {
                "label": features.label.map(str),
                "push": features.push.map("{:+.3f}".format),
                "feature": features.feature.map(str),
            },
            "Training rows that pushed a label up (+) or down (-) most": {
                "label": rows.label.map(str),
                "push": rows.push.map("{:+.3f}".format),
                "row": (rows.row + first_row).map(str),
                "its labels": rows.its_labels.map(_joined),
                **{name: rows[name] for name in ("id", "text") if name in rows},
            },
        }
        frames = {title: pd.DataFrame(columns) for title, columns in tables.items()}
        return {title: frame for title, frame in frames.items() if len(frame)}

    def __repr__(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            parts = (f"{k}\n{table.to_string(index=False)}" for k, table in self.tables().items())
            return "\n\n".join(parts)


def _joined(labels: tuple[Any, ...]) -> str:
    return ", ".join(map(str, labels)) or "(no label)"


def _named(labels: Bools, names: list[Any]) -> tuple[Any, ...]:
    return tuple(names[label] for label in np.flatnonzero(labels))


def label_table(chances: Floats, chosen: Bools, names: list[Any]) -> pd.DataFrame:
    table = pd.DataFrame({"label": names, "chance": chances, "predicted": chosen})
    return table.sort_values("chance", ascending=False, kind="stable", ignore_index=True)


def set_table(
    row: Distributions, chosen: Bools, rule: Rule, pairs: Ints, names: list[Any], most: int
) -> pd.DataFrame:
    """With many labels, the runners-up are sought among likely sets and single changes."""
    (joint,) = row.joints(rule.n_samples)
    others = all_sets(len(names)) if row.is_exact else chosen ^ np.eye(len(names), dtype=bool)
    likely = joint.sets[np.argsort(-joint.chances, kind="stable")[:_LIKELY_SETS]]
    others = distinct_rows(without_orphans(np.vstack([others, likely]), pairs))[0]
    sets = np.vstack([chosen, others[(others != chosen).any(axis=1)]])
    expected = rule.expected(joint, sets)
    order = [0, *1 + np.argsort(expected[1:].round(12), kind="stable")][:most]
    labels = [_named(each, names) for each in sets[order]]
    return pd.DataFrame({"labels": labels, "expected_cost": expected[order]})


def _strongest(pushes: Floats, labels: Ints, most: int) -> Iterator[tuple[int, int]]:
    """For each of `labels`, the rows of `pushes` that are largest above 0, and then below."""
    most = min(most, len(pushes))
    for label, own in zip(labels, pushes.T[labels], strict=True):
        for signed in (own, -own) if most else ():
            rows = np.flatnonzero(signed >= max(np.partition(signed, -most)[-most], 1e-9))
            for row in rows[np.argsort(-signed[rows], kind="stable")[:most]]:
                yield row, label


def push_table(
    pushes: Floats, Y: Bools, positions: Ints, labels: Ints, names: list[Any], most: int
) -> pd.DataFrame:
    records = [
        (names[label], pushes[row, label], positions[row], _named(Y[row], names))
        for row, label in _strongest(pushes, labels, most)
    ]
    return pd.DataFrame(records, columns=["label", "push", "row", "its_labels"])


def feature_table(
    pushes: Floats, features: list[Any], labels: Ints, names: list[Any], most: int
) -> pd.DataFrame:
    records = [
        (names[label], pushes[row, label], features[row])
        for row, label in _strongest(pushes, labels, most)
    ]
    return pd.DataFrame(records, columns=["label", "push", "feature"])
