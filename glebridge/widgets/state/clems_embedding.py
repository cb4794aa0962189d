"""CLEMS's embeddings under two costs, projected on two dimensions and drawn side by side."""

from dataclasses import dataclass, replace
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.linalg import orthogonal_procrustes, svd
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.dummy import DummyRegressor

from glebridge._arrays import Bools, Floats, Ints
from glebridge._figure_style import BLUE, LITERAL, ORANGE, add_legend
from glebridge._tables import html_table
from glebridge.data import Dataset
from glebridge.errors import DataError
from glebridge.learners import CLEMS
from glebridge.metrics import COSTS, CostLike, Metric, bound_cost, cost_matrix
from glebridge.widgets.state.method_entries import seeded_copy
from glebridge.widgets.state.shortening import few_of, shortened

MOST_DRAWN = 300
CODE = [
    "train, groups = InsideCLEMS.rows(data)",
    "model.fit(train, groups=groups)",
    "print(model.candidates_, model.frequencies_)  # the label sets, in the order of their numbers",
    "print(model.embedding_.truth_points)  # the left picture has their two main axes",
]

_COST_TITLES = {
    "f1": "1 − F1",
    "jaccard": "1 − Jaccard",
    "hamming": "Hamming loss",
    "rank": "Rank loss",
    "composition": "Composition loss",
}
_NUMBERED = 12

_FADED = "#aaaaaa"


@dataclass(frozen=True, eq=False)
class EmbeddedSets:
    """The part of an embedding that can be drawn: its n most frequent label sets."""

    title: str
    sets: Ints  # (n, K)
    shares: Floats  # (n,) of the rows
    n_sets: int  # in the whole embedding
    truth: Floats  # (n, d)
    prediction: Floats  # (n, d)
    costs: Floats  # (n, n)
    neighbours: Ints  # (n, K): the other set whose prediction point is nearest to each truth
    neighbour_costs: Floats  # (n,)
    spectral: bool


@dataclass(frozen=True, eq=False)
class Projection:
    """Both roles of the first n sets of an embedding, on their two main axes."""

    source: EmbeddedSets
    truth: Floats  # (n, 2)
    prediction: Floats  # (n, 2)
    kept: float  # the share of these points' variance, each weighted by its set's frequency
    correlation: float  # Spearman's, of the drawn distances with the costs; NaN if undefined

    @property
    def points(self) -> Floats:
        return np.vstack([self.truth, self.prediction])


def costs_by_title(model: CLEMS) -> dict[str, CostLike]:
    """Costs by title: the model's own, and then the other built-in ones."""
    own = bound_cost(model.cost, None)
    if callable(own):
        name = own.name if isinstance(own, Metric) else getattr(own, "__name__", type(own).__name__)
        title = f"Your cost ({name})"
    else:
        title = _COST_TITLES.get(own, own)
    return {title: own} | {_COST_TITLES.get(name, name): name for name in COSTS}


def embedded(data: Dataset, model: CLEMS, title: str) -> EmbeddedSets:
    """The dataset's label sets under one of `costs_by_title`."""
    # The embedding comes before the regressor and does not depend on it.
    options = {"cost": costs_by_title(model)[title], "regressor": DummyRegressor()}
    model = seeded_copy(model, CLEMS).set_params(**options).fit(data)
    if len(model.frequencies_) < 2:
        raise DataError(f"all rows of {data.name} have the same label set")
    return _most_frequent(model, title)


def compared(
    first: EmbeddedSets, second: EmbeddedSets, count: int
) -> tuple[Projection, Projection]:
    """The `count` most frequent sets under two costs, the second turned to match the first."""
    left, right = _project(first, count), _project(second, count)
    return left, _aligned(right, left)


