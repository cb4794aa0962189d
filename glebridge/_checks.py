"""Checks of the arrays and options that users hand in.

Tables come first, then the labels, scores and weights that they hold, then options.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from glebridge._arrays import Bools, Floats, Matrix
from glebridge._wording import listed
from glebridge.errors import DataError, Notice, Option, OptionError

_Value = TypeVar("_Value")

PROBABILITY_RULE = "a probability must be from 0 to 1; scores cannot stand in for probabilities"
TRUTH_WORDS = {"false": 0.0, "no": 0.0, "true": 1.0, "yes": 1.0}


def as_floats(values: Any, name: str, *, copy: bool = True) -> Floats:
    """Return an array, a sparse matrix or a DataFrame as a dense float64 array."""
    try:
        if hasattr(values, "iloc"):  # pandas turns its own missing values into NaN
            values = np.asarray(values.astype("float64"), order="C" if copy else "K")
        dense = values.toarray() if sparse.issparse(values) else values
        return np.array(dense, dtype=np.float64) if copy else np.asarray(dense, dtype=np.float64)
    except (TypeError, ValueError) as error:
        if (truths := _from_words(values)) is not None:
            return truths
        hint = ""
        if name != "X" and _is_list_for_each_row(values):
            hint = (
                ". If it lists each row's labels, make a column for each label with "
                "scikit-learn's MultiLabelBinarizer"
            )
        raise DataError(f"{name} must hold numbers: {error}{hint}") from None


def _from_words(values: Any) -> Floats | None:
    """Read a table with words such as "TRUE" and "FALSE", as OpenML gives labels."""

    def meaning(cell: Any) -> Any:
        word = cell.decode() if isinstance(cell, bytes) else cell
        return TRUTH_WORDS.get(word.lower(), word) if isinstance(word, str) else word

    try:
        if hasattr(values, "iloc"):
            values = values.astype(object).where(values.notna(), np.nan)
        return np.array(np.frompyfunc(meaning, 1, 1)(np.array(values, object)), np.float64)
    except (TypeError, ValueError):
        return None


def _is_list_for_each_row(values: Any) -> bool:
    is_rows = isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1
    return is_rows and all(isinstance(row, list | tuple | set | np.ndarray) for row in values)


def as_table(values: Matrix, name: str, shape: tuple[int, ...] | None = None) -> Floats:
    """Return `values` as a dense table of numbers, with a row per instance."""
    table = as_floats(values, name, copy=False)
    if table.ndim != 2 or table.size == 0:
        raise DataError(
            f"{name} must have a row per instance and a column per label; "
            f"its shape is {table.shape}"
        )
    if shape is not None and table.shape != shape:
        raise DataError(f"{name} has shape {table.shape}, but the labels have shape {shape}")
    return table


def as_columns(output: Matrix) -> Matrix:
    """Make a column of the vector that scikit-learn predicts for a single label."""
    return output if sparse.issparse(output) or np.ndim(output) != 1 else np.c_[output]


def column_names(table: Matrix) -> list[Any] | None:
    """The columns of a DataFrame; None for a table without names."""
    return list(table.columns) if hasattr(table, "columns") else None


def column_titles(table: Any) -> list[str] | None:
    """`column_names` as text for a header; None also for columns that are just numbered."""
    is_numbered = type(getattr(table, "columns", None)).__name__ == "RangeIndex"
    return None if is_numbered else list(map(str, column_names(table) or ())) or None


def lined_up(table: Matrix, names: Sequence[Any] | None) -> Matrix:
    """A DataFrame with just these columns is put in their order; any other table is unchanged.

    One that has only some of the names is taken by position, unless they show that to be wrong.
    """
    own = column_names(table)
    if own is None or names is None or len(own) != len(names):
        return table
    if len(set(own)) == len(own) and set(own) == set(names):
        return table[list(names)]
    known = set(names)
    for name, expected in zip(own, names, strict=True):
        if isinstance(name, str) and name != expected and name in known:
            raise DataError(
                f"a DataFrame has the column {name!r} in the place of {expected!r}, and cannot be "
                "matched by name because its other columns are not the labels"
            )
    return table


def per_label(
    values: Any, name: str, shape: tuple[int, ...], label_names: Sequence[str] | None
) -> Floats:
    """Copy a table for a dataset. Unlike for `lined_up`, a DataFrame must name every label."""
    names = column_titles(values)
    if names is not None and label_names is not None:
        seen = Counter(names)
        if absent := [label for label in label_names if not seen[label]]:
            raise DataError(f"{name} has no column for label {listed(absent)}")
        if twice := [label for label in label_names if seen[label] > 1]:
            raise DataError(f"{name} has two columns for label {listed(twice)}")
        positions = {title: column for column, title in enumerate(names)}
        values = getattr(values, "iloc", values)[:, [positions[label] for label in label_names]]
    array = as_floats(values, name)
    if array.shape != shape:
        is_turned = array.shape[1:] == shape[:1] != array.shape[:1]
        raise DataError(
            f"{name} has shape {array.shape}, but there are {shape[0]} rows and {shape[1]} labels"
            + (f"; transpose it, as in {name}.T" if is_turned else "")
        )
    return array


def first_cell(bad: Bools) -> tuple[int, int] | None:
    return divmod(int(bad.argmax()), bad.shape[1]) if bad.any() else None


def refuse_cells(bad: Bools, table: Floats, name: str, rule: str) -> None:
    """Raise an error that names the first cell of `table` for which `bad` holds."""
    if cell := first_cell(bad):
        raise DataError(f"{name}{list(cell)} is {table[cell]:g}, but " + rule)


def known_rows(Y: Floats) -> Bools:
    """The rows whose labels are all known. Whatever leaves out the others asks here."""
    return np.asarray(~np.isnan(Y).any(axis=1))


def first_bad_label(Y: Floats) -> tuple[int, int] | None:
    """Find the first cell that is not 0, 1 or NaN."""
    return first_cell((Y != 0) & (Y != 1) & ~np.isnan(Y))


def check_labels(Y: Any, n_rows: int, label_names: Sequence[str]) -> Floats:
    labels = per_label(Y, "Y", (n_rows, len(label_names)), label_names)
    if cell := first_bad_label(labels):
        raise DataError(
            f"Y[{cell[0]}, {cell[1]}] (label {label_names[cell[1]]!r}) is {labels[cell]:g}; "
            "labels must be 0, 1, or NaN for unknown"
        )
    return labels


def is_label_table(values: Any) -> bool:
    """Whether this is what `as_labels` gives, which needs no second check."""
    return (
        type(values) is np.ndarray and values.dtype == bool and values.ndim == 2 and values.size > 0
    )


def as_labels(values: Matrix, name: str, shape: tuple[int, ...] | None = None) -> Bools:
    if is_label_table(values) and shape in (None, values.shape):
        return np.array(values)
    table = as_table(values, name, shape)
    refuse_cells(np.isnan(table), table, name, "rows with unknown labels cannot be scored")
    refuse_cells((table != 0) & (table != 1), table, name, "a label must be 0 or 1")
    return table.astype(bool)


def as_scores(values: Matrix, shape: tuple[int, ...]) -> Floats:
    if is_list_by_label(values):
        values = join_by_label(values, shape)
    table = as_table(values, "scores", shape)
    refuse_cells(np.isnan(table), table, "scores", "a score must be a number")
    return table


def as_probabilities(values: Matrix, shape: tuple[int, ...]) -> Floats:
    """A table of chances. One that a sum's rounding took just past 0 or 1 is brought back."""
    if is_list_by_label(values):
        values = join_by_label(values, shape)
    table = as_table(values, "probabilities", shape)
    refuse_cells(~is_probability(table), table, "probabilities", PROBABILITY_RULE)
    return np.clip(table, 0, 1)


