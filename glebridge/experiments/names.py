"""The names of datasets and methods: in tables, in messages, and in the names of exports."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from glebridge._atomic import file_identity
from glebridge._wording import listed, warn
from glebridge.errors import Notice, OptionError

_SPLIT_FILE = re.compile(r"(.*)-(\d+)-(\d+)(?:-train|-test|-scores|-probabilities)?\.arff")


@contextmanager
def located(where: str | None) -> Iterator[None]:
    """Say where a bad option was written, if that is known."""
    try:
        yield
    except OptionError as error:
        if where is None:
            raise
        raise OptionError(Notice(f"{where}: ", error)) from None


def check_name(name: object) -> None:
    if not isinstance(name, str) or not name.strip():
        raise OptionError(f"a name must be some text; got {name!r}")


def check_distinct(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise OptionError(f"{count} {kind}s are named {name!r}; give each a name of its own")


def check_known(kind: str, name: object, known: Iterable[str]) -> None:
    choices = list(known)
    if name not in choices:
        close = get_close_matches(str(name), choices, n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(choices)}"
        raise OptionError(f"there is no {kind} {name!r}; {advice}")


def check_not_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    kept = set(map(file_identity, inputs))
    for target in targets:
        if file_identity(target) in kept:
            raise OptionError(f"{target} is an input of this study, and is never overwritten")


def warn_of_other_splits(folder: Path, splits: Iterable[tuple[str, int, int]]) -> None:
    """Warn of files named as exports of a split that the study lacks, such as its fold 9 of 3.

    Each of the study's `splits` is a dataset's file name, a repeat and a fold.
    """
    known = set(splits)
    datasets = {name for name, _, _ in known}
    matches = filter(None, (_SPLIT_FILE.fullmatch(path.name) for path in sorted(folder.iterdir())))
    if others := [
        each[0]
        for each in matches
        if each[1] in datasets and (each[1], int(each[2]), int(each[3])) not in known
    ]:
        warn(
            f"{folder} also holds {listed(others)}, of splits that this study does not have. "
            "Remove them, or a loop over the folder will mix two studies"
        )
