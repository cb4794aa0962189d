"""The words of ARFF, as Weka's tokenizer sees them, and the lines up to `@data`.

Commas, spaces and control characters all separate words, braces stand alone, and `%` starts a
comment. Tokens keep their quotes until they are used, so the missing value `?` stays apart from
the text `'?'`. Unlike in Weka, a quote inside a word is an ordinary character: MULAN's delicious
dataset has such names.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from glebridge._wording import error_at, shown, warn
from glebridge.data import Attribute, Attributes, parse_number
from glebridge.errors import DataError

MISSING = "?"
_BRACES = ("{", "}")
SEPARATORS = ", " + "".join(map(chr, range(32)))

_TOKEN = re.compile(
    r"""[^\0-\ ,%{}'"] [^\0-\ ,%{}]*+
      | '(?:[^'\\]++|\\.)*+'
      | "(?:[^"\\]++|\\.)*+"
      | [{}]
      | [%'"].*""",
    re.VERBOSE,
)
_CLOSED_QUOTE = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\"""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?|.)")
_UNESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_ESCAPED = {code: f"\\{code:03o}" for code in range(32)} | str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\"}
)
_BARE_WORD = re.compile(r"""[^\0- \s,%{}'"\\]+""")

_KINDS: dict[str, Literal["numeric", "string", "date"]] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "string": "string",
    "date": "date",
}
_KEEL_LISTS = ("@input", "@inputs", "@output", "@outputs")
_KEYWORD_BEFORE_QUOTE = re.compile(r"""\A(\s*+@[a-zA-Z]++)(?=['"])""")
_PLAIN_ATTRIBUTE = re.compile(
    r"""(?i:@attribute)[ \t]++([^\0- ,%{}'"]++|'[^'\\]*+'|"[^"\\]*+")([ \t].*)""", re.ASCII
)
_QUOTING_HINT = "a name with spaces needs quotes"


class Declarations(NamedTuple):
    """The last three are KEEL's lists of columns, and Clus's class column with its classes."""

    relation: str
    attributes: Attributes
    data_line: int
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    hierarchy: tuple[str, list[str]] | None


def tokenize(line: str) -> list[str]:
    """Split a line into tokens, dropping its comment.

    >>> tokenize("{0 'a, b',1 ?} % checked")
    ['{', '0', "'a, b'", '1', '?', '}']
    """
    tokens: list[str] = _TOKEN.findall(line)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    elif tokens and tokens[-1][0] in "'\"" and not _CLOSED_QUOTE.fullmatch(tokens[-1]):
        raise DataError(f"the quote that starts {shown(tokens[-1])} is not closed")
    return tokens


def unquote(token: str) -> str:
    """Return the text that a token stands for. Backslashes escape only inside quotes."""
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescape, token[1:-1]) if "\\" in token else token[1:-1]


def _unescape(match: re.Match[str]) -> str:
    escape = match[1]
    return chr(int(escape, 8)) if escape[0] in "01234567" else _UNESCAPED.get(escape, escape)


def quote(text: str) -> str:
    """Return the token for a text, with as few escapes as possible.

    liac-arff does not unescape names, so a name with an apostrophe gets double quotes.
    """
    if text != MISSING and _BARE_WORD.fullmatch(text):
        return text
    mark = '"' if "'" in text and '"' not in text else "'"
    return mark + text.translate(_ESCAPED).replace(mark, "\\" + mark) + mark


