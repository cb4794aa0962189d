"""The commands that list the methods and the measures."""

from typing import Annotated

import typer

from glebridge.cli.console import show_table

_JAVA_GROUPS = {
    "meka": "MEKA's classes, which need Java",
    "mulan": "MULAN's classes, which need Java",
    "weka": "Weka's base learners, as in 'br estimator=weka:J48'",
}


def methods(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this method's options.")
    ] = None,
) -> None:
    """List the methods, or one method's options with their defaults."""
    from glebridge.java import java_method_names
    from glebridge.methods import METHOD_GROUPS, STANDARD, STANDARD_METHODS, make_method

    if name == STANDARD:
        rows = [("name", "method", "chooses, besides its threshold")]
        for title, (method, grid) in STANDARD_METHODS.items():
            choices = ", ".join(f"{option} from {values}" for option, values in grid.items())
            rows.append((title, method, choices or "its penalty, by itself"))
        show_table(rows)
    elif name is not None:
        options = make_method(name).get_params(deep=False)
        show_table([(option, str(default)) for option, default in options.items()])
    else:
        groups = {
            title: {key: method.description for key, method in group.items()}
            for title, group in METHOD_GROUPS.items()
        }
        baselines = ", ".join(method for method, _ in STANDARD_METHODS.values())
        groups["Several at once, for compare"] = {STANDARD: f"{baselines}, each tuned"}
        for key, description in java_method_names().items():
            groups.setdefault(_JAVA_GROUPS[key.partition(":")[0]], {})[key] = description
        for title, group in groups.items():
            typer.echo(title)
            show_table([("", *entry) for entry in group.items()])
            typer.echo()
        typer.echo("Your own is MODULE:NAME. `glebridge methods NAME` shows a method's options.")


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
