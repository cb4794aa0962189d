"""What the controls of options are called. The forms show these names, and messages use them."""

from typing import Any

from glebridge._read_options import READ_OPTIONS
from glebridge.errors import Notice, Option
from glebridge.metrics import ScoringRules

READING, OTHER_READING = "How this dataset is read", "Other options of read_data"
OPTIONS, MEMBER_OPTIONS = "Options", "The member's options"
_OF_READING = {
    "labels": "The labels are",
    "tags": "tags in one column",
    "counts": "Tag counts",
    "encoding": "Encoding",
    "keep_labels": "Keep the most frequent",
    "groups": "Split by groups in",
} | {name: option.caption for name, option in READ_OPTIONS.items() if option.caption}
CAPTIONS = _OF_READING | {
    "split": "Split",
    "folds": "Folds",
    "test_size": "Test %",
    "repeats": "Repeats",
    "seed": "Seed",
    "time_limit": "Seconds per fit",
    "unknown_labels": "Test rows with unknown labels",
    "hide_labels": "Hide labels %",
    "learning_curve": "Learning curve at",
    "pooled": "Score folds",
    "convention": "Convention",
}
CHOICES: dict[str, dict[str, Any]] = {
    "counts": {"in NAME-counts.csv, if any": None, "in the label columns": "labels", "none": False},
    "split": {
        "Own split, or else random folds": "auto",
        "Random folds": "kfold",
        "Stratified folds": "stratified",
        "Consecutive folds, as in MEKA": "ordered",
        "One random test share": "holdout",
        "Own test file or folds": "given",
    },
    "unknown_labels": {"score their known labels": "skip", "leave out": "drop"},
    "pooled": {"each by itself": False, "pooled, as in MEKA": True},
    "convention": {title: name for name, title in ScoringRules.TITLES.items()},
}


def on_screen(text: str) -> str:
    """The message in the workbench's words, with where its controls are.

    >>> on_screen("split.csv: " + Notice.naming("try {split='kfold'}"))
    'split.csv: try “Split” set to “Random folds”'
    """
    notice = Notice(text)
    places = dict.fromkeys(filter(None, map(_place, notice.options)))
    return ". ".join([notice.worded(_control), *places])


def _control(option: Option) -> str:
    if option.of_method:
        return str(option).rpartition("__")[2].replace("'", "")
    if option.name not in CAPTIONS:
        return str(option)
    titles = {repr(value): f"“{title}”" for title, value in CHOICES.get(option.name, {}).items()}
    setting = f" set to {titles.get(option.value, option.value)}" if option.value else ""
    return f"“{CAPTIONS[option.name]}”{setting}"


def _place(option: Option) -> str | None:
    if option.of_method:
        return (
            f"See “{MEMBER_OPTIONS if '__' in option.name else OPTIONS}” of the method, under Run"
        )
    if option.name in _OF_READING:
        return f"See “{READING}”, under Data"
    if option.name in READ_OPTIONS:
        return f"Type {option.name} in “{OTHER_READING}”, under Data"
    return None
