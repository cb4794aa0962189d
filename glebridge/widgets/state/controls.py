"""All that is set under Data and Run: a study's spec, its rows of methods, and what is ticked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from glebridge._checks import as_names
from glebridge.experiments import (
    DataSpec,
    Imported,
    KeptMethod,
    MethodSpec,
    Results,
    StudySpec,
    Sweep,
    as_studied,
    plain_spec,
    spec_of,
    stored_rows,
)
from glebridge.widgets.state.dataset_list import (
    has_reading_options,
    reading_of,
    resolved_files,
    unused_name,
)
from glebridge.widgets.state.method_entries import MethodEntry, entries_for, method_specs

_Method = MethodSpec | Imported | KeptMethod


@dataclass(frozen=True)
class Controls:
    """The spec has every listed dataset. Its methods are in `rows`, as they were typed.

    Its `sweep` is a list, in which the form's own is a dict and any other is a `Sweep`.
    """

    spec: StudySpec = field(default_factory=StudySpec)
    ticked: Sequence[str] = ()  # the datasets' names
    rows: Sequence[MethodEntry] = ()
    unticked_rows: Sequence[MethodEntry] = ()  # they come back with their tick
    broken: Sequence[str] = ()
    jobs: int = 1
    missing: Sequence[str] = ()  # datasets that were listed and have gone
    awaited: Mapping[str, Any] = field(default_factory=dict)  # as plain data, until files return
    cell_datasets: Mapping[str, Any] = field(default_factory=dict)  # as plain data, what the
    cell_rows: Sequence[Any] = ()  # notebook's cell gave when it last ran

    @classmethod
    def of(cls, results: Results) -> Self:
        """Those that would run the study again."""
        spec, typed = spec_of(results), results.workbench_rows
        rows = list(map(MethodEntry.from_plain, typed)) if typed else entries_for(spec.methods)
        return cls(replace(_sweeps_in_form(spec, results), methods=()), results.datasets, rows)

    @classmethod
    def from_plain(cls, stored: dict[str, Any], results: Results | None) -> Self:
        """A dataset or method that plain data cannot describe is taken from the results."""
        listed, before = stored["spec"]["datasets"], stored.get("awaited", {})
        wanted = listed | {name: each for name, each in before.items() if not listed.get(name)}
        absent = []

        def stand_in(name: str) -> DataSpec | None:
            absent.append(name)
            return stored_rows(results, name) if results and name in listed else None

        spec = StudySpec.from_plain(stored["spec"] | {"datasets": wanted}, stand_in)
        found = {each.name for each in spec.datasets}
        return cls(
            spec,
            list(stored["ticked"]),
            list(map(MethodEntry.from_plain, stored["rows"])),
            list(map(MethodEntry.from_plain, stored["unticked_rows"])),
            list(stored["broken"]),
            int(stored["jobs"]),
            [name for name in listed if name not in found],
            {name: wanted[name] for name in absent if wanted[name]},
            dict(stored["cell"]["datasets"]),
            list(stored["cell"]["rows"]),
        )

    def to_plain(self) -> dict[str, Any]:
        spec = self.spec.to_plain()
        return {
            "spec": spec,
            "awaited": {n: each for n, each in self.awaited.items() if not spec["datasets"].get(n)},
            "ticked": self.ticked,
            "rows": [row.plain() for row in self.rows],
            "unticked_rows": [row.plain() for row in self.unticked_rows],
            "broken": self.broken,
            "jobs": self.jobs,
            "cell": {"datasets": self.cell_datasets, "rows": self.cell_rows},
        }

    @property
    def datasets(self) -> dict[str, DataSpec]:
        return {str(each.name): each for each in self.spec.datasets}

    def ticked_study(self) -> StudySpec:
        """The spec, with nothing to say of what is not ticked."""
        unticked = self.datasets.keys() - self.ticked
        methods = [_without(method, unticked) for method in method_specs(self.rows)]
        names = [str(method.name) for method in methods]
        report = dict(self.spec.report or {})
        if report.get("reference") not in names:
            report.pop("reference", None)
        sweeps = [_within(each, names, self.ticked) for each in self.spec.sweep or ()]
        return replace(
            self.spec,
            datasets=tuple(self.datasets[name] for name in self.ticked),
            methods=tuple(methods),
            report=report or None,
            sweep=list(filter(None, sweeps)) or None,
        )

    def with_objects(self, datasets: Iterable[DataSpec], rows: Iterable[MethodEntry]) -> Self:
        """What no folder can hold, or has lost, takes the place of what has its name."""
        listed, given = self.datasets, {row.title: row for row in rows if row.given}
        for spec in datasets:
            if spec.name in self.missing or (spec.name in listed and plain_spec(spec) is None):
                listed[str(spec.name)] = spec
        return replace(
            self._listing(listed),
            rows=[given.get(row.title, row) for row in self.rows],
            unticked_rows=[given.get(row.title, row) for row in self.unticked_rows],
        )

    def with_rows_of(self, results: Results) -> Self:
        """A dataset that has changed since that study stays under another name, unticked."""
        listed = self.datasets
        for name, spec in self.datasets.items():
            if (then := as_studied(results, spec)) is not spec:
                aside = unused_name(spec, listed, "newer")
                listed |= {name: then, aside: replace(spec, name=aside)}
        return self._listing(listed)

    def offering_all_of(self, other: Self) -> Self:
        """With what is listed only there, unticked, so that nothing that was entered is lost."""
        listed = self.datasets
        for spec in other.spec.datasets:
            if not any(_is_same_data(spec, known) for known in listed.values()):
                name = unused_name(spec, listed)
                listed[name] = replace(spec, name=name)
        new = [row for row in [*other.rows, *other.unticked_rows] if not self._lists(row)]
        return replace(
            self._listing(listed),
            unticked_rows=[*self.unticked_rows, *new],
            jobs=other.jobs,
            awaited=other.awaited,
            cell_datasets=other.cell_datasets,
            cell_rows=other.cell_rows,
        )

    def following_datasets(self, datasets: Sequence[DataSpec]) -> Self:
        """What the cell gives anew or otherwise takes its name, ticked. Giving none is no change.

        If what had that name was entered in the controls, it stays under another, unticked.
        """
        before, now = self.cell_datasets, {str(each.name): plain_spec(each) for each in datasets}
        listed, ticked = self.datasets, {*self.ticked}
        # A directory that holds the data of a study made elsewhere may hold much more.
        is_around = not before and any(
            _shares_files(spec, known) for spec in datasets for known in listed.values()
        )
        for name, spec in zip(now, datasets, strict=True):
            if (name, now[name]) in before.items():
                continue
            unclaimed = (key for key in listed if key == name or key not in {*before, *now})
            same = [key for key in unclaimed if _is_same_data(spec, listed[key])]
            if same and name not in before:
                name = same[0]
            else:
                if (old := listed.get(name)) and (name, plain_spec(old)) not in before.items():
                    aside = unused_name(old, [*listed, *now])
                    listed[aside] = replace(old, name=aside)
                listed[name] = spec
            if has_reading_options(spec) or not is_around:
                ticked.add(name)
        return replace(self._listing(listed), ticked=list(ticked), cell_datasets=now or before)

    def following_rows(self, given: Sequence[MethodEntry]) -> Self:
        """As `following_datasets`."""
        rows, unticked, before = list(self.rows), list(self.unticked_rows), self.cell_rows
        for new in given:
            if new.plain() in before or (not before and self._lists(new)):
                continue
            old = next((row for row in rows + unticked if row.title == new.title), None)
            rows = [new if row is old else row for row in rows] if old in rows else [*rows, new]
            unticked = [row for row in unticked if row is not old]
            if old and not old.given and old.plain() not in [*before, new.plain()]:
                unticked.append(replace(old, name=""))
        now = [row.plain() for row in given]
        return replace(self, rows=rows, unticked_rows=unticked, cell_rows=now or before)

    def _listing(self, datasets: Mapping[str, DataSpec]) -> Self:
        spec = replace(self.spec, datasets=tuple(datasets.values()))
        return replace(self, spec=spec, missing=[n for n in self.missing if n not in datasets])

    def _lists(self, row: MethodEntry) -> bool:
        """A method's bare name counts as listed if that method is, with any options."""
        known = [*self.rows, *self.unticked_rows]
        if row == MethodEntry(row.method):
            return any(each.key == row.key or each.title == row.title for each in known)
        return any(
            each.title == row.title and (each.given or row.given or each.plain() == row.plain())
            for each in known
        )


