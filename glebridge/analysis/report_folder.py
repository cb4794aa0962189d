"""Putting a report's files in a folder, in place of an earlier report and of nothing else."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import median

from glebridge._atomic import atomic_write, check_replaceable, is_own_output, own_outputs

REPORT = "a report"  # what its files are recorded as
_ALWAYS_WRITTEN = "values.csv", "cells.csv", "summary.csv", "tables.md", "tables.tex", "report.html"
REPORT_FILES = (
    *_ALWAYS_WRITTEN,
    *("study-datasets.csv", "study-setup.tex", "study-references.bib"),
    *("study-settings.csv", "sweeps.csv"),
)


def check_report_names(folder: Path, names: Iterable[str], *, overwrite: bool) -> None:
    """Refuse to replace a file that is not of our own report, or was edited.

    0.2.0 and 0.3.0 kept no record, so a file of their reports is known by being as old as the rest.
    """
    paths, usual = [folder / name for name in names], [folder / name for name in _ALWAYS_WRITTEN]
    is_unrecorded = all(path.is_file() and not is_own_output(path, REPORT) for path in usual)
    if is_unrecorded and b"glebridge-sheet" in (folder / "report.html").read_bytes():
        written = median(path.stat().st_mtime for path in usual)
        paths = [p for p in paths if not (p.is_file() and abs(p.stat().st_mtime - written) < 1)]
    check_replaceable(paths, REPORT, overwrite=overwrite)


def put_report(folder: Path, contents: Mapping[str, bytes], *, overwrite: bool) -> list[Path]:
    """Write all the files or none. Those of our earlier report that it lacks are then removed."""
    paths = [folder / name for name in contents]
    check_report_names(folder, contents, overwrite=overwrite)
    with own_outputs(paths, REPORT, overwrite=True):
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            with atomic_write(path) as stream:
                stream.write(contents[path.name])
    for path in (folder / name for name in REPORT_FILES if name not in contents):
        if is_own_output(path, REPORT):
            path.unlink()
    return paths
