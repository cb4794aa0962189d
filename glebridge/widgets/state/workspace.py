"""The folder that a workbench lives in: its study, the earlier ones, and the controls."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from glebridge._wording import warn
from glebridge.errors import DataError, GlebridgeError, Notice
from glebridge.experiments import Results, StudyFolder
from glebridge.metrics import Metric
from glebridge.widgets.state.controls import Controls


class Workspace:
    """Without a `folder` it is a temporary one, which keeps results and no controls."""

    def __init__(self, folder: str, metrics: list[Metric] | None = None) -> None:
        self.folder, self.metrics = folder, metrics
        self.store = StudyFolder(Path(folder)) if folder else StudyFolder.temporary()
        self._seen = self.store.controls_stamp()

    def is_stale(self) -> bool:
        """Whether another page has saved its controls since this one read or saved its own."""
        return self.store.controls_stamp() not in (None, self._seen)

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
                if results is None or results.workbench_rows:
                    return left
                if stored["study"] == results.checksum:
                    return left
        except (GlebridgeError, AttributeError, LookupError, TypeError, ValueError) as error:
            warn(Notice(f"the controls left in {self.folder} cannot be set again: ", error))
        if results is None:
            return None
        return Controls.of(results).offering_all_of(left or Controls())

    def save(self, controls: dict[str, Any], results: Results | None) -> None:
        if self.folder:
            self.store.write_controls(controls | {"study": results and results.checksum})
            self._seen = self.store.controls_stamp()

    def bring_back(self, study: Path | Results) -> Results | None:
        self.store.bring_back(study)
        return self.latest()


def finished_fits(results: Results | None) -> int:
    return 0 if results is None else results.statuses()["done"]
