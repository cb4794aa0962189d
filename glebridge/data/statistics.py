"""The figures that papers quote about a dataset, and what a notebook shows of it."""

import math
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from glebridge._arrays import Matrix, row_groups
from glebridge._checks import known_rows
from glebridge._wording import listed
from glebridge.data.header import features_by_kind

if TYPE_CHECKING:
    from glebridge.data.dataset import Dataset

_Captioned = tuple[str, list[tuple[str, str]]]  # a caption, and rows of a name and a fact

_MOST_LABELS = 12
_FIRST_ROWS = 5


@dataclass(frozen=True)
class Statistics:
    """A dataset's size and label figures. Instance weights are not applied.

    The label figures are over the rows whose labels are all known, and NaN if there are none.

    Parameters
    ----------
    rows, features, labels, distinct_label_sets, rows_without_labels, rows_with_unknown_labels : int
        How many there are. A column of IDs, dates or unused text is no feature.
    features_by_kind, label_frequencies : dict from str to int
        The features of each ARFF type, and the rows with each label.
    cardinality, density : float
        The mean number of labels in a row, and that divided by `labels`.
    unused_labels : list of str
        Those that never occur. They have no imbalance ratio.
    mean_ir, max_ir : float
        The mean and largest imbalance ratio: the commonest label's frequency over a label's own.
    missing_cells : int
        Missing feature values, each counted once however many columns of X it fills.
    repeated_rows : int, default=0
        The rows whose features, text features included, are those of an earlier row.
    """

    rows: int
    features: int
    features_by_kind: dict[str, int]
    labels: int
    cardinality: float
    density: float
    distinct_label_sets: int
    label_frequencies: dict[str, int]
    unused_labels: list[str]
    mean_ir: float
    max_ir: float
    rows_without_labels: int
    rows_with_unknown_labels: int
    missing_cells: int
    repeated_rows: int = 0

    def describe(self) -> dict[str, str]:
        """Return the headline figures, for showing.

        Returns
        -------
        dict from caption to text
        """
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in self.features_by_kind.items() if n)
        return {
            "rows": f"{self.rows:,}",
            "features": f"{self.features:,} ({kinds})" if kinds else "0",
            "labels": f"{self.labels:,}",
            "cardinality": _decimal(self.cardinality),
            "density": _decimal(self.density),
            "distinct label sets": f"{self.distinct_label_sets:,}",
            "MeanIR": _decimal(self.mean_ir),
            "MaxIR": _decimal(self.max_ir),
            "labels that never occur (not in MeanIR or MaxIR)": f"{len(self.unused_labels):,}",
            "rows without labels": f"{self.rows_without_labels:,}",
            "rows with unknown labels (not in the label figures)": (
                f"{self.rows_with_unknown_labels:,}"
            ),
            "missing feature values": f"{self.missing_cells:,}",
            "rows that repeat an earlier row's features": f"{self.repeated_rows:,}",
        }


def compute_statistics(data: "Dataset", X: Matrix) -> Statistics:
    """`X` has equal rows where all the features are equal, text features included."""
    Y, label_names, kinds = data.Y, data.label_names, features_by_kind(data.header)
    known = (Y == 1)[known_rows(Y)]
    frequencies = known.sum(axis=0)
    ratios = frequencies.max(initial=0) / frequencies[frequencies > 0]
    cardinality = float(frequencies.sum() / len(known)) if len(known) else math.nan
    by_name = dict(zip(label_names, frequencies.tolist(), strict=True))
    return Statistics(
        rows=len(Y),
        features=sum(kinds.values()),
        features_by_kind=kinds,
        labels=len(label_names),
        cardinality=cardinality,
        density=cardinality / len(label_names) if label_names else math.nan,
        distinct_label_sets=len({row.tobytes() for row in np.packbits(known, axis=1)}),
        label_frequencies=by_name,
        unused_labels=[name for name, n in by_name.items() if n == 0 and len(known)],
        mean_ir=float(ratios.mean()) if len(ratios) else math.nan,
        max_ir=float(ratios.max()) if len(ratios) else math.nan,
        rows_without_labels=int((~known.any(axis=1)).sum()),
        rows_with_unknown_labels=len(Y) - len(known),
        missing_cells=_missing_cells(data),
        repeated_rows=len(Y) - len(np.unique(row_groups(X))) if X.shape[1] else 0,
    )


def _missing_cells(data: "Dataset") -> int:
    if data.is_sparse:
        gaps = np.bincount(data.X.indices[np.isnan(data.X.data)], minlength=data.shape[1])
    else:
        gaps = np.isnan(data.X).sum(axis=0)
    in_text = sum(data.text[name].tolist().count(None) for name in data.header.text_features)
    return int(in_text + sum(gaps[span.start] for _, span in data.header.encoding))


def _decimal(number: float) -> str:
    return "undefined" if math.isnan(number) else f"{number:.4f}"


def summary_html(dataset: "Dataset") -> str:
    tables = []
    for caption, rows in _tables(dataset):
        cell = '<td style="text-align: left; max-width: 26em; overflow-wrap: anywhere">{}</td>'
        lines = [f"<tr>{''.join(cell.format(escape(text)) for text in row)}</tr>" for row in rows]
        title = f'<caption style="font-weight: bold; text-align: left">{escape(caption)}</caption>'
        tables.append(f'<table style="margin: 0">{title}{"".join(lines)}</table>')
    # The two classes keep a notebook from typesetting what stands between dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="display: flex; flex-wrap: wrap; '
        f'gap: 1em 2em; align-items: start">{"".join(tables)}</div>'
    )


def summary_text(dataset: "Dataset") -> str:
    lines = []
    for caption, rows in _tables(dataset):
        width = max(len(name) for name, _ in rows)
        lines += [caption, *(f"  {name:{width}}  {fact}" for name, fact in rows)]
    return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)


def _tables(dataset: "Dataset") -> list[_Captioned]:
    figures, names = dataset.statistics(), dataset.label_names
    extras = {"instance weights": dataset.weights, "tag counts": dataset.counts}
    facts = figures.describe() | {"stored": "sparse" if dataset.is_sparse else "dense"}
    facts |= {name: "no" if values is None else "yes" for name, values in extras.items()}
    known = figures.rows - figures.rows_with_unknown_labels
    ranked = sorted(figures.label_frequencies.items(), key=lambda each: -each[1])[:_MOST_LABELS]
    frequent = [(name, f"{n:,} ({n / known:.1%})" if known else "unknown") for name, n in ranked]
    which = f"the {len(ranked)} most frequent of {len(names):,}" if names[_MOST_LABELS:] else "the"
    first = []
    for number, labels in enumerate(dataset.Y[:_FIRST_ROWS], start=1):
        present = listed((names[label] for label in np.flatnonzero(labels == 1)), 4)
        unknown = f"{np.isnan(labels).sum()} unknown" if np.isnan(labels).any() else ""
        first.append((str(number), "; ".join(filter(None, [present, unknown])) or "none"))
    tables = [
        (dataset.name, list(facts.items())),
        (f"Rows with {which} labels", frequent),
        ("Labels of the first rows", first),
    ]
    return [table for table in tables if table[1]]
