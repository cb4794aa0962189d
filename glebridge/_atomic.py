"""Writing files so that they are either whole or untouched, and never over the user's own."""

import errno
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

from glebridge.errors import Notice, OptionError

# Beside files whose names we chose: a line with the name, kind, checksum and maker of each. A mark
# inside the file would do for ARFF, but other programs would stumble over it in CSV or LIBSVM.
_RECORD = ".glebridge-outputs"


class _Draft(NamedTuple):
    path: Path
    target: Path
    given: str  # the target as the user named it
    kind: str | None = None  # as what it is recorded, if at all
    maker: str = ""


_waiting: ContextVar[list[_Draft] | None] = ContextVar("waiting", default=None)


def file_identity(path: Path) -> tuple[int, int] | str:
    """Return what is equal for all names of one file, so that no output replaces an input."""
    if path.exists() and (status := path.stat()).st_ino:
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


def is_own_output(path: Path, kind: str) -> bool:
    """Tell whether `own_outputs` wrote this file as this kind, and it is unchanged since."""
    return maker_of(path, kind) is not None


def maker_of(path: Path, kind: str) -> str | None:
    """What `own_outputs` was told made this file, or None if it is not our own output."""
    last = _last_entry(path) if path.is_file() else None
    return "".join(last[3:]) if last and last[:3] == _entry(path, kind) else None


def check_replaceable(paths: Iterable[Path], kind: str, *, overwrite: bool = False) -> None:
    """Refuse to replace a file whose name the user did not give, unless it is our earlier output.

    `kind` completes "written as", for example "predictions" or "a report".
    """
    if overwrite:
        return
    for path in sorted(paths):
        if path.is_file() and not is_own_output(path, kind):
            raise OptionError(
                f"{path} is there already. glebridge has no record of writing it as {kind}, or it "
                "was changed since, so it is left as it is. "
                + Notice.naming("Choose another folder, or replace it with {overwrite=True}")
            )


@contextmanager
def own_outputs(
    paths: Iterable[Path], kind: str, *, overwrite: bool = False, maker: str = ""
) -> Iterator[None]:
    """`check_replaceable` and `written_together`, after which these files are known as ours."""
    named = set(paths)
    check_replaceable(named, kind, overwrite=overwrite)
    with _batch() as drafts:
        yield
        for position, draft in enumerate(drafts):
            if Path(draft.given) in named:
                drafts[position] = draft._replace(kind=kind, maker=maker)


def _entry(path: Path, kind: str) -> list[str]:
    with path.open("rb") as stream:
        return [path.name, kind, hashlib.file_digest(stream, "sha256").hexdigest()]


def _last_entry(path: Path) -> list[str] | None:
    try:
        record = path.with_name(_RECORD).read_text("ascii", "replace")
        line = record[record.rindex(f"[{json.dumps(path.name)},") :].partition("\n")[0]
        return [str(each) for each in json.loads(line)]
    except (OSError, ValueError):
        return None


def _record(path: Path, kind: str, maker: str) -> None:
    """Append, so that commands that run side by side keep each other's entries."""
    with suppress(OSError):  # without its entry, the file is only kept safer than it need be
        if (entry := [*_entry(path, kind), maker]) != _last_entry(path):
            with path.with_name(_RECORD).open("a", encoding="ascii") as stream:
                stream.write(f"{json.dumps(entry)}\n")


def try_writing(path: Path) -> None:
    """Raise now what making its folders and then `atomic_write` would raise. Nothing is changed."""
    target = Path(os.path.realpath(path))
    folder = next(parent for parent in target.parents or [target] if os.path.lexists(parent))
    try:
        with rehearsal(), atomic_write(folder / target.relative_to(folder).parts[0]):
            pass
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextmanager
def rehearsal() -> Iterator[None]:
    """Let each `atomic_write` in this block fail as it would, but leave its file as it is."""
    drafts: list[_Draft] = []
    token = _waiting.set(drafts)
    try:
        yield
        for draft in drafts:
            with _replacing(draft), suppress(FileNotFoundError):
                draft.target.replace(draft.target)  # fails for a bad name, or a file held open
    finally:
        _waiting.reset(token)
        for draft in drafts:
            draft.path.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary stream whose content replaces `path` once the block ends without an error."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    draft = _Draft(_beside(target), target, os.fspath(path))
    with _batch() as drafts, _naming_the_target(draft):
        try:
            with draft.path.open("xb") as stream:
                if target.is_file():
                    shutil.copymode(target, draft.path)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
        except BaseException:
            draft.path.unlink(missing_ok=True)
            raise
        drafts.append(draft)


@contextmanager
def written_together() -> Iterator[None]:
    """Let no `atomic_write` in this block replace its file until all of them are complete.

    The new files are not to be seen inside the block. If one cannot be put in place, none is.
    """
    with _batch():
        yield


@contextmanager
def _batch() -> Iterator[list[_Draft]]:
    """Yield the list of complete drafts, which the outermost batch puts in place."""
    if (outer := _waiting.get()) is not None:
        yield outer
        return
    drafts: list[_Draft] = []
    token = _waiting.set(drafts)
    try:
        yield drafts
        _put_in_place(drafts)
        for draft in drafts:
            if draft.kind is not None:
                _record(Path(draft.given), draft.kind, draft.maker)
    finally:
        _waiting.reset(token)
        for draft in drafts:
            draft.path.unlink(missing_ok=True)


def _put_in_place(drafts: list[_Draft]) -> None:
    """Replace every target, or else put the old files back."""
    # Nothing can fail after the last, so it needs no way back.
    old = {draft: _beside(draft.target) for draft in drafts[:-1] if draft.target.exists()}
    replaced: list[_Draft] = []
    try:
        for draft, copy in old.items():
            with _replacing(draft):
                draft.target.replace(draft.target)  # Windows refuses this if the file is open
                try:
                    copy.hardlink_to(draft.target)
                except OSError:
                    shutil.copy2(draft.target, copy)
        for draft in drafts:
            with _replacing(draft):
                draft.path.replace(draft.target)
            replaced.append(draft)
    except BaseException:
        for draft in replaced if len(replaced) < len(drafts) else ():
            if draft in old:
                old.pop(draft).replace(draft.target)
            else:
                draft.target.unlink(missing_ok=True)
        raise
    finally:
        for copy in old.values():
            with suppress(OSError):
                copy.unlink()


def _beside(target: Path) -> Path:
    return target.with_name(f".glebridge-{secrets.token_hex(8)}.part")


@contextmanager
def _replacing(draft: _Draft) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, PermissionError):
            cause = (
                f"It cannot be replaced ({cause}), so no file was. If a program such as a "
                "spreadsheet has it open, close it there and try again"
            )
        raise OSError(error.errno, cause, draft.given) from error


@contextmanager
def _naming_the_target(draft: _Draft) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.filename is None or Path(error.filename) == draft.path:
            raise OSError(error.errno, error.strerror or str(error), draft.given) from error
        raise
