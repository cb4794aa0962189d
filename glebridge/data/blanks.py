"""Whether a label that is left blank is absent or unknown."""

from collections.abc import Sequence

import numpy as np

from glebridge._arrays import Bools, Floats
from glebridge._wording import shown
from glebridge.data.table import Table
from glebridge.errors import DataError, Notice

BLANK_MEANINGS = ("absent", "unknown")
SEEMED_ABSENT = "seemed absent"  # noted of a file that showed it by having no zeros

_FEW_ZEROS = 10
_ONES_FOR_EACH_ZERO = 4
_MANY_ONES = 20
_SEVERAL = 5


def inherited_blank(noted: str | None, labels: Floats) -> str | None:
    """What a blank means among a test file's labels, given what was noted of the training file."""
    if np.isnan(labels).all():  # rows that nobody has labelled yet are all blank too
        return None
    if noted == SEEMED_ABSENT:  # but this file may have been typed otherwise
        return "absent" if (labels == 0).sum() < _FEW_ZEROS else None
    return noted


def absent_blanks(table: Table, names: Sequence[str], Y: Floats, blank: str | None) -> Bools | None:
    """Mark the NaNs of Y that mean absent, or refuse if only `blank` could say."""
    if blank == "unknown" or "labels" in table.read_notes.undeclared:
        return None
    if not (missing := np.isnan(Y)).any():
        return None
    if blank is None and not may_mean_absent(Y, missing):
        return None
    blanks = table.blank_cells(names) & missing
    if blanks.any():
        if blank is None and not may_mean_absent(Y, blanks):
            return None
        if blank == "absent" or not (Y == 0).any():
            return blanks
    elif (Y == 1).sum() >= _MANY_ONES * max(1, (Y == 0).sum()) and may_mean_absent(Y, missing):
        blanks = missing  # as in a sheet that was converted to a format without blanks
        if blank == "absent":
            return blanks
    else:
        return None
    raise DataError(_question(table, names, Y, blanks))


def may_mean_absent(Y: Floats, blanks: Bools) -> bool:
    """Whether blanks stand where the zeros should be, in all the labels or in one."""
    return _lacks_zeros(Y, blanks) or bool(_without_zeros(Y, blanks).any())


def _lacks_zeros(Y: Floats, blanks: Bools) -> bool:
    """In all rows, or in those with a blank, as someone else may have typed the others."""
    rows = Y[blanks.any(axis=1)]
    judged = rows if 2 * (rows == 1).sum() >= _MANY_ONES else Y
    ones, zeros = (judged == 1).sum(), (judged == 0).sum()
    return bool(ones > _ONES_FOR_EACH_ZERO * zeros and blanks.sum() > zeros)


def _without_zeros(Y: Floats, blanks: Bools) -> Bools:
    has_both = np.minimum((Y == 1).sum(axis=0), blanks.sum(axis=0)) >= _SEVERAL
    return np.asarray(has_both & ~(Y == 0).any(axis=0))


def _question(table: Table, names: Sequence[str], Y: Floats, blanks: Bools) -> str:
    which, chosen = "the labels", slice(None)
    if not _lacks_zeros(Y, blanks):
        label = int(_without_zeros(Y, blanks).argmax())
        which, chosen = f"label {shown(names[label])}", slice(label, label + 1)
    Y, blanks = Y[:, chosen], blanks[:, chosen]
    share = "most" if blanks.mean() > 0.5 else "many"
    return (
        f"{table.where(int(blanks.any(axis=1).argmax()))}: {share} entries of {which} are blank "
        f"({blanks.sum():,} of {Y.size:,}), and beside them stand hardly any zeros. "
        + Notice.naming("Say what a blank means with {blank='absent'} or {blank='unknown'}")
    )
