"""The command line. Commands import the library only when they run, so that --help is quick."""

from typing import Annotated, Any

import typer

import glebridge
from glebridge.cli import answers, catalogue, compare, convert, fit, info, java, predict, score
from glebridge.cli.console import offered_flags, plain_messages

__all__ = ["main"]

app = typer.Typer(
    help="Multi-label learning on ARFF files, spreadsheets and other usual formats.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    predict.predict,
    fit.fit,
    predict.apply,
    answers.explain,
    answers.audit,
    answers.suggest,
    score.score,
    compare.compare,
    info.info,
    convert.convert,
    catalogue.methods,
    catalogue.metrics,
):
    app.command()(command)
app.add_typer(java.app, name="java")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"glebridge {glebridge.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Holds the options that come before a command."""
    group: Any = context.command
    options = group.commands[context.invoked_subcommand].params
    offered_flags.set({flag for each in options for flag in (*each.opts, *each.secondary_opts)})


def main(arguments: list[str] | None = None) -> None:
    """Run a `glebridge` command, and end with its status by raising `SystemExit`.

    Parameters
    ----------
    arguments : list of str, default=None
        The words after `glebridge`. None takes those of this process.
    """
    with plain_messages():
        app(arguments, prog_name="glebridge")
