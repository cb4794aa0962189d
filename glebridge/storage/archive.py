"""The model file: a zip archive of `model.json`, `arrays/N.npy` and perhaps `pickles/N`."""

import json
import os
import platform
import zipfile
from importlib import metadata
from pathlib import Path
from typing import IO, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import glebridge
from glebridge._atomic import atomic_write
from glebridge._wording import warn
from glebridge.errors import DataError, GlebridgeError, ModelFileError, Notice
from glebridge.storage import unpacking
from glebridge.storage.encoding import Array, Decoder, Encoder
from glebridge.storage.upgrade import add_attributes

FORMAT_VERSION = 3

_FORMAT = "glebridge-model"
_JAVA_SERIALISED = b"\xac\xed\0\5"


def save_model(path: str | os.PathLike[str], model: Any, *, small: bool = False) -> None:
    """Write a fitted model to a file.

    Our learners with their built-in parts are stored as plain arrays. The user's functions, other
    estimators and Java objects are pickled, and the file then loads only with `trust=True`.
    Kernel models hold their training rows, so share such a file as you would the data.

    Parameters
    ----------
    path : str or path
        The file. One that exists is replaced only once the new one is whole.
    model : fitted estimator
        A learner, or a scikit-learn estimator such as a Pipeline.
    small : bool, default=False
        Whether to leave out a kernel model's solution, or most of it for SVM members. The loaded
        model then solves again at its first prediction, which can take half as long as the fit.

    Examples
    --------
    >>> import tempfile
    >>> model = glebridge.make_method("all-labels").fit([[0.0], [1.0]], [[1, 0], [0, 1]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(f"{folder}/my.model", model)
    """
    check_is_fitted(model)
    encoder = Encoder(small)
    content = encoder.encode(model)
    manifest = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "written_by": glebridge.__version__,
        "kind": "pickled" if encoder.pickles else "plain",
        "needs": _versions(encoder.modules) | encoder.libraries if encoder.pickles else {},
        "model": content,
    }
    text = json.dumps(manifest).encode()
    sizes = [len(text), *map(len, encoder.pickles), *(each.nbytes for each in encoder.arrays)]
    try:
        unpacking.check_json(text)
        unpacking.check_size(sum(sizes))
    except unpacking.TooLarge as error:
        advice = Notice.naming(
            "; a file saved with {small=True} may fit" if encoder.solutions else ""
        )
        raise ModelFileError(
            f"{path}: the model would not load again, as {error}" + advice
        ) from None
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:

        def entry(name: str, compressed: bool = True) -> IO[bytes]:
            info = zipfile.ZipInfo(name)  # without a time, so that equal models are equal files
            info.compress_type = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
            return archive.open(info, "w", force_zip64=True)

        with entry("model.json") as out:
            out.write(text)
        for index, array in enumerate(encoder.arrays):
            # A solution's digits hardly compress, and unpacking them would be most of loading.
            with entry(f"arrays/{index}.npy", index not in encoder.solutions) as out:
                np.save(out, array, allow_pickle=False)
        for index, pickled in enumerate(encoder.pickles):
            with entry(f"pickles/{index}") as out:
                out.write(pickled)


def load_model(path: str | os.PathLike[str], *, trust: bool = False) -> Any:
    """Read a model that `save_model` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or path
        The file. One that cannot be used raises `ModelFileError`.
    trust : bool, default=False
        Whether to load pickled parts, which can run code. Pass True only for a file from someone
        whose programs you would run.

    Returns
    -------
    fitted estimator

    Examples
    --------
    >>> import tempfile
    >>> model = glebridge.make_method("frequent-set").fit([[0.0], [1.0]], [[1, 0], [1, 0]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(f"{folder}/my.model", model)
    ...     load_model(f"{folder}/my.model").predict([[2.0]])
    array([[1, 0]])
    """
    with Path(path).open("rb") as stream:
        if stream.read(len(_JAVA_SERIALISED)) == _JAVA_SERIALISED:
            raise ModelFileError(
                f"{path}: this is not a glebridge model file but one of Java's, as Weka, MEKA and "
                "MULAN save them; fit the method again with glebridge"
            )
        try:
            with zipfile.ZipFile(stream) as archive:
                return _read(archive, path, trust)
        except unpacking.TooLarge as error:
            raise ModelFileError(f"{path}: {error}") from None
        except MemoryError:
            raise ModelFileError(f"{path}: there is not enough memory to load it") from None
        except Exception as error:  # a damaged archive can fail in any way
            # Java's errors stand; a DataError here is that of a damaged header.
            if isinstance(error, GlebridgeError | Warning) and not isinstance(error, DataError):
                raise
            raise ModelFileError(
                f"{path}: this is not a glebridge model file, or it is damaged or cut off "
                f"({type(error).__name__}: {error})"
            ) from error


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str], trust: bool) -> Any:
    unpacking.check_archive(archive)
    text = unpacking.read_entry(archive, "model.json", unpacking.MAX_JSON_BYTES)
    manifest = unpacking.parse_json(text)
    if manifest["format"] != _FORMAT:
        raise ValueError("another format")
    if manifest["version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path}: it has format version {manifest['version']}, written by glebridge "
            f"{manifest['written_by']}; this release reads up to {FORMAT_VERSION}, so upgrade it"
        )
    needs = ", ".join(f"{name} {version}" for name, version in manifest["needs"].items())
    seen: set[str] = set()

    def once(name: str) -> str:
        # Otherwise a few bytes of JSON could ask for any number of copies.
        if name in seen:
            raise ValueError(f"{name} is used twice")
        seen.add(name)
        return name

    def array(index: int) -> Array:
        return unpacking.read_array(archive, once(f"arrays/{index}.npy"))

    def pickled(index: int) -> bytes:
        if not trust:
            raise ModelFileError(
                f"{path}: the model holds a function, a foreign estimator or Java objects, which "
                f"can run code when loaded. It needs {needs}. "
                + Notice.naming("If you trust the file, give {trust=True}")
            )
        return unpacking.read_entry(archive, f"pickles/{index}")

    if trust:
        _warn_of_other_versions(path, manifest["needs"])
    try:
        model = Decoder(array, pickled).decode(manifest["model"])
    except (ImportError, AttributeError) as error:
        if not (trust and needs):
            raise
        raise ModelFileError(f"{path}: {error}. The model needs {needs}") from error
    check_is_fitted(model)
    if manifest["version"] < FORMAT_VERSION:
        add_attributes(model)
    return model


def _versions(modules: set[str]) -> dict[str, str]:
    providers = metadata.packages_distributions()
    names = {name for module in modules for name in providers.get(module, [])} | {"cloudpickle"}
    python = ".".join(platform.python_version_tuple()[:2])
    return {"Python": python} | {name: metadata.version(name) for name in sorted(names)}


def _warn_of_other_versions(path: str | os.PathLike[str], needs: dict[str, str]) -> None:
    installed = _versions(set()) | {each.name: each.version for each in metadata.distributions()}
    differences = [
        f"{name} {version} (here {installed[name]})"
        for name, version in needs.items()
        if installed.get(name, version) != version and name != "glebridge"
    ]
    if differences:
        warn(f"{path} was saved with {', '.join(differences)}; its predictions may differ")
