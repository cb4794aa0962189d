"""All that an analysis knows of a comparison. Its tables, tests and reports are made from this."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pandas as pd

from glebridge.analysis.description import StudyFacts
from glebridge.analysis.records import MeasureValues, Records, collect, find_measure
from glebridge.analysis.sweeps import SweepTable
from glebridge.metrics import Metric

Metrics = str | Metric | Iterable[str | Metric] | None


@dataclass(frozen=True, eq=False)
class ComparisonValues:
    records: Records
    custom_metrics: dict[str, Metric]
    bins: pd.DataFrame  # of the reliability diagram
    study: StudyFacts | None
    sweeps: Callable[[list[str | Metric]], list[SweepTable]] | None
    _collected: dict[object, MeasureValues] = field(default_factory=dict, init=False)

    def of(self, metric: str | Metric) -> MeasureValues:
        measure = find_measure(metric, self.records.metrics, self.custom_metrics)
        if measure not in self._collected:
            self._collected[measure] = collect(self.records, measure)
        return self._collected[measure]

    def of_each(self, metrics: Metrics, default: Iterable[str]) -> list[MeasureValues]:
        if isinstance(metrics, str | Metric) or callable(metrics):
            metrics = [metrics]
        return list(dict.fromkeys(map(self.of, default if metrics is None else metrics)))

    def sweep_tables(self, chosen: Iterable[MeasureValues]) -> list[SweepTable]:
        """The parts of the sweeps that concern these datasets and methods."""
        if self.sweeps is None:
            return []
        names = (measured.measure.name for measured in chosen)
        tables = self.sweeps([self.custom_metrics.get(name, name) for name in names])
        parts = (table._within(self.records.datasets, self.records.methods) for table in tables)
        return [part for part in parts if part is not None]
