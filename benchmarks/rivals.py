"""Draw the figures of rivals.toml's study, and print its tables."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from papers._tables import figure, print_table

from glebridge.experiments import Results
from glebridge.metrics import get_metric

SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])  # where a point's name may stand
DRAWN = ["example_f1", "average_precision"]
OURS = ["gle", "least-cost", "clems", "br-kernel"]


def means(results: Results, measure: str) -> pd.DataFrame:
    """A row for each dataset on which every method has a result, and a column for each method."""
    table = results.to_frame([measure]).pivot_table("value", "dataset", "method")
    return table.reindex(index=results.datasets, columns=results.methods).dropna()


def ranks(results: Results, measure: str) -> pd.Series:
    ascending = not get_metric(measure).greater_is_better
    return means(results, measure).round(12).rank(axis=1, ascending=ascending).mean()


def seconds(results: Results) -> pd.Series:
    """Each method's CPU time over the same datasets, tuning included."""
    cells, datasets = results.cells(), means(results, DRAWN[0]).index
    return cells[cells["dataset"].isin(datasets)].groupby("method")["cpu_seconds"].sum()


def quality_against_time(results: Results) -> Figure:
    drawing, spent = Figure(figsize=(10, 4), layout="constrained"), seconds(results)
    for axes, measure in zip(drawing.subplots(1, len(DRAWN)), DRAWN, strict=True):
        table = means(results, measure)
        places = pd.DataFrame({"x": np.log(spent), "y": table.mean()})
        places /= places.std()
        for method, value in table.mean().items():
            others = places.drop(method) - places.loc[method]
            room = [((others - step) ** 2).sum(axis=1).min() for step in SIDES / 3]
            across, up = SIDES[np.minimum(room, 0.3).argmax()]  # the first with enough
            style = ("o", "#0072b2") if method in OURS else ("s", "#d55e00")
            axes.plot(spent[method], value, style[0], color=style[1])
            axes.annotate(
                method,
                (spent[method], value),
                xytext=(6 * across, 9 * up),
                textcoords="offset points",
                ha=["right", "center", "left"][across + 1],
                va="center",
                fontsize=9,
            )
        axes.set(xscale="log", xlabel=f"CPU seconds for all {len(table)} datasets, with tuning")
        axes.set_ylabel(f"{get_metric(measure).title}, mean")
        axes.margins(x=0.12, y=0.1)
        axes.grid(alpha=0.2)
        axes.spines[["top", "right"]].set_visible(False)
    return drawing


def report(results: Results) -> None:
    measures = list(results.analysis().metrics)
    cells = {m: (means(results, m).mean(), ranks(results, m)) for m in measures}
    spent = seconds(results)
    rows = [
        [
            f"`{name}`",
            *(f"{figure(value[name], 3)} ({rank[name]:.1f})" for value, rank in cells.values()),
            f"{spent[name]:.0f}",
        ]
        for name in results.methods
    ]
    print_table(["mean (mean rank)", *(get_metric(m).title for m in measures), "CPU seconds"], rows)
    for measure in DRAWN:
        rows = [
            [name, *(f"**{figure(v, 3)}**" if v == row.max() else figure(v, 3) for v in row)]
            for name, row in means(results, measure).iterrows()
        ]
        print_table([get_metric(measure).title, *results.methods], rows)
    if left_out := set(results.datasets) - set(means(results, DRAWN[0]).index):
        print(f"Left out, as a method has no result there: {', '.join(sorted(left_out))}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the -o of `glebridge compare`")
    parser.add_argument("images", type=Path, help="the folder for the figures")
    arguments = parser.parse_args()
    study = Results.load(arguments.folder)
    report(study)
    quality_against_time(study).savefig(arguments.images / "rivals-time.png", dpi=120)
    for each in DRAWN:
        diagram = study.analysis().plot_critical_difference(each)
        diagram.savefig(arguments.images / f"rivals-{each.replace('_', '-')}.png", dpi=120)