@Attributes.in_bulk()
def parse_declarations(lines: Sequence[str], path: Path) -> Declarations:
    """Read the relation and the attributes, and find the number of the `@data` line."""
    relation = None
    attributes: dict[str, Attribute] = {}
    weighted, hierarchy = False, None
    lists: dict[str, list[str]] = {"@input": [], "@output": []}
    types: dict[str, Attribute] = {}  # what has followed a name, and what that declared
    for number, line in enumerate(lines, 1):
        if (plain := _PLAIN_ATTRIBUTE.fullmatch(line)) and (known := types.get(plain[2])):
            name = unquote(plain[1])
            if name not in attributes:
                attributes[name] = Attribute(name, known.kind, known.values, known.date_format)
                continue
        try:
            tokens = tokenize(_KEYWORD_BEFORE_QUOTE.sub(r"\1 ", line))
            if not tokens:
                continue
            keyword, *rest = tokens
            keyword = keyword.lower()
            if relation is None:
                if keyword != "@relation":
                    raise DataError(f"an ARFF file starts with @relation, not {shown(line)}")
                relation = " ".join(map(unquote, rest))
            elif keyword == "@attribute":
                attribute, weight = _parse_attribute(rest)
                if attribute.name in attributes:
                    raise DataError(f"two columns are named {shown(attribute.name)}")
                attributes[attribute.name] = attribute
                weighted |= weight != 1
                if rest[1].lower() == "hierarchical":
                    if hierarchy is not None:
                        raise DataError("only one column may be hierarchical")
                    hierarchy = attribute.name, list(map(unquote, rest[2:]))
                elif plain:
                    types[plain[2]] = attribute
            elif keyword in _KEEL_LISTS:
                for name in map(unquote, rest):
                    if name not in attributes:
                        raise DataError(f"{keyword} names {shown(name)}, which is not a column")
                    lists[keyword.removesuffix("s")].append(name)
            elif keyword == "@data" and attributes:
                if rest:
                    raise DataError("the rows must start on the line after @data")
                if weighted:
                    warn(f"{path}: attribute weights are ignored")
                inputs, outputs = (tuple(dict.fromkeys(names)) for names in lists.values())
                columns = Attributes(attributes.values())
                return Declarations(relation, columns, number, inputs, outputs, hierarchy)
            else:
                expected = "@attribute or @data" if attributes else "@attribute"
                raise DataError(f"expected {expected}, found {shown(line)}")
        except DataError as error:
            raise error_at(path, number, error) from None
    if relation is None:
        raise DataError(f"{path}: the file is empty")
    raise error_at(path, len(lines), "the file ends before @data; it may be cut off")


def _parse_attribute(tokens: list[str]) -> tuple[Attribute, float]:
    if len(tokens) < 2 or tokens[0] in _BRACES:
        raise DataError("@attribute needs a name and a type")
    name, kind, rest = unquote(tokens[0]), unquote(tokens[1]).lower(), tokens[2:]
    kind = kind.partition("[")[0]  # KEEL's range, as in real[0,1]
    if kind == "hierarchical" or (kind == "key" and not rest):  # Clus's types
        if rest and rest[-1].lower() in (*_BRACES, *_KINDS):
            raise DataError(
                f"{shown(rest[-1])} follows the type of {shown(name)} ({_QUOTING_HINT})"
            )
        return Attribute(name, "string"), 1.0
    if tokens[1] == "{":
        if "}" not in rest:
            raise DataError(f"the values of column {shown(name)} lack their closing brace")
        end = rest.index("}")
        if "{" in rest[:end]:
            raise DataError(f"a value of column {shown(name)} has a brace and needs quotes")
        attribute = Attribute(name, "nominal", tuple(map(unquote, rest[:end])))
        rest = rest[end + 1 :]
    elif kind == "relational":
        raise DataError(f"column {shown(name)} is relational; multi-instance data is not supported")
    elif kind not in _KINDS:
        raise DataError(
            f"column {shown(name)} has the unknown type {shown(tokens[1])}; use numeric, string, "
            f"date or values in braces ({_QUOTING_HINT})"
        )
    elif kind == "date" and rest and rest[0].lower() not in (*_BRACES, *_KINDS):
        attribute, rest = Attribute(name, "date", date_format=unquote(rest[0])), rest[1:]
    else:
        attribute = Attribute(name, _KINDS[kind])
    return attribute, _parse_attribute_weight(name, rest)


def _parse_attribute_weight(name: str, rest: list[str]) -> float:
    """Read what follows the type. Weka skips remarks there, such as a range."""
    match rest:
        case ["{", token, "}"] if (weight := parse_number(token)) is not None:
            return weight
    # A second type shows that the first was part of the name, as in `birth date numeric`.
    if any(token.lower() in (*_BRACES, *_KINDS, "@attribute") for token in rest):
        raise DataError(
            f"{shown(' '.join(rest))} follows the type of column {shown(name)} ({_QUOTING_HINT})"
        )
    return 1.0


def format_declarations(relation: str, columns: Attributes) -> Iterator[str]:
    """Yield the text up to and including the `@data` line."""
    yield f"@relation {quote(relation)}\n\n"
    pairs = zip(columns.names, columns.each(_format_type, object).tolist(), strict=True)
    yield "".join([f"@attribute {quote(name)} {kind}\n" for name, kind in pairs])
    yield "\n@data\n"


def _format_type(attribute: Attribute) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(quote, attribute.values)) + "}"
    if attribute.date_format != Attribute(attribute.name, attribute.kind).date_format:
        return f"date {quote(str(attribute.date_format))}"
    return attribute.kind
