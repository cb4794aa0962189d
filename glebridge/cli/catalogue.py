"""The commands that list the methods and the measures."""

from typing import Annotated

import typer

from glebridge.cli.console import show_table


def methods(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this method's options.")
    ] = None,
) -> None:
    """List the methods, or one method's options with their defaults."""
    from glebridge.java import java_method_names
    from glebridge.methods import METHODS, make_method

    if name is None:
        ours = {key: method.description for key, method in METHODS.items()}
        show_table(list((ours | java_method_names()).items()))
    else:
        options = make_method(name).get_params(deep=False)
        show_table([(option, str(default)) for option, default in options.items()])


def metrics() -> None:
    """List the measures."""
    from glebridge.metrics import listed_metrics

    show_table(
        [("name", "measure", "better", "needs")]
        + [
            (
                name,
                metric.title,
                "higher" if metric.greater_is_better else "lower",
                metric.needs
                + ", counts" * metric.uses_counts
                + ", hierarchy" * metric.uses_hierarchy,
            )
            for name, metric in listed_metrics().items()
        ]
    )
