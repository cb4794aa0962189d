"""The names of datasets and methods as names of files."""

import re
from collections.abc import Iterable

from glebridge.errors import OptionError


def file_name(name: str) -> str:
    """A name that every file system takes.

    >>> file_name("meka:CC -W a/b")
    'meka_CC_-W_a_b'
    """
    return re.sub(r"[^\w.+=-]", "_", name).lstrip(".")[:100] or "_"


def file_names(names: Iterable[str]) -> dict[str, str]:
    """The `file_name` of each name, once it is clear that no two share one."""
    owners: dict[str, str] = {}
    for name in names:
        if (other := owners.setdefault(file_name(name).lower(), name)) != name:
            raise OptionError(f"{other!r} and {name!r} would get the same file name; rename one")
    return {name: file_name(name) for name in owners.values()}
