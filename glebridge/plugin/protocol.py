"""The frames that the plugin and its worker exchange. `Frame.java` is the other end.

The protocol is internal, and this is version 1. The worker is `python -P -m glebridge.plugin.worker
JVM_PID`, with requests on standard input and replies on standard output. Up to 64 KiB of stray
output before the first frame is skipped. What libraries print goes to standard error, whose last
4,000 bytes are quoted if the worker fails.

A frame is the bytes `GLEB`, a letter for its kind, the sizes of its text and its data as 32-bit
integers, the UTF-8 text, and the data. Numbers are big-endian. The worker begins with `H`, whose
text is the protocol's version and glebridge's. It answers each request with up to 100 warnings `W`,
and then a result `R`, an error `E`, or `X` for an unexpected error with its traceback.

A request's text is JSON. `F` fits: its text has `method`, `settings`, `header`, `rows`, `sparse`,
and perhaps `counts`, `counts_data`, `id` and `ids`. Its data is rows, and its result a description
and the model file. `L` loads the model file in its data, with `trust`, and `keep`, the models not
to drop. Its result is empty. `P` predicts rows without labels, with `model` (its file's SHA-256),
`rows`, `sparse`, `by_position`, and `header` if that has changed. Its result is a double for each
row and label.

Rows are four arrays: the weights (doubles), the number of values other than 0 in each row, those
values' columns (both 32-bit integers), and the values as Weka holds them (doubles).
"""

import json
import struct
from typing import Any, BinaryIO, NamedTuple, TypeVar

from glebridge.errors import GlebridgeError

VERSION = 1
MAX_TEXT = 2**28
MAX_DATA = 2**31 - 2**10  # a Java array holds a little under 2³¹ bytes

FIT, LOAD, PREDICT = b"F", b"L", b"P"
HELLO, RESULT, WARNING, ERROR, FAULT = b"H", b"R", b"W", b"E", b"X"

_MAGIC = b"GLEB"
_HEAD = struct.Struct(">4scII")
_CHUNK = 2**20

T = TypeVar("T")


class ProtocolError(GlebridgeError):
    """A message that the plugin would not send."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the worker got a malformed message: {cause}")


class Frame(NamedTuple):
    kind: bytes
    text: bytes = b""
    data: bytes = b""


def write_frame(stream: BinaryIO, frame: Frame) -> None:
    stream.write(_HEAD.pack(_MAGIC, frame.kind, len(frame.text), len(frame.data)))
    stream.write(frame.text)
    stream.write(frame.data)
    stream.flush()


def read_frame(stream: BinaryIO) -> Frame | None:
    """The next frame, or None if the stream ends between frames."""
    first = stream.read(1)
    if not first:
        return None
    magic, kind, n_text, n_data = _HEAD.unpack(first + _read(stream, _HEAD.size - 1))
    if magic != _MAGIC:
        raise ProtocolError(f"a frame starts with {magic!r}")
    if n_text > MAX_TEXT or n_data > MAX_DATA:
        raise ProtocolError(f"a frame of {n_text:,} + {n_data:,} bytes is over the limit")
    return Frame(kind, _read(stream, n_text), _read(stream, n_data))


def _read(stream: BinaryIO, size: int) -> bytes:
    """Read in pieces, so that a false length takes no memory."""
    pieces = []
    while size:
        pieces.append(stream.read(min(size, _CHUNK)))
        if not pieces[-1]:
            raise ProtocolError("the input ends inside a frame")
        size -= len(pieces[-1])
    return b"".join(pieces)


class Request:
    """The JSON object in a request's text, whose fields are checked as they are read."""

    def __init__(self, text: bytes) -> None:
        try:
            self._fields = json.loads(text.decode())
        except (ValueError, RecursionError):
            raise ProtocolError("its text is not JSON") from None
        if not isinstance(self._fields, dict):
            raise ProtocolError("its text is not a JSON object")

    def has(self, name: str) -> bool:
        return self._fields.get(name) is not None

    def one(self, name: str, kind: type[T]) -> T:
        value = self._fields.get(name)
        if type(value) is not kind:
            raise ProtocolError(f"{name} is not of type {kind.__name__}")
        return value

    def many(self, name: str, *kinds: type) -> list[Any]:
        values: list[Any] = self.one(name, list)
        if not all(type(value) in kinds for value in values):
            raise ProtocolError(f"{name} holds a value of the wrong type")
        return values
