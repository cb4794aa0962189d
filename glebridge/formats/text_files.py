"""The text inside plain and compressed files."""

import bz2
import codecs
import gzip
import zlib
from collections.abc import Iterable
from pathlib import Path

from glebridge._atomic import atomic_write
from glebridge._read_options import MAX_UNPACKED_BYTES
from glebridge._wording import error_at
from glebridge.errors import DataError, Notice, OptionError
from glebridge.formats.side_files import note_new_file

# The manual's page on data lists the same limits.
_MAX_LINES = 10_000_000
_MAX_LINE_LENGTH = 16 * 2**20


def read_utf8(path: Path, encoding: str, max_unpacked: int) -> bytes:
    """Return a file's text as valid UTF-8, without a byte order mark."""
    content = bytes(read_bytes(path, max_unpacked))
    if _codec(encoding) == "utf-8-sig" and content.isascii():
        return content
    return _decode(content, path, encoding).encode(errors="replace")


def read_lines(
    path: Path, encoding: str = "utf-8", max_unpacked: int = MAX_UNPACKED_BYTES
) -> list[str]:
    """Return the lines of a file without their ends, whichever system wrote them."""
    text = _unify_line_ends(_decode(read_bytes(path, max_unpacked), path, encoding))
    if text.count("\n") > _MAX_LINES:
        raise DataError(f"{path}: the file has more than {_MAX_LINES:,} lines, which is the limit")
    lines = text.split("\n")
    if max(map(len, lines)) > _MAX_LINE_LENGTH:
        number = next(n for n, line in enumerate(lines, 1) if len(line) > _MAX_LINE_LENGTH)
        raise error_at(
            path, number, f"the line is over the limit of {_MAX_LINE_LENGTH:,} characters"
        )
    return lines


def write_text(path: Path, pieces: Iterable[str]) -> None:
    """Write UTF-8 as `write_bytes` does."""
    try:
        write_bytes(path, (piece.encode() for piece in pieces))
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise DataError(f"{path}: {character!r} cannot be written as UTF-8") from None


def write_bytes(path: Path, pieces: Iterable[bytes]) -> None:
    """Write atomically, compressed as the suffix of `path` says."""
    note_new_file(path)
    with atomic_write(path) as stream:
        match path.suffix.lower():
            case ".gz":
                with gzip.GzipFile("", "wb", 6, stream, mtime=0) as zipped:
                    zipped.writelines(pieces)
            case ".bz2":
                with bz2.BZ2File(stream, "wb") as packed:
                    packed.writelines(pieces)
            case _:
                stream.writelines(pieces)


def read_bytes(path: Path, max_unpacked: int) -> bytes | bytearray:
    """Return a file's content, unpacked as its suffix says."""
    suffix = path.suffix.lower()
    if suffix not in (".gz", ".bz2"):
        return path.read_bytes()
    content = bytearray()
    with path.open("rb") as raw, gzip.open(raw) if suffix == ".gz" else bz2.open(raw) as stream:
        try:
            while len(content) <= max_unpacked and (chunk := stream.read(2**20)):
                content += chunk
        except (EOFError, OSError, zlib.error) as error:
            raise DataError(f"{path}: damaged, cut off, or not a {suffix} file: {error}") from None
    if len(content) > max_unpacked:
        raise DataError(
            f"{path}: it unpacks to more than the limit of {max_unpacked:,} bytes; "
            "if it really is that large, unpack it first or raise max_unpacked"
        )
    return content


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise OptionError(f"encoding={encoding!r} is not a known text encoding") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def _decode(content: bytes | bytearray, path: Path, encoding: str) -> str:
    codec = _codec(encoding)
    try:
        return content.decode(codec)
    except UnicodeDecodeError as error:
        before = _unify_line_ends(error.object[: error.start].decode(codec, "replace"))
        raise error_at(
            path,
            before.count("\n") + 1,
            f"byte 0x{error.object[error.start]:02X} is not {encoding} text; "
            + Notice.naming(
                "save the file as UTF-8, or give its {encoding}, such as cp1252 or utf-16"
            ),
        ) from None


def _unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
