"""The options of a study, each declared once.

The keywords of `Study` and `compare`, the keys of a study file, the stored spec, the command's
flags and the workbench's form all come from `StudyOptions`. This module loads no NumPy, so that
--help is quick.
"""

# ruff: noqa: RUF009 (`_option` returns a dataclass field)
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from textwrap import fill
from typing import Any


@dataclass(frozen=True)
class Flag:
    """How an option is typed, on the command line and in the workbench."""

    kind: Any  # str, int, float, bool, or list[str] if it is repeatable
    metavar: str | None
    help: str = ""  # by default, the first sentence of the option's text
    spelling: str | None = None  # if it is not the option's name


def _option(default: Any, type_name: str, text: str, flag: Flag | None = None) -> Any:
    usual = "optional" if default is None else f"default={default!r}".replace("'", '"')
    indented = fill(text, 92, initial_indent="    ", subsequent_indent="    ")
    if flag and not flag.help:
        flag = replace(flag, help=text.partition(". ")[0].removesuffix(".") + ".")
    return field(
        default=default, metadata={"doc": f"{type_name}, {usual}\n{indented}", "flag": flag}
    )


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """Stored studies have these fields by name, so none is renamed without an upgrade."""

    split: Any = _option(
        "auto",
        "str, splitter, list or dict",
        '"auto" keeps the split of a dataset that comes only as training and test rows, or as '
        'folds, unless there are `folds` or `groups`; otherwise it is "kfold". "kfold" is random '
        'folds, "stratified" iteratively stratified folds, "ordered" folds of consecutive rows, '
        '"holdout" a random share of the rows, and "given" each dataset\'s own training and test '
        "files or ready-made folds. Or give a scikit-learn splitter, a list with the test rows of "
        "each fold, a list of (train, test) rows, or a dict of these by dataset.",
        Flag(
            str,
            "KIND",
            "kfold, stratified, ordered (MEKA's folds; see --pooled), holdout, or given (the "
            "dataset's own train and test files, or its folds). Or a scikit-learn splitter, as in "
            "'GroupKFold n_splits=5', or a .json file that lists the test rows of each fold. By "
            "default given, for a dataset that comes only in such files and without --folds or "
            "--groups, and otherwise kfold.",
        ),
    )
    groups: Any = _option(
        None,
        "str or array of shape (n_rows,)",
        "A column whose equal values stay on one side of every split, and which is then no "
        "feature. Or give such values. It is for every dataset without `groups` in its `DataSpec`.",
        Flag(str, "COLUMN"),
    )
    folds: int | None = _option(
        None,
        "int",
        'The number of folds, for "kfold", "stratified" and "ordered"; by default 5.',
        Flag(int, "N"),
    )
    repeats: int = _option(
        1,
        "int",
        "How often it is all run, each time with other seeds.",
        Flag(int, "N", "By default 1."),
    )
    test_size: float | None = _option(
        None,
        "float",
        'The share of rows that "holdout" tests on; by default a third.',
        Flag(float, "SHARE"),
    )
    seed: int = _option(
        0,
        "int",
        "It decides the splits, and every `random_state` that is None.",
        Flag(int, "N", "The random seed; by default 0."),
    )
    metrics: Any = _option(
        None,
        "list of str or Metric",
        "The measures; by default those of `METRICS` that the data allows. Others can be computed "
        "from the results later.",
        Flag(list[str], "NAME", "See `glebridge metrics`. Repeatable.", spelling="--metric"),
    )
    sweep: Any = _option(
        None,
        "dict of lists, Sweep or a list of these",
        'Values of one or two options, such as `{"nu": [0, 0.1, 1]}`. The methods that have them '
        "are also fitted at each value, for `Results.sweep`.",
        Flag(
            list[str],
            "OPTION=V1,V2,...",
            "Also fit the methods that have this option at each value. Two options in the same "
            "quotes are varied together: 'gamma=1,10 nu=0,1'. Repeatable.",
        ),
    )
    learning_curve: Sequence[float] | None = _option(
        None,
        "list of numbers",
        "Shares of each split's training rows, such as `[0.25, 0.5, 1]`, or numbers of them. The "
        "methods are also fitted to these, for `Results.learning_curve`.",
        Flag(
            str,
            "S1,S2,...",
            "Also fit the methods to these shares, or numbers, of the training rows: 0.25,0.5,1.",
        ),
    )
    report: Mapping[str, Any] | None = _option(
        None,
        "dict",
        "Options of `Analysis.write`, for the printed results, their reports and their "
        "description: `test`, `reference`, the significance level `alpha`, and `rope`, the "
        "largest difference that the Bayesian test takes for a tie. They are stored with the "
        "study.",
    )
    time_limit: float | None = _option(
        None,
        "float",
        "The seconds after which a fit (one method on one fold) is stopped.",
        Flag(float, "SECONDS"),
    )
    hide_labels: float | Mapping[str, float] | None = _option(
        None,
        "float or dict from label name to float",
        "The share of each label's training entries to make unknown, such as 0.3. They are drawn "
        "for each split, and all methods get the same. A dict leaves the other labels whole.",
        Flag(
            list[str],
            "SHARE|LABEL=SHARE",
            "Make this share of the training labels unknown, such as 0.3. Repeatable by label.",
        ),
    )
    unknown_labels: str = _option(
        "skip",
        '{"skip", "drop"}',
        "Score the known entries of test rows with an unknown label (skip, the default), or leave "
        "those rows out (drop). A `convention`, and a measure that is a function of whole rows, "
        "always leave them out. For training rows, each method has its own option of this name.",
        Flag(str, "drop|skip"),
    )
    pooled: bool = _option(
        False,
        "bool",
        "Score the test rows of all of a repeat's folds together, as MEKA's `-x` does, and not "
        "each fold by itself. A repeat then has one value, and there is no t-test.",
        Flag(bool, None, spelling="--pooled/--by-fold"),
    )
    convention: str | None = _option(
        None,
        '{"meka", "mulan", "sklearn"}',
        "Score by that library's rules for ties and empty sets, with the measures that it has. "
        "Like `pooled`, it changes no fit or tuning, and can be chosen again from the results.",
        Flag(str, "meka|mulan|sklearn"),
    )


STUDY_FLAGS: dict[str, Flag] = {
    each.name: each.metadata["flag"] for each in fields(StudyOptions) if each.metadata["flag"]
}
STUDY_DOCS = "\n".join(f"{each.name} : {each.metadata['doc']}" for each in fields(StudyOptions))
