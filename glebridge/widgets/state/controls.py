"""All that is set under Data and Run, as a folder keeps it and as a stored study implies it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

from glebridge._checks import as_names
from glebridge.analysis import TRAIN_SIZE
from glebridge.errors import OptionError
from glebridge.experiments import (
    DataSpec,
    Imported,
    KeptMethod,
    MethodSpec,
    Results,
    Sweep,
    dataset_from_plain,
    datasets_of,
    methods_of,
    options_from_plain,
    options_of,
    plain,
    plain_dataset,
    stored_study,
)
from glebridge.metrics import Metric
from glebridge.widgets.state.datasets import has_reading_options, resolved_files, unused_name
from glebridge.widgets.state.export import StudySetup
from glebridge.widgets.state.methods import MethodEntry, method_specs

STORED_SPLIT = "stored"  # the rows that a splitter or lists of the user's gave
_Method = MethodSpec | Imported | KeptMethod


@dataclass
class Controls:
    datasets: dict[str, DataSpec] = field(default_factory=dict)
    ticked: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    entries: list[MethodEntry] = field(default_factory=list)
    unticked: list[MethodEntry] = field(default_factory=list)  # they come back with their tick
    options: dict[str, Any] = field(default_factory=dict)  # keywords of `Study`
    jobs: int = 1
    given: list[Any] = field(default_factory=list)  # the cell's arguments that were taken in
    missing: list[str] = field(default_factory=list)  # datasets that were listed and have gone

    @classmethod
    def of(cls, results: Results) -> Self:
        """Those that would run the study again."""
        rows = stored_study(results)[1].setup.get("rows")
        entries = _entries(rows, results) if rows else map(MethodEntry.of, methods_of(results))
        datasets = {str(spec.name): spec for spec in datasets_of(results)}
        return cls(datasets, list(datasets), entries=list(entries), options=_options(results))

    @classmethod
    def from_plain(cls, stored: dict[str, Any], results: Results | None) -> Self:
        """A dataset or method that plain data cannot describe is taken from the results."""
        found = {name: dataset_from_plain(each) for name, each in stored["datasets"].items()}
        if results is not None and None in found.values():
            found |= {str(s.name): s for s in datasets_of(results) if found.get(s.name, 0) is None}
        return cls(
            {name: spec for name, spec in found.items() if spec is not None},
            list(stored["ticked"]),
            list(stored["broken"]),
            _entries(stored["entries"], results),
            _entries(stored["unticked"], results),
            options_from_plain(stored["options"]),
            int(stored["jobs"]),
            list(stored["given"]),
            [name for name, spec in found.items() if spec is None],
        )

    def plain(self) -> dict[str, Any]:
        return {
            "datasets": {name: plain_dataset(spec) for name, spec in self.datasets.items()},
            "entries": [entry.plain() for entry in self.entries],
            "unticked": [entry.plain() for entry in self.unticked],
            "options": plain(self.options),
        } | {key: getattr(self, key) for key in ("ticked", "broken", "jobs", "given")}

    def setup(self, results: Results | None, metrics: list[Metric] | None) -> StudySetup:
        """The study that is ticked. `results` are those that the controls started from."""
        off = self.datasets.keys() - self.ticked
        methods = [_without(spec, off) for spec in method_specs(self.entries)]
        options: dict[str, Any] = self.options | ({"metrics": metrics} if metrics else {})
        if options.get("split") == STORED_SPLIT:
            splits = options_of(results)["split"] if results else None
            if not isinstance(splits, dict) or {*self.ticked} - splits.keys():
                raise OptionError("not every dataset has stored splits; choose another “Split”")
            options["split"] = {name: splits[name] for name in self.ticked}
        if options.get("report", {}).get("reference") not in [None, *(m.name for m in methods)]:
            options["report"] = {k: v for k, v in options["report"].items() if k != "reference"}
        fitted = [str(each.name) for each in methods if isinstance(each, MethodSpec)]
        sweeps = [
            Sweep(**each | {"methods": own, "datasets": data})
            for each in options.pop("sweeps", [])
            if (own := [name for name in each["methods"] if name in fitted])
            and (
                data := [
                    name for name in as_names(each["datasets"] or self.ticked) if name not in off
                ]
            )
        ]
        if sweeps:
            options["sweep"] = [*([options["sweep"]] if "sweep" in options else []), *sweeps]
        return StudySetup([self.datasets[name] for name in self.ticked], methods, options)

    def sweep_names(self) -> list[str]:
        names = [each["name"] for each in self.options.get("sweeps", [])]
        names += [Sweep(self.options["sweep"]).name] if "sweep" in self.options else []
        return names + [TRAIN_SIZE] * ("learning_curve" in self.options)

    def copy(self) -> Self:
        """It shares the datasets and estimators, and no list of them."""
        return type(self)(**{key: copy(value) for key, value in vars(self).items()})

    def keep_from(self, other: "Controls") -> None:
        """Add, unticked, the other's datasets and methods that these lack."""
        for spec in other.datasets.values():
            if self._twin(spec) is None:
                self._list(spec, ticked=False)
        keys = {entry.key for entry in self.entries}
        self.unticked = [e for e in other.entries + other.unticked if e.key not in keys]
        self.jobs, self.given = other.jobs, other.given

    def take_datasets(self, specs: Sequence[DataSpec], *, tick: bool) -> None:
        """Take in those that the cell names. What it named before stays as it was set since."""
        twins = [self._twin(spec) for spec in specs]
        # A folder that holds the study's datasets may hold many that are no part of it.
        tick &= not any(twins)
        for spec, twin in zip(specs, twins, strict=True):
            described = plain_dataset(spec)
            is_new = self._is_new(described or spec.name)
            if twin is not None:
                if described is None or (is_new and has_reading_options(spec)):
                    self.datasets[twin] = replace(spec, name=twin)
            elif is_new or spec.name in self.missing:
                self._list(spec, ticked=is_new and (tick or has_reading_options(spec)))
        self.missing = [name for name in self.missing if name not in self.datasets]

    def take_methods(self, entries: Sequence[MethodEntry], *, tick: bool) -> None:
        """Likewise. An object of the user's takes the place of the stored method of its name."""
        known = [*self.entries, *self.unticked]
        for entry in entries:
            is_new, is_bare = self._is_new(entry.plain()), entry == MethodEntry(entry.method)
            twin = next((each for each in known if each.title == entry.title), None)
            if twin is None and is_bare:
                twin = next((each for each in known if each.key == entry.key), None)
            if twin is None and (entry.given or (is_new and tick)):
                (self.entries if tick else self.unticked).append(entry)
            elif twin is not None and (entry.given or (is_new and tick and not is_bare)):
                for rows in (self.entries, self.unticked):
                    rows[:] = [entry if each is twin else each for each in rows]

    def _is_new(self, argument: Any) -> bool:
        if is_new := argument not in self.given:
            self.given = [*self.given, argument]
        return is_new

    def _twin(self, spec: DataSpec) -> str | None:
        """The name under which it is listed already."""
        files, name = resolved_files(spec), str(spec.name)
        if not files:
            return name if name in self.datasets else None
        same = [each for each, known in self.datasets.items() if files & resolved_files(known)]
        if name in same or has_reading_options(spec):
            return name if name in same else None
        return next(iter(same), None)

    def _list(self, spec: DataSpec, *, ticked: bool) -> None:
        name = unused_name(spec, self.datasets)
        self.datasets[name] = replace(spec, name=name)
        self.ticked += [name] * ticked


