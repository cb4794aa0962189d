"""Does one method differ from another over several datasets? The tests on signed ranks."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from glebridge._arrays import Floats
from glebridge._wording import counted
from glebridge.analysis.bibliography import cite
from glebridge.analysis.rank_tests import MIN_DATASETS, Obstacle, TestOverDatasets
from glebridge.analysis.records import MeasureValues, differences, ranks, tie_tolerance
from glebridge.analysis.text_table import TextTable, p_text, row_of

SAMPLES = 50_000
PRIOR = 0.5
_CHANCES = ["p_first_better", "p_equivalent", "p_second_better"]


class _PairTests(TestOverDatasets):
    """`_frame` has a row for each pair. One with fewer than `needed` datasets is not tested."""

    _name: str
    _columns: Sequence[str]

    def __init__(
        self, measured: MeasureValues, pairs: Sequence[tuple[str, str]], alpha: float, needed: int
    ) -> None:
        super().__init__(measured, alpha)
        rows = []
        for pair in pairs:
            ours, theirs = measured.means[list(pair)].dropna().to_numpy().T
            figures = self._test(ours, theirs) if len(ours) >= needed else [np.nan] * 3
            rows.append([*pair, len(ours), *figures])
        self._frame = pd.DataFrame(rows, columns=["first", "second", "datasets", *self._columns])
        self._has_gaps = (self._frame["datasets"] < len(measured.datasets)).any()
        if not pairs:
            self._obstacle = Obstacle(self._name, "it needs 2 methods")
        elif (most := self._frame["datasets"].max()) < needed:
            self._obstacle = Obstacle(
                self._name,
                f"it needs at least {needed} datasets, and no pair of methods has results on "
                f"more than {most}",
            )

    @abstractmethod
    def _test(self, ours: Floats, theirs: Floats) -> Sequence[float]:
        """The figures of `_columns`, from the two methods' means."""


def _signed_rank_test(gaps: Floats, tolerance: float) -> tuple[float, float, float]:
    """The rank sums of the positive and the negative gaps, and the exact two-sided p-value.

    Zeros are dropped. The distribution over all choices of signs is built for the ranks as they
    are, so it stays exact with ties, where tables and the normal approximation are not.
    """
    gaps = gaps[gaps != 0]
    sizes = ranks(np.abs(gaps), tolerance)
    positive, negative = float(sizes[gaps > 0].sum()), float(sizes[gaps < 0].sum())
    # chances[s] is the probability of a rank sum of s / 2, as far as the smaller sum.
    chances = np.zeros(round(2 * min(positive, negative)) + 1)
    chances[0] = 1
    for step in np.rint(2 * sizes).astype(int):
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return positive, negative, min(1.0, 2 * float(chances.sum()))


def _holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values. NaN stands for a test that was not made, and stays.

    >>> _holm(np.array([0.04, np.nan, 0.01, 0.03]))
    array([0.06,  nan, 0.03, 0.06])
    """
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _datasets_needed(alpha: float) -> int:
    """The fewest datasets n on which a clean sweep, with p = 2 / 2ⁿ, is significant."""
    return math.ceil(math.log2(2 / alpha))


class WilcoxonTests(_PairTests):
    """Signed-rank tests on the means of pairs of methods. Made by `Analysis.wilcoxon`.

    Where no pair can be tested, `explanation` says why; otherwise it is None.

    Parameters
    ----------
    measured : MeasureValues
        The values of one measure on every split.
    pairs : list of (str, str)
        The methods to compare. Holm's correction covers those pairs that can be tested.
    alpha : float
        The level of the tests.

    References
    ----------
    Demšar (2006). Statistical comparisons of classifiers over multiple data sets. JMLR 7.
    """

    _name, _columns = "Wilcoxon", ("first_rank_sum", "second_rank_sum", "p_value")

    def __init__(
        self, measured: MeasureValues, pairs: Sequence[tuple[str, str]], alpha: float
    ) -> None:
        super().__init__(measured, pairs, alpha, _datasets_needed(alpha))
        self._frame["p_holm"] = _holm(self._frame["p_value"].to_numpy(dtype=float))
        self._frame["significant"] = self._frame["p_holm"] <= alpha

    def _test(self, ours: Floats, theirs: Floats) -> Sequence[float]:
        gaps = self._measured.measure.sign * differences(ours, theirs)
        return _signed_rank_test(gaps, tie_tolerance(ours, theirs))

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair. A method's rank sum is over the datasets where it is better.

        Returns
        -------
        DataFrame
            Columns first, second, datasets, first_rank_sum, second_rank_sum, p_value, p_holm and
            significant.
        """
        return self._frame.copy()

    def _in_words(self, reference: str) -> str:
        return (
            f"exact two-sided Wilcoxon signed-rank tests{cite('wilcoxon')} of {reference} against "
            f"each other method, with Holm's correction{cite('holm')}, at level {self.alpha:g}"
        )

    def _result(self) -> str:
        beaten = defaultdict(list)
        for first, second, _, ours, theirs, *_, significant in self._frame.to_numpy():
            if significant:
                winner, loser = (first, second) if ours > theirs else (second, first)
                beaten[winner].append(loser)
        found = [f"{winner} beats {', '.join(losers)}" for winner, losers in beaten.items()]
        tested = counted(self._frame["p_value"].notna().sum(), "pair")
        result = "; ".join(found) or "no difference is shown"
        text = f"Wilcoxon with Holm's correction for {tested}, at level {self.alpha:g}: {result}."
        return " ".join([text, *self._caveats()])

    def _caveats(self) -> list[str]:
        tested = self._frame.dropna()
        notes = []
        if self._has_gaps:
            notes.append("Each pair is compared only on the datasets where both have a result.")
        if len(tested) < len(self._frame):
            notes.append(f"A pair with fewer than {_datasets_needed(self.alpha)} is not tested.")
        needed = _datasets_needed(self.alpha / len(tested))
        if tested["datasets"].max() < needed:
            notes.append(f"With so many pairs, none can be significant below {needed} datasets.")
        return notes

    def _table(self) -> TextTable:
        body = []
        for first, second, size, ours, theirs, raw, adjusted, significant in self._frame.to_numpy():
            results = ["–", "–", "–", "not tested"]
            if not np.isnan(raw):
                better = (first if ours > theirs else second) if significant else "neither"
                p_values = [p_text(value, self.alpha) for value in (raw, adjusted)]
                results = [f"{ours:g} : {theirs:g}", *p_values, better]
            body.append(row_of(f"{first} vs {second}", str(size), *results))
        header = row_of("Pair", "Datasets", "Rank sums", "p", "Holm's p", "Significantly better")
        caveats = [] if self.explanation else self._caveats()
        legend = f"Exact two-sided tests on the means. Holm's p decides, at level {self.alpha:g}."
        return TextTable("Wilcoxon signed-rank tests", header, body, notes=[legend, *caveats])


