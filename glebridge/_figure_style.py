"""What every figure shares: colours, literal text and saving. Importing it loads no Matplotlib."""

import io
import threading
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which show on white and on black.
BLUE, ORANGE, RED, GREY = "#0072B2", "#E69F00", "#D55E00", "#777777"
COLOURS = BLUE, ORANGE, "#009E73", RED, "#56B4E9", "#CC79A7", GREY
# The keywords for any text that holds a user's name, so that "$x$" is not taken for mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 9}
# Matplotlib's settings belong to the whole process, and views draw on threads of their own.
_SAVING = threading.RLock()


def figure_bytes(figure: "Figure", kind: str, *, salt: str | None = None) -> bytes:
    """The figure as "svg" or "pdf". Text stays text, and no font is of Type 3.

    With a `salt`, an SVG is the same each time, and its IDs may clash with others' in a page.
    """
    from matplotlib import rc_context

    stream = io.BytesIO()
    with (
        _SAVING,
        rc_context({"svg.fonttype": "none", "svg.hashsalt": salt, "pdf.fonttype": 42}),
        warnings.catch_warnings(),
    ):
        if kind == "svg":  # whoever shows it finds fonts for any script
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not supp")
        figure.savefig(stream, format=kind, dpi=150, metadata={"Date": None} if salt else None)
    return stream.getvalue()


def tidy(axes: "Axes", *, grid: bool = True) -> None:
    """Small tick labels, and no frame at the top and on the right."""
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    if grid:
        axes.grid(color="#888888", alpha=0.2)


def add_legend(
    figure: "Figure", marks: "Sequence[Artist]", texts: list[str], **options: Any
) -> None:
    """Texts are set afterwards, since a legend drops one that starts with an underscore."""
    legend = figure.legend(marks, ["-"] * len(texts), frameon=False, **options)
    for entry, text in zip(legend.get_texts(), texts, strict=True):
        entry.set(text=text, **LITERAL)
