"""Each label's prices of a miss and a false alarm, in CSV as spreadsheets save it."""

from pathlib import Path

from glebridge._read_options import ReadOptions
from glebridge._wording import error_at, shown
from glebridge.errors import DataError
from glebridge.formats.csv_rows import read_sheet, refuse_workbook

_COLUMNS = ("label", "miss", "false_alarm")


def read_prices(path: Path) -> tuple[dict[str, float], dict[str, float]]:
    """The prices of a miss and of a false alarm, by label."""
    refuse_workbook(path, "prices")
    sheet = read_sheet(path, _COLUMNS, ReadOptions(), of_labels=False)
    misses: dict[str, float] = {}
    false_alarms: dict[str, float] = {}
    for line, row in sheet.rows():
        label, *cells = (row[column] for column in sheet.columns)
        if not label or label in misses:
            raise error_at(path, line, f"{shown(label)} is listed twice" if label else "no label")
        for kind, cell, prices in zip(_COLUMNS[1:], cells, (misses, false_alarms), strict=True):
            try:
                prices[label] = sheet.amount(cell)
                if not 0 <= prices[label] < float("inf"):
                    raise DataError(f"is {shown(cell)}, but must be a number, 0 or more")
            except DataError as error:
                raise error_at(path, line, f"{kind} of {shown(label)} {error}") from None
    if not misses:
        raise DataError(f"{path}: there are no prices under the heading")
    return misses, false_alarms
