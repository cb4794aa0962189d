"""Files as people save or type them give the same output, or a message with the cause."""

import re
from functools import partial
from unicodedata import normalize

import pytest
from soundness.sample import FILES, save_sample

from glebridge.cli import main

ARFF, XML, CSV = FILES


def swap(old, new):
    return lambda text: re.sub(old, new, text, flags=re.MULTILINE)


def with_tabs(text):
    return text.replace(",", "\t")


decomposed = partial(normalize, "NFD")
FOR_ALL = {
    "Windows line ends": swap("\n", "\r\n"),
    "old Mac line ends": swap("\n", "\r"),
    "a byte order mark": lambda text: text.encode("utf-8-sig"),
    "no last line end": str.rstrip,
    "spaces at the ends": swap("$", " "),
}
SAME = {
    **{f"{name}: {how}": (name, change) for name in FILES for how, change in FOR_ALL.items()},
    "keywords in capitals": (ARFF, swap(r"@\w+|numeric|string|date", lambda m: m[0].upper())),
    "tabs and indents": (ARFF, swap(r"^(@\w+) ", r"  \1\t")),
    "spaces around commas": (ARFF, swap(",", " , ")),
    "a bare doctype": (XML, swap("<labels", "<!DOCTYPE xml>\n<labels")),
    "XML in UTF-16": (XML, lambda text: text.replace("utf-8", "utf-16").encode("utf-16")),
    "XML in cp1252": (XML, lambda text: text.replace("utf-8", "windows-1252").encode("cp1252")),
    "semicolons": (CSV, lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ",")),
    "tabs": (CSV, with_tabs),
    "a title and empty rows": (CSV, lambda text: f"Votes,,\n,,\n{text},,\n"),
    "headings in capitals": (CSV, swap("^id.*", lambda m: m[0].upper())),
    "decomposed accents": (CSV, decomposed),
    "a no-break space": (CSV, swap(" ", "\xa0")),
}
TOLD = {
    "cp1252": (ARFF, lambda text: text.encode("cp1252"), r"d\.arff, line 2: .*encoding"),
    "semicolons": (ARFF, swap("(?<=^a1)(.*)", ";1;red;?;1;0"), r"d\.arff, line 12: .*semicolons"),
    "capitals": (XML, swap("été", "ÉTÉ"), r"d\.xml, line 3: .*nearest name is 'été'"),
    "decomposed accents": (XML, decomposed, r"d\.xml, line 3: label 'e\\u0301te.*nearest.*'été'"),
    "an ampersand": (XML, swap("k m", "k & m"), r"d\.xml, line 4: .*rock & music.*&amp;"),
    "a row of totals": (CSV, lambda text: text + "all,3.5,1503", r"c\.csv, line 6: .*totals"),
    "thousands": (CSV, swap("1500", '"1,500"'), r"c\.csv, line 3: .*thousands"),
    "thousands among tabs": (
        CSV,
        lambda text: with_tabs(text).replace("1.5", "1,5").replace("1500", "1.500"),
        r"c\.csv, line 3: .*thousands or decimals",
    ),
    "sorted rows": (
        CSV,
        swap(r"^id(.*)\n(a1.*)\n(a2.*)", r"ID\1\n\3\n\2"),
        r"c\.csv, line 2: .*same order",
    ),
}


@pytest.fixture
def convert(tmp_path, monkeypatch, capsys):
    """Convert the sample, with these files changed; return the files written and the messages."""
    monkeypatch.chdir(tmp_path)

    def convert(changed, folder, counts=CSV):
        save_sample(tmp_path, changed)
        with pytest.raises(SystemExit):
            main(
                ["convert", ARFF, "--counts", counts, "--to", "mulan", "--keep-text", "-o", folder]
            )
        written = {path.name: path.read_bytes() for path in (tmp_path / folder).glob("[!.]*")}
        return written, capsys.readouterr().err

    return convert


@pytest.mark.parametrize("case", SAME)
def test_the_same_output(case, convert):
    name, change = SAME[case]
    expected, _ = convert({}, "clean")
    assert len(expected) == 3
    assert change(FILES[name]) != FILES[name]
    written, messages = convert({name: change(FILES[name])}, "varied")
    assert written == expected
    assert "warning" not in messages


@pytest.mark.parametrize("case", TOLD)
def test_a_message_with_the_file_the_line_and_the_cause(case, convert):
    name, change, message = TOLD[case]
    written, messages = convert({name: change(FILES[name])}, "varied")
    assert re.search(message, messages)
    assert not written


def test_a_workbook_is_named_as_such(convert):
    _, messages = convert({"c.xlsx": b"PK\3\4\xb4"}, "varied", counts="c.xlsx")
    assert "save its sheet of counts as CSV" in messages
