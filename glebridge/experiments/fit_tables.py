"""Tables of a study's fits themselves: their status, sizes, times and settings."""

import pandas as pd

from glebridge._wording import counted, warn
from glebridge.experiments.fit_scores import PLACE, Outcomes
from glebridge.experiments.upgrade import NOT_KEPT

TIMES = ("fit_seconds", "predict_seconds", "cpu_seconds")


def cell_table(state: Outcomes) -> pd.DataFrame:
    rows = [
        {name: getattr(cell, name) for name in PLACE}
        | {"status": outcome.status, "error": outcome.error}
        | {"n_train": cell.n_train, "n_test": cell.n_test}
        | {name: getattr(outcome, name) for name in TIMES}
        for cell, outcome in state.items()
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys(TIMES, float))


def analysed_cells(state: Outcomes) -> pd.DataFrame:
    """With the column that tells `Analysis` why a fit has no probabilities."""
    causes = [each.no_probabilities if each.status == "done" else "" for each in state.values()]
    return cell_table(state).assign(no_probabilities=causes)


def settings_table(state: Outcomes) -> pd.DataFrame:
    done = {cell: outcome for cell, outcome in state.items() if outcome.status == "done"}
    if old := sum(o.settings is None and o.fit_seconds is not None for o in done.values()):
        warn(f"{counted(old, 'fit')} kept no settings or CPU time, because {NOT_KEPT}")
    rows = [
        (cell.dataset, cell.method, cell.repeat, cell.fold, *setting)
        for cell, outcome in done.items()
        for setting in (outcome.settings or outcome.chosen).items()
    ]
    table = pd.DataFrame(rows, columns=[*PLACE, "setting", "value"], dtype=object)
    return table.astype({"dataset": str, "method": str, "repeat": int, "fold": int})
