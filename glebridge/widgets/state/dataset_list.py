"""The datasets that are on offer: finding them in folders, taking in uploads, and reading them."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from glebridge._atomic import atomic_write
from glebridge._wording import warn
from glebridge.errors import DataError, GlebridgeError, Notice
from glebridge.experiments import DataSpec, list_datasets, load_datasets, plain_spec
from glebridge.formats import (
    DATA_ENDINGS,
    data_files,
    data_stem,
    find_datasets,
    is_data_file,
    side_file_owner,
)

UPLOAD_ENDINGS = (*DATA_ENDINGS, ".gz", ".bz2", ".xml")


class DatasetList:
    """Datasets by name. Listing them reads no file, so a broken one spoils only itself."""

    def __init__(self, uploads: str | os.PathLike[str]) -> None:
        self.specs: dict[str, DataSpec] = {}
        self._uploads = Path(uploads).expanduser()
        self.broken: set[str] = set()  # those that could not be read when it was last tried
        self._inbox: Path | None = None  # the new folder inside `uploads`
        self._own_uploads: Path | None = None  # where they are read: there, or in a study's folder

    def add(self, datasets: Any) -> list[str]:
        """Add datasets, given as to `compare`, and those in a folder's subfolders. Name them."""
        return [self._put(spec) for spec in list_datasets(datasets)]

    def upload(self, contents: Mapping[str, bytes]) -> list[str]:
        """Keep files in a folder that only this list writes to. Name the datasets they concern."""
        files = {PureWindowsPath(name).name: content for name, content in contents.items()}
        for name in files:
            is_known = is_data_file(name) or name.lower().endswith((*DATA_ENDINGS, ".xml"))
            if name.startswith(".") or not is_known:
                raise DataError(
                    f"{name} is not an ARFF file, another data file (such as .csv, .svm or .mat), "
                    "a label file (.xml) or tag counts (NAME-counts.csv). Nothing was uploaded"
                )
        inbox = self._new_uploads()
        own = self._own_uploads = self._own_uploads or inbox
        replaced = [n for n in files if (own / n).is_file() and (own / n).read_bytes() != files[n]]
        for name in replaced:
            self._try_out(own / name, files)
        for name in replaced:
            warn(f"{name} has replaced the earlier upload of that name")
        for folder in {inbox, own}:
            _write_files(folder, files)
        found = list_datasets(DataSpec(kept)) if (kept := data_files(own)) else []
        names = [self._put(spec) for spec in found if any(p.name in files for p in spec.paths)]
        for file in (own / name for name in files):
            if file.suffix.lower() == ".xml":
                names += self._take_labels(file)
            elif owner := side_file_owner(file):
                names += filter(self._is_uploaded, self._named(owner))
        return list(dict.fromkeys(names))

    def remove(self, name: str) -> None:
        """Take it off the list. Of its files, only our copies of uploads are deleted."""
        files = self._uploads_of(name)
        del self.specs[name]
        self.broken.discard(name)
        for file in files.difference(*map(self._uploads_of, self.specs)):
            file.unlink(missing_ok=True)

    def keep_uploads_in(self, folder: Path | None, *, bring: bool) -> None:
        """From now on uploads are read from there. `bring` copies the earlier ones over."""
        old, self._own_uploads = self._own_uploads, folder
        if not (bring and old and old.is_dir()):
            return
        new = self._own_uploads = folder or self._new_uploads()
        for file in old.glob("[!.]*"):
            _write_files(new, {file.name: file.read_bytes()})
        self.specs = {name: _moved(spec, old, new) for name, spec in self.specs.items()}

    def label_files(self, name: str) -> list[Path]:
        """The XML files that might name a dataset's labels: those beside it, and the uploaded."""
        folders = [file.parent for file in self.specs[name].paths[:1]] + [self._own_uploads]
        found = (sorted(folder.glob("*.[xX][mM][lL]")) for folder in folders if folder)
        return list(dict.fromkeys(path for paths in found for path in paths))

    def _uploads_of(self, name: str) -> set[Path]:
        """The uploaded files that a dataset is read from, with its XML and its tag counts."""
        spec, own = self.specs[name], self._own_uploads
        named = [each for each in (spec.labels, spec.counts) if isinstance(each, Path)]
        used = resolved_files(spec) | {file.resolve() for file in named}
        return {
            file
            for file in (own.resolve().glob("[!.]*") if own else ())
            for owner in [file.stem if file.suffix.lower() == ".xml" else side_file_owner(file)]
            if file in used or (owner and self._is_uploaded(name) and name in self._named(owner))
        }

    def _try_out(self, old: Path, files: Mapping[str, bytes]) -> None:
        """Refuse files that would replace this one, and leave a sound dataset unreadable."""
        sound = [name for name in self.specs if name not in self.broken]
        for name in (name for name in sound if old.resolve() in self._uploads_of(name)):
            with tempfile.TemporaryDirectory(prefix="upload-") as trial:
                for file in self._uploads_of(name):
                    shutil.copy(file, trial)
                _write_files(Path(trial), files)
                try:
                    load_datasets(_moved(self.specs[name], old.parent, Path(trial)))
                except GlebridgeError as error:
                    raise DataError(
                        f"Nothing was uploaded, and the earlier {old.name} stays. To replace it "
                        f"anyway, remove {name} first. With the new one, " + Notice(error)
                    ) from None

    def _put(self, spec: DataSpec) -> str:
        """Bare files that are listed already stay one dataset, which may have got a new part."""
        if _is_bare(spec):
            new = resolved_files(spec)
            listed = {
                n: resolved_files(each) for n, each in self.specs.items() if each.test is None
            }
            if whole := [name for name, old in listed.items() if new <= old]:
                return whole[0]
            if pieces := [name for name, old in listed.items() if old and old < new]:
                self.broken.difference_update(pieces)
                former = [self.specs.pop(name) for name in pieces]
                spec = replace(former[0], source=spec.source, name=spec.name)
        is_upload = any(file.parent == self._own_uploads for file in spec.paths)
        name = unused_name(spec, self.specs, "uploaded" if is_upload else "")
        self.specs[name] = replace(spec, name=name)
        return name

    def _new_uploads(self) -> Path:
        if self._inbox is None:
            self._uploads.mkdir(parents=True, exist_ok=True)
            made = tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=self._uploads)
            self._inbox = self._uploads / Path(made).name
        return self._inbox

    def _is_uploaded(self, name: str) -> bool:
        own, folders = self._own_uploads, {file.parent.resolve() for file in self.specs[name].paths}
        return own is not None and folders == {own.resolve()}

    def _named(self, stem: str) -> list[str]:
        """The datasets that a file of this stem belongs to."""
        return [
            name
            for name in self.specs
            for file in self.specs[name].paths
            if file.is_file()
            and stem.lower() in (data_stem(file).lower(), find_datasets(file)[0].name.lower())
        ]

    def _take_labels(self, xml: Path) -> list[str]:
        """An upload finds the XML beside it. Another of its name gets it only if it is broken."""
        named = self._named(xml.stem)
        mended = [n for n in named if n in self.broken and self.specs[n].paths]
        for name in mended:
            labels = None if self._is_uploaded(name) else xml
            self.specs[name] = replace(self.specs[name], labels=labels)
        return [*mended, *filter(self._is_uploaded, named)]


