"""What a study's paragraph for a paper says of its splits, methods, scoring and software.

`method_in_words` and `data_in_words` give the store what only the study's own objects know, so that
a stored study is described without making any of them. The rest is what the fits recorded.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from glebridge._own_modules import is_own_name, without_folder
from glebridge._wording import counted, joined
from glebridge.analysis import TRAIN_SIZE, StudyContext, cite
from glebridge.data import Statistics, telling_apart
from glebridge.errors import GlebridgeError, Names, Notice, OptionError
from glebridge.experiments.fit_scores import FitScores, Outcomes
from glebridge.experiments.fitting import Search
from glebridge.experiments.loading import LoadedData
from glebridge.experiments.method_spec import Imported, MethodSpec, as_options, search_for
from glebridge.experiments.splits import MIXED, Splitting, is_divided
from glebridge.experiments.splitters import Splitter
from glebridge.experiments.store import Manifest, Outcome
from glebridge.experiments.value_text import LONGEST_LIST, changed_options, in_words, is_estimator
from glebridge.java import SHORT_NAMES, JavaEstimator
from glebridge.learners import rivals, searches_in
from glebridge.methods import (
    COST_OPTIONS,
    METHODS,
    PART_OPTIONS,
    make_method,
    parse_cost,
    parse_options,
    split_words,
)
from glebridge.metrics import get_metric

_PROGRAMS = {"python": "Python", "numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn"}
_PROGRAMS |= {"torch": "PyTorch", "mlrl": "mlrl-boomer"}
_CHECKSUM = re.compile(r"[0-9a-f]{32,}")
_PROMISE = re.compile(r"(?i)\s*(recall|precision)\s*[:=](.*confidence)?")
_BASES = dict.fromkeys(["br", "cc", "ecc", "pcc", "cft"], "logistic regression")
_BASES |= dict.fromkeys(["gle", "cs-gle", "rakel", "lp", "plst", "faie"], "kernel ridge regression")
_OF_THRESHOLDS = {"threshold", "cutoff", "tune_threshold"}
_UNUSED = {  # by convention
    "glebridge": "was left out",
    "glebridge-0.3": "counted 1",
    "mulan": "counted 1",
    "meka": "counted 0",
    "sklearn": "counted 0",
}
_FATES = {
    "drop": "were left out for",
    "absent": "had those labels read as absent by",
    "skip": "were used with their known labels by",
    "fill": "had those labels estimated from the known ones for",
}


def method_in_words(method: MethodSpec | Imported) -> dict[str, Any]:
    if isinstance(method, Imported):
        cut = [] if method.threshold is None else [f"threshold={method.threshold:g}"]
        return {"kind": None, "sources": [], "options": cut}
    options = as_options("options", method.options)
    grid = as_options("grid", method.grid)
    if isinstance(method.method, str):
        kind, *settings = split_words(method.method)
        options |= as_options("options", parse_options(settings))
    else:
        kind = type(method.method).__name__
        own = changed_options(method.method)
        options = {key: own[key] for key in own if key not in grid} | options
    options |= {key: grid.pop(key)[0] for key in list(grid) if len(grid[key]) == 1}
    own_options = {name: as_options("per_dataset", own) for name, own in method.per_dataset.items()}
    aim = get_metric(parse_cost(method.tune_for))
    inner = f"{method.tune_folds}-fold cross-validation inside"
    if method.tune_size is not None:
        inner = f"holding out {100 * method.tune_size:g}% of"
    cut, search = [], search_for(method, None)
    if "tune_threshold" not in grid and (tuned := search.candidates[0].tune_threshold):
        options.pop("tune_threshold", None)
        cut = ["a threshold for each label" if tuned == "per_label" else "the threshold"]
        cut[0] += " (this for example-based F1)" * (aim.needs != "predictions")
    parts = [*options.values(), *(value for values in grid.values() for value in values)]
    return {
        "kind": without_folder(kind),
        "sources": [
            *_sources(kind if isinstance(method.method, str) else method.method),
            *_sources(parts),
        ],
        "options": _settings(options),
        "per_dataset": {name: _settings(own) for name, own in own_options.items()},
        "grid": [f"{_dotted(key)} from {_among(values)}" for key, values in grid.items()] + cut,
        "tuning": f"{inner} each split's training rows, for the best {aim.title}",
        "oversample": float(method.oversample),
        "tuned": _what_is_tuned(search),
    }


def _what_is_tuned(search: Search) -> dict[str, Any] | None:
    """What is chosen on the training rows, or None for a method with nothing to choose.

    Of a user's estimator, only what the study or one of scikit-learn's searches does is known.
    """
    first = search.candidates[0]
    if isinstance(first.estimator, rivals.EveryLabel | rivals.MostFrequentSet):
        return None
    is_ours = type(first.estimator).__module__.startswith("glebridge.learners.")
    own = first.estimator.get_params(deep=False) if is_ours else {}
    words = {key: value for key, value in own.items() if isinstance(value, str)}
    if own.get("paper"):  # its "auto" is then a fixed choice, but for gamma
        words = {key: word for key, word in words.items() if word != "auto" or key == "gamma"}
    in_grid = set(first.point) if search.candidates[1:] else set()
    aim = None  # the measure that the threshold is tuned for
    if in_grid & _OF_THRESHOLDS or first.tune_threshold:
        aim = search.tune_for
    elif words.get("threshold") in ("auto", "per_label") and "cost" not in own:
        with suppress(OptionError):  # the fit will say what is wrong
            aim = get_metric(own["scoring"])
    if aim is not None and aim.needs != "predictions":
        aim = get_metric("example_f1")
    parts = (words.get(key) for key in ("estimator", "regressor", "C", "gamma"))
    by_itself = not {"auto", "ridge"}.isdisjoint(parts)
    return {
        "by_itself": by_itself,
        "options": bool(by_itself or in_grid - _OF_THRESHOLDS or searches_in(first.estimator)),
        "decisions": aim is not None or "cost" in own,
        "aim": aim and aim.title,
    }


def data_in_words(data: LoadedData, splitting: Splitting) -> dict[str, Any]:
    own = splitting.own[data.name] if isinstance(splitting.own, dict) else splitting.own
    together = None
    if data.groups is not None:
        column = data.spec and data.spec.groups
        together = f"with the same {column}" if isinstance(column, str) else "of a group"
    elif isinstance(own, Splitter) and own.takes_groups and telling_apart(data.rows).shape[1]:
        together = "with the same features"
    return {
        "splitter": str(own) if isinstance(own, Splitter) else None,
        "together": together,
        "is_divided": is_divided(data),
        "some_labels": data.spec is not None and data.spec.keep_labels is not None,
    }


def _is_word(value: object) -> bool:
    """An option such as kernel="forest" names no method, nor a promise."""
    return isinstance(value, str) and ":" not in value and not _PROMISE.match(value)


def _sources(part: Any) -> Iterator[str]:
    """The keywords in the bibliography of a method's name, or of an estimator and its parts."""
    if isinstance(part, str):
        yield _keyword(part)
    elif isinstance(part, list | tuple):
        yield from (name for each in part if not _is_word(each) for name in _sources(each))
    elif is_estimator(part):
        if isinstance(part, JavaEstimator):
            yield _keyword(f"{getattr(part, '_library', 'Weka')}:{vars(part).get('name')}")
        for name, method in METHODS.items():
            if getattr(method.make, "func", method.make) is type(part):
                yield name
        yield from _sources(list(part.get_params(deep=False).values()))


