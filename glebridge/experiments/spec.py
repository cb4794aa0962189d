"""The one description of a study, and the plain data that a store keeps of it.

No stored text is run or imported. What plain data cannot say, such as a user's class or a Dataset
in memory, comes back as what the store has of it: a `KeptMethod`, `StoredRows` or `STORED_SPLIT`.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from glebridge._study_options import StudyOptions
from glebridge.analysis import chosen_tests
from glebridge.errors import GlebridgeError, OptionError
from glebridge.experiments.data_spec import DataSpec, with_paths
from glebridge.experiments.loading import LoadedData, load_datasets
from glebridge.experiments.measures import is_named, named_metrics, scoring_rules
from glebridge.experiments.method_spec import (
    KeptMethod,
    Method,
    MethodSpec,
    as_methods,
    check_time_limit,
    name_of,
    names_own_code,
)
from glebridge.experiments.names import check_known, located
from glebridge.experiments.plain import as_plain, from_plain, is_plain, plain
from glebridge.experiments.splits import KINDS, Splitting, with_own_split
from glebridge.experiments.sweeps import Sweep, as_sweeps
from glebridge.methods import METHODS
from glebridge.metrics import Metric

STORED_SPLIT = "stored"  # the rows that a splitter or lists of the user's gave


@dataclass(frozen=True)
class StudySpec(StudyOptions):
    """What to compare, and how. Its keywords are those of `Study`, `compare` and a study file.

    It only holds its values, so a form may keep one that is not yet right. `check` refuses that.
    """

    datasets: tuple[DataSpec, ...] = ()
    methods: Any = ()  # given as to `Study`, and held as a tuple of `Method`

    def __post_init__(self) -> None:
        object.__setattr__(self, "methods", tuple(as_methods(self.methods)))

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that are not at their defaults."""
        return _given(replace(self, datasets=(), methods=()))

    @property
    def method_names(self) -> list[str]:
        return list(map(name_of, self.methods))

    def check(self) -> None:
        """Refuse what is wrong, as far as that shows without the data."""
        _ = self.report_options, self.sweeps, self.splitting, self.measures, self.scoring_rules
        check_time_limit(self.time_limit)

    @cached_property
    def report_options(self) -> dict[str, Any]:
        if not isinstance(self.report, Mapping | None):
            raise OptionError(
                f"report must be a table, such as report.test = 'paired'; got {self.report!r}"
            )
        options = dict(self.report or {})
        with located("report"):
            for key in options:
                check_known("key", key, ("test", "reference", "alpha", "rope"))
            chosen_tests(self.method_names or [""], **options)
        return dict(as_plain(options))

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """With the learning curve."""
        return as_sweeps(self.sweep, self.learning_curve)

    @cached_property
    def splitting(self) -> Splitting:
        return Splitting.of(self)

    @cached_property
    def measures(self) -> list[Metric] | None:
        return named_metrics(self.metrics)

    @cached_property
    def scoring_rules(self) -> dict[str, Any]:
        return scoring_rules(None if self.pooled is False else self.pooled, self.convention)

    @property
    def _is_auto(self) -> bool:
        return isinstance(self.split, str) and self.split == "auto"

    def load(self) -> list[LoadedData]:
        """Read the datasets, each with any split of its own that the study keeps."""
        specs = [
            replace(spec, groups=self.groups) if spec.groups is None else spec
            for spec in self.datasets
        ]
        datasets = load_datasets(specs, given=self.splitting.kind == "given")
        self.splitting.check_fits(datasets)
        keeps_own_splits = self._is_auto and self.folds is None
        return list(map(with_own_split, datasets)) if keeps_own_splits else datasets

    def as_run(self, datasets: Sequence[LoadedData]) -> Self:
        """With a spec for each dataset that was read, and the checked options that are plain."""
        checked = self.splitting.stored() | self.scoring_rules
        kind, _ = checked.pop("kind"), checked.pop("folds")
        measures = [m.name if is_named(m) else m for m in self.measures or ()]
        return replace(
            self,
            datasets=tuple(data.spec or DataSpec(data.rows, name=data.name) for data in datasets),
            split="auto" if self._is_auto else kind,
            groups=None,  # each dataset's spec has them
            metrics=list(filter(is_plain, measures)) or None,
            sweep=[each for each in self.sweeps if is_plain(vars(each))] or None,
            learning_curve=None,  # it is among the sweeps
            report=self.report_options or None,
            time_limit=check_time_limit(self.time_limit),
            **checked,
        )

    def to_plain(self) -> dict[str, Any]:
        """JSON. A dataset or method that it cannot describe is None, under its name."""
        options = self.options
        if self.sweep is not None:
            listed = self.sweep if isinstance(self.sweep, list | tuple) else [self.sweep]
            options["sweep"] = [vars(s) if isinstance(s, Sweep) else {"values": s} for s in listed]
        return {
            "datasets": {spec.name: plain_spec(spec) for spec in self.datasets},
            "methods": {name_of(method): plain_spec(method) for method in self.methods},
            "options": {key: plain(value) for key, value in options.items()},
        }

    @classmethod
    def from_plain(
        cls, stored: Mapping[str, Any], stand_in: Callable[[str], DataSpec | None]
    ) -> Self:
        """`stand_in` gives a dataset that cannot be read again, or None to leave it out."""
        datasets = (
            _dataset_from_plain(each) or stand_in(name) for name, each in stored["datasets"].items()
        )
        methods = [KeptMethod.unless_ours(*each) for each in stored["methods"].items()]
        options = {key: from_plain(value) for key, value in stored["options"].items()}
        if options.get("split", "auto") not in ("auto", *KINDS):
            options |= {"split": STORED_SPLIT, "folds": None, "test_size": None}
        sweeps = [
            s for s in options.get("sweep") or () if not names_own_code({"grid": s["values"]})
        ]
        options["sweep"] = [Sweep(**s) if "name" in s else s["values"] for s in sweeps] or None
        return cls(tuple(filter(None, datasets)), methods, **options)


