"""Noticing that of training and test data only one has been standardised or normalised."""

import re
import zlib
from dataclasses import replace
from itertools import compress

import numpy as np

from glebridge._arrays import Bools, Floats, Matrix, as_dense
from glebridge._wording import shown
from glebridge.data.header import Header, Scale, feature_widths, indexed
from glebridge.errors import DataError, Notice

_MOST_COLUMNS = 100
_MOST_ROWS = 5000
_ENOUGH_ROWS = 10
_LONG_TAIL = 4  # standard deviations
_SCALING_FILTER = re.compile(
    r"-weka\.filters\.unsupervised\.attribute\.(Standardize|Normalize|Center)"
)


def with_scales(header: Header, X: Matrix, same_scale: bool = False) -> Header:
    """Note the spread of some numeric features. Files with the same columns get the same ones."""
    columns, widths = indexed(header.attributes), feature_widths(header)
    is_numeric = columns.each(lambda each: each.kind == "numeric") & (widths > 0)
    numeric, named = np.flatnonzero(is_numeric), compress(columns.names, is_numeric.tolist())
    marks = [zlib.crc32(name.encode("utf-8", "surrogatepass")) for name in named]
    chosen = numeric[np.argsort(marks, kind="stable")[:_MOST_COLUMNS]]
    names = [columns.names[column] for column in chosen]
    sample = as_dense(X[:: X.shape[0] // _MOST_ROWS + 1][:, widths.cumsum()[chosen] - 1])
    scales = []
    for name, column in zip(names, sample.T, strict=True):
        values = column[abs(column) < 1e100]  # neither missing nor so large that squares overflow
        if len(values) > 1:
            figures = values.mean(), values.std(ddof=1), values.min(), values.max()
            scales.append(Scale(name, len(values), *(float(f"{each:.6g}") for each in figures)))
    noted = replace(header.read_notes, scales=tuple(scales), same_scale=bool(same_scale))
    return replace(header, read_notes=noted)


def check_scales(origin: object, own: Header, training: Header) -> None:
    """Refuse rows if their relation or the spread of their features shows another scale."""
    if own.read_notes.same_scale or training.read_notes.same_scale:
        return
    filters = {*_SCALING_FILTER.findall(own.relation)} - {
        *_SCALING_FILTER.findall(training.relation)
    }
    found = _difference(own, training)
    if filters and not _is_scaled(training):
        found = (
            f"its relation shows that Weka's {min(filters)} filter was applied, and the training "
            "data's does not"
        )
    if found:
        raise DataError(
            f"{origin}: {found}, so predictions would be wrong. Use the raw files, or filter both "
            "in one batch (Weka's -b); "
            + Notice.naming("if they are on one scale, say so with {same_scale=True}")
        )


def _is_scaled(header: Header) -> bool:
    figures = [scale[1:] for scale in header.read_notes.scales if scale.deviation]
    return bool(figures) and _looks(np.array(figures).T)[0] is not None


def _difference(own: Header, training: Header) -> str | None:
    """Mere drift does not count: one side must look scaled, and the other quite unlike it."""
    known = {scale.name: scale for scale in training.read_notes.scales if scale.deviation}
    pairs = [(scale, known[scale.name]) for scale in own.read_notes.scales if scale.name in known]
    if not pairs:
        return None
    ours, theirs = (np.array([pair[side][1:] for pair in pairs]).T for side in (0, 1))
    wide, narrow = np.maximum(ours[2], theirs[2]), np.minimum(ours[2], theirs[2])
    differs = (abs(ours[1] - theirs[1]) > wide) | ((wide > 3 * narrow) & (narrow > 0))
    if _looks(ours)[0] is None:
        differs &= ~_differ_in_their_tails(ours, theirs)
    enough = min(ours[0].max(), theirs[0].max()) >= _ENOUGH_ROWS
    for side, other, who in [
        (ours, theirs, "its features look"),
        (theirs, ours, "the training data's features look"),
    ]:
        exact, rough = (how if how not in _looks(other) else None for how in _looks(side))
        how = exact if differs.mean() > 0.25 and (enough or side is ours) else None
        if how := how or (rough if enough and differs.mean() > 0.5 else None):
            here, there = pairs[int(differs.argmax())]
            return (
                f"only {who} {how}: {shown(here.name)} runs from {here.low:g} to {here.high:g} "
                f"here, but from {there.low:g} to {there.high:g} in the training data"
            )
    return None


def _differ_in_their_tails(ours: Floats, theirs: Floats) -> Bools:
    """Columns whose long tail in training makes the spread a matter of chance, and start alike."""
    _, mean, deviation, low, high = theirs
    is_long = np.array([high - mean, mean - low]) > _LONG_TAIL * deviation
    return np.asarray((is_long & (abs(ours[3:] - theirs[3:]) < deviation / 10)).any(axis=0))


def _looks(scales: Floats) -> tuple[str | None, str | None]:
    """How these columns were scaled: by their own figures, and by those of similar rows."""
    count, mean, deviation, low, high = scales
    is_one = np.minimum(abs(deviation - 1), abs(deviation * np.sqrt(1 - 1 / count) - 1)) < 1e-3
    exact = {
        "standardised": (abs(mean) < 1e-3) & is_one,  # by n − 1 as Weka divides, or by n
        "normalised": (low == 0) & (high == 1),
    }
    rough = {
        "standardised": (abs(mean) < 0.5) & (deviation > 0.5) & (deviation < 2) & (low < 0),
        "normalised": (low > -high / 2) & (high < 1.5) & (high > low),
    }
    by_itself, in_batch = (
        next((how for how, fits in tests.items() if fits.mean() >= 0.8), None)
        for tests in (exact, rough)
    )
    return by_itself, in_batch
