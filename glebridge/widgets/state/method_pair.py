"""What two methods predicted for the same test rows, and their differences in figures and words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.metrics import precision_recall_curve

from glebridge._arrays import Bools, Floats, Ints
from glebridge._figure_style import BLUE, LITERAL, ORANGE, add_legend, tidy
from glebridge._tables import as_csv, html_table
from glebridge._wording import counted
from glebridge.data import Dataset
from glebridge.errors import DataError
from glebridge.experiments import Results
from glebridge.metrics import ScoringRules, label_report, reliability_bins
from glebridge.widgets.state.shortening import shortened

_Nearer = Literal["either", "first", "second"]

LABEL_MEASURES = {"f1": "F1", "precision": "Precision", "recall": "Recall", "error": "Error rate"}
_CURVE_POINTS = 400
_STATUS = {"failed": "failed", "timeout": "ran out of time", "pending": "has not finished"}
_MOST_LABELS = 20
_FEW_ROWS = 10

_STYLES: list[dict[str, Any]] = [
    {"color": BLUE, "marker": "o", "markersize": 7},
    {"color": ORANGE, "marker": "D", "markersize": 5},
]
_DASHES: list[Any] = ["-", "--"]
_MOST_NAMES = 10


class MethodOutput(NamedTuple):
    """One method's output on the rows of a `MethodPair`."""

    method: str
    predictions: Bools
    scores: Floats | None
    probabilities: Floats | None = None


class Curve(NamedTuple):
    """Precision against recall. Without scores there is only the method's own point."""

    method: str
    own: tuple[float, float]  # recall and precision of the predictions; NaN where undefined
    recall: Floats | None = None  # rising
    precision: Floats | None = None
    average_precision: float = np.nan


@dataclass(frozen=True)
class RowNames:
    """Tells where a dataset's rows stand in their own files."""

    parts: Sequence[tuple[str, int]] = ()  # the name and size of each, if several were joined

    def place(self, row: int) -> tuple[int, str]:
        """The row's number, from 1, and the part that it is in. A lone part has no name."""
        for name, size in self.parts:
            if row < size:
                return row + 1, name
            row -= size
        return row + 1, ""

    def __call__(self, row: int) -> str:
        """Both in words.

        >>> RowNames([("a-train.arff", 129), ("a-test.arff", 65)])(183), RowNames()(183)
        ('55 of a-test.arff', '184')
        """
        return "{} of {}".format(*self.place(row)).removesuffix(" of ")


