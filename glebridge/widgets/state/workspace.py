"""The folder that a workbench lives in: its study, the earlier ones, and the controls."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from glebridge._wording import counted, listed, warn
from glebridge.errors import DataError, GlebridgeError
from glebridge.experiments import (
    Manifest,
    Results,
    Store,
    stored_study,
)
from glebridge.metrics import Metric
from glebridge.widgets.state.controls import Controls


class Workspace:
    """Without a `folder` it is a temporary one, which keeps results and no controls."""

    def __init__(self, folder: str, metrics: list[Metric] | None = None) -> None:
        self.folder, self.metrics = folder, metrics
        self.store = Store(Path(folder)) if folder else Store.temporary()
        self._manifests: dict[Path, Manifest] = {}

    def is_at(self, folder: str | Path) -> bool:
        return Path(folder).expanduser().resolve() == self.store.folder.resolve()

    def is_used(self) -> bool:
        with suppress(DataError):
            return self.store.exists() or self.store.read_controls() is not None
        return True

    def latest(self) -> Results | None:
        """The stored study. No store holds the user's own measures, so they are put back."""
        if not self.store.exists():
            return None
        return Results.load(self.store.folder, metrics=self.metrics or None)

    def take_over(self, results: Results | None) -> None:
        """Start from a copy of results that are stored elsewhere, unless a study is here."""
        if results is not None and not self.store.exists():
            results.save(self.store.folder)

    def controls(self, results: Results | None) -> Controls | None:
        """Those that were left here, unless `compare` or a command has run another study since."""
        left = None
        try:
            if stored := self.store.read_controls():
                left = Controls.from_plain(stored, results)
                if results is None or "rows" in stored_study(results)[1].setup:
                    return left
                if stored["study"] == _checksum(results):
                    return left
        except (GlebridgeError, AttributeError, LookupError, TypeError, ValueError) as error:
            warn(f"the controls that were left in {self.folder} cannot be set again: {error}")
        if results is None:
            return None
        return Controls.of(results).offering_all_of(left or Controls())

    def save(self, controls: dict[str, Any], results: Results | None) -> None:
        if self.folder:
            self.store.write_controls(controls | {"study": results and _checksum(results)})

    def earlier(self, results: Results | None) -> list[tuple[str, Path]]:
        """A title and the file of each replaced study that has a finished fit, the latest first."""
        found = []
        for file in self.store.replaced():
            with suppress(DataError):
                old = self._manifests.get(file) or self.store.read_manifest(file)
                self._manifests[file] = old
                outcomes = (self.store.read_outcome(c.key, arrays=False) for c in old.cells)
                is_shown = results is not None and old == stored_study(results)[1]
                if not is_shown and any(each.status == "done" for each in outcomes):
                    when = time.strftime("%d %b %H:%M", time.localtime(file.stat().st_mtime))
                    found.append((f"until {when}: {summary(old)}", file))
        return found

    def bring_back(self, manifest: Manifest) -> Results | None:
        with self.store.writing():
            self.store.write_manifest(manifest)
        return self.latest()


def _checksum(results: Results) -> str:
    return stored_study(results)[1].checksum


def summary(manifest: Manifest) -> str:
    datasets = listed((entry.name for entry in manifest.datasets), 3, str)
    splits = len({(cell.repeat, cell.fold) for cell in manifest.cells})
    design = f"{counted(splits, 'split')} ({manifest.splitting['kind']})"
    seed = manifest.splitting["seed"]
    return f"{listed(manifest.methods, 6, str)} on {datasets}; {design}, seed {seed}"


def finished_fits(results: Results | None) -> int:
    return 0 if results is None else results.statuses()["done"]
