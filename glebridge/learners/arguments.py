"""Checking the arguments that every estimator of ours takes: features, groups and a seed."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from glebridge._arrays import Ints, Matrix
from glebridge._checks import column_names
from glebridge._wording import listed, nearest_hint, shown
from glebridge.data import Dataset, Header, is_id_name, parse_number
from glebridge.errors import DataError, Notice, OptionError

Seed = int | np.random.RandomState | None

_FEWEST_IDS = 10
_LARGEST_FEATURE = 1e100  # its square, summed over all cells, is still a number


def make_rng(random_state: Seed) -> np.random.Generator:
    try:
        source = check_random_state(random_state)
    except ValueError:
        raise OptionError(
            f"random_state must be a whole number from 0 to 2**32 - 1 or None; got {random_state!r}"
        ) from None
    return np.random.default_rng(source.randint(2**31, size=4))


def checked_features(estimator: Any, X: Any, *, reset: bool) -> Matrix:
    """X as float64, an array or canonical CSR, with its columns recorded or checked."""
    dataset = X if isinstance(X, Dataset) else None
    if dataset is not None and not dataset.shape[1]:
        raise DataError(
            f"{dataset.source or dataset.name}: no feature is numeric or nominal. "
            + Notice.naming("To learn from a string column, name it in {text_features}")
        )
    try:
        X = validate_data(
            estimator,
            X if dataset is None else dataset.X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite=False,
        )
    except (TypeError, ValueError):
        _refuse_words(X)
        raise
    if sparse.issparse(X):
        # Built anew so that the indices are the 32-bit ones that LIBSVM and the trees insist on.
        X = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape, copy=True)
        X.sum_duplicates()
    values = X.data if sparse.issparse(X) else X
    if (values > _LARGEST_FEATURE).any() or (values < -_LARGEST_FEATURE).any():
        rows, columns = (abs(X) > _LARGEST_FEATURE).nonzero()
        row, column = rows[0], columns[0]
        where = f"X[{row}, {column}]"
        if dataset is not None:
            name = dataset.encoded_names[column]
            where = f"{dataset.source or dataset.name}: {name!r} in row {row + 1}"
        raise DataError(
            f"{where} is {X[row, column]:g}, but a feature must be missing or a finite number "
            f"within ±{_LARGEST_FEATURE:g}"
        )
    least = 1 / _LARGEST_FEATURE
    if reset and not ((values > least) | (values < -least)).any() and (abs(values) > 0).any():
        raise DataError(f"every feature is within ±{least:g}; give them in a smaller unit")
    return X


def _refuse_words(X: Any) -> None:
    """Name the first column, other than of categories, that has a word, a list or a date."""
    try:
        frame = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)
    except (TypeError, ValueError):  # it is no table at all
        return
    for name, column in frame.select_dtypes(exclude=["number", "bool", "category"]).items():
        for cell in column.dropna():
            is_word = isinstance(cell, str) and parse_number(cell) is None
            if is_word or isinstance(cell, date | list | np.ndarray):
                raise DataError(
                    f"column {name!r} of X holds {shown(str(cell))}, not a number. For text, use "
                    "Dataset.from_frame with text_features=; for categories, give the column the "
                    "type 'category' before fit"
                ) from None


def with_categories(X: Any, y: Any) -> Any:
    """A frame that has categories as a Dataset, which encodes them. Anything else as it is."""
    names = column_names(X)
    kinds = set(map(str, getattr(X, "dtypes", ()))) if names and y is not None else ()
    if not names or not any(kind.lower().startswith(("categor", "enum")) for kind in kinds):
        return X
    _refuse_words(X)
    data = Dataset.from_frame(X, [], as_feature=list(map(str, names)))
    labels = Dataset.from_arrays(np.empty((len(data), 0)), y)
    columns = data.header.attributes + labels.header.attributes
    places = tuple(range(len(data.header.attributes), len(columns)))
    header = replace(data.header, attributes=columns, label_columns=places)
    return replace(data, header=header, Y=labels.Y)


def rows_like(X: Any, header: Header) -> Any:
    """A Dataset of a frame's or a list's rows, if the model's columns need more than numbers."""
    texts, names = header.text_features, {str(name): name for name in column_names(X) or ()}
    if not (texts or names):
        return X
    wanted = [*texts, *(attribute.name for attribute, _ in header.encoding)]
    if names.keys() >= set(wanted) and (texts or names.keys() != set(header.encoded_names)):
        return Dataset.from_frame(X[[names[name] for name in wanted]], like=header)
    if not texts:
        is_plain = wanted == header.encoded_names or len(names) == len(header.encoded_names)
        if is_plain or names.keys().isdisjoint(wanted):
            return X
    is_column = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    if len(wanted) == 1 and is_column and all(isinstance(t, str) or pd.isna(t) is True for t in X):
        return Dataset.from_frame(pd.DataFrame({wanted[0]: list(X)}, dtype=object), like=header)
    lacking = [name for name in wanted if name not in names]
    or_list = ", or as a list of strings" if len(wanted) == 1 else ""
    raise DataError(
        f"the new rows lack {listed(lacking)}, which the model learned from; give them as a "
        f"Dataset or a DataFrame{or_list}"
    )


def refuse_ids(X: Any) -> None:
    """A Dataset would carry such a column along, but all of a frame's columns are features."""
    for name in column_names(X) or ():
        if not (isinstance(name, str) and is_id_name(name)):
            continue
        values = np.asarray(X[name])
        if values.dtype.kind in "iu" and len(np.unique(values)) == len(values) >= _FEWEST_IDS:
            raise DataError(
                f"the column {shown(name)} only numbers the rows, and could give their labels "
                "away; leave it out. To learn from it, use Dataset.from_frame with as_feature"
            )


def group_numbers(groups: Any, n_rows: int, name: str = "the training data") -> Ints:
    """Each row's group as a number, in the order of the values, as scikit-learn numbers them."""
    if np.ndim(groups) != 1 or len(groups) != n_rows:
        raise DataError(
            f"{name} has {n_rows} rows, so groups needs as many values, or the name of a "
            f"Dataset's column; got the shape {np.shape(groups)}"
        )
    values = pd.Series(groups).to_numpy(object)
    cleaned = pd.Series([(v.strip() or None) if isinstance(v, str) else v for v in values])
    if (missing := cleaned.isna()).any():
        raise DataError(f"{name}: row {missing.argmax() + 1} has no group, but every row needs one")
    numbers = pd.to_numeric(cleaned, errors="coerce")
    if numbers.dtype.kind in "iu" or (numbers.abs() < 2**53).all():  # 9 is 9.0, and is before 10
        cleaned = numbers
    return np.asarray(pd.factorize(cleaned, sort=True)[0])


def take_groups(data: Dataset, groups: Any) -> tuple[Dataset, Ints]:
    """The rows without the column that `groups` may name, and their `group_numbers`."""
    if isinstance(groups, str):
        groups, data = _column(data, groups), data.without([groups])
    return data, group_numbers(groups, len(data), data.name)


def _column(data: Dataset, name: str) -> Any:
    if name in data.label_names or name in data.header.text_features:
        role = "a label" if name in data.label_names else "a text feature"
        raise OptionError(f"{shown(name)} is {role} of {data.name}, so it cannot give the groups")
    if name not in data.feature_names:
        hint = nearest_hint(name, data.feature_names)
        raise DataError(f"{data.name} has no column {shown(name)} to take groups from{hint}")
    if name in data.text:
        return data.text[name]
    return data.to_frame()[name].to_numpy(object)
