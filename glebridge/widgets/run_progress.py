"""How far each method has come on each dataset, and what went wrong."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from glebridge._tables import html_table
from glebridge._wording import counted
from glebridge.errors import Notice
from glebridge.experiments import Results
from glebridge.widgets.layout import block
from glebridge.widgets.view import message

_METRIC = "example_f1"
_SIGNS = {"done": "●", "failed": "✕", "timeout": "◔", "pending": "○"}
_MOST_SIGNS = 10
_MOST_FAILURES = 8


def progress_html(results: Results) -> str:
    """A sign for each fit, and the mean of those that are done unless one has failed."""
    cells = results.cells()  # before the values, so that no finished fit lacks its own
    means = results.to_frame(_METRIC, pooled=False).groupby(["method", "dataset"])["value"].mean()
    statuses = cells.groupby(["method", "dataset"])["status"].agg(list).to_dict()
    rows = [list(map(escape, ["Method", *results.datasets]))]
    for method in results.methods:
        row = [escape(method)]
        for dataset in results.datasets:
            if (method, dataset) not in statuses:
                row.append('<span class="gb-hint">left out</span>')
                continue
            kinds, mean = set(statuses[method, dataset]), f"{means[method, dataset]:.4f}"
            value = f" {mean}" if kinds == {"done"} else ""
            if kinds == {"done", "pending"}:
                value = f' <i class="gb-hint">{mean} so far</i>'
            row.append(_signs(statuses[method, dataset]) + value)
        rows.append(row)
    key = "● done, ○ to do, ✕ failed, ◔ out of time. The numbers are mean example-based F1."
    return html_table(rows, "gb-prose gb-progress") + block(key, "caption")


def unfinished_html(results: Results) -> str:
    """A note of the fits that are still to do, if there are any."""
    statuses = results.statuses()
    if pending := statuses["pending"]:
        return message(
            f"Not complete: {pending:,} of {statuses.total():,} fits are still to do.", "note"
        )
    return ""


def troubles_html(results: Results, notes: Sequence[str]) -> str:
    """Each distinct failure once, and then the notes."""
    cells = results.cells()
    bad = cells[cells["status"].isin(["failed", "timeout"])]
    shown = [
        message(
            f"{method} has no result for {counted(len(group), 'split')} of "
            f"{', '.join(dict.fromkeys(group['dataset']))}: " + group["error"].iloc[0],
            "error",
        )
        for (method, _), group in bad.groupby(["method", "error"], sort=False)
    ]
    if (more := len(shown) - _MOST_FAILURES) > 0:
        shown[_MOST_FAILURES:] = [block(f"The report lists {more} more failures.", "hint")]
    if notes:
        shown.append(message(Notice("\n").join(notes), "warning"))
    return "".join(shown)


def _signs(statuses: list[str]) -> str:
    counts = Counter(statuses)
    if len(statuses) > _MOST_SIGNS:
        signs = [(kind, f"{counts[kind]}{sign} ") for kind, sign in _SIGNS.items() if counts[kind]]
    else:
        signs = [(kind, _SIGNS[kind]) for kind in statuses]
    return "".join(f'<span class="gb-sign-{kind}">{sign}</span>' for kind, sign in signs)
