"""A paragraph that says how a study was made, for a paper."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from glebridge._wording import counted, joined
from glebridge.analysis.bibliography import bibtex_for, cite, latex_text, plain_text
from glebridge.analysis.findings import MeasureReport
from glebridge.analysis.latex_text import Formulas
from glebridge.analysis.rank_tests import MIN_DATASETS
from glebridge.analysis.records import Records, StudyContext
from glebridge.analysis.result_table import TEST_TITLES

_MOST_NAMED = 8  # measures


class StudyDescription:
    """How a study was made, as a paragraph for a paper. Made by `Results.describe`.

    It prints as plain text, with authors and years for its citations.

    Parameters
    ----------
    sentences : list of str
        The paragraph, with its citations marked.
    names : list of str, default=()
        Those of its datasets and methods.
    """

    def __init__(self, sentences: Sequence[str], names: Sequence[str] = ()) -> None:
        self._sentences, self._names = list(sentences), names

    def to_latex(self, *, escape: bool = True) -> str:
        """The paragraph as LaTeX that needs no package, and cites the entries of `to_bibtex`.

        Parameters
        ----------
        escape : bool, default=True
            With False, what a name has between dollar signs is mathematics.

        Returns
        -------
        str
        """
        formulas = Formulas(() if escape else self._names)
        lines = (formulas.restored(latex_text(formulas.hidden(each))) for each in self._sentences)
        return "\n".join([r"\begin{sloppypar}", *lines, r"\end{sloppypar}", ""])

    def to_bibtex(self) -> str:
        """The sources that the paragraph cites, for a .bib file.

        Returns
        -------
        str
        """
        return bibtex_for(" ".join(self._sentences))

    def __repr__(self) -> str:
        return plain_text(" ".join(self._sentences))

    def _repr_html_(self) -> str:
        return f'<p class="tex2jax_ignore mathjax_ignore">{escape(str(self))}</p>'


def describe(
    records: Records, study: StudyContext, findings: Sequence[MeasureReport]
) -> StudyDescription:
    """Only the datasets and methods of `records`, and the tests that could be made, are named."""
    datasets, methods = records.datasets, records.methods
    by_split = defaultdict(list)
    for dataset in datasets:
        by_split[study.splits[dataset]].append(dataset)
    sentences = [
        f"We {'compared' if methods[1:] else 'evaluated'} {counted(len(methods), 'method')} on "
        f"{counted(len(datasets), 'dataset')} ({joined(datasets)}).",
        *(
            f"We used {split}." if len(by_split) == 1 else f"For {joined(names)} we used {split}."
            for split, names in by_split.items()
        ),
        *records.concerning(study.design),
        f"The {'methods were' if methods[1:] else 'method was'} "
        f"{joined([study.methods[name] for name in methods], ';')}.",
        *records.concerning(study.fitting),
        *_on_missing_fits(records),
        *_on_measures(findings),
        *records.concerning(study.scoring),
        *_on_t_tests(findings if methods[1:] else []),
        *_on_tests_over_datasets(findings if methods[1:] else []),
        *_on_software(records, study),
    ]
    spoken = [_without_code_names(each, study.code_names) for each in sentences]
    return StudyDescription(spoken, [*datasets, *methods])


def _without_code_names(sentence: str, words: Mapping[str, str]) -> str:
    if not words:
        return sentence
    names = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?<![^\s=({{\[])(?:{names})(?!\w)", lambda name: words[name[0]], sentence)


def _on_missing_fits(records: Records) -> Iterator[str]:
    counts = Counter(records.cells["status"])
    words = {"failed": "failed", "timeout": "passed the time limit", "pending": "had not been run"}
    if missing := [f"{counts[status]} {word}" for status, word in words.items() if counts[status]]:
        yield (
            f"Of {counted(len(records.cells), 'fit')}, {joined(missing)}; a method has no result "
            "on a dataset where it lacks a fit."
        )


def _on_measures(findings: Sequence[MeasureReport]) -> Iterator[str]:
    titles = [found.title for found in findings]
    if len(titles) > _MOST_NAMED:
        yield f"We computed {len(titles)} measures."
    elif titles:
        yield f"The {'measures were' if titles[1:] else 'measure was'} {joined(titles)}."


def _on_t_tests(findings: Sequence[MeasureReport]) -> Iterator[str]:
    tables = [found.table for found in findings if found.table.test != "none"]
    verdicts = [verdict for table in tables for verdict in table._verdicts.values()]
    untested = [verdict.reason for verdict in verdicts if verdict.outcome == "untested"]
    if len(untested) < len(verdicts):
        table = tables[0]
        yield (
            f"On each dataset{', where the results allowed it,' * bool(untested)} we compared "
            f"{table.reference} with each other method by the two-sided {TEST_TITLES[table.test]}"
            f"{cite(table.test)} at level {table.alpha:g}, not adjusted for the number of tests."
        )
    elif untested:
        reasons = sorted({reason or "results are missing" for reason in untested})
        yield f"We made no t-test on single datasets, because {' or '.join(reasons)}."


def _on_tests_over_datasets(findings: Sequence[MeasureReport]) -> Iterator[str]:
    steps, obstacles = [], []
    for name in findings[0].tests if findings else ():
        tests = [found.tests[name] for found in findings]
        if made := [test for test in tests if not test.explanation]:
            steps.append(made[0]._in_words(findings[0].table.reference))
        elif obstacle := tests[0]._obstacle:
            obstacles.append(f"We made no {obstacle.test} test: {obstacle.reason}.")
    if steps:
        whole = all(found.table.means.notna().all(axis=None) for found in findings)
        yield (
            f"Across datasets{', as far as their results were complete,' * (not whole)} we applied "
            f"{joined(steps, ';')}."
        )
    if obstacles and not steps and len(findings[0].table.means) < MIN_DATASETS:
        yield "There were too few datasets for a test across them."
    else:
        yield from obstacles


def _on_software(records: Records, study: StudyContext) -> Iterator[str]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for (dataset, method), versions in study.versions.items():
        if dataset in records.datasets and method in records.methods:
            for program, version in versions:
                found[program][version] = None
    if found:
        named = [f"{name} {' or '.join(versions)}{cite(name)}" for name, versions in found.items()]
        yield f"The fits were made with {joined(named)}."
