"""The command that saves a model."""

from pathlib import Path
from typing import Annotated

import typer

from glebridge.cli.arguments import (
    Reading,
    reading_flags,
)
from glebridge.cli.console import progress_bars, say
from glebridge.cli.inputs import input_files
from glebridge.cli.models import (
    Cost,
    Groups,
    Jobs,
    Method,
    Seed,
    Settings,
    Train,
    fitted,
    new_learner,
    prices_files,
    read_training,
)
from glebridge.cli.outputs import check_output, identities
from glebridge.errors import ModelFileError


@reading_flags(encoding="utf-8")
def fit(
    train: Train,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The new file.")],
    method: Method = "gle",
    settings: Settings = None,
    cost: Cost = None,
    groups: Groups = None,
    seed: Seed = None,
    jobs: Jobs = -1,
    small: Annotated[
        bool,
        typer.Option(
            "--small", help="Leave the kernel's solution out of the file; `apply` solves again."
        ),
    ] = False,
    *,
    reading: Reading,
) -> None:
    """Learn from TRAIN and save the model."""
    from glebridge._own_modules import pickled_whole
    from glebridge.storage import holds_rows, save_model

    learner = new_learner(method, settings, cost, seed, jobs)
    inputs = [*input_files(train, reading), *prices_files(cost, settings)]
    check_output(output, identities(inputs), is_model=True)
    training = read_training(train, reading, groups)
    with progress_bars():
        fitted(learner, training, groups)
        try:
            with pickled_whole():
                save_model(output, learner, small=small)
        except ModelFileError:  # some code can be pickled only by its name
            save_model(output, learner, small=small)
            say("warning: the model's code could not be stored, so `apply` will need its module")
    say(f"Learned from {learner.n_training_rows_:,} rows; saved the model in {output}")
    if (holds := holds_rows(learner)) is not False:
        say(
            f"The file {'holds' if holds else 'may hold'} training rows, so share it only as you "
            "would the data. One from --method least-cost --set estimator=linear holds none"
        )
