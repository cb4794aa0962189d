"""A Jupyter server on the loopback address, and Chromium in front of it."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

from glebridge.java import JavaError, class_path
from glebridge.java.runtime import find_runtime

PATIENCE = 240  # seconds; it only keeps a broken test from hanging
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
}
# Parts of JupyterLab that fetch or take time to start, and have nothing to do with widgets.
_UNUSED = ["debugger", "extensionmanager", "help", "lsp", "mermaid", "terminal", "toc", "vega5"]
# jsonschema can do without rfc3987_syntax, whose import takes seconds.
_LAB = "import sys; sys.modules['rfc3987_syntax'] = None; import jupyterlab.__main__"
# Without a GPU, whatever moves is drawn by the processor.
_STILL = """addEventListener("DOMContentLoaded", () => document.head.insertAdjacentHTML("beforeend",
  "<style>*, ::before { animation: none !important; transition: none !important }</style>"))"""


def write_notebook(path, *cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(notebook, path)


@contextmanager
def jupyter(root, home):
    """Serve `root` with JupyterLab and Voilà, and yield a function from a path to its URL."""
    for name, settings in _SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    config = home / "JUPYTER_CONFIG_DIR" / "labconfig" / "page_config.json"
    config.parent.mkdir(parents=True, exist_ok=True)
    disabled = {f"@jupyterlab/{name}-extension": True for name in _UNUSED}
    config.write_text(json.dumps({"disabledExtensions": disabled, "buildCheck": False}))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(home / name) for name in folders}
    environment |= {
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "JUPYTER_TOKEN": token,
    }
    command = [
        *(sys.executable, "-c", _LAB, "--no-browser", "--ip=127.0.0.1", f"--port={port}"),
        f"--ServerApp.root_dir={root}",
        "--ServerApp.port_retries=0",
        "--ServerApp.terminals_enabled=False",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *(["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]

    def url(path):
        return f"http://127.0.0.1:{port}/{path}{'&' if '?' in path else '?'}token={token}"

    with (home / "server.log").open("wb") as log:
        server = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + PATIENCE
        while not _findings(url("api/status")):
            alive = server.poll() is None and time.monotonic() < deadline
            assert alive, (home / "server.log").read_text()
            time.sleep(0.2)
        yield url
    finally:
        if server.poll() is None:
            family = [server, *server.children(recursive=True)]
            server.terminate()
            for survivor in psutil.wait_procs(family, timeout=30)[1]:
                survivor.kill()


def _findings(url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30).close()
    except OSError:
        return False
    return True


def launch(playwright):
    expect.set_options(timeout=PATIENCE * 1000)
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


def new_page(browser, strays, height=768):
    """A laptop's window. Requests that would leave the machine are stopped, and go in `strays`."""
    context = browser.new_context(viewport={"width": 1366, "height": height})
    context.set_default_timeout(PATIENCE * 1000)

    def stop(route):
        strays.append(route.request.url)
        route.abort()

    context.add_init_script(_STILL)
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), stop)
    return context.new_page()


def run_notebook(page, url):
    """Open a notebook in JupyterLab, and run its first cell."""
    page.goto(url)
    page.get_by_text("(ipykernel) | Idle").wait_for()
    prompt, deadline = page.locator(".jp-InputPrompt").first, time.monotonic() + PATIENCE
    while prompt.inner_text() == "[ ]:":  # JupyterLab drops the keys while it is still starting
        assert time.monotonic() < deadline
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        page.wait_for_timeout(1000)
    page.locator(".gb-view").first.wait_for()


def run_cell_again(page, *, restart=False):
    """Wait for the first cell's new workbench, in the same kernel or in a restarted one."""
    old = page.locator(".gb-view").first.element_handle()
    if restart:
        page.locator(".lm-MenuBar-itemLabel").get_by_text("Kernel", exact=True).click()
        page.locator(".lm-Menu-itemLabel").get_by_text("Restart Kernel and Run All Cells").click()
        page.locator(".jp-Dialog .jp-mod-accept").click()
    else:
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
    page.wait_for_function("old => !old.isConnected", arg=old)
    page.locator(".gb-tabs").wait_for()


def choose_theme(page, name):
    """Use the menu, since JupyterLab 4.3 reads the browser's colour scheme only as it starts."""
    page.locator(".lm-MenuBar-itemLabel").get_by_text("Settings", exact=True).click()
    for entry in ("Theme", name):
        page.locator(".lm-Menu-itemLabel").get_by_text(entry, exact=True).click()


def open_tab(page, title):
    """Turn to a tab of the workbench, and return its content."""
    page.locator(".gb-tabs > .lm-TabBar").get_by_text(title, exact=True).click()
    return page.locator(".gb-tabs > .widget-tab-contents > :not(.lm-mod-hidden)")


def field(view, caption):
    """The control under a caption."""
    box = view.locator(".gb-field", has=view.page.get_by_text(caption, exact=True))
    return box.locator("select, input").locator("visible=true")


def choose(dropdown, text):
    """ipywidgets shows an option's spaces as no-break ones."""
    dropdown.select_option(label=text.replace(" ", "\xa0"))


def download(view, button, folder):
    """Click a button, and return the path of the file that the browser saves."""
    with view.page.expect_download() as started:
        view.get_by_role("button", name=button).locator("visible=true").first.click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def skip_without_chromium_or_java(get_jars=class_path):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    try:
        find_runtime()
        get_jars()
    except JavaError as error:
        pytest.skip(str(error))