@dataclass(frozen=True, eq=False)
class MethodPair:
    """The test rows of one repeat that both methods finished and that the study scores.

    An unknown label of such a row counts nowhere: in no measure, curve or disagreement.
    """

    data: Dataset  # all rows of the dataset
    rows: Ints  # positions in it
    folds: Ints
    sides: tuple[MethodOutput, MethodOutput]
    notes: list[str]
    row_names: RowNames = RowNames()

    @cached_property
    def known(self) -> Bools:
        return np.asarray(~np.isnan(self.data.Y)[self.rows])

    @cached_property
    def truth(self) -> Bools:
        return np.asarray((self.data.Y == 1)[self.rows])

    @cached_property
    def weights(self) -> Floats:
        given = self.data.weights
        return np.ones(len(self.rows)) if given is None else given[self.rows]

    @cached_property
    def mistakes(self) -> Ints:
        """The wrong labels of each method in each row, (2, rows)."""
        wrong = [(side.predictions != self.truth) & self.known for side in self.sides]
        return np.asarray(np.sum(wrong, axis=2))

    @cached_property
    def _reports(self) -> list[pd.DataFrame]:
        truth = self.data.Y[self.rows]
        return [
            label_report(truth, side.predictions, sample_weight=self.weights, unknown_labels="skip")
            for side in self.sides
        ]

    def per_label(self, measure: str) -> pd.DataFrame:
        """Columns label, rows (that have it), first, second, and lead (of the first).

        A value is NaN where it would be 0 / 0, and so is F1 of a label that no row has.
        """
        first, second = (_label_values(report, measure) for report in self._reports)
        lead = np.round(second - first if measure == "error" else first - second, 12)
        columns = {"label": self.data.label_names, "rows": self.truth.sum(axis=0)}
        return pd.DataFrame(columns | {"first": first, "second": second, "lead": lead})

    def curves(self, label: int | None = None) -> list[Curve]:
        """Each method's curve for one label, or for all cells together."""
        columns = slice(None) if label is None else slice(label, label + 1)
        known = self.known[:, columns]
        truth = self.truth[:, columns][known]
        weights = None if self.data.weights is None else np.repeat(self.weights, known.sum(axis=1))
        curves = []
        for side, report in zip(self.sides, self._reports, strict=True):
            tp, fp, fn = report[["tp", "fp", "fn"]].to_numpy()[columns].sum(axis=0)
            with np.errstate(invalid="ignore"):
                recall, precision = tp / (tp + fn), tp / (tp + fp)
            curve = Curve(side.method, (float(recall), float(precision)))
            if side.scores is not None and not np.isnan(recall):
                curve = _traced(curve, truth, side.scores[:, columns][known], weights)
            curves.append(curve)
        return curves

    def reliability(self, label: int | None = None) -> dict[str, pd.DataFrame | str]:
        """Each method's bins for one label or for all, or the words for its having none."""
        columns = slice(None) if label is None else slice(label, label + 1)
        truth = self.data.Y[self.rows, columns]
        return {
            side.method: "no probabilities"
            if side.probabilities is None
            else "no known label"
            if np.isnan(truth).all()
            else reliability_bins(
                truth,
                side.probabilities[:, columns],
                sample_weight=self.weights,
                unknown_labels="skip",
            )
            for side in self.sides
        }

    def disagreements(self, label: int | None = None, nearer: _Nearer = "either") -> Ints:
        """The places in `rows` where the predictions differ, the widest gap in mistakes first.

        With a label, only rows that differ on it; the nearer method is then the one that has it
        right.
        """
        first, second = (side.predictions & self.known for side in self.sides)
        lead = gap = self.mistakes[1] - self.mistakes[0]
        if label is None:
            differ = (first != second).any(axis=1)
        else:
            differ = first[:, label] != second[:, label]
            lead = np.where(first[:, label] == self.truth[:, label], 1, -1)
        if nearer != "either":
            differ &= lead > 0 if nearer == "first" else lead < 0
        places = np.flatnonzero(differ)
        return places[np.lexsort((self.rows[places], -np.abs(gap[places])))]


def cells_of(results: Results, dataset: str, first: str, second: str, repeat: int) -> pd.DataFrame:
    """The rows of `Results.cells` that a pair is made from."""
    cells = results.cells()
    cells = cells[(cells["dataset"] == dataset) & (cells["repeat"] == repeat)]
    return cells[cells["method"].isin([first, second])]


