"""The datasets that are on offer: finding them in folders, taking in uploads, and reading them."""

import os
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from glebridge._arrays import Ints
from glebridge._atomic import atomic_write
from glebridge._wording import warn
from glebridge.data import Dataset
from glebridge.errors import DataError, OptionError
from glebridge.experiments import (
    FETCH,
    DataSpec,
    LoadedData,
    as_specs,
    load_datasets,
    plain_dataset,
)
from glebridge.formats import (
    DATA_ENDINGS,
    data_files,
    data_stem,
    datasets_in,
    folders_below,
    group_files,
    is_data_file,
    name_and_role,
    side_file_owner,
)

UPLOAD_ENDINGS = (*DATA_ENDINGS, ".gz", ".bz2", ".xml")
DatasetOrPath = Dataset | str | os.PathLike[str]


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
        specs = as_specs(datasets)
        listed = [file for spec in specs if _is_plain(spec) for file in _files_below(spec)]
        found = []
        for spec in specs:
            if _is_plain(spec):
                continue
            if spec.test is None and _paths(spec):
                groups = list(_grouped(_files_below(spec)))
                own = spec.name if len(groups) == 1 else None
                found += [replace(spec, source=files, name=own or name) for name, files in groups]
            else:
                found.append(replace(spec, name=spec.name or _name_of(spec)))
        names = [self._put_files(name, files) for name, files in _grouped(listed)]
        return names + [self._put(spec) for spec in found]

    def upload(self, contents: Mapping[str, bytes], shown: str | None = None) -> list[str]:
        """Keep files in a folder that only this list writes to. Name the datasets they concern.

        An XML file with no dataset of its name goes to the `shown` one, if that is broken.
        """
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
        for name in files:
            if (own / name).is_file() and (own / name).read_bytes() != files[name]:
                warn(f"{name} has replaced the earlier upload of that name")
        for folder in {inbox, own}:
            _write_files(folder, files)
        groups = _grouped(data_files(own))
        names = [self._put_files(*g) for g in groups if files.keys() & {f.name for f in g[1]}]
        for file in (own / name for name in files):
            if file.suffix.lower() == ".xml":
                names += self._take_labels(file, None if names else shown)
            elif owner := side_file_owner(file):
                names += filter(self._is_uploaded, self._named(owner))
        return list(dict.fromkeys(names))

    def remove(self, name: str) -> None:
        """Take it off the list. Of its files, only our copies of uploads are deleted."""
        files = resolved_files(self.specs[name]) if self._is_uploaded(name) else set()
        del self.specs[name]
        self.broken.discard(name)
        for file in files.difference(*map(resolved_files, self.specs.values())):
            file.unlink(missing_ok=True)

    def keep_uploads_in(self, folder: Path | None, *, bring: bool) -> None:
        """From now on uploads are read from there. `bring` copies the earlier ones over."""
        old, self._own_uploads = self._own_uploads, folder
        if not (bring and old and old.is_dir()):
            return
        new = self._own_uploads = folder or self._new_uploads()
        for file in old.glob("[!.]*"):
            _write_files(new, {file.name: file.read_bytes()})

        def moved(path: Any) -> Any:
            is_upload = isinstance(path, Path) and path.parent.resolve() == old.resolve()
            return new / path.name if is_upload else path

        for name, spec in self.specs.items():
            source = [*map(moved, spec.source)] if isinstance(spec.source, list) else spec.source
            self.specs[name] = replace(spec, source=source, labels=moved(spec.labels))

    def files(self, name: str) -> list[Path]:
        return _paths(self.specs[name])

    def label_files(self, name: str) -> list[Path]:
        """The XML files that might name a dataset's labels: those beside it, and the uploaded."""
        folders = [file.parent for file in self.files(name)[:1]] + [self._own_uploads]
        found = (sorted(folder.glob("*.[xX][mM][lL]")) for folder in folders if folder)
        return list(dict.fromkeys(path for paths in found for path in paths))

    def read(self, name: str) -> LoadedData:
        (loaded,) = load_datasets([self.specs[name]], given=False)
        return loaded

    def _put_files(self, name: str, files: list[Path]) -> str:
        """Files that are listed already stay one dataset, which may have got a new part."""
        new = {file.resolve(): file for file in files}
        pieces = []
        for known, spec in self.specs.items():
            old = {file.resolve(): file for file in _paths(spec)}
            if spec.test is None and new.keys() <= old.keys():
                return known
            if spec.test is None and old and old.keys() < new.keys():
                pieces.append(known)
        self.broken.difference_update(pieces)
        former = [self.specs.pop(known) for known in pieces] or [DataSpec(files)]
        return self._put(replace(former[0], source=files, name=name))

    def _put(self, spec: DataSpec) -> str:
        is_upload = any(file.parent == self._own_uploads for file in _paths(spec))
        name = unused_name(spec, self.specs, "uploaded" * is_upload)
        self.specs[name] = replace(spec, name=name)
        return name

    def _new_uploads(self) -> Path:
        if self._inbox is None:
            self._uploads.mkdir(parents=True, exist_ok=True)
            made = tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=self._uploads)
            self._inbox = self._uploads / Path(made).name
        return self._inbox

    def _is_uploaded(self, name: str) -> bool:
        own, folders = self._own_uploads, {file.parent.resolve() for file in self.files(name)}
        return own is not None and folders == {own.resolve()}

    def _named(self, stem: str) -> list[str]:
        """The datasets that a file of this stem belongs to."""
        return [
            name
            for name in self.specs
            for file in self.files(name)
            if stem.lower() in (data_stem(file).lower(), name_and_role(file)[0].lower())
        ]

    def _take_labels(self, xml: Path, shown: str | None) -> list[str]:
        """An upload finds the XML beside it. Another dataset gets it only if it is broken."""
        named = self._named(xml.stem)
        mended = [n for n in named or [shown or ""] if n in self.broken and self.files(n)]
        for name in mended:
            labels = None if named and self._is_uploaded(name) else xml
            self.specs[name] = replace(self.specs[name], labels=labels)
        return [*mended, *filter(self._is_uploaded, named)]


