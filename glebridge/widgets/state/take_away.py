"""What can be taken away from a study: the code that repeats it, predictions and reports."""

import inspect
import io
import re
import tempfile
import textwrap
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

import numpy as np

import glebridge
from glebridge._file_names import file_name
from glebridge.data import Dataset
from glebridge.experiments import DataSpec, MethodSpec, Results, StudySpec, as_python
from glebridge.widgets.state.comparison import (
    BESIDE_TIMES,
    TIMES,
    AnalysisSettings,
    reported_measures,
)
from glebridge.widgets.state.dataset_list import nearby
from glebridge.widgets.state.sliding import name_of

_WIDTH = 100
_GO_HOME = """import os

# The paths below start in the notebook's folder. If that has moved, put its new place here.
home = {}
if os.path.isdir(home):
    os.chdir(home)
else:
    print(f"There is no folder {{home}}, so this must be run where its paths start.")
"""


def script_of(study: StudySpec) -> str:
    """A script that ends with `results`, or "" if a method or a measure cannot be written."""
    with suppress(TypeError):
        if all(type(spec) in (DataSpec, MethodSpec) for spec in [*study.datasets, *study.methods]):
            return _script(study)
    return ""


def _script(study: StudySpec) -> str:
    lines = [
        "from glebridge import compare",
        "from glebridge.experiments import DataSpec, MethodSpec",
        "",
    ]
    if keys := [key for spec in study.datasets for key in _in_memory(spec).values()]:
        lines += [f"# Define in_memory first: your Datasets, under the keys {_literal(keys)}."]
    lines += ["datasets = [", *map(_spec_code, study.datasets), "]"]
    lines += ["methods = [", *map(_spec_code, study.methods), "]"]
    arguments = ["datasets", "methods", *_keywords(study.options)]
    return "\n".join([*lines, _call("results = compare", arguments), ""])


def code_for(results: Results, settings: AnalysisSettings) -> str:
    """The script that gives the results, and then the table and figures at these settings."""
    start = results.script or (
        "# The workbench does not have all of this study's code, so its results are read.\n"
        "from glebridge.experiments import Results\n\n"
        f"{_loading(results)}\n"
    )
    part = {
        kind: list(chosen)
        for kind, chosen, whole in [
            ("datasets", settings.datasets, results.datasets),
            ("methods", settings.methods, results.methods),
        ]
        if list(chosen) != whole
    }
    metric, alpha = _literal(settings.metric), f"alpha={settings.alpha!r}"
    requested = [
        metric,
        *_keywords({"test": settings.test, "reference": settings.reference}),
        alpha,
    ]
    measure = _literal(BESIDE_TIMES) if settings.metric in TIMES else metric
    if any(each.name == settings.metric and as_python(each) != metric for each in results.metrics):
        start += f"\nyour_measure = ...  # put your Metric {metric} here"
        measure = "your_measure"
    lines = [
        _GO_HOME.format(_literal(Path.cwd())),
        start,
        _call("analysis = results.analysis", [measure, *_keywords(settings.rules)]),
        *([_call("analysis = analysis.select", _keywords(part))] if part else []),
        _call("table = analysis.table", requested),
        "print(table)  # also table.to_csv() and table.to_latex()",
        "",
        '# Each of these has savefig("name.pdf").',
        f"spread = analysis.plot_spread({metric})",
        f"times = analysis.plot_time({metric})",
        f"ranks = analysis.plot_critical_difference({metric}, {alpha})",
    ]
    return "\n".join([*lines, ""])


def inside_script(view: str, data: Any, model: Any, lines: list[str]) -> str:
    """These lines, after those that make `data` and `model` and import what they name."""
    spec = data if isinstance(data, DataSpec) else DataSpec(data)
    source = f"...  # put your Dataset or DataSpec {_literal(name_of(data))} here"
    with suppress(TypeError, ValueError):
        if not _in_memory(spec):
            source = textwrap.dedent(_spec_code(spec)).removesuffix(",")
    imports = {
        "DataSpec": "glebridge.experiments",
        view: "glebridge.widgets",
        "evaluate": "glebridge",
    }
    for part in [model, *model.get_params().values()]:
        kind = part if inspect.isfunction(part) else type(part)
        name, module = kind.__qualname__, kind.__module__.partition("._")[0]
        if module not in ("builtins", "__main__", "numpy") and name.isidentifier():
            imports[name] = "glebridge" if name in glebridge.__all__ else module
    code = "\n".join([f"data = {source}", f"model = {as_python(model)}", *lines])
    used = (name for name in imports if re.search(rf"\b{name}\b", code))
    return "".join(sorted(f"from {imports[name]} import {name}\n" for name in used)) + f"\n{code}"


