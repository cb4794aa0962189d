"""The commands that set up and check Weka, MEKA and MULAN, and that build the plugin for them."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from glebridge.errors import OptionError

app = typer.Typer(
    help="Set up and check Weka, MEKA and MULAN, and build the plugin for them.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def setup() -> None:
    """Fetch MEKA and MULAN, verify their checksums, and check that Java runs them.

    The jars come from Maven Central, or from the mirror in your Maven settings. To work offline,
    set GLEBRIDGE_MEKA_HOME to an unpacked MEKA release.
    """
    from glebridge.java import fetch_jars

    fetch_jars(lambda coordinate: typer.echo(f"fetching {coordinate}", err=True))
    status()


@app.command()
def status() -> None:
    """Show what was found, and how to mend what was not. Exits with 1 if anything is missing."""
    from glebridge.java import findings

    found = findings()
    for subject, ok, text in found:
        typer.echo(f"{subject:<5}  {'ok' if ok else 'PROBLEM':<7}  {text}")
    if not all(finding.ok for finding in found):
        raise typer.Exit(1)


@app.command()
def plugin(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PLUGIN.jar", help="The jar to write.")
    ] = None,
    install: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="An unpacked MEKA release, whose lib gets the jar."),
    ] = None,
) -> None:
    """Build the jar that runs GLE, cost-sensitive GLE, CLEMS and LeastCost inside MEKA and MULAN.

    A Java runtime is enough: without a JDK, Eclipse's compiler is fetched. The jar will start this
    Python, unless GLEBRIDGE_PYTHON names another.
    """
    from glebridge.plugin import write_plugin

    if output is None and install is None:
        raise OptionError("give -o PLUGIN.jar, --install MEKA_FOLDER, or both")
    for target in write_plugin(output, install):
        typer.echo(f"wrote {target}")


@app.command()
def classpath() -> None:
    """Print the jars of Weka, MEKA and MULAN, for java -cp. Missing ones are fetched."""
    from glebridge.java import class_path

    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # A shell is reading this, and those of Windows expect the console's code page.
        sys.stdout.reconfigure(encoding=os.device_encoding(2))
    typer.echo(os.pathsep.join(map(str, class_path())))
