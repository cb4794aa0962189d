"""Reading views, and working them by their captions as a user does, without a browser."""

import base64
import html
import json
import re

import ipywidgets as w
from toy_data import make_problem

from glebridge import Dataset

PATIENCE = 300
MARKUP = ["<img src=x onerror=alert(1)>", r"$\frac{a}{b$", "a & $x^2$", "中文 'label'"]


def toy(name="toy", seed=0, label_names=None, n_rows=48):
    X, Y = make_problem(n_rows, 5, len(label_names or "abcd"), seed)
    return Dataset.from_arrays(X, Y, label_names=label_names, name=name)


def visible(widget, kind=w.Widget):
    """All widgets of a kind that are not hidden, in the page's order."""
    if widget.layout.display == "none":
        return []
    inside = [each for child in getattr(widget, "children", ()) for each in visible(child, kind)]
    return [widget, *inside] if isinstance(widget, kind) else inside


def settled(view):
    for each in visible(view):
        if hasattr(each, "wait"):
            each.wait(PATIENCE)
    return view


def markup_of(widget):
    return " ".join(each.value for each in visible(widget, w.HTML))


def as_text(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", markup)).split())


def text_of(view):
    return as_text(markup_of(settled(view)))


def messages(view, kind="error"):
    found = re.findall(rf'(?s)gb-message gb-{kind}"[^>]*>(.*?)</div>', markup_of(settled(view)))
    return " ".join(map(as_text, found))


def pasted(view):
    """The names that the code on an Inside page makes."""
    code = re.search(r'(?s)gb-call">(.*?)</pre>', markup_of(settled(view)))[1]
    exec(html.unescape(code), names := {})
    return names


def pictures(view):
    """The SVG of each figure by its name, without the random IDs that Matplotlib gives."""
    found = re.findall(
        r'(?s)<svg role="img" aria-label="(.*?)"(.*?)</svg>', markup_of(settled(view))
    )
    return {name: re.sub(r"[a-zA-Z][0-9a-f]{10}\b", "", svg) for name, svg in found}


def tab(bench, title):
    (tabs,) = visible(bench, w.Tab)
    tabs.selected_index = tabs.titles.index(title)
    return tabs.children[tabs.selected_index]


def field(view, caption):
    """The first control that stands under or beside this caption."""
    for box in visible(view, w.Box):
        label = box.children[0] if len(box.children) == 2 else None
        if isinstance(label, w.HTML) and as_text(label.value) == caption:
            return box.children[1]
    raise LookupError(caption)


def fill(view, caption, value):
    """Type a value, or choose it from a list by its title."""
    control = field(view, caption)
    setattr(control, "label" if isinstance(control, w.Dropdown) else "value", value)


def choices(control):
    return [each[0] if isinstance(each, tuple) else each for each in control.options]


def choose(view, title):
    """From the first list that has it."""
    next(each for each in visible(view, w.Dropdown) if title in choices(each)).label = title


def button(view, text, nth=0):
    found = visible(view, (w.Button, w.ToggleButton))
    return [each for each in found if each.description == text][nth]


def press(view, text, nth=0):
    pressed = button(view, text, nth)
    assert not pressed.disabled
    if isinstance(pressed, w.Button):
        pressed.click()
    else:
        pressed.value = not pressed.value
    return view


def boxes(view):
    return {as_text(each.description): each for each in visible(view, w.Checkbox)}


def tick(view, name, value=True):
    boxes(view)[name].value = value


def datasets_of(run):
    """Whether each dataset under Run is ticked."""
    first = next(each for each in visible(run, w.HBox) if hasattr(each, "tick"))
    return {name: box.value for name, box in boxes(first).items()}


def rows_of(run):
    """The row of each method under Run, by its title."""
    rows = [each for each in visible(run, w.Box) if "gb-method" in each.get_state()["_dom_classes"]]
    return {as_text(re.search("<b>(.*?)</b>", markup_of(row))[1]): row for row in rows}


def send(view, *pieces):
    """As the page's script sends an upload."""
    pipe = field(view, "Data, XML and tag counts").children[-1]
    for piece in pieces:
        pipe.value = json.dumps(piece)
        assert pipe.value == ""
    return settled(view)


def upload(view, files):
    pieces = [{"name": n, "piece": base64.b64encode(data).decode()} for n, data in files.items()]
    return send(view, {"total": sum(map(len, files.values()))}, *pieces, {"end": True})


def saved(view, text, nth=0):
    """The name and content of the file that a click offers."""
    pressed = button(settled(view), text, nth)
    pressed.click()
    (line,) = (box for box in visible(view, w.Box) if pressed in box.children)
    found = re.search(r'download="([^"]*)" href="[^,]*,([^"]*)"', markup_of(line))
    assert found, markup_of(line)
    return html.unescape(found[1]), base64.b64decode(found[2])
