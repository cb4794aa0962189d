"""What a program can rely on: the names in the manual, their arguments, and the commands' flags.

At a release, record it: python tests/promises/surface.py > tests/promises/released/VERSION.json
"""

import dataclasses
import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import typer

from glebridge.cli import app
from glebridge.methods import METHODS
from glebridge.metrics import METRICS

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"


def arguments(function):
    """Each argument as "kind name=default"; None if Python cannot tell."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    listed = []
    for each in parameters:
        if each.name not in ("self", "cls"):
            default = "" if each.default is each.empty else f"={each.default!r}"
            listed.append(f"{each.kind.name.lower()} {each.name}{default}")
    return listed


def members(cls):
    """The public methods, properties and fields that a class has from glebridge."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("glebridge")]
    names = {name for base in ours for name in vars(base)}
    if dataclasses.is_dataclass(cls):
        names |= {field.name for field in dataclasses.fields(cls)}
    elif hasattr(cls, "get_params"):  # an estimator's options are held as its arguments
        names -= set(inspect.signature(cls).parameters)
    return {
        name: arguments(found) if inspect.isroutine(found := getattr(cls, name, None)) else None
        for name in sorted(names)
        if not name.startswith("_") and not re.fullmatch(r"set_\w+_request", name)
    }


def public_modules():
    return re.findall(r"^\| `(glebridge[\w.]*)` \|", REFERENCE.read_text("utf-8"), re.M)


def python_names():
    found = {}
    for name in public_modules():
        module = import_module(name)
        for key in module.__all__:
            value = getattr(module, key)
            found[f"{name}:{key}"] = arguments(value) if callable(value) else None
            if inspect.isclass(value):
                found |= {f"{name}:{key}.{k}": v for k, v in members(value).items()}
    return found


def commands(command=None, path="glebridge"):
    """Each command's positional arguments, in order, and each flag with its default."""
    command = command or typer.main.get_command(app)
    found = {path: {"arguments": [], "flags": {}}}
    for each in command.params:
        default = "required" if each.required else repr(each.default)
        if each.param_type_name == "argument":
            found[path]["arguments"].append([each.nargs, each.required])
        else:
            found[path]["flags"] |= dict.fromkeys([*each.opts, *each.secondary_opts], default)
    for name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{path} {name}")
    return found


def surface():
    return {
        "python": python_names(),
        "commands": commands(),
        "methods": {name: repr(method.make()) for name, method in METHODS.items()},
        "metrics": {
            name: [metric.greater_is_better, metric.needs] for name, metric in METRICS.items()
        },
    }


def shown_in(manual, names):
    """The names whose every part after the module, such as a class and its method, is a word."""
    words = set(re.findall(r"\w+", manual))
    return {
        name: value
        for name, value in names.items()
        if words.issuperset(name.partition(":")[2].split("."))
    }


def manual():
    root = REFERENCE.parents[1]
    pages = [root / "README.md", *root.glob("docs/**/*.md"), *root.glob("notebooks/*.ipynb")]
    for_users = (page for page in pages if page.stem not in ("architecture", "development"))
    return "\n".join(page.read_text("utf-8") for page in for_users)


def as_text(recorded):
    sections = (
        f"{json.dumps(title)}: {{\n"
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}"
        for title, entries in recorded.items()
    )
    return "{" + ",\n".join(sections) + "}"


if __name__ == "__main__":
    now = surface()
    print(as_text(now | {"python": shown_in(manual(), now["python"])}))