def _loading(results: Results) -> str:
    if results.is_temporary:
        return 'results = Results.load("FOLDER")  # store them first, and put their folder here'
    return f"results = Results.load({_literal(nearby(results.folder))})"


def _in_memory(spec: DataSpec) -> dict[str, str]:
    """A key for each field that holds a Dataset. Its own name will not do: slices share it."""
    keys = {"source": f"{spec.name}", "test": f"{spec.name}, test rows"}
    return {field: key for field, key in keys.items() if isinstance(getattr(spec, field), Dataset)}


def _spec_code(spec: Any) -> str:
    first, *others = fields(spec)
    main = getattr(spec, first.name)
    values = {first.name: main[0] if isinstance(main, list) and not main[1:] else main}
    for each in others:
        default = each.default if each.default_factory is MISSING else each.default_factory()
        value = getattr(spec, each.name)
        is_given = isinstance(value, np.ndarray) or value != default
        if is_given and not (isinstance(spec, MethodSpec) and value == main):
            values[each.name] = value
    keys = _in_memory(spec) if isinstance(spec, DataSpec) else {}
    texts = {
        name: f"in_memory[{_literal(keys[name])}]" if name in keys else _literal(value)
        for name, value in values.items()
    }
    arguments = [texts.pop(first.name), *(f"{name}={text}" for name, text in texts.items())]
    return _call(type(spec).__name__, arguments, "    ") + ","


def _keywords(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_literal(value)}" for key, value in values.items()]


def _call(start: str, arguments: list[str], indent: str = "") -> str:
    if len(line := f"{indent}{start}({', '.join(arguments)})") < _WIDTH:
        return line
    listed = "".join(f"{indent}    {argument},\n" for argument in arguments)
    return f"{indent}{start}(\n{listed}{indent})"


def _literal(value: Any) -> str:
    return as_python(value, needs_no_import=True)


def splits_of(results: Results, dataset: str) -> dict[str, tuple[int, int | str]]:
    """The dataset's repeats and folds, by title. Folds that share test rows are not joined."""
    cells = results.cells()
    repeats = cells[cells["dataset"] == dataset].groupby("repeat")["fold"].unique()
    found: dict[str, tuple[int, int | str]] = {}
    for repeat, folds in enumerate(repeats):
        lead = f"repeat {repeat}, " if len(repeats) > 1 else ""
        tested = np.concatenate([results.split(dataset, repeat, fold)[1] for fold in folds])
        if np.bincount(tested).max() == 1:
            whole = "all folds together" if len(folds) > 1 else "the test rows"
            found[lead + whole] = repeat, "all"
        found |= {f"{lead}fold {fold}": (repeat, int(fold)) for fold in folds if len(folds) > 1}
    return found


def prediction_files(
    results: Results, dataset: str, method: str, repeat: int, fold: Any
) -> dict[str, bytes]:
    """Those of `Results.export_predictions`, the labels first, with the method in their names."""
    results.output(dataset, method, repeat, fold)  # which says why, if a fit is not done
    with tempfile.TemporaryDirectory() as folder:
        labels, *others = results.export_predictions(
            folder, dataset=dataset, method=method, repeat=repeat, fold=fold, probabilities=True
        )
        stem = f"{file_name(dataset)}-{file_name(method).strip('_')}-{repeat}-{fold}"
        paths = [labels, *labels.parent.glob("*.xml"), *others]
        return {stem + path.name.removeprefix(labels.stem): path.read_bytes() for path in paths}


def report_files(results: Results, settings: AnalysisSettings) -> dict[str, bytes]:
    """The files of `Analysis.write`, for the study's measures and the one that is shown."""
    analysis = results.analysis(reported_measures(results, settings), **settings.rules).select(
        datasets=settings.datasets, methods=settings.methods
    )
    return analysis.report_files(
        test=settings.test, reference=settings.reference, alpha=settings.alpha
    )


def zipped(files: Mapping[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()
