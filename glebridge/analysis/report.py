"""What is shown of a whole comparison: on a terminal, in a notebook and in a folder."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median

import pandas as pd

from glebridge._atomic import atomic_write, check_replaceable, is_own_output, own_outputs
from glebridge._wording import counted
from glebridge.analysis.dataset_table import DatasetTable
from glebridge.analysis.description import StudyDescription
from glebridge.analysis.findings import MeasureReport
from glebridge.analysis.latex import as_document
from glebridge.analysis.records import STATUS_WORDS, Records
from glebridge.analysis.rendering import Picture, Section, as_csv, as_markdown, as_report
from glebridge.analysis.sweeps import SweepTable, sweep_sections, sweeps_frame
from glebridge.analysis.text_table import TextTable, row_of


def overview(records: Records) -> str:
    counts = Counter(records.cells["status"])
    words = {"done": "done"} | STATUS_WORDS
    states = [f"{counts[status]} {word}" for status, word in words.items() if counts[status]]
    return (
        f"{counted(len(records.datasets), 'dataset')}, {counted(len(records.methods), 'method')}, "
        f"{counted(len(records.cells), 'fit')}: {', '.join(states)}"
    )


def _cautions(records: Records) -> list[TextTable]:
    notes = [TextTable("Notes", notes=records.notes)] if records.notes else []
    return [*_failure_tables(records), *notes]


def _failure_tables(records: Records) -> list[TextTable]:
    """One table, or none, with a row for each way in which a method failed on a dataset."""
    counts = Counter(
        (dataset, method, status, _excerpt(error))
        for dataset, method, _, _, status, error in records.failures().to_numpy()
    )
    body = [
        row_of(dataset, method, f"{count} {STATUS_WORDS[status]}", error)
        for (dataset, method, status, error), count in counts.items()
    ]
    header = row_of("Dataset", "Method", "Splits", "Error")
    return [TextTable("Failed fits", header, body, last_is_prose=True)] if body else []


def _excerpt(error: str) -> str:
    text = " ".join(error.split())
    return text if len(text) <= 240 else f"{text[:150]} … {text[-85:]}"


def brief_tables(
    records: Records, findings: Sequence[MeasureReport], sweeps: Sequence[SweepTable]
) -> list[TextTable]:
    tables = [shown for found in findings for shown in (found.brief(), *found.beside)]
    tables += [shown for sweep in sweeps for shown in sweep._text_tables()]
    return [TextTable(overview(records)), *tables, *_cautions(records)]


REPORT = "a report"  # what its files are recorded as
_ALWAYS_WRITTEN = "values.csv", "cells.csv", "summary.csv", "tables.md", "tables.tex", "report.html"
REPORT_FILES = (
    *_ALWAYS_WRITTEN,
    *("study-datasets.csv", "study-setup.tex", "study-references.bib"),
    *("study-settings.csv", "sweeps.csv"),
)


def write_files(
    folder: str | os.PathLike[str],
    records: Records,
    findings: Sequence[MeasureReport],
    pictures: Mapping[str, Sequence[Picture]],
    reliability: Sequence[Picture],
    study: tuple[DatasetTable, StudyDescription] | None,
    sweeps: Sequence[SweepTable],
    *,
    overwrite: bool,
) -> list[Path]:
    """Everything is rendered first, so that a fault leaves no mix of old and new files."""
    cautions = _cautions(records)
    sections = [Section("Read first", cautions)] if cautions else []
    extras = {}
    if study:
        datasets, description = study
        bibtex = description.to_bibtex()
        sections.append(Section("The study", datasets._text_tables(), (), str(description), bibtex))
        extras = {
            "study-datasets.csv": datasets.to_csv(),
            "study-setup.tex": description.to_latex(),
            "study-references.bib": bibtex,
        }
    sections += [
        Section(found.title, found.in_full(), pictures.get(found.table.metric, ()))
        for found in findings
    ]
    sections += sweep_sections(sweeps)
    sections += [Section("Probabilities", [], reliability)] if reliability else []
    tables = [shown for section in sections for shown in section.tables]
    summary = pd.concat([found.table.to_frame() for found in findings])
    sizes = {"n_train": "Int64", "n_test": "Int64"}
    contents = {
        "values.csv": as_csv(records.values),
        "cells.csv": as_csv(records.cells.drop(columns="no_probabilities").astype(sizes)),
        "summary.csv": as_csv(summary),
        "tables.md": as_markdown(tables),
        "tables.tex": as_document(tables),
        "report.html": as_report(f"{overview(records)}.", sections),
    } | extras
    contents |= {"sweeps.csv": as_csv(sweeps_frame(sweeps))} if sweeps else {}
    encoded = {name: text.encode(errors="backslashreplace") for name, text in contents.items()}
    return put_report(Path(folder), encoded, overwrite=overwrite)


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