def is_probability(values: Floats) -> Bools:
    return (values >= -1e-9) & (values <= 1 + 1e-9)


def is_list_by_label(scores: Any) -> bool:
    """Whether this is a table for each label, as from a forest, and not a list of rows."""
    return isinstance(scores, list | tuple) and {getattr(t, "ndim", 1) for t in scores} == {2}


def join_by_label(
    tables: Sequence[Any], shape: tuple[int, ...], always: Bools | None = None
) -> Floats:
    """Each label's chance of 1, from its table of the chances of 0 and 1.

    A label that was constant in training has just a column of ones. `always` says for each
    label whether that constant would be 1.
    """
    if len(tables) != shape[1]:
        raise DataError(f"scores is a list of {len(tables)} arrays for {shape[1]} labels")
    scores, constant = np.zeros(shape), []
    for label, given in enumerate(tables):
        table = as_table(given, f"scores[{label}]")
        if table.shape == (shape[0], 2):
            scores[:, label] = table[:, 1]
        elif table.shape == (shape[0], 1) and np.allclose(table, 1):
            constant.append(label)
        else:
            raise DataError(
                f"scores[{label}] has shape {table.shape}, but must hold the chances of 0 and of 1 "
                f"for {shape[0]} rows, or a column of ones for a label that was constant"
            )
    if always is not None:
        scores[:, constant] = always[constant]
    elif constant:
        raise DataError(
            f"label {constant[0]} had one class in training, and the scores do not say which"
        )
    return scores