def _shares_files(first: DataSpec, second: DataSpec) -> bool:
    """Data that is in no file is known by its name."""
    if files := resolved_files(first):
        return bool(files & resolved_files(second))
    return first.name == second.name


def _is_same_data(offered: DataSpec, known: DataSpec) -> bool:
    """Files that are offered with no word on how to read them match however they are read."""
    if plain_spec(offered) is None or not resolved_files(offered):
        return offered.name == known.name
    if not _shares_files(offered, known):
        return False
    return not has_reading_options(offered) or reading_of(offered) == reading_of(known)


def _sweeps_in_form(spec: StudySpec, results: Results) -> StudySpec:
    """The form has room for the learning curve and one sweep. The others name their methods."""
    fitted = {each.name for each in spec.methods if isinstance(each, MethodSpec)}
    curve = None
    in_form: list[Any] = []
    others = []
    for sweep in spec.sweeps:
        swept = results.swept_methods.get(str(sweep.name), [])
        is_usual = sweep == Sweep(sweep.values) and fitted.intersection(swept)
        if is_usual and [*sweep.values] == ["train_size"]:
            curve = sweep.values["train_size"]
        elif is_usual and not in_form:
            in_form.append(sweep.values)
        elif swept:
            others.append(replace(sweep, methods=swept))
    return replace(spec, sweep=in_form + others or None, learning_curve=curve)


def _within(sweep: Any, methods: Sequence[str], datasets: Sequence[str]) -> Any:
    """The sweep on these methods and datasets only, or None if that leaves nothing of it."""
    if not isinstance(sweep, Sweep):
        return sweep
    methods = [name for name in as_names(sweep.methods or methods) if name in methods]
    datasets = [name for name in as_names(sweep.datasets or datasets) if name in datasets]
    return replace(sweep, methods=methods, datasets=datasets) if methods and datasets else None


def _without(method: _Method, datasets: set[str]) -> _Method:
    """The method, with nothing to say of these datasets."""
    if isinstance(method, MethodSpec) and datasets & {*method.per_dataset, *as_names(method.skip)}:
        own = {name: each for name, each in method.per_dataset.items() if name not in datasets}
        skip = tuple(name for name in as_names(method.skip) if name not in datasets)
        return replace(method, per_dataset=own, skip=skip)
    return method