def pair_up(results: Results, dataset: str, first: str, second: str, repeat: int = 0) -> MethodPair:
    """Pool the folds that both methods finished. With none, DataError says why."""
    cells = cells_of(results, dataset, first, second, repeat)
    lacking = cells[cells["status"] != "done"]
    folds = sorted(set(cells["fold"]) - set(lacking["fold"]))
    reasons = [
        f"{method} {_STATUS[str(status)]} on fold{'s' * (len(part) > 1)} "
        + ", ".join(map(str, part["fold"]))
        + (f" ({str(error).rstrip('.')})" if error else "")
        for (method, status, error), part in lacking.groupby(["method", "status", "error"])
    ]
    if not folds:
        raise DataError(f"No fold of {dataset} has results of both methods: {'; '.join(reasons)}.")
    notes = []
    if reasons:
        total = cells["fold"].nunique()
        notes.append(f"Only {len(folds)} of {total} folds are compared: {'; '.join(reasons)}.")

    data = results.dataset(dataset)
    parts = [results.split(dataset, repeat, fold)[1] for fold in folds]
    rows = np.concatenate(parts)
    rules = ScoringRules(unknown_labels=results.rules["unknown_labels"])
    known = rules.scored_rows(data.Y)[rows]
    if not known.any():
        raise DataError(f"No test row of {dataset} has known labels, so there is no truth to show.")
    notes += (note + "." for note in rules.notes_on_unknown_labels(data.Y[rows]))
    if data.weights is not None:
        notes.append("Measures and curves count rows by their weights; numbers of rows do not.")

    def side(method: str) -> MethodOutput:
        outputs = [results.output(dataset, method, repeat, fold) for fold in folds]

        def pooled(name: str) -> Any:
            tables = [getattr(output, name) for output in outputs]
            return None if any(each is None for each in tables) else np.vstack(tables)[known]

        predictions = pooled("predictions").astype(bool)
        return MethodOutput(method, predictions, pooled("scores"), pooled("probabilities"))

    fold_of_row = np.repeat(folds, list(map(len, parts)))
    sides, names = (side(first), side(second)), RowNames(results.parts(dataset))
    return MethodPair(data, rows[known], fold_of_row[known], sides, notes, names)


def _label_values(report: pd.DataFrame, measure: str) -> Floats:
    """A column of `label_report`, or the error rate. What is 0 / 0 is not drawn as 0."""
    if measure == "error":
        return np.asarray((report.fp + report.fn) / report[["tp", "fp", "fn", "tn"]].sum(axis=1))
    basis = report.tp + report.fp if measure == "precision" else report.support
    return np.asarray(report[measure].where(basis > 0))


def _traced(curve: Curve, truth: Bools, scores: Floats, weights: Floats | None) -> Curve:
    finite = np.clip(scores.astype(float), -1e300, 1e300)
    precision, recall, _ = precision_recall_curve(truth, finite, sample_weight=weights)
    precision, recall = precision[-2::-1], recall[-2::-1]  # without the made-up point at (0, 1)
    area = float(np.diff(recall, prepend=0) @ precision)
    # The best cut at each of evenly spaced recalls: millions of points would not show more.
    kept = np.unique(np.searchsorted(recall, np.linspace(0, 1, _CURVE_POINTS + 1)[1:]))
    kept = kept[kept < len(recall)]
    return curve._replace(recall=recall[kept], precision=precision[kept], average_precision=area)


def labels_figure(pair: MethodPair, measure: str, by_frequency: bool = False) -> Figure:
    """Both methods' values on the labels where they differ most, or on the most frequent."""
    table = pair.per_label(measure)
    shown, which = _labels_to_draw(table, by_frequency)
    figure = Figure(figsize=(4.8, max(3.9, 1.3 + 0.19 * len(shown))), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(shown))
    axes.hlines(places, shown["first"], shown["second"], color="#999999", linewidth=1.5)
    for column, style in zip(("first", "second"), _STYLES, strict=True):
        axes.plot(shown[column], places, linestyle="", **style)
    pairs = zip(shown["label"], shown["rows"], strict=True)
    axes.set_yticks(
        places,
        [f"{shortened(name, 24)} ({rows:,})" for name, rows in pairs],
        **LITERAL,
    )
    axes.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    better = "less" if measure == "error" else "more"
    axes.set_xlabel(f"{LABEL_MEASURES[measure]} ({better} is better)", **LITERAL)
    axes.set_ylabel("Label (test rows that have it)", **LITERAL)
    if len(shown) < len(table):
        figure.suptitle(f"{len(shown)} of {len(table):,} labels: {which}", **LITERAL)
    handles = [Line2D([], [], linestyle="", **style) for style in _STYLES]
    tidy(axes)
    names = [shortened(side.method, 48) for side in pair.sides]
    add_legend(figure, handles, names, loc="outside lower center")
    return figure


