"""The GLE paper's table: means, ranks, and t-tests against a reference method."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats

from glebridge._arrays import Floats
from glebridge._tables import decimals_for
from glebridge.analysis.latex import as_latex
from glebridge.analysis.records import MeasureValues, differences, tie_tolerance
from glebridge.analysis.rendering import Printable, as_html, latex_docs
from glebridge.analysis.text_table import Row, TableCell, TextTable, row_of

TEST_TITLES = {"corrected": "corrected resampled t-test", "paired": "paired t-test", "none": ""}
_OUTCOMES = ["win", "tie", "loss", "untested"]
_MARKS = {"win": "●", "loss": "○"}


@dataclass(frozen=True)
class _Verdict:
    """The outcome for the reference, and the reason if two complete results cannot be tested."""

    outcome: Literal["win", "tie", "loss", "untested"]
    p_value: float = np.nan
    reason: str = ""


def _t_test(gaps: Floats, size_ratio: float) -> float:
    """The two-sided p-value of t = mean / √((1/n + size_ratio) · variance), on n − 1 degrees.

    With test rows per training row as `size_ratio` this is Nadeau and Bengio's corrected test,
    and with 0 the paired t-test.
    """
    t = gaps.mean() / np.sqrt((1 / len(gaps) + size_ratio) * gaps.var(ddof=1))
    return float(2 * stats.t.sf(abs(t), len(gaps) - 1))


def _leader(gaps: Floats) -> Literal["win", "loss"]:
    return "win" if gaps.mean() > 0 else "loss"


def _compare_means(
    measured: MeasureValues, dataset: str, reference: str, method: str, test: str, alpha: float
) -> _Verdict:
    ours, theirs = measured.samples[dataset, reference], measured.samples[dataset, method]
    if ours.problem or theirs.problem:
        return _Verdict("untested")
    tolerance = tie_tolerance(ours.values, theirs.values)
    gaps = measured.measure.sign * differences(ours.values, theirs.values)
    if test == "none":
        return _Verdict(_leader(gaps) if abs(gaps.mean()) > tolerance else "tie")
    design = measured.designs[dataset]
    if design.is_pooled:
        return _Verdict("untested", reason="the folds are pooled")
    gaps = design.distinct(gaps)
    if len(gaps) < 2:
        return _Verdict("untested", reason="there is only one split")
    if np.abs(gaps).max() <= tolerance:
        return _Verdict("tie", 1.0)
    if np.ptp(gaps) <= tolerance:
        # Measures move in steps of one row, so this happens by chance, and p = 0 would be false.
        return _Verdict("untested", reason="the difference is the same on every split")
    ratio = design.size_ratio if test == "corrected" else 0.0
    if np.isnan(ratio):
        return _Verdict("untested", reason="the sizes of the splits are unknown")
    p_value = _t_test(gaps, ratio)
    return _Verdict(_leader(gaps) if p_value <= alpha else "tie", p_value)


class _Results(Printable):
    """Tables of means, which a paper may want without their ranks or spreads."""

    @abstractmethod
    def _text_tables(self, *, ranks: bool = True, std: bool = True) -> list[TextTable]: ...

    @latex_docs
    def to_latex(
        self,
        *,
        caption: str | None = None,
        label: str | None = None,
        escape: bool = True,
        notes: bool = True,
        ranks: bool = True,
        std: bool = True,
    ) -> str:
        """The table as LaTeX, for a document that loads booktabs and graphicx.

        Parameters
        ----------
        $float
        ranks : bool, default=True
            Print each method's rank on each dataset, and its average rank.
        std : bool, default=True
            Print the standard deviations.

        Returns
        -------
        str
        """
        parts = self._text_tables(ranks=ranks, std=std)
        return as_latex(parts, caption, label, escape=escape, notes=notes)


class ResultTable(_Results):
    """One measure, with datasets as rows and methods as columns. Made by `Analysis.table`.

    Parameters
    ----------
    measured : MeasureValues
        The values of one measure on every split.
    reference : str
        The method whose wins and losses are counted: ● marks a method that it beats.
    test : {"corrected", "paired", "none"}
        The t-test on each dataset.
    alpha : float
        The level of the tests.
    decimals : int, default=None
        The decimals to print. None suits them to the values of each dataset.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52.
    """

    def __init__(
        self,
        measured: MeasureValues,
        reference: str,
        test: str,
        alpha: float,
        decimals: int | None = None,
    ) -> None:
        self.metric = measured.measure.name
        self.reference = reference
        self.test = test
        self.alpha = alpha
        self._measured = measured
        self._decimals = decimals
        self._rivals = [method for method in measured.methods if method != reference]
        self._verdicts = {
            (dataset, method): _compare_means(measured, dataset, reference, method, test, alpha)
            for dataset in measured.datasets
            for method in self._rivals
        }

    @property
    def means(self) -> pd.DataFrame:
        """Datasets × methods; NaN unless every split has a value."""
        return self._measured.means.copy()

    @property
    def ranks(self) -> pd.DataFrame:
        """Datasets × methods, 1 for the best; NaN for what is not ranked."""
        return self._measured.ranks.reindex_like(self._measured.means).astype(float)

    @property
    def average_ranks(self) -> "pd.Series[float]":
        """Each method's mean rank over the ranked datasets; NaN if it is not ranked."""
        return self._measured.average_ranks

    @property
    def win_tie_loss(self) -> pd.DataFrame:
        """The reference's record against each other method: win, tie, loss and untested."""
        counts = Counter((key[1], str(verdict.outcome)) for key, verdict in self._verdicts.items())
        rows = [[counts[method, kind] for kind in _OUTCOMES] for method in self._rivals]
        return pd.DataFrame(rows, pd.Index(self._rivals, name="method"), _OUTCOMES)

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded, in a row for each dataset and method.

        Returns
        -------
        DataFrame
            `Analysis.summary`, with rank, reference, test, p_value and reference_outcome.
        """
        verdicts = [self._verdicts.get(key) for key in self._measured.samples]
        return self._measured.to_frame().assign(
            rank=self.ranks.to_numpy().ravel(),
            reference=self.reference,
            test=self.test,
            p_value=[verdict.p_value if verdict else np.nan for verdict in verdicts],
            reference_outcome=[verdict.outcome if verdict else "" for verdict in verdicts],
        )

    def to_html(self, *, width: int | None = None) -> str:
        """The table as a fragment of HTML, with its style.

        Parameters
        ----------
        width : int, default=None
            The characters that fit across. A wider table gets methods as rows, if that is narrower.

        Returns
        -------
        str
        """
        if width is None:
            return super().to_html()
        (table,) = self._text_tables()
        turned = table.turned()
        return as_html(
            [turned if sum(table.widths) > max(width, sum(turned.widths)) else table], width
        )

    def _text_tables(self, *, ranks: bool = True, std: bool = True) -> list[TextTable]:
        measured = self._measured
        body = [self._row(dataset, ranks, std) for dataset in measured.datasets]
        notes = [*self._legend(ranks, std), *measured.rank_notes, *self._untested()]
        notes += measured.notes
        if self._rounding_hides_a_difference(body):
            notes.append(f"{'Ranks follow' if ranks else 'Bold follows'} the unrounded means.")
        header, title = row_of("Dataset", *measured.methods), measured.measure.heading
        return [TextTable(title, header, body, self._footer(ranks), notes, columns_are="Method")]

    @cached_property
    def _largest(self) -> "pd.Series[float]":
        return self._measured.means.abs().max(axis=1)

    @cached_property
    def _ranks_by_dataset(self) -> dict[Any, dict[Any, float]]:
        return self._measured.ranks.to_dict("index")

    def _row(self, dataset: str, with_ranks: bool, with_std: bool) -> Row:
        measured = self._measured
        places = self._decimals
        if places is None:
            places = decimals_for(self._largest[dataset])
        ranks = self._ranks_by_dataset.get(dataset, {})
        cells = [TableCell(dataset)]
        for method in measured.methods:
            sample = measured.samples[dataset, method]
            if sample.problem:
                cells.append(TableCell(sample.problem, style="gap"))
                continue
            verdict = self._verdicts.get((dataset, method))
            best = method in ranks and ranks[method] == min(ranks.values())
            cells.append(
                TableCell(
                    f"{sample.mean:z.{places}f}",
                    "best" if best else "plain",
                    "" if np.isnan(sample.std) or not with_std else f"{sample.std:.{places}f}",
                    f"({ranks[method]:g})" if method in ranks and with_ranks else "",
                    _MARKS.get(verdict.outcome, "") if verdict and self.test != "none" else "",
                )
            )
        return cells

    def _rounding_hides_a_difference(self, body: list[Row]) -> bool:
        for row, ranks in zip(body, self.ranks.to_numpy(), strict=True):
            shown = {
                (cell.text, rank) for cell, rank in zip(row[1:], ranks, strict=True) if rank > 0
            }
            if len(shown) > len({text for text, _ in shown}):
                return True
        return False

    def _footer(self, with_ranks: bool) -> list[Row]:
        measured = self._measured
        ranked, total = len(measured.ranks), len(measured.datasets)
        rows: list[Row] = []
        if with_ranks and ranked and total > 1:
            label = "Average rank" + (f" ({ranked} of {total})" if ranked < total else "")
            averages = self.average_ranks
            cells = [
                TableCell("–")
                if np.isnan(rank)
                else TableCell(f"{rank:.2f}", style="best" if rank == averages.min() else "plain")
                for rank in averages
            ]
            rows.append([TableCell(label), *cells])
        if self._counts_outcomes:
            texts = {self.reference: "reference"}
            for method, win, tie, loss, untested in self.win_tie_loss.itertuples():
                texts[method] = f"{win}/{tie}/{loss}" + (f", {untested} untested" * bool(untested))
            rows.append(row_of("Win/tie/loss", *(texts[method] for method in measured.methods)))
        return rows

    @property
    def _has_verdicts(self) -> bool:
        return any(verdict.outcome != "untested" for verdict in self._verdicts.values())

    @property
    def _counts_outcomes(self) -> bool:
        return self._has_verdicts and len(self._measured.datasets) > 1

    def _legend(self, with_ranks: bool, with_std: bool) -> list[str]:
        measured, name = self._measured, self.reference
        sizes = sorted({len(sample.values) for sample in measured.samples.values()} - {0}) or [0]
        span = str(sizes[0]) if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        rerun = [dataset for dataset, design in measured.designs.items() if design.has_reruns]
        mean = "Mean ± standard deviation" if with_std else "Mean"
        one, what = "Values on one split", f"{mean} over {span} {'runs' if rerun else 'splits'}"
        if any(design.is_pooled for design in measured.designs.values()):
            one, rerun = "Values of all folds' test rows pooled", []
            what = f"{mean} over {span} repeats, each with its folds pooled"
        ranking = ", with the rank in brackets." if with_ranks else ", with the best in bold."
        notes = [(one if sizes[-1] == 1 else what) + ("." if measured.ranks.empty else ranking)]
        if rerun:
            notes.append(f"Runs that repeat a split count once in a t-test: {', '.join(rerun)}.")
        if self._has_verdicts and self.test != "none":
            notes.append(
                f"●/○: {name} is significantly better/worse than this method "
                f"({TEST_TITLES[self.test]}, two-sided, each at level {self.alpha:g})."
            )
        if self._counts_outcomes:
            basis = "by the means, without a test" if self.test == "none" else "by that test"
            notes.append(f"Win/tie/loss counts the datasets for {name}, {basis}.")
        if any(sample.problem for sample in measured.samples.values()):
            notes.append("A result has no mean if splits are missing; 2/3 means that 2 of 3 are.")
        return notes

    def _untested(self) -> list[str]:
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for (dataset, method), verdict in self._verdicts.items():
            if verdict.reason:
                found[verdict.reason][dataset].append(method)
        notes = []
        for reason, places in found.items():
            names = [
                dataset if methods == self._rivals else f"{dataset} ({', '.join(methods)})"
                for dataset, methods in places.items()
            ]
            notes.append(f"No t-test where {reason}: {', '.join(names)}.")
        return notes


class CombinedTable(_Results):
    """Several measures in one table, each under its title. Made by `Analysis.table` from a list.

    Parameters
    ----------
    tables : list of ResultTable
        One for each measure. They are kept as `tables`.
    """

    def __init__(self, tables: Sequence[ResultTable]) -> None:
        self.tables = list(tables)

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded, in a row for each measure, dataset and method.

        Returns
        -------
        DataFrame
            The columns of `ResultTable.to_frame`.
        """
        return pd.concat([table.to_frame() for table in self.tables], ignore_index=True)

    def _text_tables(self, *, ranks: bool = True, std: bool = True) -> list[TextTable]:
        return [part for each in self.tables for part in each._text_tables(ranks=ranks, std=std)]