def _keyword(name: str) -> str:
    if promise := _PROMISE.match(name):
        return promise[1] + (" with confidence" if promise[2] else "")
    library, colon, own = (part.strip() for part in name.lower().partition(":"))
    if not colon:
        return library.replace("_", "-")
    entries = (item for table in SHORT_NAMES.values() for item in table.items())
    own = next((short for short, entry in entries if entry.full_name.lower() == own), own)
    return f"{library}:{own.rpartition('.')[2]}"


def _dotted(key: str) -> str:
    return key.replace("__", ".")


def _settings(options: Mapping[str, Any]) -> list[str]:
    return [f"{_dotted(key)}={in_words(value)}" for key, value in options.items()]


def _among(values: Any) -> str:
    texts = list(dict.fromkeys(map(in_words, values)))
    if len(texts) > LONGEST_LIST:
        return f"{len(texts)} values ({texts[0]}, {texts[1]}, …, {texts[-1]})"
    return f"{{{', '.join(texts)}}}"


def study_context(
    manifest: Manifest, state: Outcomes, scores: FitScores, statistics: Mapping[str, Statistics]
) -> StudyContext:
    done = {cell: outcome for cell, outcome in state.items() if outcome.status == "done"}
    words = manifest.descriptions
    methods = {
        name: words.get("methods", {}).get(name) or _guessed(name, done)
        for name in manifest.methods
    }
    datasets = {name: words.get("datasets", {}).get(name, {}) for name in statistics}
    versions: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for cell, outcome in done.items():
        versions[cell.dataset, cell.method] += [
            (_PROGRAMS.get(program, program), version)
            for program, version in outcome.versions.items()
            if not _CHECKSUM.fullmatch(version)
        ]
    return StudyContext(
        statistics,
        {name: _splits(manifest, scores, name, datasets[name]) for name in datasets},
        {name: _method(name, methods[name]) for name in methods},
        _code_names(methods),
        list(_on_rows(manifest, datasets, statistics)),
        [
            *_on_base_learners(methods, done),
            *_on_tuning(methods),
            *_on_options(methods, done),
            *_on_fits(manifest, done),
            *_on_sweeps(manifest),
        ],
        list(_on_scoring(manifest, scores, statistics)),
        dict(versions),
        partial(scores.library_means, state),
    )