def _labels_to_draw(table: pd.DataFrame, by_frequency: bool) -> tuple[pd.DataFrame, str]:
    """The rows of `MethodPair.per_label` that fit a figure, and how they were picked."""
    if by_frequency:
        return table.nlargest(_MOST_LABELS, "rows"), "the most frequent"
    table, which = table.assign(size=table["lead"].abs()).dropna(), "the largest differences"
    # One lucky row decides a rare label, and such labels would fill the figure.
    if _MOST_LABELS <= len(common := table[table["rows"] >= _FEW_ROWS]) < len(table):
        table, which = common, f"{which}\namong those that at least {_FEW_ROWS} rows have"
    largest = table.nlargest(_MOST_LABELS, ["size", "rows"])
    return largest.sort_values("lead", ascending=False), which


def curves_figure(curves: list[Curve], title: str) -> Figure:
    figure = Figure(figsize=(4.8, 3.9), layout="constrained")
    axes = figure.subplots()
    handles, texts = [], []
    for curve, style, dashes in zip(curves, _STYLES, _DASHES, strict=True):
        if curve.recall is None or curve.precision is None:
            dashes, fact = "", "never true here" if np.isnan(curve.own[0]) else "no scores"
        else:
            line = np.r_[0, curve.recall], np.r_[curve.precision[0], curve.precision]
            axes.step(*line, where="pre", color=style["color"], linestyle=dashes, linewidth=1.4)
            fact = f"area {curve.average_precision:.3f}"
        if np.isnan(curve.own[1]):
            fact += ", never predicted"
        axes.plot(*curve.own, markeredgecolor="#000000", markeredgewidth=0.7, zorder=3, **style)
        handles.append(Line2D([], [], linestyle=dashes, **style))
        texts.append(f"{shortened(curve.method, 32)} ({fact})")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.03))
    axes.set_title(shortened(title, 50), **LITERAL)
    axes.set_xlabel("Recall", **LITERAL)
    axes.set_ylabel("Precision", **LITERAL)
    tidy(axes)
    add_legend(figure, handles, texts, loc="outside lower center")
    return figure


def reliability_summary(pair: MethodPair) -> str:
    if all(side.probabilities is None for side in pair.sides):
        return (
            "Neither method has probabilities here: they have no predict_proba, were imported "
            "without them, or were stored by glebridge 0.2.0."
        )
    return (
        "A mark is a bin of predicted chances, and its bar the number of entries (one label of one "
        "row) in it. A mark above the diagonal was true more often than said. Some methods give "
        "only rescaled votes, which are not calibrated."
    )


def labels_summary(pair: MethodPair, measure: str) -> str:
    lead = pair.per_label(measure)["lead"]
    first, second = (side.method for side in pair.sides)
    text = (
        f"{LABEL_MEASURES[measure]}: {first} is ahead on {counted((lead > 0).sum(), 'label')}, "
        f"{second} on {(lead < 0).sum()}, and they tie on {(lead == 0).sum()}."
    )
    if undefined := int(lead.isna().sum()):
        why = "that a method never predicts" if measure == "precision" else "that no test row has"
        text += f" It is undefined for {counted(undefined, 'label')} {why}."
    return text


def labels_csv(pair: MethodPair) -> str:
    """Every measure of every label, for each method."""
    parts = []
    for column, side in zip(("first", "second"), pair.sides, strict=True):
        values = {measure: pair.per_label(measure)[column] for measure in LABEL_MEASURES}
        parts.append(pair.per_label("f1")[["label", "rows"]].assign(method=side.method, **values))
    return as_csv(pd.concat(parts))


