"""Putting a report's files in a folder, in place of an earlier report and of nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from glebridge._atomic import (
    atomic_write,
    check_replaceable,
    is_own_output,
    own_outputs,
    try_writing,
)
from glebridge._wording import listed, warn
from glebridge.errors import OptionError

_REPORT = "a report"  # what its files are recorded as
_ALWAYS = "values.csv", "cells.csv", "summary.csv", "tables.md", "tables.tex", "report.html"
_OF_A_STUDY = "study-datasets.csv", "study-setup.tex", "study-references.bib", "study-settings.csv"
_OPTIONAL = "sweeps.csv", "per-label.csv"


@dataclass(frozen=True)
class ReportFolder:
    folder: Path
    overwrite: bool

    def holds(self, name: str) -> bool:
        """Whether this file is there as our report wrote it."""
        return is_own_output(self.folder / name, _REPORT)

    def check(self, optional: Iterable[str]) -> None:
        """Refuse now what writing a study's report with these optional files would."""
        if self.folder.exists() and not self.folder.is_dir():
            raise OptionError(f"{self.folder} is a file, but reports need a folder of that name")
        for path in self._checked([*_ALWAYS, *_OF_A_STUDY, *optional]):
            try_writing(path)

    def write(self, contents: Mapping[str, bytes]) -> list[Path]:
        """Write all the files or none. Those of our earlier report that it lacks are removed."""
        paths = self._checked(contents)
        with own_outputs(paths, _REPORT, overwrite=True):
            self.folder.mkdir(parents=True, exist_ok=True)
            for path in paths:
                with atomic_write(path) as stream:
                    stream.write(contents[path.name])
        others = [name for name in (*_OF_A_STUDY, *_OPTIONAL) if name not in contents]
        for name in filter(self.holds, others):
            if name != "per-label.csv":  # which only a study can make again
                (self.folder / name).unlink()
        if old := [name for name in others if (self.folder / name).exists()]:
            warn(f"{self.folder} still holds {listed(old)}, which is no part of this report")
        return paths

    def _checked(self, names: Iterable[str]) -> list[Path]:
        """Refuse to replace a file that is not of our own report, or was edited.

        0.2.0 and 0.3.0 kept no record, so a file of their reports is one as old as the rest.
        """
        paths = doubtful = [self.folder / name for name in names]
        usual = [self.folder / name for name in _ALWAYS]
        is_unrecorded = all(path.is_file() and not self.holds(path.name) for path in usual)
        if is_unrecorded and b"glebridge-sheet" in (self.folder / "report.html").read_bytes():
            then = median(path.stat().st_mtime for path in usual)
            doubtful = [p for p in paths if not (p.is_file() and abs(p.stat().st_mtime - then) < 1)]
        check_replaceable(doubtful, _REPORT, overwrite=self.overwrite)
        return paths
