"""What all views share."""

import sys
import threading
import warnings

import ipywidgets as w
import pytest
from widgets.driving import PATIENCE, button, markup_of, press, text_of

from glebridge.errors import GlebridgeWarning
from glebridge.widgets import files
from glebridge.widgets.files import Downloads
from glebridge.widgets.view import View


def test_only_the_latest_task_of_a_key_is_shown():
    view, started, go_on, worked, shown = View(), threading.Event(), threading.Event(), [], []
    view._in_background("Slow", lambda: (started.set(), go_on.wait(PATIENCE)), shown.append)
    started.wait(PATIENCE)
    assert "Slow" in markup_of(view)
    with pytest.raises(TimeoutError):
        view.wait(0.01)
    for step in range(3):
        view._in_background("", lambda step=step: worked.append(step) or step, shown.append)
    go_on.set()
    assert text_of(view) == ""
    assert worked == shown == [2]


def test_the_error_of_a_task_that_was_replaced_is_not_shown():
    view = View()

    def replaced():
        view._in_background("", lambda: None)
        raise ValueError("about earlier data")

    view._in_background("", replaced)
    assert text_of(view) == ""


def test_work_that_exits_leaves_the_view_working():
    view, shown = View(), []
    view._in_background("", lambda: sys.exit("enough"))
    assert text_of(view) == "Error: SystemExit: enough"
    view._in_background("", lambda: 1, shown.append)
    view.wait(PATIENCE)
    assert shown == [1]


def test_a_result_that_arrives_during_a_click_yields_to_it():
    view, button, shown = View(), w.Button(), []
    worked, drawn = threading.Event(), threading.Event()

    def act():
        view._in_background("", worked.set, lambda _: (shown.append("old"), drawn.set()))
        assert worked.wait(PATIENCE)
        drawn.wait(0.2)  # time for the fault to show; the right outcome does not depend on it
        view._in_background("", lambda: "new", shown.append)

    view._on_click(button, act)
    button.click()
    assert (text_of(view), shown) == ("", ["new"])


def test_errors_and_warnings_become_text_until_the_next_action():
    view, box, handler = View(), w.IntText(1), warnings.showwarning

    def divide():
        if not box.value:
            warnings.warn("<b>zero</b>", GlebridgeWarning, stacklevel=1)
        return 1 / box.value

    view._on_change([box], lambda: view._in_background("", divide))
    for _ in range(2):
        box.value = 0
        assert text_of(view) == "Warning: <b>zero</b> Error: ZeroDivisionError: division by zero"
        box.value = 2
        assert text_of(view) == ""
    assert warnings.showwarning is handler


def test_a_file_that_is_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(files, "_MOST_DOWNLOADED", 3)
    downloads = Downloads({"Get": lambda: ("a.txt", b"four")})
    press(downloads, "Get")
    assert "too large" in markup_of(downloads)
    assert "href" not in markup_of(downloads)
    assert not button(downloads, "Get").disabled
