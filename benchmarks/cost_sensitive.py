"""Cost-sensitive annotation and retrieval on the tags of cal500 that at least 50 songs have."""

import numpy as np
from _data import parser
from _measuring import figure, print_header, print_row
from sklearn.model_selection import RepeatedKFold

from glebridge import Dataset, evaluate, make_method, read_arff

MEASURES = {
    "annotation_f": "annotation F",
    "retrieval_f": "retrieval F",
    "annotation_f_at_truth": "annotation F, top n",
    "retrieval_f_at_truth": "retrieval F, top n",
    "high_count_fnr": "missed, high count",
    "low_count_fnr": "missed, low count",
}
METHODS = [
    ("cs-gle", {}),
    ("cs-gle", {"scoring": "retrieval_f"}),
    ("gle", {}),
    ("gle", {"scoring": "annotation_f"}),
    ("rakel", {}),
    ("rakel", {"scoring": "annotation_f"}),
    ("csbr", {}),
    ("csbr", {"estimator": "svm", "estimator__scaling": "standard"}),
    ("all-labels", {}),
]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--repeats", type=int, default=3, help="of 3-fold cross-validation")
    arguments = options.parse_args()
    folder = arguments.data / "cal500"
    whole = read_arff(folder / "cal500.arff", counts=folder / "cal500-counts.csv")
    common = whole.Y.sum(axis=0) >= 50
    data = Dataset.from_arrays(whole.X, whole.Y[:, common], counts=whole.counts[:, common])
    splits = RepeatedKFold(n_splits=3, n_repeats=arguments.repeats, random_state=0)
    print_header([f"{common.sum()} tags", *MEASURES.values()])
    for name, settings in METHODS:
        folds = []
        for seed, (train, test) in enumerate(splits.split(data.Y)):
            model = make_method(name, random_state=seed, **settings).fit(data[train])
            rows = data[test]
            outputs = model.predict(rows), model.decision_function(rows)
            values = evaluate(rows.Y, *outputs, counts=rows.counts, metrics=MEASURES)
            folds.append(list(values.values()))
        title = " ".join([name, *(f"{k.replace('__', '.')}={v}" for k, v in settings.items())])
        print_row([f"`{title}`", *(figure(mean, 3) for mean in np.mean(folds, axis=0))])


if __name__ == "__main__":
    main()