def nearby(path: Path) -> Path:
    """An absolute path as it is typed from the working folder, if it lies inside that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        with atomic_write(folder / name) as stream:
            stream.write(content)


def unused_name(spec: DataSpec, names: Iterable[str], origin: str = "") -> str:
    """Its own name, or if that is taken one that adds its `origin`, by default its folder."""
    files, taken = _paths(spec), {name.lower() for name in names}
    name = base = str(spec.name)
    if name.lower() in taken and files:
        name = base = f"{base} ({origin or files[0].resolve().parent.name})"
    number = 1
    while name.lower() in taken:
        name = f"{base} {(number := number + 1)}"
    return name


def resolved_files(spec: DataSpec) -> set[Path]:
    return {file.resolve() for file in _paths(spec)}


def has_reading_options(spec: DataSpec) -> bool:
    return not _is_plain(replace(spec, name=None))


def _paths(spec: DataSpec) -> list[Path]:
    source = spec.source
    if isinstance(source, Dataset) or (isinstance(source, str) and source.startswith(FETCH)):
        return []
    listed = [source] if isinstance(source, str | os.PathLike) else source
    return [Path(each).expanduser() for each in listed]


def _is_plain(spec: DataSpec) -> bool:
    bare = replace(spec, source="")  # compared as plain data, since it may hold arrays
    return bool(_paths(spec)) and plain_dataset(bare) == plain_dataset(DataSpec(""))


def _name_of(spec: DataSpec) -> str:
    if isinstance(spec.source, Dataset):
        name = spec.source.name
    else:
        name = data_stem(_paths(spec)[0]) if _paths(spec) else str(spec.source).removeprefix(FETCH)
    return name if spec.test is None else name_and_role(Path(name))[0]


def _files_below(spec: DataSpec) -> list[Path]:
    files = []
    for path in _paths(spec):
        path.stat()
        if not path.is_dir():
            files.append(path)
        elif found := [file for folder in folders_below(path) for file in datasets_in(folder)[0]]:
            files += found
        else:
            raise DataError(f"{path}: there is no ARFF file or other data file in or below it")
    return files


def _grouped(files: list[Path]) -> Iterator[tuple[str, list[Path]]]:
    """The parts of a dataset lie in one folder. A second form of a file is another dataset."""
    for folder in dict.fromkeys(file.parent for file in files):
        for group in group_files((file for file in files if file.parent == folder), twins=True):
            yield group.shown_name, group.paths


def name_of(data: DatasetOrPath | DataSpec) -> str:
    """What to call the data, without reading it."""
    if isinstance(data, Dataset):
        return data.name
    if isinstance(data, DataSpec):
        return data.name or _name_of(data)
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    raise OptionError(f"data must be a Dataset or a data file's path; got {type(data).__name__}")


def rows_and_groups(data: DatasetOrPath | DataSpec) -> tuple[Dataset, Ints | None]:
    """A file is read as `compare` reads it, with the tag counts beside it."""
    if isinstance(data, Dataset):
        return data, None
    loaded = load_datasets(as_specs(data), given=False)
    if len(loaded) > 1:
        raise DataError(f"{name_of(data)} holds {len(loaded)} datasets; name one file")
    return loaded[0].rows, loaded[0].groups