def rows_summary(pair: MethodPair, label: int | None) -> str:
    first, second = (side.method for side in pair.sides)
    total, ahead, behind = (
        len(pair.disagreements(label, nearer)) for nearer in ("either", "first", "second")
    )
    rows = f"{total:,} of {len(pair.rows):,} test rows"
    if label is not None:
        name = pair.data.label_names[label]
        right = f"{first} is right in {ahead:,}, {second} in {behind:,}"
        return f"On the label {name} they disagree in {rows}. {right}."
    return (
        f"They disagree on {rows}. {first} makes fewer mistakes on {ahead:,}, {second} on "
        f"{behind:,}, and on {total - ahead - behind:,} they make equally many."
    )


def rows_html(pair: MethodPair, places: Ints, label: int | None = None) -> str:
    """These rows, with the truth beside both predictions. Rows count from 1 in their own file."""
    data, weighted = pair.data, pair.data.weights is not None
    # The likeliest ID is the first column of text that is not learned from.
    ids = sorted(data.text, key=lambda name: name in data.header.text_features)[:1]
    has_parts = bool(pair.row_names.parts)
    facts = ["Row", *["In"] * has_parts, *ids, "Fold", *["Weight"] * weighted]
    sets = ["Truth", *(side.method for side in pair.sides)]
    lines = [_line(facts, [escape(shortened(name, 60)) for name in sets])]
    for place in places:
        row, truth = pair.rows[place], pair.truth[place]
        first, second = (side.predictions[place] for side in pair.sides)
        # Where not all labels fit, those in dispute are shown.
        urgency = (first != second).astype(int)
        if label is not None:
            urgency[label] = 2
        values: list[object] = [*pair.row_names.place(row)[: 1 + has_parts]]
        values += [*(data.text[name][row] or "" for name in ids), pair.folds[place]]
        values += [f"{pair.weights[place]:g}"] * weighted
        tags = [
            label_tags(data.label_names, truth, each, urgency, pair.known[place])
            for each in (truth, first, second)
        ]
        lines.append(_line(values, tags))
    return html_table(lines, "gb-rows")


def _line(facts: Sequence[object], sets: list[str]) -> list[tuple[str, str]]:
    return [(escape(shortened(str(f))), "") for f in facts] + [(html, "gb-text") for html in sets]


def label_tags(
    names: list[str], truth: Bools, chosen: Bools, urgency: Ints, known: Bools | None = None
) -> str:
    """The chosen and the missed labels, the most urgent first. `chosen` may be `truth` itself."""
    known = np.ones_like(truth) if known is None else known
    unjudged = ~known if chosen is truth else chosen & ~known
    labels = np.flatnonzero(truth | chosen | unjudged)
    shown = labels[np.lexsort((unjudged[labels], -urgency[labels]))[:_MOST_NAMES]]
    tags = [] if (chosen | unjudged).any() else ["<i>no label</i>"]
    for label in sorted(shown, key=lambda label: (not truth[label], label)):
        kind, sign = "", ""
        if unjudged[label]:
            kind, sign = " gb-unknown", "? "
        elif truth[label] != chosen[label]:
            kind, sign = (" gb-added", "+ ") if chosen[label] else (" gb-missed", "− ")
        whole, text = escape(names[label]), escape(shortened(names[label]))
        tags.append(f'<span class="gb-tag{kind}" title="{whole}">{sign}{text}</span>')
    if len(labels) > len(shown):
        total = f"{truth.sum()} labels"
        if chosen is not truth:
            right, added, missed = truth & chosen, chosen & ~truth & known, truth & ~chosen
            total = f"{right.sum()} right, {added.sum()} added, {missed.sum()} missed"
        total += f", {unjudged.sum()} unknown" * bool(unjudged.any())
        tags.append(f"…<br><i>In all: {total}</i>")
    return " ".join(tags)


def tag_key(with_unknown: bool) -> str:
    """Each kind has a sign as well as a colour, which is in the widgets' style sheet."""
    kinds = {"": "right", " gb-added": "+ wrongly added", " gb-missed": "− missed"}
    kinds |= {" gb-unknown": "? truth unknown"} if with_unknown else {}
    return " ".join(f'<span class="gb-tag{kind}">{text}</span>' for kind, text in kinds.items())
