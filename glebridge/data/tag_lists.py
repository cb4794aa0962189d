"""The notations in which a cell lists tags.

    cell   = items | open items close | call "(" cell ")" | {"key": cell} | "<" tag ">" ...
    items  = item separator item ...
    item   = quoted | word "(" quoted or number ")" | bare text

In brackets a comma separates items, and quoted ones need only a space. Elsewhere the separator is
the column's. That covers what Python, JSON, NumPy, R, SQL, Spark, Julia and MATLAB print.
"""

import html
import re
from functools import cache

from glebridge.errors import DataError

NULLS = frozenset(["NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"])
SIGNS = re.compile(r"""[][(){}<'"“‘&]""")  # a cell with none of them is just cut at separators

_PAIRS = {"[": "]", "{": "}", "(": ")"}
_DEEPEST = 3
_QUOTED = r"""[ub]?(?:'(?:[^'\\]++|\\.|'')*+'|"(?:[^"\\]++|\\.|"")*+")"""
_NUMBER = r"-?[0-9]++(?:\.[0-9]*+)?(?:e[-+][0-9]++)?"
_VALUE = rf"{_QUOTED}|{_NUMBER}L?|True|False"
_LITERAL = re.compile(rf"(?:np\.\w++\()?({_VALUE})\)?", re.DOTALL)
_LITERALS = re.compile(rf"(?:(?:np\.\w++\((?:{_VALUE})\)|{_VALUE})(?:[\s,;|]++|\Z))*+", re.DOTALL)
_USUAL = re.compile(r"""\[(['"])[^'"\\]*+\1(?:,? ?(?<!['"])\1[^'"\\]*+\1|,\1[^'"\\]*+\1)*+\]""")
_CHAINED = re.compile(r"(?:<[^<>]++>[\s,;|]*+)++|(?:\[[^][,'\"]++\]\s*+){2,}+")
_CALL = re.compile(
    r"(?:c|list|tuple|(?:frozen)?set|(?:np\.)?array|tensor|dict_keys|List|Seq|Set|Vector"
    r"|(?:Wrapped)?Array(?:Buffer|Seq)?)\((.*?)(?:,\s*+dtype=[^()]*+)?\)"
    r"|(?:character|integer|numeric|logical)\(0\)",
    re.DOTALL,
)
_BRACKETS = re.compile(r"(?:ARRAY|String|Any|Int64)?([\[{(])(.*)([\]})])", re.DOTALL)
_ONE_KEY = re.compile(rf"\{{\s*+{_QUOTED}\s*+:\s*+(\[.*\])\s*+\}}", re.DOTALL)
_KEYED = re.compile(r": |=| -> ")
_NO_TAG = re.compile(r"""\A(?:"|'(?![0-9])|[\[{].*[\]}]\Z)|[=(]\s?['"]""", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
# An apostrophe, an inch mark and a comparison have no partner.
_SINGLES = re.compile(r"""(?<=\w)'|'(?=[0-9])|(?<=[0-9])"(?!\w)""")
_HALF = re.compile(r"""\A<[^\W\d][^>]*\Z|\A[^<]*\w>\Z|\A\[['"]|\A(?:\.\.\.|…)\Z""")
_ENTITY = re.compile(r"&(?:amp|[lg]t|quot|apos|nbsp|#x?\w{2,5}|\w(?:acute|grave|uml|tilde|circ));")


def unwrapped(cell: str, depth: int = 0) -> list[str] | str:
    """Return a cell's tags, or else the text that the column's separator has yet to cut.

    >>> [unwrapped(cell) for cell in ["['a' 'b']", '{a,"b c"}', "<c#><.net>", "[a;b]", "a (b)"]]
    [['a', 'b'], ['a', 'b c'], ['c#', '.net'], 'a;b', 'a (b)']
    """
    if usual := _USUAL.fullmatch(cell):  # only for speed
        return cell.split(usual[1])[1::2]
    if depth > _DEEPEST:
        raise DataError("its lists are nested")
    text = cell.strip()
    if text.lstrip("[({").startswith(("“", "‘")):  # as a word processor types quotes
        text = text.translate(str.maketrans("“”" if "“" in text else "‘’", '""'))
    if "&" in text and not text.startswith(('["', "['")):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if text[1:3] in ('\\"', "\\'") and text[0] in _PAIRS:  # as it stood inside another string
        text = _ESCAPE.sub(_unescaped, text)
    if _CHAINED.fullmatch(text):
        return re.findall(r"<([^>]+)>" if text[0] == "<" else r"\[([^]]+)\]", text)
    if keyed := _ONE_KEY.fullmatch(text):
        return unwrapped(keyed[1], depth + 1)
    if (call := _CALL.fullmatch(text)) and _is_closed(inner := (call[1] or "").strip()):
        return unwrapped(inner if _BRACKETS.fullmatch(inner) else f"[{inner}]", depth + 1)
    match = _BRACKETS.fullmatch(text)
    if match is None or _PAIRS[match[1]] != match[3] or not _is_closed(inner := match[2].strip()):
        return _literals(text) if text[:1] in "'\"" and _LITERALS.fullmatch(text) else text
    if _LITERALS.fullmatch(inner):
        return _literals(inner)
    if match[1] == "(" and "," not in inner:
        return text
    has_quotes = any(map(_LITERAL.fullmatch, items := _items(inner, ",")))
    if match[1] == "{" and not has_quotes and all(map(_KEYED.search, items)):
        raise DataError("it pairs names with values, and nothing says which values mean present")
    if len(items) == 1 and not inner.endswith(","):
        return inner
    has_gaps = has_quotes or match[1] == "{"  # which keep their place, as a vector needs
    return ["" if has_gaps and each in NULLS else _tag(each) for each in items]


def separated(text: str, separator: str | None) -> list[str]:
    """Cut text at a separator, but not inside quotes or parentheses."""
    return list(map(_tag, _items(text, separator) if separator else [text]))


def is_fragment(tag: str, *, is_confirmed: bool = False) -> bool:
    """Tell whether a tag has half of a pair of brackets or quotes, or stands for omitted ones.

    Once the separator `is_confirmed`, only what looks like the start or the rest of a list counts.

    >>> [is_fragment(tag) for tag in ["[oak", "'oak", "citta'", "'90s", "<18", "a (b)"]]
    [True, True, False, False, False, False]
    """
    rest = _SINGLES.sub("", tag)
    is_odd = any(tag.count(quote) % 2 and rest.count(quote) % 2 for quote in "'\"")
    is_half = is_odd or not _is_balanced(tag)
    is_list = tag[0] in "[{" or tag[-1] in "]}"
    return _HALF.search(tag) is not None or (is_half and (not is_confirmed or is_list))


def is_quoted(tag: str, cell: str) -> bool:
    """Tell whether a tag stands in quotes of its own, so that nothing was cut, and is no list."""
    return not tag.startswith(("['", '["')) and tag in _literals(cell)


def _is_balanced(text: str) -> bool:
    awaited: list[str] = []
    for mark in re.findall(r"[][(){}]", text):
        if mark in _PAIRS:
            awaited.append(_PAIRS[mark])
        elif not awaited or awaited.pop() != mark:
            return False
    return not awaited


def _is_closed(inner: str) -> bool:
    """Whether the brackets around it belong together, as those of `(a) b (c)` do not."""
    return _LITERALS.fullmatch(inner) is not None or _is_balanced(inner)


@cache
def _item(separator: str) -> re.Pattern[str]:
    mark = re.escape(separator)
    bare = rf"(?:\((?:[^()]|\([^()]*+\))*+\)|\[[^][]*+\]|(?!{mark}).)++"
    return re.compile(rf"(?:(?!{mark})\s)*+(?:{_QUOTED}(?=\s*?(?:{mark}|\Z))|{bare})", re.DOTALL)


def _items(text: str, separator: str) -> list[str]:
    pattern, items, start = _item(separator), [], 0
    while start < len(text):
        if match := pattern.match(text, start):
            items.append(match[0].strip())
        start = (match.end() if match else start) + len(separator)
    return items


def _literals(text: str) -> list[str]:
    return list(map(_value, _LITERAL.findall(text)))


def _tag(item: str) -> str:
    if (literal := _LITERAL.fullmatch(item)) and _LITERALS.fullmatch(item):
        return _value(literal[1])
    if _NO_TAG.search(item):
        raise DataError("it is no plain list of names")
    return item


def _value(literal: str) -> str:
    if (quote := literal[-1]) not in "'\"":
        return literal.rstrip("L.")
    text = literal.lstrip("ub")[1:-1]
    if "\\" not in text:
        return text.replace(2 * quote, quote)
    text = _ESCAPE.sub(_unescaped, text)
    if literal[0] == "b":
        return text.encode("latin-1", "replace").decode(errors="replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON's pairs


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if code[1:] else {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)