def plain_spec(spec: DataSpec | Method) -> Any:
    """JSON, or None if it has rows in memory, imported predictions or an object of the user's."""
    with suppress(TypeError):
        if isinstance(spec, DataSpec):
            return plain(with_paths(_given(spec)))
        if isinstance(spec, MethodSpec):
            return plain(_given(_by_name(spec)))
        if isinstance(spec, KeptMethod):
            return plain(spec.fields)
    return None


def _dataset_from_plain(stored: Any) -> DataSpec | None:
    """None if there was none, or if one of its files has gone."""
    with suppress(GlebridgeError, OSError, TypeError, ValueError):
        given = from_plain(stored)
        spec = DataSpec(**given)
        values = (v for each in given.values() for v in (each if type(each) is list else [each]))
        if all(value.is_file() for value in values if isinstance(value, Path)):
            return spec
    return None


def _given(spec: DataSpec | MethodSpec | StudySpec) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    given = {}
    for each in fields(spec):
        usual = each.default if each.default_factory is MISSING else each.default_factory()
        if type(value := getattr(spec, each.name)) is not type(usual) or value != usual:
            given[each.name] = value
    return given


def _by_name(spec: MethodSpec) -> MethodSpec:
    """`GLE(nu=0)` as "gle" with that option. Any other spec stays as it is."""
    forms = []
    for name, method in METHODS.items():
        if getattr(method.make, "func", method.make) is type(spec.method):
            usual, own = (each.get_params(deep=False) for each in (method.make(), spec.method))
            forms.append((name, {k: v for k, v in own.items() if plain(v) != plain(usual[k])}))
    if forms:
        name, options = min(forms, key=lambda form: len(form[1]))
        with suppress(GlebridgeError):  # as when the grid replaces one of them
            return replace(
                spec, method=name, name=name_of(spec), options={**options, **spec.options}
            )
    return spec
