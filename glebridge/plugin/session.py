"""What the worker does with each request, and the models that it holds meanwhile.

Java keeps each fitted model as bytes. At every fit, the worker forgets its other models, and loads
them again when they are needed.
"""

import traceback
import warnings
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from types import NoneType
from typing import Any, BinaryIO

import numpy as np

import glebridge
from glebridge._arrays import Floats, Ints
from glebridge._wording import listed, warn
from glebridge.data import Dataset, Header, settled_training_rows
from glebridge.errors import (
    DataError,
    GlebridgeError,
    GlebridgeWarning,
    ModelFileError,
    Notice,
    Option,
    OptionError,
)
from glebridge.learners import GLE, LeastCost, predict_with_scores
from glebridge.methods import make_method, parse_options
from glebridge.plugin import protocol
from glebridge.plugin.counts import counts_by_content, counts_by_id
from glebridge.plugin.protocol import Frame, ProtocolError, Request, read_frame, write_frame
from glebridge.plugin.rows import read_header, read_rows, reversed_labels
from glebridge.storage import load_model, save_model

_METHODS = ("gle", "cs-gle", "clems", "least-cost")
_READING = ("as_feature", "blank", "same_scale")  # settings that are for the data
_LARGEST_SOLVED_MODEL = 2**28  # bytes; Java holds several copies while it saves one
_MAX_WARNINGS = 100
_CHOSEN = (
    *("labelset_size", "n_labelsets", "gamma", "nu", "threshold", "keep_top", "cost_power"),
    *("stress", "regression_error"),
)
# What the chances -∞, 0, the model's cut, 1 and ∞ become. The gap survives three decimals.
_LEFT_OUT = (0.0, 0.001, 0.49, 0.495, 0.499)
_PREDICTED = (0.501, 0.505, 0.51, 0.999, 1.0)


@dataclass
class _Held:
    model: Any
    header: Header  # of the rows to predict


class Session:
    """Java keeps every model's bytes, so a model here can be dropped and later loaded again."""

    def __init__(self) -> None:
        self.models: dict[str, _Held] = {}

    def serve(self, requests: BinaryIO, replies: BinaryIO) -> None:
        """Answer until the input ends, or until it can no longer be split into frames."""
        try:
            while frame := read_frame(requests):
                for reply in self.answer(frame):
                    write_frame(replies, reply)
        except ProtocolError as error:
            write_frame(replies, _said(protocol.ERROR, str(error)))

    def answer(self, frame: Frame) -> list[Frame]:
        """Any warnings, and then one result or error."""
        steps = {protocol.FIT: self._fit, protocol.LOAD: self._load, protocol.PREDICT: self._apply}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", GlebridgeWarning)
            try:
                if frame.kind not in steps:
                    raise ProtocolError(f"there is no request {frame.kind!r}")
                last = steps[frame.kind](Request(frame.text), frame.data)
            except GlebridgeError as error:
                last = _said(protocol.ERROR, str(error))
            except OSError as error:
                cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
                last = _said(protocol.ERROR, cause)
            except Exception as error:
                cause = f"{type(error).__name__}: {error}\n{traceback.format_exc()}"
                last = _said(protocol.FAULT, cause)
        distinct = list(dict.fromkeys(str(each.message) for each in caught))[:_MAX_WARNINGS]
        return [*(_said(protocol.WARNING, message) for message in distinct), last]

    def _fit(self, request: Request, data: bytes) -> Frame:
        self.models.clear()  # so that the folds' models do not pile up
        if (method := request.one("method", str)) not in _METHODS:
            raise ProtocolError(f"there is no method {method!r}")
        options = parse_options(request.many("settings", str))
        reading = {name: options.pop(name) for name in _READING if name in options}
        model = make_method(method, **options)
        header = read_header(request)
        train = settled_training_rows(
            read_rows(request, data, header, "the training data"), **reading
        )
        if method == "cs-gle" or (method == "least-cost" and request.has("counts")):
            train = train.with_counts(_counts(request, train))
        elif request.has("counts_data"):
            raise OptionError("-counts-data needs -counts, which names the file of tag counts")
        model.fit(train)
        with TemporaryDirectory(prefix="glebridge-") as folder:
            save_model(path := Path(folder, "model"), model)
            if path.stat().st_size > _LARGEST_SOLVED_MODEL:
                save_model(path, model, small=True)
            if path.stat().st_size > protocol.MAX_DATA:
                raise DataError("the model takes over 2 GiB, which Java cannot hold in one piece")
            stored = path.read_bytes()
        self.models[sha256(stored).hexdigest()] = _Held(model, header)
        return _said(protocol.RESULT, _describe(model))._replace(data=stored)

    def _load(self, request: Request, data: bytes) -> Frame:
        keep, trust = request.many("keep", str), request.one("trust", bool)
        self.models = {key: held for key, held in self.models.items() if key in keep}
        with TemporaryDirectory(prefix="glebridge-") as folder:
            (path := Path(folder, "model")).write_bytes(data)
            try:
                model = load_model(path, trust=trust)
            except ModelFileError as error:
                cause = Notice(error).worded(_as_variable)
                raise ModelFileError(cause.replace(str(path), "the saved model")) from None
        if getattr(model, "header_", None) is None:
            raise ProtocolError("the model was not fitted by the plugin")
        self.models[sha256(data).hexdigest()] = _Held(model, model.header_)
        return Frame(protocol.RESULT)

    def _apply(self, request: Request, data: bytes) -> Frame:
        held = self.models.get(request.one("model", str))
        if held is None:
            raise ProtocolError("the model is not loaded")
        if request.has("header"):
            held.header = read_header(request)
        if odd := set(held.header.label_names) ^ set(held.model.label_names_):
            raise DataError(
                f"the test data and the training data differ in the labels {listed(sorted(odd))}"
            )
        result = confidences(held.model, read_rows(request, data, held.header, "the test data"))
        if request.one("by_position", bool) and (turned := reversed_labels(held.header)):
            result[:, turned] = 1 - result[:, turned]
            warn(
                f"label {listed([held.header.label_names[j] for j in turned])} declares present "
                "before absent, as in {1,0}. MEKA takes the second value for present, so the "
                "confidence is that of absence, and measures such as F1 count absences. "
                "`glebridge convert --to meka` mends the file"
            )
        return Frame(protocol.RESULT, data=result.astype(">f8").tobytes())


