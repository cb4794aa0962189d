"""LeastCost against the CLEMS poster, against GLE, on text, and on cal500's tag counts."""

import time
import warnings
from itertools import product

import numpy as np
from _data import POSTER, SMALL, halves, load, parser
from _measuring import figure, print_header, print_row

from glebridge import GLE, LeastCost, evaluate, make_method, read_arff, read_data
from glebridge.metrics import example_f1, log_loss, macro_f1

COSTS = {
    "f1": "example_f1",
    "jaccard": "jaccard",
    "rank": "unnormalised_rank_loss",
    "composition": "composition_loss",
}
# The best of the poster's BR, CFT, PCC and CLEMS.
PRINTED = {
    "emotions": (0.676, 0.589, 1.467, 1.271),
    "scene": (0.770, 0.760, 0.645, 0.578),
    "yeast": (0.671, 0.568, 8.302, 1.308),
    "birds": (0.677, 0.642, 3.660, 0.563),
    "medical": (0.814, 0.786, 4.234, 0.289),
    "enron": (0.606, 0.491, 25.11, 0.659),
    "langlog": (0.375, 0.327, 19.11, 0.734),
    "arts": (0.492, 0.451, 8.467, 0.815),
}


def measured(model, test, cost, measure):
    return evaluate(test.Y, model.predict(test, cost=cost), metrics=measure)[measure]


def poster(arguments):
    costs = {}
    for name in POSTER:
        data = load(arguments.data, name)
        for seed in range(arguments.repeats):
            train, test = halves(data, seed)
            ours = LeastCost(random_state=seed).fit(train)
            costs.setdefault(name, []).append([measured(ours, test, *c) for c in COSTS.items()])
    print_header(["LeastCost / the poster's best", "F1", "Jaccard", "rank loss", "composition"])
    leads = []
    for name in PRINTED:
        ours, theirs = np.mean(costs[name], axis=0), np.array(PRINTED[name])
        leads += list(lead := (ours / theirs - 1) * [1, 1, -1, -1])
        cells = zip(ours, theirs, np.where(lead > 0, "**", ""), strict=True)
        print_row([name, *(f"{b}{figure(x, 3)}{b} / {figure(y, 3)}" for x, y, b in cells)])
    ahead = sum(lead > 0 for lead in leads)
    print(f"\nAhead in {ahead} of {len(leads)}; the smallest lead is {min(leads):.2%}.")


def others(arguments):
    """Means over the small datasets, for other sources of scores and other methods."""
    methods = {
        "`least-cost`": LeastCost(),
        "`least-cost estimator=ridge n_trees=0`": LeastCost("ridge", n_trees=0),
        "`least-cost estimator=linear`": LeastCost("linear"),
        "`gle`": GLE(),
    }
    found = {title: [] for title in methods}
    for name, seed in product(SMALL, range(arguments.few_repeats)):
        train, test = halves(load(arguments.data, name), seed)
        for title, model in methods.items():
            began = time.process_time()
            model.set_params(random_state=seed).fit(train)
            seconds, chances = time.process_time() - began, model.predict_proba(test)
            if isinstance(model, GLE):
                for_macro = GLE(scoring="macro_f1", random_state=seed).fit(train).predict(test)
            else:
                for_macro = model.predict(test, cost="macro_f1")
            f1 = macro_f1(test.Y, for_macro), example_f1(test.Y, model.predict(test))
            found[title].append([log_loss(test.Y, chances), *f1, seconds])
    print_header(["method", "log loss", "macro F1", "example F1", "seconds to fit"])
    for title, values in found.items():
        *measures, seconds = np.mean(values, axis=0)
        print_row([title, *map(figure, measures), f"{seconds:.1f}"])


def text(arguments):
    """From raw text, with defaults."""
    folder, columns = arguments.data, {"tags": "x1", "text_features": ["x0"], "as_text": ["x2"]}
    comments = read_data(folder / "goemotions" / "train.tsv", heading=False, **columns)
    new = read_data(folder / "goemotions" / "test.tsv", heading=False, like=comments)
    cooking = read_data(folder / "cooking" / "cooking.stackexchange.txt")
    splits = {"goemotions": (comments, new), "cooking": (cooking[:12404], cooking[12404:])}
    print_header(["data", "`estimator`", "micro F1", "macro F1", "seconds to fit"])
    for (name, (train, test)), kind in product(splits.items(), ("auto", "linear")):
        began = time.process_time()
        model = LeastCost(kind, random_state=0).fit(train)
        seconds = time.process_time() - began
        values = (figure(measured(model, test, f, f), 3) for f in ("micro_f1", "macro_f1"))
        print_row([name, kind, *values, f"{seconds:.0f}"])


def counts(arguments):
    folder = arguments.data / "cal500"
    data = read_arff(folder / "cal500.arff", counts=folder / "cal500-counts.csv")
    rare = data.Y.sum(axis=0) < 50
    data = data.without([name for name, out in zip(data.label_names, rare, strict=True) if out])
    measures, found = ["annotation_f", "retrieval_f"], {}
    for seed in range(arguments.repeats):
        train, test = halves(data, seed)
        ours = LeastCost(random_state=seed).fit(train)
        predicted = {f"least-cost cost={each}": ours.predict(test, cost=each) for each in measures}
        for each in measures:
            model = make_method("cs-gle", scoring=each, random_state=seed)
            predicted[f"cs-gle scoring={each}"] = model.fit(train).predict(test)
        predicted["all-labels"] = make_method("all-labels").fit(train).predict(test)
        for method, labels in predicted.items():
            values = evaluate(test.Y, labels, counts=test.counts, metrics=measures)
            found.setdefault(method, []).append(list(values.values()))
    print_header([f"{len(data.label_names)} tags", "annotation F", "retrieval F"])
    for method, values in found.items():
        print_row([f"`{method}`", *(figure(x, 3) for x in np.mean(values, axis=0))])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (poster, others, text, counts)}
    command = parser(__doc__)
    command.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    command.add_argument("--repeats", type=int, default=10)
    command.add_argument("--few-repeats", type=int, default=1, help="for `others`")
    chosen = command.parse_args()
    warnings.simplefilter("ignore")
    for part in chosen.parts:
        parts[part](chosen)
