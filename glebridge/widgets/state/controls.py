"""All that is set under Data and Run: a study's spec, its rows of methods, and what is ticked."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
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
    StudySpec,
    Sweep,
    plain_dataset,
    restored_spec,
    spec_of,
)
from glebridge.widgets.state.datasets import has_reading_options, resolved_files, unused_name
from glebridge.widgets.state.methods import MethodEntry, method_specs

_Method = MethodSpec | Imported | KeptMethod


@dataclass(frozen=True)
class CellArguments:
    """What the notebook's cell gave when it last ran, as plain data."""

    datasets: Mapping[str, Any] = field(default_factory=dict)  # None for one in memory
    rows: Sequence[Any] = ()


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
    cell: CellArguments = field(default_factory=CellArguments)

    @classmethod
    def of(cls, results: Results) -> Self:
        """Those that would run the study again."""
        spec, typed = spec_of(results), results.workbench_rows
        rows = _rows(typed, results) if typed else list(map(MethodEntry.of, spec.methods))
        return cls(replace(_sweeps_in_form(spec, results), methods=()), results.datasets, rows)

    @classmethod
    def from_plain(cls, stored: dict[str, Any], results: Results | None) -> Self:
        """A dataset or method that plain data cannot describe is taken from the results."""
        spec = restored_spec(stored["spec"], results)
        found = {each.name for each in spec.datasets}
        return cls(
            spec,
            list(stored["ticked"]),
            _rows(stored["rows"], results),
            _rows(stored["unticked_rows"], results),
            list(stored["broken"]),
            int(stored["jobs"]),
            [name for name in stored["spec"]["datasets"] if name not in found],
            CellArguments(**stored.get("cell", {})),
        )

    def to_plain(self) -> dict[str, Any]:
        return {
            "spec": self.spec.to_plain(),
            "ticked": self.ticked,
            "rows": [row.plain() for row in self.rows],
            "unticked_rows": [row.plain() for row in self.unticked_rows],
            "broken": self.broken,
            "jobs": self.jobs,
            "cell": {"datasets": self.cell.datasets, "rows": self.cell.rows},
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
        """What no folder or form can hold takes the place of what is listed under its name."""
        in_memory = {each.name: each for each in datasets if plain_dataset(each) is None}
        listed = tuple(in_memory.get(each.name, each) for each in self.spec.datasets)
        given = {row.title: row for row in rows if row.given}
        return replace(
            self,
            spec=replace(self.spec, datasets=listed),
            rows=[given.get(row.title, row) for row in self.rows],
            unticked_rows=[given.get(row.title, row) for row in self.unticked_rows],
        )

    def offering(self, datasets: Iterable[DataSpec], rows: Iterable[MethodEntry]) -> Self:
        """With those of these that are not listed yet, unticked."""
        listed = self.datasets
        for spec in datasets:
            if not any(_is_same_data(spec, known) for known in listed.values()):
                name = unused_name(spec, listed)
                listed[name] = replace(spec, name=name)
        new = [row for row in rows if not self._lists(row)]
        return replace(
            self,
            spec=replace(self.spec, datasets=tuple(listed.values())),
            unticked_rows=[*self.unticked_rows, *new],
            missing=[name for name in self.missing if name not in listed],
        )

    def offering_all_of(self, other: Self) -> Self:
        """So that nothing that was entered there is lost."""
        both = self.offering(other.spec.datasets, [*other.rows, *other.unticked_rows])
        return replace(both, jobs=other.jobs, cell=other.cell)

    def new_datasets(self, datasets: Iterable[DataSpec]) -> list[DataSpec]:
        """Those that the cell did not give like this before, or that the folder could not hold."""
        before = self.cell.datasets.items()
        return [
            each
            for each in datasets
            if (each.name, plain_dataset(each)) not in before or each.name in self.missing
        ]

    def new_rows(self, rows: Iterable[MethodEntry]) -> list[MethodEntry]:
        """Those that the cell did not give like this before, or that the folder could not hold."""
        return [
            row
            for row in rows
            if row.plain() not in self.cell.rows or (row.given and not self._lists(row))
        ]

    def following_datasets(self, datasets: Sequence[DataSpec]) -> Self:
        """With what the cell gives anew or otherwise, ticked. Giving none is no change."""
        if not datasets:
            return self
        before, now = self.cell.datasets, {str(each.name): plain_dataset(each) for each in datasets}
        listed, ticked = self.datasets, {*self.ticked}
        # A directory that holds the data of a study made elsewhere may hold much more.
        is_around = not before and any(
            _shares_files(spec, known) for spec in datasets for known in listed.values()
        )
        for spec in self.new_datasets(datasets):
            name = str(spec.name)
            same = [key for key, known in listed.items() if _is_same_data(spec, known)]
            if name in listed and (name in before or _shares_files(spec, listed[name])):
                listed[name] = _with_changed_reading(listed[name], before.get(name, {}), spec)
            elif same and not {*same} & (before.keys() | now.keys()):
                name = same[0]
            else:
                name = unused_name(spec, listed)
                listed[name] = replace(spec, name=name)
            is_changed = (name, plain_dataset(spec)) not in before.items()
            if is_changed and (has_reading_options(spec) or not is_around):
                ticked.add(name)
        return replace(
            self,
            spec=replace(self.spec, datasets=tuple(listed.values())),
            ticked=[name for name in listed if name in ticked],
            missing=[name for name in self.missing if name not in listed],
            cell=replace(self.cell, datasets=now),
        )

    def following_rows(self, given: Sequence[MethodEntry]) -> Self:
        """With what the cell gives anew or otherwise, ticked. Giving none is no change."""
        if not given:
            return self
        before = {row.title: row for row in map(MethodEntry.from_plain, self.cell.rows)}
        rows, unticked = list(self.rows), list(self.unticked_rows)
        for new in self.new_rows(given):
            if not before and self._lists(new):  # as in a study that was made elsewhere
                continue
            old = next((row for row in rows + unticked if row.title == new.title), new)
            changed = _with_changed_options(old, before.get(new.title), new)
            unticked = [row for row in unticked if row is not old]
            rows = [changed if row is old else row for row in rows]
            if changed not in rows:
                rows.append(changed)
        cell = replace(self.cell, rows=[row.plain() for row in given])
        return replace(self, rows=rows, unticked_rows=unticked, cell=cell)

    def _lists(self, row: MethodEntry) -> bool:
        """A method's bare name counts as listed if that method is, with any options."""
        known = [*self.rows, *self.unticked_rows]
        if row == MethodEntry(row.method):
            return any(each.key == row.key or each.title == row.title for each in known)
        return any(
            each.title == row.title and (each.given or row.given or each.plain() == row.plain())
            for each in known
        )


def _with_changed_reading(listed: DataSpec, before: Any, now: DataSpec) -> DataSpec:
    """What the cell has changed replaces what is listed, and the rest stays as it was entered."""
    if before is not None and (after := plain_dataset(now)) is not None:
        changed = _differing(dict(before.get("dict", ())), dict(after["dict"]))
        with suppress(OptionError):  # the two do not go together
            return replace(listed, **{key: getattr(now, key) for key in changed})
    return now


def _with_changed_options(
    listed: MethodEntry, before: MethodEntry | None, now: MethodEntry
) -> MethodEntry:
    """What the cell has changed replaces what is listed, and the rest stays as it was entered."""
    if before is None or now.given or not listed.key == before.key == now.key:
        return now
    changed = _differing(before.settings, now.settings)
    settings = {**listed.settings, **{key: now.settings.get(key, "") for key in changed}}
    is_same_member = (before.member, before.member_options) == (now.member, now.member_options)
    return replace(listed if is_same_member else now, settings=settings)


def _differing(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    return [key for key in {**first, **second} if first.get(key) != second.get(key)]


def _shares_files(first: DataSpec, second: DataSpec) -> bool:
    """Data that is in no file is known by its name."""
    if files := resolved_files(first):
        return bool(files & resolved_files(second))
    return first.name == second.name


def _is_same_data(offered: DataSpec, known: DataSpec) -> bool:
    """Files that are offered with no word on how to read them match however they are read."""
    if plain_dataset(offered) is None or not resolved_files(offered):
        return offered.name == known.name
    if not _shares_files(offered, known):
        return False
    readings = [plain_dataset(replace(each, source="", name=None)) for each in (offered, known)]
    return not has_reading_options(offered) or readings[0] == readings[1]


def _sweeps_in_form(spec: StudySpec, results: Results) -> StudySpec:
    """The form has room for the learning curve and one sweep. The others name their methods."""
    fitted = {each.name for each in spec.methods if isinstance(each, MethodSpec)}
    curve = None
    in_form: list[Any] = []
    others = []
    for sweep in spec.sweeps:
        swept = results.swept_methods.get(str(sweep.name), [])
        is_usual = sweep == Sweep(sweep.values) and fitted.intersection(swept)
        if is_usual and [*sweep.values] == [TRAIN_SIZE]:
            curve = sweep.values[TRAIN_SIZE]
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


def _rows(stored: list[Any], results: Results | None) -> list[MethodEntry]:
    """One of which only the name is known is of no use without its results."""
    rows, names = map(MethodEntry.from_plain, stored), results.methods if results else []
    return [row for row in rows if not row.is_kept or row.title in names]
