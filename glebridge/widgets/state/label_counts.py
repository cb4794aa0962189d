"""How often a dataset's labels occur, alone and together."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import sparse

from glebridge._arrays import Ints
from glebridge._checks import known_rows
from glebridge._figure_style import BLUE, GREY, LITERAL, tidy
from glebridge.data import Dataset
from glebridge.widgets.state.shortening import shortened

PAGE = 20  # the most labels in one figure
_LONGEST_NAME = 27


class LabelCounts:
    """Counts over the rows whose labels are all known, without weights, as in `statistics()`."""

    def __init__(self, data: Dataset) -> None:
        known = sparse.csr_array((data.Y == 1)[known_rows(data.Y)]).astype(np.int64)
        self.names = data.label_names
        self.n_rows: int = known.shape[0]
        self.frequencies: Ints = known.sum(axis=0)
        self.order: Ints = np.argsort(-self.frequencies, kind="stable")
        self._together = sparse.csr_array(known.T @ known)

    def page(self, start: int) -> Ints:
        """The labels from a place in the order of frequency on."""
        return self.order[start : start + PAGE]

    def around(self, label: int) -> Ints:
        """A label, and those that occur with it most."""
        shared = self._together[[label]].toarray()[0]
        others = self.order[np.argsort(-shared[self.order], kind="stable")]
        others = others[(others != label) & (shared[others] > 0)]
        return np.concatenate([[label], others])[:PAGE]

    def together(self, labels: Ints) -> Ints:
        """The number of rows that have both labels, for each pair of these."""
        return np.asarray(self._together[labels][:, labels].toarray())

    def commonest_pairs(self, count: int) -> list[tuple[str, str, int, float]]:
        """Two names, their common rows, and how many times more those are than by chance."""
        pairs = sparse.triu(self._together, k=1).tocoo()
        found = []
        for at in np.lexsort((pairs.col, pairs.row, -pairs.data))[:count]:
            first, second, both = pairs.row[at], pairs.col[at], int(pairs.data[at])
            chance = self.frequencies[first] * self.frequencies[second] / self.n_rows
            found.append((self.names[first], self.names[second], both, float(both / chance)))
        return found

    def plot_frequencies(self, labels: Ints) -> Figure:
        """Bars for these labels and, if there are others, their places among all."""
        partial = len(labels) < len(self.names)
        heights = [0.55 + min(0.3 * max(len(labels), 4), 3.3), *([1.15] if partial else [])]
        figure = Figure(figsize=(4.7, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        axes, counts = parts[0].subplots(), self.frequencies[labels]
        bars = axes.barh(range(len(labels)), counts, color=BLUE, height=0.72)
        axes.bar_label(bars, [f"{count:,}" for count in counts], padding=3, fontsize=8)
        axes.set_yticks(range(len(labels)), self._short(labels), **LITERAL)
        axes.set(ylim=(len(labels) - 0.4, -0.6), xlim=(0, max(counts.max(), 1) * 1.16))
        axes.set_xlabel(f"Rows with the label, of {self.n_rows:,}", fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.tick_params(axis="y", length=0)
        if partial:
            whole, places = parts[1].subplots(), np.argsort(self.order)[labels] + 1
            edges = np.arange(len(self.names) + 1) + 0.5
            whole.stairs(self.frequencies[self.order], edges, fill=True, color=GREY, alpha=0.5)
            whole.plot(places, counts, "o", color=BLUE, markersize=3, clip_on=False)
            whole.set_xlabel(
                f"All {len(self.names):,} labels by frequency; dots are those above", fontsize=9
            )
            whole.margins(x=0.01)
            whole.yaxis.set_major_locator(MaxNLocator(2, integer=True))
        for each in figure.axes:
            tidy(each, grid=False)
        return figure

    def plot_together(self, labels: Ints) -> Figure:
        """Of the rows with the label on the left, the share that has the label below."""
        names, both = self._short(labels), self.together(labels)
        with np.errstate(invalid="ignore"):
            shares = both / np.diag(both)[:, None]
        np.fill_diagonal(shares, np.nan)
        top = max(np.nanmax(shares, initial=0), 0.01)
        margin = 0.062 * max(map(len, names))
        side = min(max(0.3 * len(labels), 2), 3.3)
        figure = Figure(figsize=(side + margin + 1.2, side + margin * 0.75 + 0.5))
        figure.set_layout_engine("constrained")
        axes, places = figure.subplots(), np.arange(len(labels))
        mesh = axes.pcolormesh(places, places, shares, cmap="cividis", vmin=0, vmax=top)
        mesh.set_edgecolor("face")
        axes.invert_yaxis()
        axes.set_yticks(places, names, **LITERAL)
        axes.set_xticks(places, names, rotation=50, ha="right", rotation_mode="anchor", **LITERAL)
        axes.tick_params(length=0, labelsize=8)
        axes.spines[:].set_visible(False)
        if len(labels) <= 12:
            for row, column in np.argwhere(~np.isnan(shares)):
                ink = "#000001" if shares[row, column] > 0.55 * top else "#fffffe"
                text = f"{100 * shares[row, column]:.0f}"
                axes.text(column, row, text, ha="center", va="center", fontsize=7.5, color=ink)
        bar = figure.colorbar(mesh, format=PercentFormatter(1, 0 if top > 0.15 else 1), aspect=28)
        bar.ax.tick_params(labelsize=8, length=0)
        bar.ax.spines[:].set_visible(False)
        figure.supxlabel(
            "Of the rows with the label on the left,\nthe share that also has the label below",
            fontsize=9,
        )
        return figure

    def _short(self, labels: Ints) -> list[str]:
        return [shortened(self.names[label], _LONGEST_NAME) for label in labels]