def nearby(path: Path) -> Path:
    """An absolute path as it is typed from the working folder, if it lies inside that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _moved(spec: DataSpec, old: Path, new: Path) -> DataSpec:
    """With its files in the old folder read from the new one."""

    def moved(path: Any) -> Any:
        is_inside = isinstance(path, Path) and path.parent.resolve() == old.resolve()
        return new / path.name if is_inside else path

    source = [*map(moved, spec.source)] if isinstance(spec.source, list) else spec.source
    return replace(spec, source=source, labels=moved(spec.labels))


def _write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        with atomic_write(folder / name) as stream:
            stream.write(content)


def unused_name(spec: DataSpec, names: Iterable[str], origin: str = "") -> str:
    """Its own name, or if that is taken one that adds its `origin`, by default its folder."""
    files, taken = spec.paths, {name.lower() for name in names}
    name = base = str(spec.name)
    if name.lower() in taken and files:
        name = base = f"{base} ({origin or files[0].resolve().parent.name})"
    number = 1
    while name.lower() in taken:
        name = f"{base} {(number := number + 1)}"
    return name


def resolved_files(spec: DataSpec) -> set[Path]:
    return {file.resolve() for file in spec.paths}


def reading_of(spec: DataSpec) -> Any:
    """How its files are read, as plain data, since a spec may hold arrays."""
    return plain_spec(replace(spec, source=Path(), name=None))


def has_reading_options(spec: DataSpec) -> bool:
    return not spec.paths or reading_of(spec) != reading_of(DataSpec(Path()))


def _is_bare(spec: DataSpec) -> bool:
    """Whether it says no more than its files do, not even by its name."""
    return not has_reading_options(spec) and spec.name == list_datasets(spec.paths)[0].name
