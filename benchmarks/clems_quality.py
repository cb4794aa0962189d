"""The default CLEMS against its poster: trained on a random half, tested on the other."""

import numpy as np
from _data import load, parser
from _measuring import figure, print_header, print_row
from sklearn.model_selection import ShuffleSplit, cross_val_score

from glebridge import CLEMS
from glebridge.metrics import METRICS, get_scorer

MEASURES = {
    "f1": "example_f1",
    "jaccard": "jaccard",
    "rank": "unnormalised_rank_loss",
    "composition": "composition_loss",
}
POSTER = {
    "emotions": [0.676, 0.589, 1.484, 1.271],  # the poster prints .271, a digit short
    "scene": [0.770, 0.760, 0.672, 0.578],
    "yeast": [0.671, 0.568, 8.302, 1.308],
    "birds": [0.677, 0.642, 4.886, 0.563],
    "medical": [0.814, 0.786, 5.170, 0.289],
    "enron": [0.606, 0.491, 29.40, 0.659],
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--splits", type=int, default=10)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    splits = ShuffleSplit(arguments.splits, train_size=0.5, random_state=0)
    print_header(["ours / the poster's", *(METRICS[name].title for name in MEASURES.values())])
    leads = []
    for name, printed in POSTER.items():
        data, cells = load(arguments.data, name), []
        for (cost, measure), theirs in zip(MEASURES.items(), printed, strict=True):
            model, scorer = CLEMS(cost, random_state=0), get_scorer(measure)
            values = cross_val_score(
                model, data, cv=splits, scoring=scorer, n_jobs=arguments.jobs, error_score="raise"
            )
            ours = abs(np.mean(values))
            leads.append((ours / theirs - 1) * (1 if METRICS[measure].greater_is_better else -1))
            mark = "**" * int(leads[-1] > 0)
            cells.append(f"{mark}{figure(ours, 3)}{mark} / {figure(theirs, 3)}")
        print_row([name, *cells])
    print(
        f"\nBetter in {np.greater(leads, 0).sum()} of {len(leads)} cells; worst {min(leads):+.1%}"
    )


if __name__ == "__main__":
    main()
