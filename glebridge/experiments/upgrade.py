"""Every migration of a store's files. `Store` applies them as it reads, and changes no file.

Version 1 is that of 0.2.0, and version 2 that of 0.3.0.
"""

import hashlib
import json
import re
from dataclasses import replace
from typing import Any

from glebridge.data import Dataset, Statistics
from glebridge.errors import Notice
from glebridge.experiments.plain import plain

VERSION = 3
NOT_KEPT = "glebridge 0.2.0 stored none"
_Json = dict[str, Any]


def upgraded_outcome(stored: _Json) -> _Json:
    """A cell's file has no version, and lacks what its release did not record."""
    unrecorded = dict.fromkeys(["unknown_labels", "copies", "cpu_seconds", "settings"])
    if "warning_kinds" not in stored:  # only their texts were kept, of which the numbers vary
        kinds = [re.sub(r"(?<!\S)\d[\d,.]*(?!\S)", "", text) for text in stored["warnings"]]
        stored = stored | {"warning_kinds": kinds}
    return unrecorded | {"no_probabilities": NOT_KEPT, "files": []} | stored


def upgraded_study(stored: _Json) -> _Json:
    """The content of a study.json."""
    if stored["version"] == VERSION:
        return stored
    stored = {"setup": {}, "points": [], "notes": []} | stored
    stored["stored_checksum"] = _checksum(stored)
    splitting = stored["splitting"] = {"unknown_labels": "drop"} | stored["splitting"]
    stored["spec"] = _spec(stored)
    # Its numbers stay as they were shown. A new run from its spec is scored by today's rules.
    if splitting.get("convention", "glebridge") == "glebridge":
        splitting["convention"] = "glebridge-0.3"
    lacking = {"has_costs": False, "parts": [], "is_divided": splitting["kind"] == "given"}
    stored["datasets"] = [lacking | entry for entry in stored["datasets"]]
    setup, names = stored.pop("setup"), [entry["name"] for entry in stored["datasets"]]
    return stored | {
        "descriptions": setup.get("words", {}) | {"counts_every_column": True},
        "workbench_rows": setup.get("rows", []),
        "at_point": dict(setup.get("point", ())),
        "notes": [_about_its_dataset(note, names) for note in stored["notes"]],
    }


def shown_statistics(data: Dataset, descriptions: _Json) -> Statistics:
    """Versions 1 and 2 showed every column but the labels as a feature, and still do."""
    figures = data.statistics()
    if not descriptions.get("counts_every_column"):
        return figures
    kinds = [str(data.header.attributes[column].kind) for column in data.header.feature_columns]
    unused = data.text.keys() - data.header.text_features
    gaps = sum(data.text[name].tolist().count(None) for name in unused)
    return replace(
        figures,
        features=len(kinds),
        features_by_kind={kind: kinds.count(kind) for kind in figures.features_by_kind},
        missing_cells=figures.missing_cells + gaps,
    )


def _about_its_dataset(note: str, datasets: list[str]) -> list[Any]:
    """Versions 1 and 2 kept only a note's text, which starts with its dataset's name."""
    named = sorted((name for name in datasets if note.startswith(f"{name}: ")), key=len)
    return Notice(note).about(named[-1:]).to_plain()


def _checksum(stored: _Json) -> str:
    """The one after which versions 1 and 2 named a study's script."""
    content = {key: stored[key] for key in ("splitting", "metrics", "methods", "cells")}
    content["datasets"] = [
        {key: value for key, value in entry.items() if key not in ("has_costs", "parts")}
        for entry in stored["datasets"]
    ]
    if stored["points"]:
        content["points"] = stored["points"]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _spec(stored: _Json) -> _Json:
    """Version 1 has only the names of its datasets and methods, and its cells' time limits."""
    setup = stored["setup"]
    options = {key: plain(value) for key, value in stored["splitting"].items()}
    options["split"] = options.pop("kind")
    if options["folds"] == 1:
        del options["folds"]
    options["metrics"] = [_metric(each) for each in stored["metrics"] or ()] or None
    options["report"] = plain(setup.get("report") or None)
    options["sweep"] = [each for each in setup.get("sweeps", []) if each] or None
    options["time_limit"] = next((cell["time_limit"] for cell in stored["cells"]), None)
    if "options" in setup:
        options |= dict(setup["options"]["dict"])
    datasets = [entry["name"] for entry in stored["datasets"]]
    return {
        "datasets": {name: setup.get("datasets", {}).get(name) for name in datasets},
        "methods": {name: setup.get("methods", {}).get(name) for name in stored["methods"]},
        "options": options,
    }


def _metric(stored: str | _Json) -> Any:
    if isinstance(stored, str):
        return stored
    return {"prices": [stored[key] for key in ("miss", "false_alarm", "name", "label_names")]}


def upgraded_controls(stored: _Json) -> _Json:
    """The content of a workbench.json, which had no version in 0.3.0."""
    if "version" in stored:
        return stored
    options = dict(stored["options"]["dict"])
    in_form = [{"dict": [["values", options["sweep"]]]}] if "sweep" in options else []
    options["sweep"] = in_form + options.pop("sweeps", []) or None
    given = [each for each in stored["given"] if isinstance(each, dict)]
    datasets = {dict(each["dict"])["name"]: each for each in given if "dict" in each}
    return {key: stored[key] for key in ("study", "ticked", "broken", "jobs")} | {
        "spec": {"datasets": stored["datasets"], "methods": {}, "options": options},
        "rows": stored["entries"],
        "unticked_rows": stored["unticked"],
        "cell": {"datasets": datasets, "rows": [each for each in given if "dict" not in each]},
    }