def _guessed(name: str, done: Outcomes) -> dict[str, Any]:
    """A method of a 0.2.0 store. Its name is believed only if its stored options bear it out."""
    own = [outcome for cell, outcome in done.items() if cell.method == name]
    stored = {key for outcome in own for key in outcome.options if "__" not in key}
    kind, sources = name.split()[0], []
    if own and not own[0].versions and "files" in stored:
        return {"kind": None, "sources": [], "options": []}
    if _keyword(kind) in METHODS or kind.lower().startswith(("meka:", "mulan:")):
        with suppress(GlebridgeError):
            known = make_method(kind).get_params(deep=False)
            if len(known) / 2 < len(stored) and stored <= known.keys():
                sources = [_keyword(kind)]
    tried = defaultdict(list)
    for point in (point for outcome in own for point in outcome.tuning):
        for key, value in point["options"].items():
            tried[key].append(value)
    return {
        "kind": name,
        "sources": sources,
        "options": None,
        "grid": [f"{_dotted(key)} from {_among(values)}" for key, values in tried.items()],
        "tuning": "cross-validation inside each split's training rows",
    }


def _splits(manifest: Manifest, scores: FitScores, dataset: str, words: Mapping[str, Any]) -> str:
    design, kind = manifest.splitting, manifest.splitting["kind"]
    if kind == MIXED:
        kind = "given" if words["is_divided"] else "kfold"
    cells = [cell for cell in manifest.cells if cell.dataset == dataset]
    folds, repeats = (1 + max(getattr(c, key) for c in cells) for key in ("fold", "repeat"))
    together = words.get("together")
    units = "groups" if together else "rows"
    folded = f"{folds}-fold cross-validation with"
    text = {
        "kfold": f"{folded} random folds",
        "stratified": f"{folded} iteratively stratified folds{cite('stratified')}",
        "ordered": f"{folded} folds of consecutive {units}",
        "holdout": f"a random split that holds out {100 * (design['test_size'] or 0):.3g}% of the "
        f"{units} for testing",
        "given": f"the {folds} folds that come with the data"
        if folds > 1
        else "the division into training and test rows that comes with the data",
    }.get(kind, f"{counted(folds, 'split')} given as lists of rows")
    if words.get("splitter"):
        text = f"{counted(folds, 'split')} from {words['splitter']}"
    if repeats > 1:
        is_fixed = len({(cell.fold, scores.division(cell)) for cell in cells}) == folds
        text += f", run {repeats} times" + " with the same splits and other seeds" * is_fixed
    return text + (f", keeping the rows {together} together" if together else "")


def _method(name: str, words: Mapping[str, Any]) -> str:
    kind, options = words["kind"], words["options"] or []
    written = f"{name} ".replace("__", ".")
    options = [each for each in options if f" {each} " not in written]
    if kind is None:
        what = ", whose predictions were made elsewhere and imported"
    else:
        is_ours = _keyword(kind) in METHODS and _keyword(kind) in words["sources"]
        title = (METHODS[_keyword(kind)].title or kind) if is_ours else _spoken(kind)
        said = f"{_spoken(name.split()[0])} {name.partition(' ')[2]} "
        what = "" if said.lower().startswith(f"{title.lower()} ") else f", which is {title}"
    return name + what + cite(*words["sources"]) + (f" with {joined(options)}" if options else "")


def _spoken(word: str) -> str:
    """A name of code as a paper would give it; any other word as it is.

    >>> _spoken("meka:CC"), _spoken("models/mine.py:GraphKRR")
    ("MEKA's CC", 'GraphKRR')
    """
    module, _, name = word.rpartition(":")
    for library in SHORT_NAMES:
        if module.lower() == library.lower():
            return f"{library}'s {name.rpartition('.')[2]}"
    return name if is_own_name(word) else word