def _options(results: Results) -> dict[str, Any]:
    """The study's as plain data. "sweeps" are those that the form has no room for."""
    options, points = options_of(results), stored_study(results)[1].points
    if isinstance(options["split"], dict):
        options["split"] = STORED_SPLIT
    fitted = {each.name for each in methods_of(results) if isinstance(each, MethodSpec)}
    for sweep in options.pop("sweep", []):
        swept = {c.method: None for p in points if p.sweep == sweep.name for c in p.cells}
        is_usual = sweep == Sweep(sweep.values) and swept.keys() & fitted
        if is_usual and [*sweep.values] == [TRAIN_SIZE]:
            options["learning_curve"] = sweep.values[TRAIN_SIZE]
        elif is_usual and "sweep" not in options:
            options["sweep"] = sweep.values
        else:
            options.setdefault("sweeps", []).append(vars(sweep) | {"methods": list(swept)})
    return options


def _without(method: _Method, datasets: set[str]) -> _Method:
    """The method, with nothing to say of these datasets."""
    if isinstance(method, MethodSpec) and datasets & {*method.per_dataset, *as_names(method.skip)}:
        own = {name: each for name, each in method.per_dataset.items() if name not in datasets}
        skip = tuple(name for name in as_names(method.skip) if name not in datasets)
        return replace(method, per_dataset=own, skip=skip)
    return method


def _entries(stored: list[Any], results: Results | None) -> list[MethodEntry]:
    """One of which only the name is known is of no use without its results."""
    entries, names = map(MethodEntry.from_plain, stored), results.methods if results else []
    return [entry for entry in entries if not entry.is_kept or entry.title in names]
