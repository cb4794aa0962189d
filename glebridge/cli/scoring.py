"""The command that scores a file of predictions."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glebridge.cli.arguments import Counts, CountsEncoding, Encoding, Json, Labels, read
from glebridge.cli.console import say, show_table
from glebridge.errors import DataError

if TYPE_CHECKING:
    from glebridge._arrays import Floats
    from glebridge.arff import Dataset


def score(
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="The file with the true labels.")],
    predicted: Annotated[
        Path, typer.Argument(metavar="PREDICTED", help="The same rows with predicted labels.")
    ],
    scores: Annotated[
        Path | None, typer.Option(metavar="SCORES.arff", help="Scores, for the ranking measures.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="See `glebridge metrics`. Repeatable; by default all."),
    ] = None,
    convention: Annotated[
        str | None,
        typer.Option(metavar="meka|mulan", help="Treat ties and empty sets as that library does."),
    ] = None,
    labels: Labels = None,
    counts: Counts = None,
    encoding: Encoding = "utf-8",
    counts_encoding: CountsEncoding = None,
    as_json: Json = False,
) -> None:
    """Measure predictions against the truth."""
    import numpy as np

    from glebridge.metrics import evaluate

    actual = read(truth, labels, counts=counts, encoding=encoding, counts_encoding=counts_encoding)
    # What glebridge writes is UTF-8, whatever the input was.
    guessed = _predictions(read(predicted, actual.header, encoding="utf-8"), actual)
    values = None if scores is None else _scores(scores, actual)
    known = ~np.isnan(actual.Y).any(axis=1)
    if not known.any():
        raise DataError(f"{truth}: every row has unknown labels, so there is nothing to score")
    if not known.all():
        say(f"warning: {(~known).sum()} of {len(actual)} rows have unknown labels and are left out")
    if actual.weights is not None:
        say(f"Rows count by the instance weights in {truth}")
    actual = actual[known]
    results = evaluate(
        actual.Y,
        guessed[known],
        None if values is None else values[known],
        metrics=metric or None,
        counts=actual.counts,
        sample_weight=actual.weights,
        convention=convention,
    )
    unused = int((~(actual.Y + guessed[known]).any(axis=0)).sum())
    if unused and "macro_f1" in results and convention is None:
        say(
            f"{unused} of {len(actual.label_names)} labels are neither true nor predicted in any "
            "row. Each counts 1 in macro_f1, as in MULAN; MEKA and scikit-learn count 0."
        )
    if as_json:
        typer.echo(json.dumps({k: None if math.isnan(v) else v for k, v in results.items()}))
    else:
        show_table([(k, "undefined" if math.isnan(v) else f"{v:.4f}") for k, v in results.items()])
        if scores is None and not metric:
            say("The ranking measures need --scores.")


def _check_length(path: Path | None, n_rows: int, actual: "Dataset") -> None:
    if n_rows != len(actual):
        raise DataError(f"{path} has {n_rows} rows, but {actual.source} has {len(actual)}")


def _predictions(guessed: "Dataset", actual: "Dataset") -> "Floats":
    """The predicted labels in the truth's order, once it is clear that the rows are the same."""
    import numpy as np

    _check_length(guessed.source, len(guessed), actual)
    for row, label in np.argwhere(np.isnan(guessed.Y))[:1]:
        name = guessed.label_names[label]
        raise DataError(f"{guessed.source}: row {row + 1} has no prediction for {name!r}")
    for name in guessed.text.keys() & actual.text.keys():
        for row in np.flatnonzero(guessed.text[name] != actual.text[name])[:1]:
            raise _other_rows(guessed, actual, row, name)
    if set(guessed.encoded_names) & set(actual.encoded_names) and actual.encoded_names:
        _check_same_rows(guessed.aligned_to(actual), actual)
    return guessed.Y[:, [guessed.label_names.index(name) for name in actual.label_names]]


def _check_same_rows(guessed: "Dataset", actual: "Dataset") -> None:
    from scipy import sparse

    theirs, ours = sparse.csr_matrix(guessed.X), sparse.csr_matrix(actual.X)
    # Weka writes six decimals, so predictions that went through it differ a little.
    rows, columns = (abs(theirs - ours) - 1e-6 * abs(ours) > 1e-6).nonzero()
    if rows.size:
        raise _other_rows(guessed, actual, rows[0], actual.encoded_names[columns[0]])


def _other_rows(guessed: "Dataset", actual: "Dataset", row: int, column: str) -> DataError:
    return DataError(
        f"{guessed.source}: row {row + 1} has another {column!r} than in {actual.source}, so "
        "these are not the same rows in the same order"
    )


def _scores(path: Path, actual: "Dataset") -> "Floats":
    from glebridge.arff import read_scores

    names, values = read_scores(path)
    _check_length(path, len(values), actual)
    for name in actual.label_names:
        if name not in names:
            raise DataError(f"{path} has no scores for the label {name!r}")
    return values[:, [names.index(name) for name in actual.label_names]]