def _code_names(methods: Mapping[str, Any]) -> dict[str, str]:
    """Those that the methods or their parts were given by. No two get the same words."""
    found = set()
    for name, words in methods.items():
        if without_folder(first := name.split()[0]) == words["kind"]:
            found.add(first)
        for key, _, value in (each.partition("=") for each in words["options"] or ()):
            if key.endswith((*PART_OPTIONS, *COST_OPTIONS)):
                found.add(value)
    counts = Counter(map(_spoken, set(map(without_folder, found))))
    return {each: _spoken(each) for each in found if ":" in each and counts[_spoken(each)] == 1}


def _on_base_learners(methods: Mapping[str, Any], done: Outcomes) -> Iterator[str]:
    users: dict[str, list[str]] = defaultdict(list)
    for cell, outcome in done.items():
        users[_base_learner(methods[cell.method], outcome)].append(cell.method)
    for learner in filter(None, users):
        yield Notice("The base learner of ", Names("methods", users[learner]), f" was {learner}.")


def _base_learner(words: Mapping[str, Any], outcome: Outcome) -> str:
    """Our default one, or the Weka classifier that the fit recorded; or else ""."""
    part = outcome.options.get("estimator", outcome.options.get("regressor"))
    if part == "auto" and words.get("tuned") and words["sources"]:  # not of an earlier release
        return "" if outcome.options.get("paper") else _BASES.get(words["sources"][0], "")
    settings = outcome.settings or {}
    used = str(settings.get("options"))
    if "base_learner" in settings:
        used = f"-W {settings['base_learner']}"
    elif "MEKA" not in outcome.versions or "BPNN" in f"{words['kind']} {used}":
        return ""  # MEKA's neural networks list one that they do not use
    learners = re.findall(r"-W weka\.classifiers\.(?:\w+\.)*(\w+)", used)
    return f"Weka's {' over '.join(learners)}" if learners else ""


def _on_tuning(methods: Mapping[str, Any]) -> Iterator[str]:
    """Methods of which the same is to be said share a sentence."""
    alike: dict[str, list[str]] = defaultdict(list)
    built_in = "the method's own search on the training rows chose"
    for name, words in methods.items():
        tuned = words.get("tuned") or {}
        if tuned.get("by_itself"):
            alike[f"{built_in} the penalty"].append(name)
        if grid := words.get("grid", []):
            alike[f"we chose {joined(grid)} by {words['tuning']}"].append(name)
        if tuned.get("aim") and not any(re.search("threshold|cutoff", each) for each in grid):
            alike[f"{built_in} the threshold, for the best {tuned['aim']}"].append(name)
    for text, names in alike.items():
        yield Notice("For ", Names("methods", names), f", {text}.")


def _on_rows(
    manifest: Manifest, datasets: Mapping[str, Any], statistics: Mapping[str, Statistics]
) -> Iterator[str]:
    yield Notice(
        "All methods had the same splits, and every random choice without a seed of its "
        f"own was derived from the seed {manifest.splitting['seed']}."
    )
    for name in (name for name in datasets if datasets[name].get("some_labels")):
        kept = counted(statistics[name].labels, "label")
        yield Notice(f"Of {name} we used a selection of {kept}.").about([name])
    yield from on_hidden_labels(manifest)


def on_hidden_labels(manifest: Manifest) -> Iterator[str]:
    if shares := manifest.splitting.get("hide_labels"):
        each = shares if isinstance(shares, dict) else {"each label": shares}
        parts = [f"{100 * share:g}% of the known entries of {name}" for name, share in each.items()]
        yield Notice(
            f"In each split's training rows we hid {joined(parts)} at random, the same for every "
            "method; no test label was hidden."
        )


def _on_options(methods: Mapping[str, Any], done: Outcomes) -> Iterator[str]:
    for name, words in methods.items():
        for dataset, own in words.get("per_dataset", {}).items():
            if own:
                text = f"On {dataset}, {name} had {joined(own)} instead."
                yield Notice(text).about([dataset], [name])
        if any(cell.method == name and o.copies is not None for cell, o in done.items()):
            share = words.get("oversample")
            amount = f", by up to {100 * share:g}%" if share else ""
            yield Notice(
                f"For {name}, training rows with rare labels were randomly oversampled"
                f"{cite('oversample')}{amount}{'' if share else ', as its option oversample says'}."
            ).about((), [name])
    fitted = {name: words for name, words in methods.items() if words["kind"] is not None}
    if unknown := [name for name in fitted if fitted[name]["options"] is None]:
        for name in unknown if len(unknown) < len(fitted) else ():
            yield Notice(f"The options of {name} are stored with its results.").about((), [name])
        if len(unknown) == len(fitted):
            yield Notice("The methods' options are stored with their results.").about((), unknown)
    elif fitted:
        yield Notice("Options that are not named here had their default values.").about((), fitted)