def _project(source: EmbeddedSets, count: int) -> Projection:
    points = np.vstack([source.truth[:count], source.prediction[:count]])
    weights = _weights(source, len(points) // 2)
    points = points - weights @ points
    _, values, axes = svd(points * np.sqrt(weights)[:, None], full_matrices=False)
    projection = np.zeros((len(points), 2))
    projection[:, : len(axes[:2])] = points @ axes[:2].T
    truth, prediction = np.split(projection, 2)
    kept = (values[:2] ** 2).sum() / (values**2).sum() if values.any() else 1.0
    distances, costs = cdist(truth, prediction).ravel(), source.costs[:count, :count].ravel()
    varied = np.ptp(distances) > 0 and np.ptp(costs) > 0
    correlation = spearmanr(distances, costs).statistic if varied else np.nan
    return Projection(source, truth, prediction, float(kept), float(correlation))


def _aligned(projection: Projection, target: Projection) -> Projection:
    """Turn or mirror a picture to lie nearest to another. No distance in it changes."""
    roots = np.sqrt(_weights(projection.source, len(projection.truth)))[:, None]
    turn, _ = orthogonal_procrustes(projection.points * roots, target.points * roots)
    return replace(
        projection, truth=projection.truth @ turn, prediction=projection.prediction @ turn
    )


def _weights(source: EmbeddedSets, count: int) -> Floats:
    shares = source.shares[:count]
    return np.tile(shares / shares.sum() / 2, 2)


def _most_frequent(model: CLEMS, title: str) -> EmbeddedSets:
    embedding, count = model.embedding_, min(MOST_DRAWN, len(model.frequencies_))
    sets, truth = model.candidates_[:count], embedding.truth_points[:count]
    points, offsets = embedding.prediction_points, embedding.prediction_offsets
    distances = (points**2).sum(axis=1) + offsets - 2 * truth @ points.T
    np.fill_diagonal(distances, np.inf)
    neighbours = model.candidates_[distances.argmin(axis=1)]
    cost = bound_cost(model.cost, model.label_names_)
    return EmbeddedSets(
        title,
        sets.copy(),
        model.frequencies_[:count],
        len(model.frequencies_),
        truth.copy(),
        points[:count].copy(),
        cost_matrix(cost, sets, sets),
        neighbours,
        cost_matrix(cost, sets, neighbours).diagonal(),
        spectral=bool(offsets.any()),
    )


def embedding_figure(
    projections: tuple[Projection, Projection], names: list[str], label: int | None
) -> Figure:
    """With a `label`, the sets that lack it are grey."""
    figure = Figure(figsize=(9, 4.9), layout="constrained")
    for axes, projection in zip(figure.subplots(1, 2), projections, strict=True):
        sets = projection.source.sets[: len(projection.truth)]
        _draw(axes, projection, np.ones(len(sets), bool) if label is None else sets[:, label] == 1)
    key = {
        "as the truth (larger: more frequent)": Line2D([], [], color=BLUE, marker="o", ls=""),
        "as a prediction": Line2D([], [], color=ORANGE, marker="^", ls=""),
        "the same label set": Line2D([], [], color="#888888", linewidth=0.8),
    }
    if label is not None:
        key[f"without {shortened(names[label], 20)}"] = Line2D(
            [], [], color=_FADED, marker="o", ls=""
        )
    add_legend(figure, list(key.values()), list(key), loc="outside lower center", ncols=4)
    return figure


def sets_table(projections: tuple[Projection, Projection], names: list[str]) -> str:
    """The numbered sets, and under each cost the change that leads to the nearest other one."""
    source = projections[0].source
    titles = [f"Nearest under {projection.source.title}" for projection in projections]
    lines = [["Label set", "Rows", *map(escape, titles)]]
    for index, labels in enumerate(source.sets[: min(_NUMBERED, len(projections[0].truth))]):
        own = few_of([names[label] for label in np.flatnonzero(labels)], 5)
        nearest = (_change(projection.source, index, names) for projection in projections)
        lines.append([f"{index + 1}: {own}", f"{source.shares[index]:.1%}", *nearest])
    return html_table(lines, "gb-prose")


def summary(projections: tuple[Projection, Projection]) -> str:
    source, count = projections[0].source, len(projections[0].truth)
    which = f"All {count} label sets"
    if count < source.n_sets:
        share = source.shares[:count].sum()
        which = f"The {count} most frequent of {source.n_sets:,} label sets ({share:.0%} of rows)"
    text = (
        f"{which}, on the two main axes of {source.truth.shape[1]} dimensions. The right picture "
        "is turned or mirrored to match the left, and each has its own scale. Sets that look near "
        "may be far apart in the other dimensions."
    )
    if any(projection.source.spectral for projection in projections):
        text += " The spectral embedding also adds an offset for each point, which is not drawn."
    return text


def _draw(axes: Axes, projection: Projection, marked: Bools) -> None:
    shares = projection.source.shares[: len(marked)]
    links = np.stack([projection.truth, projection.prediction], axis=1)
    axes.add_collection(LineCollection(list(links), colors="#888888", linewidths=0.6, alpha=0.5))
    sizes = 14 + 130 * shares / shares[0]
    for part, (blue, orange) in [
        (~marked, (_FADED, _FADED)),
        (marked, (BLUE, ORANGE)),
    ]:
        x, y = projection.truth[part].T
        axes.scatter(x, y, sizes[part], blue, alpha=0.75, linewidths=0, zorder=2)
        x, y = projection.prediction[part].T
        axes.scatter(x, y, 22, orange, marker="^", linewidths=0, zorder=2)
    _number(axes, projection)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    axes.tick_params(labelsize=8)
    axes.locator_params(nbins=5)
    axes.spines[:].set_color("#bbbbbb")
    axes.set_title(shortened(projection.source.title, 50), **LITERAL, fontweight="bold")
    caption = f"Two dimensions keep {projection.kept:.0%} of these points' variance"
    if not np.isnan(projection.correlation):
        caption += f"\nRank correlation of drawn distance and cost: {projection.correlation:.2f}"
    axes.set_xlabel(caption, **LITERAL)


def _number(axes: Axes, projection: Projection) -> None:
    """Number the most frequent truths, each on the side where there is most room."""
    reach = 0.05 * (np.ptp(projection.points, axis=0).max() or 1)
    angles = np.arange(1, 9) * np.pi / 4
    around = reach * np.c_[np.cos(angles), np.sin(angles)]
    taken = projection.points
    for number, point in enumerate(projection.truth[:_NUMBERED], start=1):
        places = point + np.vstack([around, 2 * around])
        room = np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1)
        place = places[np.minimum(room, 0.9 * reach).argmax()]
        taken = np.vstack([taken, place])
        axes.plot(*np.c_[point, point + 0.6 * (place - point)], color="#333333", linewidth=0.5)
        axes.text(place[0], place[1], str(number), ha="center", va="center", **LITERAL)


def _change(source: EmbeddedSets, index: int, names: list[str]) -> str:
    before, after = source.sets[index], source.neighbours[index]
    added = [f"+{names[label]}" for label in np.flatnonzero(after > before)]
    dropped = [f"−{names[label]}" for label in np.flatnonzero(after < before)]
    changes = "; ".join(few_of(each, 3) for each in (added, dropped) if each)
    return f"{changes} (costs {source.neighbour_costs[index]:.3g})"
