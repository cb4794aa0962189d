"""What is shown of a whole comparison: on a terminal, in a notebook and in a folder."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from glebridge._tables import as_csv
from glebridge._wording import counted
from glebridge.analysis.dataset_table import DatasetTable
from glebridge.analysis.description import describe
from glebridge.analysis.findings import MeasureReport, Testing, means_by_library
from glebridge.analysis.latex import as_document
from glebridge.analysis.rank_tests import RankTest
from glebridge.analysis.records import (
    CALIBRATION_NOTE,
    STATUS_WORDS,
    TIME_TITLES,
    MeasureValues,
    Metrics,
    Records,
    headline,
)
from glebridge.analysis.reliability import can_be_drawn, pooled_bins
from glebridge.analysis.rendering import Picture, Section, as_markdown, as_report, picture
from glebridge.analysis.sweep_table import sweep_sections, sweep_tables, sweeps_frame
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
    notes = records.concerning(records.notes)
    return _failure_tables(records) + ([TextTable("Notes", notes=notes)] if notes else [])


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


def shown_tables(
    records: Records, metrics: Metrics, how: Testing, *, brief: bool = False
) -> list[TextTable]:
    chosen = records.of_each(metrics, headline(records.metrics))
    tables = [TextTable(overview(records))]
    if brief and chosen[1:] and records.methods[1:]:
        tables.append(_rank_table(records, chosen))
        usual = [each for each in chosen if metrics is None and each.measure.name == "example_f1"]
        chosen = usual or chosen[:1]
    findings = [MeasureReport(each, how, library_tables(records, each)) for each in chosen]
    tables += [shown for found in findings for shown in (found.brief(), *found.of_libraries)]
    tables += [shown for sweep in sweep_tables(records, chosen) for shown in sweep._text_tables()]
    return [*tables, *_cautions(records)]


def _rank_table(records: Records, chosen: list[MeasureValues]) -> TextTable:
    body = []
    for measured in chosen:
        title, ranked = measured.measure.title, len(measured.ranks)
        if ranked < len(records.datasets):
            title += f" ({ranked} of {counted(len(records.datasets), 'dataset')})"
        ranks = ("–" if pd.isna(rank) else f"{rank:.2f}" for rank in measured.average_ranks)
        body.append(row_of(title, *ranks))
    return TextTable("Average ranks (1 is the best)", row_of("Measure", *records.methods), body)


def library_tables(records: Records, measured: MeasureValues) -> list[TextTable]:
    """What MEKA and scikit-learn would report, where that differs."""
    return means_by_library(measured, records.study.library_means) if records.study else []


def reliability_pictures(records: Records) -> list[Picture]:
    if records.bins is None or not can_be_drawn(panels := pooled_bins(records)):
        return []
    from glebridge.analysis.plots import reliability

    return [picture("Reliability diagram", reliability(panels), CALIBRATION_NOTE)]


def _pictures(records: Records, measured: MeasureValues, found: MeasureReport) -> list[Picture]:
    from glebridge.analysis import plots

    if measured.means.isna().all(axis=None):
        return []
    pictures = []
    for test in found.tests.values():
        if isinstance(test, RankTest) and not test.explanation:
            from glebridge.analysis.figures import critical_difference

            caption = f"Critical differences ({test._omnibus}, then {test._post_hoc})"
            pictures.append(picture(caption, critical_difference(test, measured)))
    times = plots.quality_against_time(measured, *map(records.of, TIME_TITLES))
    spread = picture("Spread over the splits", plots.spread(measured))
    return [*pictures, spread, picture("Quality against time", times)]


def report_files(records: Records, metrics: Metrics, how: Testing) -> dict[str, bytes]:
    """The content of each file, by its name."""
    chosen = records.of_each(metrics, records.metrics)
    plotted = records.of_each(None, headline(records.metrics)) if metrics is None else chosen
    findings = {
        each: MeasureReport(each, how, library_tables(records, each))
        for each in dict.fromkeys([*plotted, *chosen])
    }
    cautions = _cautions(records)
    sections = [Section("Read first", cautions)] if cautions else []
    extras = {}
    if records.study is not None:
        datasets = DatasetTable({name: records.study.statistics[name] for name in records.datasets})
        description = describe(records, records.study, [*findings.values()])
        bibtex = description.to_bibtex()
        sections.append(Section("The study", datasets._text_tables(), (), str(description), bibtex))
        extras = {
            "study-datasets.csv": datasets.to_csv(),
            "study-setup.tex": description.to_latex(),
            "study-references.bib": bibtex,
        }
    # A rope that suits the measures says nothing about seconds.
    how = replace(how, over_datasets=tuple(t for t in how.over_datasets if t != "bayesian"))
    times = [each for each in map(records.of, TIME_TITLES) if each not in findings]
    findings |= {each: MeasureReport(each, how) for each in times}
    for each, found in findings.items():
        pictures = _pictures(records, each, found) if each in plotted else []
        sections.append(Section(found.title, found.in_full(), pictures))
    sweeps, reliability = sweep_tables(records, plotted), reliability_pictures(records)
    sections += sweep_sections(sweeps)
    sections += [Section("Probabilities", [], reliability)] if reliability else []
    tables = [shown for section in sections for shown in section.tables]
    summary = pd.concat([found.table.to_frame() for found in findings.values()])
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
    return {name: text.encode(errors="backslashreplace") for name, text in contents.items()}