def _on_fits(manifest: Manifest, done: Outcomes) -> Iterator[str]:
    for dataset, method in manifest.skipped:
        yield Notice(f"We did not run {method} on {dataset}.").about([dataset], [method])
    yield from on_unknown_training_rows(done)
    limits: dict[float, dict[str, None]] = defaultdict(dict)
    for cell in manifest.cells:
        if cell.time_limit is not None:
            limits[cell.time_limit][cell.method] = None
    for limit, names in limits.items():
        which = (
            "" if len(names) == len(manifest.methods) else Notice(" of ", Names("methods", names))
        )
        yield Notice("Each fit", which, f" had a time limit of {limit:g} s.")


def on_unknown_training_rows(done: Outcomes) -> Iterator[str]:
    fates: dict[str, dict[str, None]] = defaultdict(dict)
    for cell, outcome in done.items():
        if outcome.unknown_labels:
            fates[outcome.unknown_labels][cell.method] = None
    for option, names in fates.items():
        start = f"Any training rows with unknown labels {_FATES[option]} "
        yield Notice(start, Names("methods", names), ".")


def _on_sweeps(manifest: Manifest) -> Iterator[str]:
    for key, value in manifest.at_point.items():
        if key == TRAIN_SIZE:
            yield Notice(f"These fits used a random {_size(value)} of each split's training rows.")
        else:
            yield Notice(f"In these fits, whatever is said above, {_settings({key: value})[0]}.")
    for name in dict.fromkeys(point.sweep for point in manifest.points):
        points = [point for point in manifest.points if point.sweep == name]
        steps = [
            f"with a random {joined(dict.fromkeys(map(_size, values)))} of the training rows"
            if key == TRAIN_SIZE
            else f"at each {_dotted(key)} in {_among(values)}"
            for key in points[0].values
            for values in [[point.values[key] for point in points]]
        ]
        cells = [cell for point in points for cell in point.cells]
        datasets, methods = ([getattr(c, key) for c in cells] for key in ("dataset", "method"))
        is_full = len({(c.dataset, p.sweep, str(p.values)) for p in points for c in p.cells})
        text = Notice("On the same splits we also fitted ", Names("methods", methods))
        if len(set(datasets)) < len(manifest.datasets):
            text = Notice(text, " on ", Names("datasets", datasets))
        enough = "" if is_full == len(points) * len(set(datasets)) else ", where it had so many"
        yield Notice(text, f" {joined(steps)}{enough}.")


def _size(size: float) -> str:
    return f"{size:,}" if size > 1 else f"{100 * size:g}%"


def _on_scoring(
    manifest: Manifest, scores: FitScores, statistics: Mapping[str, Statistics]
) -> Iterator[str]:
    folded = [cell.dataset for cell in manifest.cells if cell.fold]
    repeated = any(cell.repeat for cell in manifest.cells)
    if scores.pooled and folded:
        yield Notice(
            "The test rows of all folds of a repeat were scored together, and the repeats averaged."
            if repeated
            else "The test rows of all folds were scored together."
        ).about(folded)
        if twice := [name for name in statistics if scores.pools_a_row_twice(name)]:
            text = ", a row counted once for each fold that tested it."
            yield Notice("In ", Names("datasets", twice), text)
    elif folded or repeated:
        text = "Each split was scored by itself, and the values were averaged."
        yield Notice(text).about(() if repeated else folded)
    if scores.rules.library is not None:
        title = scores.rules.library.title
        yield Notice(
            f"Ties and empty label sets were scored by the rules of {title}{cite(title)}, except "
            "in any tuning."
        )
    fate = _UNUSED[scores.rules.convention]
    yield Notice(
        "A macro measure is the unweighted mean of the labels' own values. In macro F1, a label "
        f"that was neither true nor predicted in the scored rows {fate}."
    )
    if partly := [name for name in statistics if statistics[name].rows_with_unknown_labels]:
        fate = "scored on their known labels"
        if manifest.unknown_labels == "drop":
            fate = "not scored"
        yield Notice(
            "In ", Names("datasets", partly), f", any test rows with unknown labels were {fate}."
        )
    if weighted := [entry.name for entry in manifest.datasets if entry.has_weights]:
        use = "used" if scores.rules.takes_weights else "ignored"
        yield Notice(f"Scoring {use} the instance weights of ", Names("datasets", weighted), ".")
