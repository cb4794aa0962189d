"""Text for the views: users' names cut to fit, and tables as HTML."""

from collections.abc import Sequence
from html import escape

from glebridge._tables import one_line


def shortened(name: str, most: int = 28) -> str:
    """One line, cut in the middle, since names often share their start.

    >>> shortened("Instrument_-_Electric_Guitar_(clean)", 21)
    'Instrument…ar_(clean)'
    """
    name, half = one_line(name), (most - 1) // 2
    return name if len(name) <= most else f"{name[:half]}…{name[-half:]}"


def few_of(names: Sequence[str], most: int) -> str:
    """HTML for the first few labels' names, and for the others behind a click.

    >>> few_of("abcd", 2), few_of([], 2)
    ('a, b <details class="gb-more"><summary>and 2 more</summary> c, d</details>', 'no label')
    """
    first, others = (
        escape(", ".join(map(one_line, part))) for part in (names[:most], names[most:])
    )
    if len(names) <= most:
        return first or "no label"
    more = f"<summary>and {len(names) - most} more</summary>"
    return f'{first} <details class="gb-more">{more} {others}</details>'
