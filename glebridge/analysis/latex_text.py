"""Any text as LaTeX that prints it, in ASCII for either font encoding, and how wide it will be."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from glebridge._tables import one_line

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_MATH = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)) | {
    "●": "bullet",
    "○": "circ",
    "±": "pm",
    "×": "times",
    "≤": "leq",
    "≥": "geq",
    "→": "rightarrow",
    "∞": "infty",
    "·": "cdot",
    "µ": "mu",
    "\\": "backslash",
}
_LETTERS = dict(
    zip("ßæÆœŒøØłŁı", ("ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L", "i"), strict=True)
)
_SYMBOLS = (
    {char: f"\\{char}" for char in "&%#_{}"}
    | {char: f"$\\{name}$" for char, name in _MATH.items()}
    | {char: f"{{\\{name}}}" for char, name in _LETTERS.items()}
    | {char: f"${char}$" for char in "<>|"}
    # After \\ or a rule, these would be read as its arguments.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {char: f"\\texttt{{\\char{ord(char)}}}" for char in '"~^`'}
    | {"$": r"{\char36}", "−": "$-$", "²": "$^2$", "³": "$^3$", "…": r"\dots{}"}
    | {"–": "{--}", "—": "{---}", "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}"}
)
_ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0304": "=",
    "\u0306": "u",
    "\u0307": ".",
    "\u0308": '"',
    "\u030a": "r",
    "\u030b": "H",
    "\u030c": "v",
    "\u0323": "d",
    "\u0327": "c",
}
# Where a long name is best broken: after a sign or a space, and before a capital inside a word.
_JOINTS = re.compile(r"(?<=[-\s_=:,/])(?!\s)|(?<=\w\()|(?<=[a-z]\.)|(?<=[a-z])(?=[A-Z][a-z])")
_LONGEST_WORD = 20


def escaped(text: str) -> str:
    r"""A character that LaTeX's standard fonts lack is written as its code point.

    >>> print(escaped("50% of a_b, é, γ, 中"))
    50\% of a\_b, \'{e}, $\gamma$, {[}U+4E2D{]}
    """
    letters = unicodedata.normalize("NFC", one_line(text))
    # The kern keeps -- and '' from merging into one sign.
    pieces = re.split(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)", letters)
    return r"\kern0pt{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(char: str) -> str:
    if char in _SYMBOLS or char.isascii():
        return _SYMBOLS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    base, mark = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        above = unicodedata.combining(mark) == 230
        letter = rf"\{base}" if base in "ij" and above else base
        return f"\\{_ACCENTS[mark]}{{{letter}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"


def prose(text: str) -> str:
    r"""As `escaped`, for a paragraph: a word too long for a narrow column may be broken.

    >>> print(prose("by HistGradientBoostingClassifier"))
    by HistGradientBoosting\allowbreak{}Classifier
    """
    words = one_line(text).split(" ")
    return " ".join(
        r"\allowbreak{}".join(map(escaped, wrapped(word, _LONGEST_WORD))) for word in words
    )


class Formulas:
    r"""The mathematics, between dollar signs, that these names hold.

    Each formula hides behind one private character, so it is neither escaped nor broken.

    >>> formulas = Formulas([r"5% ($\nu=0$)"])
    >>> print(formulas.restored(escaped(formulas.hidden(r"5% ($\nu=0$) is best"))))
    5\% ($\nu=0$) is best
    """

    def __init__(self, names: Iterable[str]) -> None:
        found = {each for name in names for each in re.findall(r"\$[^$]+\$", name)}
        self._marks = {each: chr(0x100000 + n) for n, each in enumerate(sorted(found))}

    def hidden(self, text: str) -> str:
        if not self._marks:
            return text
        return re.sub("|".join(map(re.escape, self._marks)), lambda at: self._marks[at[0]], text)

    def restored(self, latex: str) -> str:
        for formula, mark in self._marks.items():
            latex = latex.replace(escaped(mark), formula)
        return latex


def with_accents(latex: str) -> str:
    r"""Read BibTeX's accents.

    >>> with_accents(r"Dem{\v{s}}ar")
    'Demšar'
    """
    marks = {command: mark for mark, command in _ACCENTS.items()}
    text = re.sub(r"\{\\(.)\{(\w)\}\}", lambda found: found[2] + marks[found[1]], latex)
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=4096)
def width_of(text: str) -> float:
    """Roughly how wide the text is printed, with a digit as the unit."""

    def of(char: str) -> float:
        if char in " .,:;'()[]/|!-ijlftrI":
            return 0.65
        if "U+" in _character(char):
            return 9
        return 1.55 if char.isupper() or char in "±=+<>%&#@mw" else 1

    return sum(map(of, text))


def wrapped(text: str, width: float) -> list[str]:
    """Lines of at most this width, broken inside a word only where there is no better place."""
    lines = [""]
    for part in _JOINTS.split(unicodedata.normalize("NFC", one_line(text))):
        for piece in [part] if width_of(part.strip()) <= width else part:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]
