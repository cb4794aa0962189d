"""A paragraph that says how a study was made, for a paper."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from glebridge._wording import counted, joined
from glebridge.analysis.bayesian import PRIOR, SAMPLES, BayesianTests
from glebridge.analysis.bibliography import bibtex_for, cite, latex_text, plain_text
from glebridge.analysis.findings import MeasureReport
from glebridge.analysis.rank_tests import MIN_DATASETS, BonferroniDunnTest, WilcoxonTests
from glebridge.analysis.records import Note, Records, notes_about
from glebridge.analysis.result_table import TEST_TITLES
from glebridge.data import Statistics

_MOST_NAMED = 8  # measures


@dataclass(frozen=True)
class StudyFacts:
    """What a study knows beyond its values. Texts may hold the marks of `cite`."""

    statistics: Mapping[str, Statistics]  # by dataset
    splits: Mapping[str, str]  # by dataset: what follows "We used"
    methods: Mapping[str, str]  # by name: each with its sources and options
    design: Sequence[Note]  # sentences on the seed and the rows
    fitting: Sequence[Note]
    scoring: Sequence[Note]
    versions: Mapping[tuple[str, str], Sequence[tuple[str, str]]]  # by dataset and method
    # Given a measure, a dataset and a method: other libraries' means, by their titles.
    library_means: Callable[[str, str, str], Mapping[str, float]]


class StudyDescription:
    """How a study was made, as a paragraph for a paper. Made by `Results.describe`.

    It prints as plain text, with authors and years for its citations.

    Parameters
    ----------
    sentences : list of str
        The paragraph, with its citations marked.
    """

    def __init__(self, sentences: Sequence[str]) -> None:
        self._sentences = list(sentences)

    def to_latex(self) -> str:
        """The paragraph as LaTeX that needs no package, and cites the entries of `to_bibtex`.

        Returns
        -------
        str
        """
        lines = map(latex_text, self._sentences)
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
    records: Records, facts: StudyFacts, findings: Sequence[MeasureReport]
) -> StudyDescription:
    """Only the datasets and methods of `records`, and the tests that could be made, are named."""
    datasets, methods = records.datasets, records.methods
    by_split = defaultdict(list)
    for dataset in datasets:
        by_split[facts.splits[dataset]].append(dataset)
    return StudyDescription(
        [
            f"We {'compared' if methods[1:] else 'evaluated'} {counted(len(methods), 'method')} on "
            f"{counted(len(datasets), 'dataset')} ({joined(datasets)}).",
            *(
                f"We used {split}."
                if len(by_split) == 1
                else f"For {joined(names)} we used {split}."
                for split, names in by_split.items()
            ),
            *notes_about(facts.design, datasets, methods),
            f"The {'methods were' if methods[1:] else 'method was'} "
            f"{joined([facts.methods[name] for name in methods], ';')}.",
            *notes_about(facts.fitting, datasets, methods),
            *_on_missing_fits(records),
            *_on_measures(findings),
            *notes_about(facts.scoring, datasets, methods),
            *_on_t_tests(findings if methods[1:] else []),
            *_on_tests_over_datasets(findings if methods[1:] else []),
            *_on_software(records, facts),
        ]
    )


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
        if not (made := [test for test in tests if not test.explanation]):
            obstacles.append(str(tests[0].explanation).partition(". ")[0].rstrip("."))
            continue
        test, reference = made[0], findings[0].table.reference
        level = f"at level {test.alpha:g}"
        if isinstance(test, BayesianTests):
            steps.append(
                f"the Bayesian signed-rank test{cite(name)} of {reference} against each other "
                f"method, with a region of practical equivalence of ±{test.rope:g}, prior strength "
                f"{PRIOR} and {SAMPLES:,} samples (seed {test.seed})"
            )
        elif isinstance(test, WilcoxonTests):
            steps.append(
                f"exact two-sided Wilcoxon signed-rank tests{cite(name)} of {reference} against "
                f"each other method, with Holm's correction{cite('holm')}, {level}"
            )
        elif isinstance(test, BonferroniDunnTest):
            steps.append(
                f"the Iman–Davenport test{cite('iman-davenport')} followed by the Bonferroni–Dunn "
                f"test{cite(name, 'ranks')} with {reference} as the control, {level}"
            )
        else:
            steps.append(
                f"the {test._omnibus} test{cite(name)} followed by the Nemenyi "
                f"test{cite('nemenyi', 'ranks')}, {level}"
            )
    if steps:
        whole = all(found.table.means.notna().all(axis=None) for found in findings)
        yield (
            f"Across datasets{', as far as their results were complete,' * (not whole)} we applied "
            f"{joined(steps, ';')}."
        )
    if obstacles and not steps and len(findings[0].table.means) < MIN_DATASETS:
        yield "There were too few datasets for a test across them."
    else:
        yield from (f"We made n{text[1:]}." for text in obstacles)


def _on_software(records: Records, facts: StudyFacts) -> Iterator[str]:
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for (dataset, method), versions in facts.versions.items():
        if dataset in records.datasets and method in records.methods:
            for program, version in versions:
                found[program][version] = None
    if found:
        named = [f"{name} {' or '.join(versions)}{cite(name)}" for name, versions in found.items()]
        yield f"The fits were made with {joined(named)}."
