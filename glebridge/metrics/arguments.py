"""What the docstrings of the measures share."""

from inspect import cleandoc
from typing import Any

from glebridge._wording import shared_docs

MINING = 'Tsoumakas, Katakis and Vlahavas, "Mining Multi-label Data", 2010.'
GLE = """Lo, Lin and Wang, "Generalized k-Labelsets Ensemble for Multi-Label and Cost-Sensitive
Classification", IEEE TKDE 26(7), 2014."""
CLEMS = """Huang and Lin, "Cost-Sensitive Label Embedding for Multi-Label Classification",
Machine Learning 106, 2017."""

documented = shared_docs(
    truth="""
        truth : array, sparse matrix or DataFrame of shape (N, K)
            The true labels, 0 or 1. Other DataFrames with the same columns are matched by name.""",
    predicted="""
        predicted : array, sparse matrix or DataFrame of shape (N, K)
            The predicted labels, 0 or 1.""",
    scores="""
        scores : array, sparse matrix or DataFrame of shape (N, K), or list of K arrays
            Higher means more likely. The list is what a forest's `predict_proba` gives.""",
    probabilities="""
        probabilities : array, sparse matrix or DataFrame of shape (N, K), or list of K arrays
            Each label's chance, from 0 to 1, as `predict_proba` gives it.""",
    n_bins="""
        n_bins : int, default=10
            The number of bins, of equal width. Each includes its upper edge, and the first 0.""",
    counts="""
        counts : array of shape (N, K)
            How many people gave each tag; above 0 wherever the label is present.""",
    amounts="""
        counts : array of shape (N, K), default=None
            Tag counts, which `costs_from_counts` turns into costs.
        costs : array of shape (N, K), default=None
            The cost of a mistake in each entry, in place of `counts`.""",
    sample_weight="""
        sample_weight : array of shape (N,), default=None
            Each row's weight, 0 or more. By default all weigh 1.""",
    unknown_labels="""
        unknown_labels : {"refuse", "drop", "skip"}, default="refuse"
            NaN in the truth is an error, or leaves its row out, or leaves just that entry out.""",
    convention="""
        convention : {"meka", "mulan", "sklearn", "glebridge-0.3"}, default=None
            Treat ties and empty sets as that library does, and so give its own values.""",
    loss="Returns\n-------\nfloat\n    From 0 to 1; lower is better.",
    gain="Returns\n-------\nfloat\n    From 0 to 1; higher is better.",
    mining=f"References\n----------\n{MINING}",
    gle=f"References\n----------\n{GLE}",
    clems=f"References\n----------\n{CLEMS}",
)


def set_help(measure: Any, definition: str, source: str) -> None:
    """Give a callable object a docstring of its own, around that of its `__call__`."""
    text = f"{definition}\n\n{cleandoc(measure.__call__.__doc__)}\n\nReferences\n----------\n"
    object.__setattr__(measure, "__doc__", text + source)
