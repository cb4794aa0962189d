"""LeastCost against the CLEMS poster, against GLE, by time, and on cal500's tag counts."""

import time
import warnings

import numpy as np
from _data import POSTER, SMALL, halves, load, parser
from _measuring import figure, print_header, print_row

from glebridge import CLEMS, GLE, LeastCost, evaluate, make_method, read_arff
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
LARGE = ["yelp", "bibtex"]


def measured(model, test, cost, measure):
    return evaluate(test.Y, model.predict(test, cost=cost), metrics=measure)[measure]


def quality(arguments):
    costs, others = {}, {}
    for name in arguments.datasets:
        data = load(arguments.data, name)
        for seed in range(arguments.large_repeats if name in LARGE else arguments.repeats):
            train, test = halves(data, seed)
            ours, gle = LeastCost(random_state=seed).fit(train), GLE(random_state=seed).fit(train)
            for_macro = GLE(scoring="macro_f1", random_state=seed).fit(train)
            wanted = list(COSTS.items())[: 4 if name in POSTER else 1]
            found = [measured(ours, test, *each) for each in wanted]
            costs.setdefault(name, []).append(found)
            others.setdefault(name, []).append(
                [
                    *(log_loss(test.Y, each.predict_proba(test)) for each in (ours, gle)),
                    measured(ours, test, "macro_f1", "macro_f1"),
                    macro_f1(test.Y, for_macro.predict(test)),
                    found[0],
                    example_f1(test.Y, gle.predict(test)),
                ]
            )
    print_header(["LeastCost / the poster's best", "F1", "Jaccard", "rank loss", "composition"])
    leads = []
    for name in (name for name in PRINTED if name in costs):
        ours, theirs = np.mean(costs[name], axis=0), np.array(PRINTED[name])
        leads += list(lead := (ours / theirs - 1) * [1, 1, -1, -1])
        cells = zip(ours, theirs, np.where(lead > 0, "**", ""), strict=True)
        print_row([name, *(f"{b}{figure(x, 3)}{b} / {figure(y, 3)}" for x, y, b in cells)])
    if leads:
        ahead = sum(lead > 0 for lead in leads)
        print(f"\nAhead in {ahead} of {len(leads)}; the smallest lead is {min(leads):.2%}.")
    print_header(["LeastCost / GLE", "log loss", "macro F1", "example F1"])
    means = {name: np.mean(values, axis=0) for name, values in others.items()}
    for name, row in {**means, "mean": np.mean(list(means.values()), axis=0)}.items():
        digits = 4 if name == "mean" else 3
        print_row(
            [name, *(" / ".join(figure(x, digits) for x in two) for two in row.reshape(3, 2))]
        )


def sources(arguments):
    """What the scores should stand on. The first half of each dataset only."""
    kinds = {"ridge and trees": LeastCost(), "ridge": LeastCost(n_trees=0), "GLE": LeastCost(GLE())}
    found = {kind: [] for kind in kinds}
    for name in SMALL:
        train, test = halves(load(arguments.data, name), 0)
        for kind, model in kinds.items():
            began = time.process_time()
            model.set_params(random_state=0).fit(train)
            seconds, chances = time.process_time() - began, model.predict_proba(test)
            f1 = example_f1(test.Y, model.predict(test))
            found[kind].append([log_loss(test.Y, chances), f1, seconds])
    print_header(["scores from", "log loss", "example F1", "seconds to fit"])
    for kind, values in found.items():
        loss, f1, seconds = np.mean(values, axis=0)
        print_row([kind, figure(loss), figure(f1), f"{seconds:.1f}"])


def calibration(arguments):
    """The other kernel learners' log loss, as a multiple of LeastCost's. Three halves of each."""
    others = {name: make_method(name) for name in ("gle", "rakel", "clems", "br-kernel")}
    others["cs-gle"] = make_method("cs-gle", cost="prices:miss=3,false_alarm=1")
    losses = np.zeros((len(SMALL), 1 + len(others)))
    for row, name in zip(losses, SMALL, strict=True):
        for seed in range(3):
            train, test = halves(load(arguments.data, name), seed)
            for column, model in enumerate([LeastCost(), *others.values()]):
                model.set_params(random_state=seed).fit(train)
                row[column] += log_loss(test.Y, model.predict_proba(test))
    print_header(["method", "mean", "on medical", "the two highest"])
    for method, ratios in zip(others, (losses[:, 1:] / losses[:, :1]).T, strict=True):
        highest = ", ".join(f"{ratios[i]:.2f} on {SMALL[i]}" for i in np.argsort(-ratios)[:2])
        on_medical = ratios[SMALL.index("medical")]
        print_row([f"`{method}`", f"{ratios.mean():.2f}", f"{on_medical:.2f}", highest])


def speed(arguments):
    train, test = halves(load(arguments.data, "enron"), 0)
    turns = []
    for _ in range(5):
        began = time.process_time()
        model = LeastCost(random_state=0).fit(train)
        for cost in COSTS:
            model.predict(test, cost=cost)
        between = time.process_time()
        CLEMS(random_state=0).fit(train)
        turns.append([between - began, time.process_time() - between])
    (ours, clems), ratios = np.median(turns, axis=0), np.divide(*np.transpose(turns))
    print(
        f"\nOn half of enron a fit and four costs take {ours:.1f} s, and one CLEMS fit "
        f"{clems:.1f} s: {np.median(ratios):.2f} of its time ("
        f"{ratios.min():.2f} to {ratios.max():.2f})."
    )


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
    parts = {part.__name__: part for part in (quality, sources, calibration, speed, counts)}
    command = parser(__doc__)
    command.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    command.add_argument("--datasets", nargs="+", default=[*SMALL, "hierarchical", *LARGE])
    command.add_argument("--repeats", type=int, default=10)
    command.add_argument("--large-repeats", type=int, default=2, help="for yelp and bibtex")
    chosen = command.parse_args()
    warnings.simplefilter("ignore")
    for part in chosen.parts:
        parts[part](chosen)
