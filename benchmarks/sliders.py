"""How long the views take to follow a slider, by default on delicious.

A move is timed from setting the slider until every table and chart of the view has its new HTML.
The browser's own time is not in it. Times are CPU times. Beside each stands a move that scores all
the held-out rows, in place of the view's sample.
"""

import pickle
import time
from pathlib import Path

import numpy as np
from _data import parser
from _measuring import print_header, print_row

from glebridge.widgets import InsideGLE, InsideLeastCost
from glebridge.widgets.slider_views import SliderView

TARGET_MS = 300
MOVES, SLOW_MOVES = 10, 1


def fit(view: SliderView, kept: Path | None) -> None:
    if kept and kept.exists():
        view._fitted(pickle.loads(kept.read_bytes()))
        return
    view._start_button.click()
    view.wait()
    if not view._probes:
        raise RuntimeError(view._messages.value)
    if kept:
        kept.write_bytes(pickle.dumps(view._probes))


def moves(view: SliderView, name: str, count: int) -> list[float]:
    """The milliseconds of so many moves to random stops. The slider is then put back."""
    slider, times = view._sliders[name], []
    start = slider.index
    others = np.delete(np.arange(len(slider.options)), start)
    for stop in [*np.random.default_rng(0).permutation(others)[:count].tolist(), start]:
        before, began = view._code.value, time.process_time()
        slider.index = stop
        view.wait()
        times.append(1000 * (time.process_time() - began))
        if view._code.value == before or "gb-error" in view._messages.value:
            raise RuntimeError(f"the view did not follow {name}: {view._messages.value}")
    return times


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset", nargs="?", default="delicious")
    options.add_argument("--keep", type=Path, help="a folder for the fits, to use them again")
    given = options.parse_args()
    print_header(["slider", "rows", "median ms", "slowest ms", "all rows / move", "target"])
    for kind in (InsideGLE, InsideLeastCost):
        view = kind(given.data / given.dataset)
        fit(view, given.keep and given.keep / f"{given.dataset}-{kind.__name__}.pickle")
        rows = " of ".join(f"{len(probe.checked):,}" for probe in view._probes)
        for name in view._sliders:
            times = []
            for scope, count in [(0, MOVES), (len(view._probes) - 1, SLOW_MOVES)]:
                view._scope.index = scope
                view.wait()
                times.append(moves(view, name, count))
            usual, whole = map(np.median, times)
            figures = [f"{usual:.0f}", f"{max(times[0]):.0f}", f"{whole / usual:.1f}×"]
            print_row([name, rows, *figures, f"{TARGET_MS} ms"])


if __name__ == "__main__":
    main()