class BayesianTests(_PairTests):
    """Bayesian signed-rank tests on the means of pairs of methods. Made by `Analysis.bayesian`.

    Where no pair can be tested, `explanation` says why; otherwise it is None.

    Parameters
    ----------
    measured : MeasureValues
        The values of one measure on every split.
    pairs : list of (str, str)
        The methods to compare.
    rope : float
        The region of practical equivalence: a smaller difference of means does not matter.
    alpha : float
        An outcome is declared if its probability is at least 1 − `alpha`.
    seed : int
        The seed of the 50,000 samples.

    References
    ----------
    Benavoli, Corani, Demšar and Zaffalon (2017). Time for a change: a tutorial for comparing
    multiple classifiers through Bayesian analysis. JMLR 18.
    """

    _name, _columns = "Bayesian signed-rank", _CHANCES

    def __init__(
        self,
        measured: MeasureValues,
        pairs: Sequence[tuple[str, str]],
        rope: float,
        alpha: float,
        seed: int,
    ) -> None:
        self.rope = rope
        self.seed = seed
        super().__init__(measured, pairs, alpha, MIN_DATASETS)
        self._frame["decision"] = list(map(self._decision, self._frame[_CHANCES].to_numpy(float)))

    def _decision(self, chances: Floats) -> str:
        if np.isnan(chances).any():
            return "untested"
        outcome = ("first", "equivalent", "second")[np.argmax(chances)]
        return outcome if max(chances) >= 1 - self.alpha else "undecided"

    def _test(self, ours: Floats, theirs: Floats) -> Sequence[float]:
        from baycomp import SignedRankTest

        # In whole units, so that no rounding error moves a difference over the rope's edge.
        unit = 10.0 ** math.ceil(math.log10(tie_tolerance(ours, theirs)))
        gaps = np.rint(self._measured.measure.sign * (ours - theirs) / unit)
        options = {"prior": PRIOR, "nsamples": SAMPLES, "random_state": self.seed}
        posterior = SignedRankTest(gaps, np.zeros(len(gaps)), np.rint(self.rope / unit), **options)
        return list(map(float, posterior.probs() if gaps.any() else (0, 1, 0)))

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair.

        Returns
        -------
        DataFrame
            Columns first, second, datasets, p_first_better, p_equivalent, p_second_better, and
            decision: "first", "equivalent", "second", "undecided" or "untested".
        """
        return self._frame.copy()

    def _in_words(self, reference: str) -> str:
        return (
            f"the Bayesian signed-rank test{cite('bayesian')} of {reference} against each other "
            f"method, with a region of practical equivalence of ±{self.rope:g}, prior strength "
            f"{PRIOR} and {SAMPLES:,} samples (seed {self.seed})"
        )

    def _result(self) -> str:
        found = [
            f"{first} vs {second} "
            + ("not tested" if decision == "untested" else "/".join(f"{p:.2f}" for p in chances))
            for first, second, _, *chances, decision in self._frame.to_numpy()
        ]
        return (
            f"Bayesian signed-rank test with a rope of ±{self.rope:g}, as the probabilities of "
            f"better/equivalent/worse: {'; '.join(found)}."
        )

    def _table(self) -> TextTable:
        body = []
        for first, second, size, *chances, decision in self._frame.to_numpy():
            texts = ["–" if np.isnan(chance) else f"{chance:.3f}" for chance in chances]
            words = {"first": f"{first} is better", "second": f"{second} is better"}
            body.append(
                row_of(f"{first} vs {second}", str(size), *texts, words.get(decision, decision))
            )
        header = row_of(
            "Pair", "Datasets", "First better", "Equivalent", "Second better", "Decision"
        )
        notes = [
            f"Posterior probabilities, from {SAMPLES:,} samples with seed {self.seed}. Means "
            f"within ±{self.rope:g} of each other are practically equivalent (the rope). A "
            f"decision takes a probability of {1 - self.alpha:g}."
        ]
        if self._has_gaps:
            notes.append(
                "Each pair is compared only on the datasets where both have a result, and not at "
                f"all on fewer than {MIN_DATASETS}."
            )
        return TextTable("Bayesian signed-rank tests", header, body, notes=notes)
