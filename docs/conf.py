"""Builds the manual as a site. The menu and the reference are made here, so pages stay plain."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import typer
from docutils import nodes
from sphinx.addnodes import desc_signature, pending_xref
from sphinx.application import Sphinx

import glebridge
from glebridge.cli import app as commands

HERE = Path(__file__).parent
MODULE_ROW = re.compile(r"^\| `(glebridge[\w.]*)` \|", re.MULTILINE)
MODULES = MODULE_ROW.findall((HERE / "reference.md").read_text("utf-8"))
ON_JAVA = ("java", "migrating", "plugin")  # pages where `RAkEL` may be another library's
PATHS: dict[str, str] = {}  # where each public class and function is described

project = "glebridge"
release = glebridge.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
html_theme = "furo"
html_title = f"glebridge {release}"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_show_sourcelink = False
default_role = "literal"
smartquotes = False  # they would turn --option into a dash
myst_heading_anchors = 4
autodoc_typehints = "none"
autosummary_generate = numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"
add_module_names = False


def hidden_menu(pages: list[str], caption: str = "") -> str:
    options = [":hidden:", *([f":caption: {caption}"] if caption else [])]
    return "\n".join(["\n\n```{toctree}", *options, "", *pages, "```\n"])


def add_menus(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "index":
        for section in source[0].split("\n## ")[1:]:
            if pages := re.findall(r"^- \[.*?\]\(([\w/-]+)\.md\)", section, re.MULTILINE):
                source[0] += hidden_menu(pages, section.partition("\n")[0])
    if page == "reference":
        source[0] = MODULE_ROW.sub(r"| [`\1`](generated/\1.rst) |", source[0])
        source[0] += hidden_menu([f"generated/{name}" for name in ["commands", *MODULES]])


def own_members(cls: type) -> list[str]:
    """The methods and properties that a class has from glebridge, not from its libraries."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("glebridge")]
    return sorted(
        name
        for name in {name for base in ours for name in vars(base)}
        if not re.fullmatch(r"_.*|set_\w+_request", name)
        and hasattr(inspect.getattr_static(cls, name), "__get__")
        and inspect.getattr_static(cls, name).__doc__
    )


def titled(title: str, *parts: str) -> str:
    return "\n\n".join([f"{title}\n{'=' * len(title)}", *parts]) + "\n"


def module_pages(name: str, described: dict[int, str]) -> dict[str, str]:
    """The module's page, and one for each class. A name that several export is described once."""
    module, summary, entries, pages = import_module(name), [], [], {}
    for key in module.__all__:
        value = getattr(module, key)
        if id(value) not in described:
            described[id(value)] = path = f"{name}.{key}"
            if inspect.isclass(value):
                members = ", ".join(own_members(value))
                entry = f".. autoclass:: {key}" + (f"\n   :members: {members}" if members else "")
                pages[path] = titled(key, f".. currentmodule:: {name}", entry)
            elif callable(value):
                entries.append(f".. autofunction:: {key}")
            else:
                entries.append(f".. autodata:: {key}\n   :no-value:")
            PATHS.setdefault(key, path)
        summary.append(f"   ~{described[id(value)]}")
    table = "\n".join([".. autosummary::", "   :nosignatures:", "", *summary])
    menu = "\n".join([".. toctree::", "   :hidden:", "", *(f"   {page}" for page in pages)])
    own = titled(name, inspect.getdoc(module), table, menu, f".. module:: {name}", *entries)
    return {f"{page}.rst": text for page, text in (pages | {name: own}).items()}


def link_names(app: Sphinx, page: nodes.document) -> None:
    """Make `Dataset` or `Results.load` a link. A plain word may be a method's or an option's."""
    for code in list(page.findall(nodes.literal)):
        name, dot, member = code.astext().removesuffix("()").partition(".")
        is_word = name.isalpha() and name.islower()
        is_free = not isinstance(
            code.parent, pending_xref | nodes.reference | nodes.title | desc_signature
        )
        may_be_java = app.env.docname in ON_JAVA and ".learners." in PATHS.get(name, "")
        if name in PATHS and is_free and not is_word and not may_be_java:
            target = PATHS[name] + dot + member
            link = pending_xref("", refdomain="py", reftype="obj", reftarget=target)
            code.parent.replace(code, link)
            link.append(code)


def mark_figures(app: Sphinx, page: nodes.document) -> None:
    for cell in page.findall(nodes.entry):
        if not re.search(r"[^\W\d]", cell.astext()):
            cell["classes"].append("figures")


def command_sections(command: object, parent: typer.Context | None, name: str) -> list[str]:
    context = typer.Context(command, parent, name, terminal_width=92)
    sections = [f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"]
    for each, child in getattr(command, "commands", {}).items():
        sections += command_sections(child, context, each)
    return sections


def generate_reference(app: Sphinx) -> None:
    described: dict[int, str] = {}
    order = sorted(MODULES, key=lambda name: name == "glebridge")
    pages = {file: text for name in order for file, text in module_pages(name, described).items()}
    sections = command_sections(typer.main.get_command(commands), None, "glebridge")
    pages["commands.md"] = "\n".join(["# Commands and their options\n", *sections])
    (HERE / "generated").mkdir(exist_ok=True)
    for name, text in pages.items():
        (HERE / "generated" / name).write_text(text, "utf-8")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", generate_reference)
    app.connect("source-read", add_menus)
    app.connect("doctree-read", link_names)
    app.connect("doctree-read", mark_figures)
