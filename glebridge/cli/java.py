"""The commands that set up and check Weka, MEKA and MULAN."""

import typer

app = typer.Typer(
    help="Set up and check Weka, MEKA and MULAN.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def setup() -> None:
    """Fetch MEKA and MULAN, verify their checksums, and check that Java runs them.

    The jars come from Maven Central, or from the mirror in your Maven settings. To work offline,
    set GLEBRIDGE_MEKA_HOME to an unpacked MEKA release.
    """
    from glebridge.java._jars import fetch_jars
    from glebridge.java._jvm import names_meka
    from glebridge.java._settings import named_jars

    if not names_meka(named_jars()):
        fetch_jars(lambda coordinate: typer.echo(f"fetching {coordinate}", err=True))
    status()


@app.command()
def status() -> None:
    """Show what was found, and how to mend what was not. Exits with 1 if anything is missing."""
    from glebridge.java._status import findings

    found = findings()
    for subject, ok, text in found:
        typer.echo(f"{subject:<5}  {'ok' if ok else 'PROBLEM':<7}  {text}")
    if not all(finding.ok for finding in found):
        raise typer.Exit(1)
