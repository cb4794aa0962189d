"""The entries of references.bib, and citations of them inside a text."""

import re
from functools import cache
from importlib import resources
from typing import NamedTuple

from glebridge._tables import one_line
from glebridge.analysis.latex_text import prose, with_accents

# A citation stays a mark until the text's format is known.
_MARK = re.compile(r"\0([a-z\d,]+)\0")


class _Entry(NamedTuple):
    bibtex: str
    keywords: list[str]
    authors_and_year: str


@cache
def _entries() -> dict[str, _Entry]:
    entries = {}
    source = resources.files(__package__).joinpath("references.bib").read_text("ascii")
    for text in source.strip().split("\n\n")[1:]:
        fields = dict(re.findall(r"(?m)^  (\w+) = \{(.*)\},$", text))
        names = [with_accents(name.partition(",")[0]) for name in fields["author"].split(" and ")]
        authors = f"{names[0]} et al." if names[2:] else " and ".join(names)
        entries[text[text.index("{") + 1 : text.index(",")]] = _Entry(
            re.sub(r"  keywords = .*\n", "", text),
            fields["keywords"].lower().split(", "),
            f"{authors}, {fields['year']}",
        )
    return entries


def cite(*keywords: str) -> str:
    """A mark that cites every entry with one of these keywords, or "" if there is none.

    >>> plain_text(f"CLEMS{cite('clems')} and mine{cite('mine')}")
    'CLEMS (Huang and Lin, 2017) and mine'
    """
    entries = _entries()
    keys = [key for word in keywords for key in entries if word.lower() in entries[key].keywords]
    return f"\0{','.join(dict.fromkeys(keys))}\0" if keys else ""


def plain_text(text: str) -> str:
    def written(mark: re.Match[str]) -> str:
        return f" ({'; '.join(_entries()[key].authors_and_year for key in mark[1].split(','))})"

    return one_line(_MARK.sub(written, text))


def latex_text(text: str) -> str:
    parts = enumerate(_MARK.split(text))
    return "".join(rf"~\cite{{{part}}}" if place % 2 else prose(part) for place, part in parts)


def bibtex_for(text: str) -> str:
    keys = dict.fromkeys(key for mark in _MARK.findall(text) for key in mark.split(","))
    return "\n".join(_entries()[key].bibtex + "\n" for key in keys)
