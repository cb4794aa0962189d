"""What an estimator gets for a dataset's features: the Dataset, a matrix or a DataFrame."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from glebridge._wording import listed, warn
from glebridge.data import Dataset
from glebridge.learners.base import MultiLabelLearner
from glebridge.learners.text import Vocabulary


def input_for(model: Any, data: Dataset, as_frame: bool) -> Any:
    if isinstance(model, MultiLabelLearner):
        return data
    if as_frame or named_selections(model):
        names = data.feature_names
        if not as_frame:  # a remainder must not bring an ID in
            unasked = {*data.text} - {*data.header.text_features, *_named(model)}
            names = [name for name in names if name not in unasked]
        frame = data.to_frame()[names]
        strings = [each.name for each in data.header.attributes if each.kind == "string"]
        return frame.fillna(dict.fromkeys(strings, ""))  # TfidfVectorizer refuses a missing text
    takes_sparse = hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.sparse
    return data.X.toarray() if data.is_sparse and not takes_sparse else data.X.copy()


def vocabularies_for(model: Any, train: Dataset, as_frame: bool) -> list[Vocabulary]:
    """What `with_words` needs to put the text features in `X`, for an estimator that gets `X`."""
    if as_frame or named_selections(model):
        return []
    return [Vocabulary.fit(train, column) for column in train.header.text_features]


def warn_of_unseen_text(model: Any, data: Dataset) -> None:
    """Warn if an estimator selects columns by name, and a text feature is not among them."""
    unseen, selections = list(data.header.text_features), named_selections(model)
    if selections:
        is_open = any(not isinstance(each, str) for each in selections)
        is_open |= _first_step(model).remainder != "drop"
        if not is_open and (unseen := [name for name in unseen if name not in selections]):
            warn(f"it learns without the text in {listed(unseen)}, which it does not select")


def _first_step(model: Any) -> Any:
    """What the features reach first, inside pipelines and scikit-learn's wrappers."""
    if isinstance(model, Pipeline):
        steps = (step for _, step in model.steps if step not in (None, "passthrough"))
        return _first_step(next(steps, None))
    is_wrapper = type(model).__module__.startswith(("sklearn.model_selection", "sklearn.multi"))
    return _first_step(getattr(model, "estimator", None)) if is_wrapper else model


def named_selections(model: Any) -> list[Any]:
    """The columns that its first step selects, if it does so in a way that needs a DataFrame."""
    first = _first_step(model)
    if not isinstance(first, ColumnTransformer):
        return []
    chosen = [
        each
        for _, _, columns in first.transformers
        for each in (columns if np.ndim(columns) else [columns])
    ]
    return chosen if any(isinstance(each, str | make_column_selector) for each in chosen) else []


def _named(model: Any) -> list[str]:
    return [each for each in named_selections(model) if isinstance(each, str)]
