"""The part of Data that lists the labels which are most likely to be wrong."""

import ipywidgets as w
import pandas as pd

from glebridge._tables import as_csv
from glebridge._wording import counted
from glebridge.learners import LeastCost
from glebridge.widgets import layout
from glebridge.widgets.files import Downloads, File
from glebridge.widgets.inside_views import InsideView
from glebridge.widgets.state.method_pair import RowNames
from glebridge.widgets.state.sliding import TrainingRows

_LISTED = 50


class DoubtsView(InsideView):
    """`LeastCost.audit` as a table, whose rows are called by `row_names`."""

    _kind = LeastCost

    def __init__(self) -> None:
        purpose = "Each label is judged by a fit that did not see its row."
        super().__init__(purpose, "Find doubtful labels")
        self.row_names = RowNames()
        self._found, self._table = pd.DataFrame(), w.HTML()
        self._download = Downloads({"All as CSV": self._file})
        self._findings.children = [self._table, self._download]
        self.show(None)

    def _start(self) -> None:
        self._fit("Fitting LeastCost…", _audit, self._draw)

    def _draw(self, found: pd.DataFrame) -> None:
        self._found = found.assign(row=[self.row_names(int(row)) for row in found["row"]])
        first = self._found[:_LISTED].assign(chance=found["chance"].map("{:.3f}".format))
        summary = (
            f"Less likely than not: {counted(len(found), 'label')}. Up to {_LISTED} follow, the "
            "most doubtful first, each with the chance that it is 1. Rows count from 1."
        )
        table = layout.table(list(first.columns), first.to_numpy().tolist(), texts=2)
        self._table.value = layout.block(summary, "hint") + table
        self._download.clear()

    def _file(self) -> File:
        return f"{self._file_stem('doubtful')}.csv", as_csv(self._found).encode()


def _audit(training: TrainingRows, model: LeastCost) -> pd.DataFrame:
    return model.fit(training.rows, groups=training.groups).audit()
