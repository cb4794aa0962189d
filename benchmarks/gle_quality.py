"""GLE(scoring="hamming_loss") against the best of the GLE paper's seven methods."""

import numpy as np
from _data import load, parser
from _measuring import figure, print_header, print_row
from sklearn.model_selection import RepeatedKFold

from glebridge import GLE, evaluate
from glebridge.metrics import METRICS

MEASURES = ["hamming_loss", "ranking_loss", "top_subset_loss", "one_error", "average_precision"]
PAPERS_BEST = {
    "scene": [0.0896, 0.0813, 0.2565, 0.2346, 0.8600],
    "enron": [0.0488, 0.0902, 0.7759, 0.2776, 0.6658],
    "medical": [0.0099, 0.0465, 0.2206, 0.1458, 0.8611],
    "bibtex": [0.0124, 0.0774, 0.7270, 0.3889, 0.5222],
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--repeats", type=int, default=3, help="of 3-fold cross-validation")
    arguments = options.parse_args()
    print_header(["ours / the paper's best", *(METRICS[name].title for name in MEASURES)])
    wins = []
    for name, printed in PAPERS_BEST.items():
        data, folds = load(arguments.data, name), []
        splits = RepeatedKFold(n_splits=3, n_repeats=arguments.repeats, random_state=0)
        for seed, (train, test) in enumerate(splits.split(data.Y)):
            model, rows = (
                GLE(scoring="hamming_loss", random_state=seed).fit(data[train]),
                data[test],
            )
            outputs = model.predict(rows), model.decision_function(rows)
            folds.append(list(evaluate(rows.Y, *outputs, metrics=MEASURES).values()))
        cells = []
        for measure, ours, theirs in zip(MEASURES, np.mean(folds, axis=0), printed, strict=True):
            wins.append(ours > theirs if METRICS[measure].greater_is_better else ours < theirs)
            mark = "**" * int(wins[-1])
            cells.append(f"{mark}{figure(ours)}{mark} / {figure(theirs)}")
        print_row([name, *cells])
    print(f"\nBetter in {sum(wins)} of {len(wins)} cells")


if __name__ == "__main__":
    main()