def as_amounts(values: Matrix, name: str, shape: tuple[int, ...]) -> Floats:
    """Return a table of costs or counts."""
    table = as_table(values, name, shape)
    refuse_cells(~np.isfinite(table) | (table < 0), table, name, "it must be a number, 0 or more")
    return table


def check_weights(weights: Any, n_rows: int, name: str = "weights") -> Floats | None:
    """A copy of the weights as a dataset keeps them: they may be None, or all zero."""
    if weights is None:
        return None
    array = as_floats(weights, name)
    if array.shape != (n_rows,):
        raise DataError(f"{name} has shape {array.shape}, but there are {n_rows} rows")
    bad = ~np.isfinite(array) | (array < 0)
    if bad.any():
        row = int(bad.argmax())
        raise DataError(f"{name}[{row}] is {array[row]:g}, but it must be a number, 0 or more")
    return array


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """Weights to compute with: ones by default, and never all zero."""
    weights = check_weights(sample_weight, n_rows, "sample_weight")  # contiguous, as LIBSVM needs
    if weights is None:
        return np.ones(n_rows)
    if not weights.any():
        raise DataError("every row's weight is zero")
    return weights


def as_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """Take one name for a list of one, and not for its letters."""
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(map(str, names)))


def is_auto(value: object) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")


def choice(
    name: str | Option, value: Any, allowed: Sequence[_Value], auto: _Value | None = None
) -> _Value:
    """Return `value` if it is allowed; "auto" is allowed too when `auto` says what it means."""
    if auto is not None and is_auto(value):
        return auto
    for option in allowed:
        if np.isscalar(value) and value == option:
            return option
    options = ", ".join(map(repr, allowed if auto is None else ["auto", *allowed]))
    raise OptionError(Notice(name, f" must be one of {options}; got {value!r}"))


def number(
    name: str | Option, value: Any, *, least: float = -math.inf, strict: bool = False
) -> float:
    """Return `value` if it is a finite number from `least` up, or above it when `strict`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if math.isfinite(result) and (result > least if strict else result >= least):
            return result
    bound = "" if least == -math.inf else f" above {least:g}" if strict else f", {least:g} or more"
    raise OptionError(Notice(name, f" must be a number{bound}; got {value!r}"))


def whole(name: str | Option, value: Any, *, least: int = 1) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise OptionError(Notice(name, f" must be a whole number, {least} or more; got {value!r}"))


def candidates(
    name: str, value: Any, auto: Sequence[float], *, strict: bool = False
) -> list[float]:
    """The values to try for an option that is "auto", a number or a list of numbers."""
    if is_auto(value):
        return list(auto)
    values = list(value) if np.ndim(value) == 1 and len(value) else [value]
    return [number(name, each, least=0, strict=strict) for each in values]


def check_n_jobs(value: Any) -> None:
    if value is not None and (not isinstance(value, Integral) or value == 0):
        raise OptionError(f"n_jobs must be a number of workers, or -1 for all cores; got {value!r}")
