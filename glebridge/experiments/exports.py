"""Writing a study's predictions, its report and copies of it, but never over one of its inputs."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from glebridge._atomic import check_replaceable, own_outputs
from glebridge._tables import as_csv
from glebridge._wording import listed, warn
from glebridge.analysis import REPORT_FILES, put_report
from glebridge.arff import write_arff, write_scores
from glebridge.experiments.fit_scores import CellOutput
from glebridge.experiments.names import check_not_inputs, file_names, warn_of_other_splits
from glebridge.experiments.store import Manifest, Outcome, Store

Fold = int | Literal["all"]
Place = tuple[str, str, int, Fold]  # dataset, method and repeat come first


def copy_study(
    source: Store, target: Store, manifest: Manifest, outcomes: Mapping[str, Outcome]
) -> None:
    inputs = {entry.checksum for entry in manifest.datasets} | {c.split for c in manifest.all_cells}
    with target.writing():
        for name in inputs:
            target.write_input(name, source.read_input(name))
        for key, outcome in outcomes.items():
            if outcome.status != "pending" and not target.folder.samefile(source.folder):
                target.write_outcome(key, source.read_outcome(key, arrays=True))
        target.write_manifest(manifest)
        if script := source.read_code(manifest):
            target.write_code(manifest, script)


def write_predictions(
    folder: Path,
    manifest: Manifest,
    places: Iterable[Place],
    output_at: Callable[[str, str, int, Fold], CellOutput],
    inputs: Iterable[Path],
    *,
    probabilities: bool,
    overwrite: bool,
) -> list[Path]:
    """All names are checked before anything is written."""
    datasets = file_names(entry.name for entry in manifest.datasets)
    methods = file_names(manifest.methods)
    kinds = ["scores", "probabilities"] if probabilities else ["scores"]
    targets = {}
    for place in places:
        dataset, method, repeat, fold = place
        stem = folder / methods[method] / f"{datasets[dataset]}-{repeat}-{fold}"
        targets[place] = [Path(f"{stem}.arff"), *(Path(f"{stem}-{kind}.arff") for kind in kinds)]
    everything = [path for paths in targets.values() for path in paths]
    check_not_inputs(everything, inputs)
    check_replaceable(everything, "predictions", overwrite=overwrite)
    written = []
    for place, (labels, *others) in targets.items():
        output = output_at(*place)
        labels.parent.mkdir(parents=True, exist_ok=True)
        # Together, or a fault would leave new labels beside old scores.
        with own_outputs(targets[place], "predictions", overwrite=True):
            written += write_arff(labels, output.test.with_labels(output.predictions))[:1]
            for kind, path in zip(kinds, others, strict=True):
                if (values := getattr(output, kind)) is not None:
                    written.append(write_scores(path, output.test, values))
    splits = [(datasets[cell.dataset], cell.repeat, cell.fold) for cell in manifest.cells]
    for parent in dict.fromkeys(path.parent for path in written):
        warn_of_other_splits(parent, splits)
    return written


def write_report(
    folder: Path,
    files: Mapping[str, bytes],
    tables: Mapping[str, pd.DataFrame],
    inputs: Iterable[Path],
    *,
    overwrite: bool,
) -> list[Path]:
    """An analysis's files, and then the study's own tables as CSV."""
    contents = dict(files)
    for name, table in tables.items():
        contents[name] = as_csv(table).encode(errors="backslashreplace")
    check_not_inputs((folder / name for name in contents), inputs)
    written = put_report(folder, contents, overwrite=overwrite)
    optional = (folder / name for name in (*REPORT_FILES, "per-label.csv"))
    if old := [path.name for path in optional if path.exists() and path not in written]:
        warn(f"{folder} still holds {listed(old)}, which is no part of this report")
    return written
