"""What each part of the default GLE adds, beside one ridge model per label on the same kernel."""

import numpy as np
from _data import load, parser
from _measuring import figure, print_header, print_row
from sklearn.model_selection import KFold

from glebridge import evaluate, make_method

VARIANTS = {
    "default GLE": ("gle", {}),
    "equal weights (`rakel`)": ("rakel", {}),
    "hard votes": ("gle", {"votes": "hard"}),
    "threshold 0": ("gle", {"threshold": 0}),
    "linear SVM members, soft votes": ("gle", {"estimator": "svm", "votes": "soft"}),
    "one ridge per label (`br-kernel`)": ("br-kernel", {}),
    "`gle-paper`": ("gle-paper", {}),
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", default=["scene", "medical", "enron"])
    arguments = options.parse_args()
    datasets = [load(arguments.data, name) for name in arguments.names]
    print_header(["example F1 / average precision", *arguments.names])
    for title, (method, settings) in VARIANTS.items():
        cells = []
        for data in datasets:
            folds = []
            for train, test in KFold(3, shuffle=True, random_state=0).split(data.Y):
                model = make_method(method, random_state=0, **settings).fit(data[train])
                outputs = model.predict(data[test]), model.decision_function(data[test])
                values = evaluate(
                    data.Y[test], *outputs, metrics=["example_f1", "average_precision"]
                )
                folds.append(list(values.values()))
            cells.append(" / ".join(figure(mean, 3) for mean in np.mean(folds, axis=0)))
        print_row([title, *cells])


if __name__ == "__main__":
    main()
