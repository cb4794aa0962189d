"""The part of Side by side that explains one of the rows that it lists."""

from functools import partial

import ipywidgets as w

from glebridge._arrays import Ints
from glebridge.experiments import Results
from glebridge.widgets import layout
from glebridge.widgets.state.explaining import Explained, Explainer, is_least_cost
from glebridge.widgets.state.method_pair import MethodPair
from glebridge.widgets.view import View, message

_KEY = (
    "A training row's push is its weight for this row, times its own 0 or 1 minus the label's "
    "frequency. Rows are numbered as in the table above."
)


class ExplainView(View):
    """A view of its own, so that its fit holds up no paging and its messages show beside it."""

    def __init__(self) -> None:
        super().__init__()
        self._explainer: Explainer | None = None
        self._dataset, self._repeat = "", 0
        self._row, self._method = w.Dropdown(), w.Dropdown()
        self._button = w.Button(description="Explain")
        self._subject, self._key = w.HTML(), w.HTML()
        self._tables = [w.HTML() for _ in range(4)]
        labels, sets, *pushes = self._tables
        self._arrange(
            layout.row(
                layout.field("Row to explain", self._row, 200),
                layout.field("As seen by", self._method, 280),
                self._button,
            ),
            self._messages,
            self._busy,
            self._subject,
            layout.columns(layout.stack(labels, sets), layout.stack(*pushes, self._key)),
        )
        self._on_click(self._button, self._explain)
        self._on_change([self._row, self._method], self._clear)

    def offer(
        self, results: Results, dataset: str, repeat: int, pair: MethodPair, places: Ints
    ) -> None:
        """Let the reader choose among these rows of the pair, of which there is at least one."""
        names, fold = [side.method for side in pair.sides], int(pair.folds[places[0]])
        own = [name for name in names if is_least_cost(results, dataset, name, repeat, fold)]
        rows = [
            (pair.row_names(pair.rows[p]), (int(pair.folds[p]), int(pair.rows[p]))) for p in places
        ]
        with self._guard(), self._quietly():
            self._clear()
            if self._explainer is None or self._explainer.results is not results:
                self._explainer = Explainer(results)
            self._dataset, self._repeat = dataset, repeat
            layout.offer(self._row, rows)
            layout.offer(self._method, layout.titled(own) or [("a separate LeastCost", "")])

    def _clear(self) -> None:
        self._forget()
        for each in (self._subject, self._key, *self._tables):
            each.value = ""

    def _explain(self) -> None:
        if self._explainer is not None:
            self._clear()
            cell = self._dataset, self._method.value or None, self._repeat
            work = partial(self._explainer.explain, *cell, *self._row.value)
            self._in_background("Fitting to this fold's training rows…", work, self._draw)

    def _draw(self, found: Explained) -> None:
        self._subject.value = message(found.subject, "note" if found.is_own else "warning")
        tables = found.explanation.tables()
        for place, (title, table) in zip(self._tables, tables.items(), strict=False):
            if "row" in table:
                table["row"] = [found.row_names(int(row)) for row in table["row"]]
            html = layout.table(list(table.columns), table.to_numpy().tolist())
            place.value = f'<div class="gb-why">{layout.block(title, "caption")}{html}</div>'
        has_rows = any("row" in table for table in tables.values())
        self._key.value = layout.block(_KEY, "hint") if has_rows else ""
