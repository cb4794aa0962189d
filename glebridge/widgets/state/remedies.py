"""The library's messages name options. Here each is named as the control on the screen."""

from glebridge._read_options import READ_OPTIONS
from glebridge.errors import Notice, Option

_CONTROLS = {
    "labels": "“The labels are”",
    "tags": "“tags in one column”",
    "counts": "“Tag counts”",
    "counts='labels'": "“Tag counts” set to “in the label columns”",
    "encoding": "“Encoding”",
    "keep_labels": "“Keep the most frequent”",
    "time_limit": "“Seconds per fit”",
    "hide_labels": "“Hide labels %”",
    "split='given'": "the split “Own test file or folds”",
    "unknown_labels='skip'": "“Test rows with unknown labels”, set to its default,",
    "unknown_labels='drop'": "“Test rows with unknown labels” set to “leave out”",
    "pooled=True": "“Score folds”, set to pooled under Compare,",
    "convention": "“Convention”",
}
_CONTROLS |= {name: f"“{each.caption}”" for name, each in READ_OPTIONS.items() if each.caption}


def on_screen(text: str) -> str:
    """The message in the workbench's words, with where its controls are.

    >>> on_screen("time_limit.csv: " + Notice.naming("{time_limit} must be above 0"))
    'time_limit.csv: “Seconds per fit” must be above 0'
    """
    notice = Notice(text)
    places = dict.fromkeys(filter(None, map(_place, notice.options)))
    return ". ".join([notice.worded(_control), *places])


def _control(option: Option) -> str:
    if option.of_method:
        return str(option).rpartition("__")[2].replace("'", "")
    if str(option) in _CONTROLS or option.name not in _CONTROLS:
        return _CONTROLS.get(str(option), str(option))
    return f"{_CONTROLS[option.name]} set to {option.value}"


def _place(option: Option) -> str | None:
    if option.of_method:
        box = "The member's options" if "__" in option.name else "Options"
        return f"See “{box}” of the method, under Run"
    if option.name not in READ_OPTIONS:
        return None
    if option.name in _CONTROLS:
        return "See “How this dataset is read”, under Data"
    return f"Type {option.name} in “Other options of read_data”, under Data"
