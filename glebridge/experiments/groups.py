"""Rows that must stay on one side of a split, such as those of one patient."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from glebridge._arrays import Ints
from glebridge._wording import listed
from glebridge.data import Dataset


def on_features_that_tell(data: Dataset, groups: Ints) -> Iterator[str]:
    """A note if some features have one value for each group, as a copy of its ID has."""
    firsts = np.unique(groups, return_index=True)[1]
    if len(firsts) == len(groups):
        return
    varies = np.asarray((data.X[firsts[groups]] != data.X).sum(axis=0)).ravel() > 0
    samples = sparse.csc_matrix(data.X[firsts])
    telling = [
        attribute.name
        for attribute, columns in data.header.encoding
        if not varies[columns].any()
        and samples.indptr[columns.stop] - samples.indptr[columns.start] >= len(firsts) - 1
        and len(np.unique(samples[:, columns].toarray(), axis=0)) == len(firsts)
    ]
    if telling:
        yield (
            f"{data.name}: methods can tell each row's group from {listed(telling)} among the "
            "features. Leave such a column out, or name it as groups"
        )
