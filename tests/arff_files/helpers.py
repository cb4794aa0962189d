"""Short ways to make ARFF and XML text and to compare datasets."""

import pandas as pd
from numpy.testing import assert_array_equal
from scipy import sparse


def arff(columns, *rows, relation="'t: -C 1'"):
    """Columns are separated by semicolons. With n of them, the first row is on line n + 3."""
    declarations = [f"@attribute {column.strip()}" for column in columns.split(";")]
    return "\n".join([f"@relation {relation}", *declarations, "@data", *rows, ""])


def xml(*names):
    return "<labels>\n" + "".join(f'<label name="{name}"/>\n' for name in names) + "</labels>\n"


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def written_values(dataset, names):
    """Return these columns row by row: numbers, text as written, and None where missing."""
    frame = dataset.to_frame()
    columns = [dataset.text.get(name, frame[name]) for name in names]
    return [[None if pd.isna(v) else v for v in row] for row in zip(*columns, strict=True)]


def assert_same(actual, expected):
    """Compare everything but the relation, the source and whether X is sparse."""
    assert actual.header.attributes == expected.header.attributes
    assert actual.header.label_columns == expected.header.label_columns
    assert actual.header.label_parents == expected.header.label_parents
    assert_array_equal(dense(actual.X), dense(expected.X), strict=True)
    assert_array_equal(actual.Y, expected.Y, strict=True)
    assert_array_equal(actual.weights, expected.weights, strict=True)
    assert_array_equal(actual.counts, expected.counts, strict=True)
    assert {name: list(text) for name, text in actual.text.items()} == {
        name: list(text) for name, text in expected.text.items()
    }
