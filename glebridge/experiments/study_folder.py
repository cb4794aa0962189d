"""A folder in which one study follows another, as in the workbench."""

import json
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from glebridge._wording import counted, listed
from glebridge.errors import DataError
from glebridge.experiments.plan import Plan
from glebridge.experiments.results import Results
from glebridge.experiments.revising import plan_revision, what_is_hidden
from glebridge.experiments.run import Run
from glebridge.experiments.spec import StudySpec
from glebridge.experiments.store import Manifest, Store, reading, write_json
from glebridge.experiments.stored_fits import stored_study
from glebridge.experiments.study import start_run
from glebridge.experiments.upgrade import VERSION, upgraded_controls


class StudyFolder(Store):
    """A store with the studies that others have replaced, and with the workbench's controls."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._controls, self.uploads = self._root / "workbench.json", self._root / "uploads"
        self._earlier: dict[Path, Manifest] = {}
        self._is_held = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """It may be nested, so that a run holds the folder from before it reads its data."""
        was_held = self._is_held
        with nullcontext() if was_held else super().writing():
            self._is_held = True
            try:
                yield
            finally:
                self._is_held = was_held

    def has_run(self) -> bool:
        """Whether any process is running a study here."""
        lock = self._root / "lock"
        try:
            with FileLock(lock, timeout=0) if lock.exists() else nullcontext():
                return False
        except OSError as error:  # or the folder is read-only
            return isinstance(error, Timeout)

    def ask_to_stop(self) -> None:
        self._stop.touch()

    def study_stamp(self) -> int | None:
        """It changes when a run has read its data, or a study is brought back."""
        return self._manifest.stat().st_mtime_ns if self.exists() else None

    def catch_up(self, results: Results) -> None:
        """Add the fits that another process has finished since the results were loaded."""
        for cell in results._manifest.all_cells:
            if results._outcome(cell).status == "pending":
                results._outcomes[cell.key] = self.read_outcome(cell.key, arrays=False)

    def controls_stamp(self) -> bytes | None:
        return self._controls.read_bytes() if self._controls.is_file() else None

    def write_controls(self, controls: dict[str, Any]) -> None:
        self._root.mkdir(parents=True, exist_ok=True)
        write_json(self._controls, {"version": VERSION} | self._relative_paths(controls))

    def read_controls(self) -> Any:
        if not self._controls.is_file():
            return None
        with reading(self._controls, "the controls are set as the stored study has them"):
            return self._absolute_paths(upgraded_controls(json.loads(self._controls.read_bytes())))

    def summary(self) -> str:
        """The latest study in a few words."""
        return _summary(self.read_manifest())

    def earlier(self, shown: Results | None) -> list[tuple[str, Path]]:
        """A title and the file of each replaced study that has a finished fit, the latest first."""
        found, files = [], self._root.glob("replaced/[!.]*.json")
        for file in sorted(files, key=lambda file: -file.stat().st_mtime_ns):
            with suppress(DataError):
                old = self._earlier[file] = self._earlier.get(file) or self.read_manifest(file)
                outcomes = (self.read_outcome(cell.key, arrays=False) for cell in old.cells)
                is_shown = shown is not None and old == stored_study(shown)[1]
                if not is_shown and any(each.status == "done" for each in outcomes):
                    when = time.strftime("%d %b %H:%M", time.localtime(file.stat().st_mtime))
                    found.append((f"until {when}: {_summary(old)}", file))
        return found

    def copy_to(self, target: "StudyFolder", shown: Results) -> None:
        """Copy the study that is shown, and all before it, to a folder that has none."""
        files = [file for _, file in self.earlier(shown)]
        for manifest in map(self.read_manifest, files):
            outcomes = {c.key: self.read_outcome(c.key, arrays=False) for c in manifest.all_cells}
            Results(self, manifest, outcomes, metrics=None).save(target.folder)
        shown.save(target.folder)
        for file in files:  # their times say when they were replaced
            with suppress(FileNotFoundError):
                shutil.copystat(file, target._root / "replaced" / file.name)
        for copy in self.folder.glob("earlier/*/store"):
            shutil.copytree(copy, target.folder / copy.relative_to(self.folder), dirs_exist_ok=True)

    def bring_back(self, study: Path | Results) -> None:
        """Make an `earlier` study the latest again."""
        manifest = self.read_manifest(study) if isinstance(study, Path) else stored_study(study)[1]
        with self.writing():
            self.write_manifest(manifest)

    def plan(self, spec: StudySpec, shown: Results | None, rows: Iterable[Any]) -> Plan:
        """Read the data for a study that goes on from the one shown. Nothing is written."""
        plan = plan_revision(spec, shown)
        plan.manifest.workbench_rows.extend(rows)
        return plan

    def loss(self, latest: Results, plan: Plan) -> str:
        """A sentence on the finished fits that the plan takes out of view, or "" if none."""
        return what_is_hidden(latest, plan.manifest)

    def start(self, plan: Plan, n_jobs: int) -> Run:
        return start_run(plan, self, n_jobs=n_jobs)


def _summary(manifest: Manifest) -> str:
    datasets = listed((entry.name for entry in manifest.datasets), 3, str)
    splits = len({(cell.repeat, cell.fold) for cell in manifest.cells})
    design = f"{counted(splits, 'split')} ({manifest.splitting['kind']})"
    seed = manifest.splitting["seed"]
    return f"{listed(manifest.methods, 6, str)} on {datasets}; {design}, seed {seed}"
