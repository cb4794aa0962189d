"""The library's messages name arguments and flags. Here they name the control on the screen."""

import re
from collections.abc import Callable

_READING = "under Data, in “How this dataset is read”"
_COLUMNS = {
    "as_text": "“ID columns”",
    "as_feature": "“Features, though like IDs”",
    "text_features": "“Text to learn from”",
    "drop": "“Columns to leave out”",
    "tags": "“tags in one column”",
    "nominal": "“Categories”",
}
_COLUMN = "|".join(_COLUMNS)
_TYPED = "decimal|heading|absent|part|labels_in|delimiter|first_feature|first_label|variables"
_TYPED += "|tag_separator|format|counts_encoding|blank|same_scale"
_TYPED_OPTION = rf"(?:(?:{_TYPED})=|(?:tag_separator|delimiter|variables)\b)"


def _columns(found: re.Match[str]) -> str:
    return re.sub(rf"\b(?:{_COLUMN})\b", lambda name: _COLUMNS[name[0]], found[0])


_REMEDIES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # Data
    (r"say so with counts='labels'", f"set “Tag counts” to “in the label columns”, {_READING}"),
    (
        r"use read_arff\(counts=\.\.\.\), or --counts on the command line(; or give Prices)?",
        f"upload NAME-counts.csv with the data, or set “Tag counts” {_READING}",
    ),
    (
        r"(Give|give) (?:the )?labels as (?:a count \(negative: from the end\) or as names|"
        r"an XML file, a count or names)",
        lambda found: f"{'S' if found[1] == 'Give' else 's'}et “The labels are” {_READING}",
    ),
    (r"\bput (\S+\.xml(?: or \S+\.xml)*) beside it", r"upload \1"),
    (r"give the labels as -(\d+)", r"set “The labels are” to the last \1 columns"),
    (r"name a column of tags in tags", "choose “tags in one column” there"),
    (r"\. In Python, new rows .*", ""),
    (r" \(labels=-?\d+\)", ""),
    (r"\blabels=-?(\d+)", r"“How many” (\1)"),
    (r"A count from the end is negative", "Check “The labels are”"),
    (r"\bas_feature names", "“Features, though like IDs” names"),
    (
        rf"\b(?:in|use) (?:{_COLUMN})\b(?:(?:, | or )(?:{_COLUMN})\b)*(?= ?(?:[,.;]|$|to |when ))",
        _columns,
    ),
    (r"\btext_features names", "“Text to learn from” names"),
    (r"\bkeep_labels is", "“Keep the most frequent” is"),
    (r"name (?:its|that) encoding", f"set “Encoding” {_READING}"),
    (r"give the format as", "type format=… in “Other options of read_data”, as"),
    (r"\bencoding=('[^']*')", r"“Encoding” \1"),
    (
        rf"(?m)^(?=.*\b(?:with|give) {_TYPED_OPTION})(.*?)\.?$",
        rf"\1. Type it in “Other options of read_data”, {_READING}",
    ),
    # Run
    (r"\btime_limit\b(?!=)", "“Seconds per fit”"),
    (r"\bhide_labels\b(?!=)", "“Hide labels %”"),
    (r"split 'given'", "the split “Own test file or folds”"),
    (r", as numbered folds, or as a \(train, test\) pair", ", or as numbered folds"),
    (
        r"unknown_labels='skip' scores their known entries",
        "to score their known entries, set “Test rows with unknown labels” under Run",
    ),
    (
        r"with unknown_labels='drop'",
        "by setting “Test rows with unknown labels” under Run to “leave out”",
    ),
    (
        r"use SharedSVM\(scaling='standard'\) or --set estimator\.scaling=standard",
        "type scaling=standard in “The member's options”, among the method's “Options” under Run",
    ),
    (r"raise the SVM's memory_gib", "raise memory_gib in “The member's options”"),
    (r"use estimator='(\w+)'", r"choose the member \1 under Run"),
    (r"use gle or br with estimator=(\S+)", r"tick gle or br, and choose the member \1"),
    (
        r"\b(?:set|use) (unknown_labels|hierarchy|votes)='?(\w+)'?",
        r"among the method's “Options” under Run, set \1 to \2",
    ),
    (
        r"the default unknown_labels='skip'",
        "skip, the default among the method's “Options” under Run,",
    ),
    (r"; n_labelsets=(\d+) covers", r"; n_labelsets of \1, among the method's “Options”, covers"),
    (r"the ridge's options (memory_gib and rank) change", r"\1, in “The member's options”, change"),
    (r"its option (max_label_sets) changes", r"\1, in “The member's options”, changes"),
    (r"such as prices:miss=5,false_alarm=1;", "which “prices of mistakes” sets;"),
    # Compare
    (r"pooled=True, or --pooled,", "“Score folds”, set to pooled under Compare,"),
    (r"leave out the convention, or", "set “Convention” under Compare to glebridge, or leave out"),
]


def on_screen(text: str) -> str:
    """The message, with its remedy in the workbench's words.

    >>> on_screen("time_limit must be above 0; got -1.0")
    '“Seconds per fit” must be above 0; got -1.0'
    """
    for pattern, remedy in _REMEDIES:
        text = re.sub(pattern, remedy, text)
    return text
