"""Reliability diagrams: the chances that methods gave, against how often they came true."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from glebridge.analysis.records import KEY, Records
from glebridge.errors import DataError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# For each panel's title and each method: its `reliability_bins`, or why it has none.
Panels: TypeAlias = Mapping[str, Mapping[str, pd.DataFrame | str]]

_MEANS = ["predicted", "observed"]
_COLUMNS = [*KEY, "lower", "upper", "entries", "weight", *_MEANS]


def checked_bins(bins: pd.DataFrame | None) -> pd.DataFrame | None:
    if bins is None or bins.empty:
        return None
    if missing := [column for column in _COLUMNS if column not in bins]:
        raise DataError(f"reliability lacks the columns {', '.join(missing)}")
    return bins[_COLUMNS].astype({"dataset": str, "method": str})


def pooled_bins(records: Records) -> Panels:
    """Each method's bins over all splits of each dataset. As for a mean, none may be missing."""
    assert records.bins is not None
    pair, bins = KEY[:2], records.bins
    weighted = bins.assign(**{name: bins[name] * bins["weight"] for name in _MEANS})
    sums = weighted.groupby([*pair, "lower", "upper"])[["entries", "weight", *_MEANS]].sum()
    means = sums.assign(**{name: sums[name] / sums["weight"] for name in _MEANS})
    counts = bins.drop_duplicates(KEY).groupby(pair).size()
    panels: dict[str, dict[str, pd.DataFrame | str]] = {
        dataset: dict.fromkeys(records.methods, "unfinished") for dataset in records.datasets
    }
    for place, cells in records.cells.groupby(pair):
        dataset, method = map(str, place)
        if (cells["status"] != "done").any():
            continue
        if counts.get(place, 0) < len(cells):
            lacks = cells["no_probabilities"].any()
            panels[dataset][method] = "no probabilities" if lacks else "undefined"
        else:
            panels[dataset][method] = pd.DataFrame(means.xs((dataset, method))).reset_index()
    return panels


def can_be_drawn(panels: Panels) -> bool:
    return any(not isinstance(bins, str) for panel in panels.values() for bins in panel.values())


def reliability_figure(panels: Panels) -> "Figure":
    """Matplotlib is loaded only now."""
    from glebridge.analysis import figures, plots

    return figures.as_figure(plots.reliability(panels))