def _counts(request: Request, train: Dataset) -> Floats:
    if not request.has("counts"):
        raise OptionError("cost-sensitive GLE needs tag counts: name their file with -counts")
    path = _path(request, "counts")
    if not request.has("id"):
        whole = _path(request, "counts_data") if request.has("counts_data") else None
        return counts_by_content(train, path, whole)
    if request.has("counts_data"):
        raise OptionError("counts are found either by -id or by -counts-data; give only one")
    ids = request.many("ids", str, float, NoneType)
    if len(ids) != len(train):
        raise ProtocolError(f"there are {len(ids)} IDs for {len(train)} rows")
    return counts_by_id(train, path, request.one("id", str), ids)


def _path(request: Request, name: str) -> Path:
    text = request.one(name, str)
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
        raise OptionError(f"{text!r} cannot be the name of a file")
    return Path(text)


def _describe(model: Any) -> str:
    """What MEKA shows as the model: the learner, and the values that it chose."""
    lines = [f"glebridge {glebridge.__version__}: {model!r}"]
    lines.append(f"{model.n_training_rows_} training rows, {model.n_labels_} labels")
    for name in _CHOSEN:
        if (value := getattr(model, f"{name}_", None)) is not None:
            shown = f"{value:g}" if isinstance(value, float) else value
            note = " on Python's scores, which is 0.5 here" if name == "threshold" else ""
            lines.append(f"{name}: {shown}{note}")
    return "\n".join(lines)


def _said(kind: bytes, text: str) -> Frame:
    return Frame(kind, text.encode(errors="backslashreplace")[: protocol.MAX_TEXT])


def confidences(model: Any, rows: Dataset) -> Floats:
    """Confidences that MEKA can cut at 0.5 to get just what the model predicts."""
    predicted, scores = predict_with_scores(model, rows)
    if isinstance(model, GLE):
        return around_half(predicted, (scores + 1) / 2, (model.threshold_ + 1) / 2)
    return around_half(predicted, (scores + 1) / 2 if isinstance(model, LeastCost) else scores, 0.5)


def around_half(predicted: Ints, chances: Floats, cut: float) -> Floats:
    """Put the predicted labels above ½ and the others below, each in the order of their chances.

    A label that is predicted although its chance is under the cut lands just above ½, and one that
    is left out although its chance is over the cut lands just below.

    >>> around_half(np.array([0, 0, 1, 1]), np.array([0.1, 0.9, 0.1, 0.9]), 0.3).round(3)
    array([0.164, 0.494, 0.507, 0.929])
    """
    inside = np.clip(chances, 0, 1)
    position = inside + np.arctan(chances - inside) / (np.pi / 2)
    knots = (-1, 0, np.clip(cut, 0.001, 0.999), 1, 2)
    above, below = (np.interp(position, knots, values) for values in (_PREDICTED, _LEFT_OUT))
    return np.where(predicted, above, below)


def _as_variable(option: Option) -> str:
    return "GLEBRIDGE_TRUST=true" if option.name == "trust" else str(option)
