"""What it costs to predict one label set when another is true."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from glebridge._arrays import Bools, Floats, Ints, Matrix
from glebridge._checks import as_labels, as_weights, column_names, column_titles, lined_up, number
from glebridge._wording import counted, listed, nearest_hint, shown
from glebridge.errors import DataError, OptionError
from glebridge.metrics import confusion
from glebridge.metrics.arguments import documented
from glebridge.metrics.confusion import Confusion, Formula, SetMeasure
from glebridge.metrics.entries import scored_entries
from glebridge.metrics.metric import Metric

RowFunction = Callable[[Ints, Ints], float]
CostLike = str | RowFunction  # `Cost` and `Prices` are such functions too
Price = float | Sequence[float] | Mapping[str, float]

PRICES_PREFIX = "prices:"

COSTS: dict[str, Formula] = {
    "f1": lambda counts: 1 - confusion.f1(counts),
    "jaccard": lambda counts: 1 - confusion.jaccard(counts),
    "hamming": confusion.hamming,
    "rank": confusion.misordered_pairs,
    "composition": confusion.composition,
}


@dataclass(frozen=True)
class _MeanOfRows:
    """The measure of a `Cost`."""

    row_function: RowFunction

    def __call__(
        self, truth: Matrix, predicted: Matrix, *, sample_weight: ArrayLike | None = None
    ) -> float:
        labels = as_labels(truth, "truth")
        chosen = as_labels(lined_up(predicted, column_names(truth)), "predicted", labels.shape)
        costs = PairedCosts(self.row_function)(labels, chosen)
        return float(np.average(costs, weights=as_weights(sample_weight, len(labels))))


class Cost(Metric):
    """Your own cost of one row, for training, tuning and scoring.

    As `cost=` it is the function itself. As a measure it is the mean cost per row, and lower is
    better. It may be used as a decorator.

    Parameters
    ----------
    function : callable
        Takes the true and the predicted 0/1 vector, in the order of the training labels, and
        returns a number, 0 or more. It must give the same number for the same pair.
    name : str, default=None
        Its key and caption in results. By default the function's name.

    Attributes
    ----------
    row_function : callable
        The function that was given.

    Examples
    --------
    >>> from glebridge import evaluate
    >>> @Cost
    ... def squared_misses(truth, prediction):
    ...     return (truth > prediction).sum() ** 2
    >>> evaluate([[1, 1], [1, 0]], [[0, 0], [1, 0]], metrics=squared_misses)
    {'squared_misses': 2.0}
    """

    function: _MeanOfRows

    def __init__(self, function: RowFunction, name: str | None = None) -> None:
        if not callable(function) or isinstance(function, Prices):
            raise OptionError(f"Cost takes a function of (truth, prediction); got {function!r}")
        own = getattr(function, "name" if isinstance(function, Cost) else "__name__", "")
        name = _checked_name(name, "cost" if own in ("", "<lambda>") else own)
        function = function.row_function if isinstance(function, Cost) else function
        super().__init__(name, name, _MeanOfRows(function), False)

    @property
    def row_function(self) -> RowFunction:
        """The function that was given."""
        return self.function.row_function

    def __call__(self, truth: ArrayLike, prediction: ArrayLike) -> float:
        """The cost of one row.

        Parameters
        ----------
        truth, prediction : arrays of shape (K,)
            0 and 1.

        Returns
        -------
        float
        """
        return float(PairedCosts(self)(*_one_pair(truth, prediction))[0])

    def __repr__(self) -> str:
        return f"Cost({self.name})"

    def __reduce__(self) -> tuple[Any, ...]:
        function: Any = self.row_function
        module = sys.modules.get(getattr(function, "__module__", ""))
        # A decorator has taken the name under which pickle would look for the function.
        found = getattr(module, getattr(function, "__name__", ""), None)
        if isinstance(found, Cost) and found.row_function is function:
            function.__qualname__ = f"{function.__name__}.row_function"
        return type(self), (function, self.name)

    def __deepcopy__(self, memo: Any) -> "Cost":
        return self


@dataclass(frozen=True)
class _MeanPrice:
    """The measure of `Prices`. Each price is one number, a number for each label, or pairs."""

    miss: Any
    false_alarm: Any
    label_names: tuple[str, ...] | None
    measure: ClassVar = SetMeasure(confusion.mistakes, "rows")

    def __call__(
        self,
        truth: Matrix,
        predicted: Matrix,
        *,
        sample_weight: ArrayLike | None = None,
        unknown_labels: str = "refuse",
    ) -> float:
        labels, known, weights = scored_entries(truth, sample_weight, unknown_labels)
        chosen = as_labels(lined_up(predicted, column_names(truth)), "predicted", labels.shape)
        costs = np.where(labels, *self.per_label(labels.shape[1], column_titles(truth)))
        return self.measure(labels, chosen, weights, costs, known)

    def per_label(self, n_labels: int, label_names: Iterable[Any] | None) -> tuple[Floats, Floats]:
        names = self.label_names if label_names is None else tuple(map(str, label_names))
        if names is not None and len(names) != n_labels:
            raise OptionError(
                f"the prices are for {counted(len(names), 'label')}, but there are {n_labels}"
            )
        miss, false_alarm = (self._spread(kind, n_labels, names) for kind in _KINDS)
        return miss, false_alarm

    def _spread(self, kind: str, n_labels: int, names: tuple[str, ...] | None) -> Floats:
        price = getattr(self, kind)
        if isinstance(price, float):
            return np.full(n_labels, price)
        if isinstance(price, _ByName):
            return price.in_order(names)
        if len(price) != n_labels:
            raise OptionError(
                f"{kind} has {counted(len(price), 'price')} for {counted(n_labels, 'label')}"
            )
        if self.label_names is None or self.label_names == names:
            return np.array(price)
        return _ByName(tuple(zip(self.label_names, price, strict=True))).in_order(names)


@dataclass(frozen=True)
class _ByName:
    pairs: tuple[tuple[str, float], ...]

    def in_order(self, names: tuple[str, ...] | None) -> Floats:
        prices = dict(self.pairs)
        if names is None:
            raise OptionError(
                f"the prices name labels ({listed(prices)}), but these labels have no names; "
                "use prices.for_labels(dataset.label_names), or give the labels as a DataFrame"
            )
        known = set(names)
        if unknown := [name for name in prices if name not in known]:
            hint = nearest_hint(unknown[0], names) or f"; the labels are {listed(names, 10)}"
            raise OptionError(f"there is a price for {shown(unknown[0])}, which is no label{hint}")
        return np.array([prices.get(name, 1.0) for name in names])


_KINDS = ("miss", "false_alarm")


class Prices(Metric):
    """A price for missing each label and one for predicting it wrongly; a row costs their sum.

    It serves as `cost=` for training, and as a measure, the mean cost per row, where lower is
    better. Unlike a function, it is stored in a model file as plain data.

    Parameters
    ----------
    miss : float, sequence of K floats, or mapping from label name to float, default=1
        The price of leaving out a true label, 0 or more. A sequence is in the order of the
        labels. In a mapping or a Series, labels that are not named cost 1.
    false_alarm : float, sequence of K floats, or mapping from label name to float, default=1
        Likewise, the price of predicting a label that is absent.
    name : str, default=None
        Its key and caption in results. By default "prices:miss=5,false_alarm=1" for those two
        numbers, and "prices" for prices per label.
    label_names : sequence of K str, default=None
        The order of the labels in sequences, and in tables that have no names of their own.

    Examples
    --------
    >>> Prices(miss=5)([1, 1, 0], [1, 0, 1])
    6.0
    >>> Prices(miss={"fire": 20}).per_label(2, ["rain", "fire"])
    (array([ 1., 20.]), array([1., 1.]))
    """

    function: _MeanPrice

    def __init__(
        self,
        miss: Price = 1,
        false_alarm: Price = 1,
        name: str | None = None,
        *,
        label_names: Iterable[Any] | None = None,
    ) -> None:
        names = None if label_names is None else tuple(map(str, label_names))
        mean = _MeanPrice(_price("miss", miss), _price("false_alarm", false_alarm), names)
        if names is not None:
            mean.per_label(len(names), names)
        usual = "prices"
        if isinstance(mean.miss, float) and isinstance(mean.false_alarm, float):
            texts = (f"{kind}={getattr(mean, kind)!r}".removesuffix(".0") for kind in _KINDS)
            usual, mean = PRICES_PREFIX + ",".join(texts), replace(mean, label_names=None)
        name = _checked_name(name, usual)
        super().__init__(name, name, mean, False)

    @property
    def miss(self) -> Price:
        """The price of a miss: a float, a tuple or a dict."""
        return _as_given(self.function.miss)

    @property
    def false_alarm(self) -> Price:
        """The price of a false alarm: a float, a tuple or a dict."""
        return _as_given(self.function.false_alarm)

    @property
    def label_names(self) -> tuple[str, ...] | None:
        """The order of the labels, if it was given and the prices depend on it."""
        return self.function.label_names

    def per_label(
        self, n_labels: int, label_names: Iterable[Any] | None = None
    ) -> tuple[Floats, Floats]:
        """Each label's two prices.

        Parameters
        ----------
        n_labels : int
            K.
        label_names : sequence of K str, default=None
            The order wanted. Named prices need it, unless they come from `for_labels`.

        Returns
        -------
        miss, false_alarm : float arrays of shape (K,)
        """
        return self.function.per_label(n_labels, label_names)

    def for_labels(self, label_names: Iterable[Any] | None) -> "Prices":
        """The same prices, for tables whose columns are these labels but carry no names.

        Parameters
        ----------
        label_names : sequence of K str, or None
            The labels in the tables' order. None changes nothing.

        Returns
        -------
        Prices
            They still follow the names where a table has its own.
        """
        if label_names is None or {type(self.miss), type(self.false_alarm)} == {float}:
            return self
        names = list(label_names)
        miss, false_alarm = (each.tolist() for each in self.per_label(len(names), names))
        return Prices(miss, false_alarm, self.name, label_names=names)

    def __call__(self, truth: ArrayLike, prediction: ArrayLike) -> float:
        """The cost of one row.

        Parameters
        ----------
        truth, prediction : arrays or Series of shape (K,)
            0 and 1.

        Returns
        -------
        float
        """
        prices = self.for_labels(column_titles(_as_row(truth)))
        return float(PairedCosts(prices)(*_one_pair(truth, prediction))[0])

    def __repr__(self) -> str:
        order = "" if self.label_names is None else f", label_names={self.label_names!r}"
        return f"Prices(miss={self.miss!r}, false_alarm={self.false_alarm!r}{order})"


def _checked_name(name: Any, default: str) -> str:
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise OptionError(f"a cost's name must be text; got {name!r}")
    return name or default


def _price(kind: str, given: Any) -> float | tuple[float, ...] | _ByName:
    is_numbered = type(getattr(given, "index", None)).__name__ == "RangeIndex"
    if hasattr(given, "items") and not is_numbered:
        pairs = [(str(k), number(f"{kind}[{k!r}]", v, least=0)) for k, v in given.items()]
        if len(dict(pairs)) < len(pairs):
            raise OptionError(f"{kind} names a label twice")
        return _ByName(tuple(sorted(pairs))) if pairs else 1.0
    if isinstance(given, list | tuple | range) or getattr(given, "ndim", 0) == 1:
        return tuple(number(f"{kind}[{j}]", each, least=0) for j, each in enumerate(given))
    return number(kind, given, least=0)


def _as_given(price: float | tuple[float, ...] | _ByName) -> Price:
    return dict(price.pairs) if isinstance(price, _ByName) else price


def _as_row(vector: Any) -> Matrix:
    if np.ndim(vector) != 1:
        raise DataError(
            "a cost is called with one row's true and predicted labels; for tables of rows use "
            "evaluate(truth, predictions, metrics=cost)"
        )
    return vector.to_frame().T if hasattr(vector, "to_frame") else np.asarray(vector)[None]


def _one_pair(truth: ArrayLike, prediction: ArrayLike) -> tuple[Bools, Bools]:
    row = _as_row(truth)
    labels = as_labels(row, "truth")
    chosen = lined_up(_as_row(prediction), column_names(row))
    return labels, as_labels(chosen, "prediction", labels.shape)


def parse_prices(text: str) -> Prices:
    """The prices that a text like "prices:miss=5,false_alarm=1" stands for."""
    found: dict[str, Any] = {}
    for part in text.strip()[len(PRICES_PREFIX) :].split(","):
        key, _, value = (each.strip() for each in part.partition("="))
        key = key.lower().replace("-", "_")
        try:
            if key not in _KINDS or key in found:
                raise ValueError
            found[key] = float(value)
        except ValueError:
            raise OptionError(
                f"prices are written as prices:miss=5,false_alarm=1; got {text!r}. The command "
                "line, study files and make_method also take prices:FILE.csv"
            ) from None
    return Prices(**found)


def names_prices(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower().startswith(PRICES_PREFIX)


def bound_cost(cost: CostLike, label_names: Iterable[Any] | None) -> CostLike:
    """A learner's `cost`, ready for label sets whose columns are these labels."""
    if isinstance(cost, str) and names_prices(cost):
        cost = parse_prices(cost)
    return cost.for_labels(label_names) if isinstance(cost, Prices) else cost


@documented
def cost_matrix(cost: CostLike, truths: Matrix, predictions: Matrix) -> Floats:
    """The cost of every predicted label set for every true one.

    Parameters
    ----------
    cost : {"f1", "jaccard", "hamming", "rank", "composition"}, Prices, Cost or callable
        1 - F1, 1 - Jaccard, or the Hamming, unnormalised rank or composition loss. A function
        gets one true and one predicted 0/1 vector, and gives a number, 0 or more.
    truths : array of shape (P, K)
        Label sets, as rows of 0 and 1.
    predictions : array of shape (Q, K)
        Likewise.

    Returns
    -------
    array of shape (P, Q)

    $clems

    Examples
    --------
    >>> cost_matrix("hamming", [[1, 1]], [[1, 1], [0, 1]])
    array([[0. , 0.5]])
    """
    true = as_labels(truths, "truths").astype(float)
    chosen = as_labels(lined_up(predictions, column_names(truths)), "predictions").astype(float)
    if true.shape[1] != chosen.shape[1]:
        raise DataError(f"truths has {true.shape[1]} labels, but predictions {chosen.shape[1]}")
    cost = bound_cost(cost, column_titles(truths) or column_titles(predictions))
    if isinstance(cost, Prices):
        miss, false_alarm = cost.per_label(true.shape[1])
        return np.asarray((true * miss) @ (1 - chosen).T + ((1 - true) * false_alarm) @ chosen.T)
    if callable(cost):
        function = cost.row_function if isinstance(cost, Cost) else cost
        sets = chosen.astype(int)
        rows = (np.broadcast_to(truth, sets.shape) for truth in true.astype(int))
        return np.array([_asked(function, truth, sets) for truth in rows])
    tp = true @ chosen.T
    fn, fp = true.sum(axis=1)[:, None] - tp, chosen.sum(axis=1) - tp
    return _formula(cost)(Confusion(tp, fp, fn, true.shape[1] - tp - fp - fn))


def _formula(name: str) -> Formula:
    if not isinstance(name, str) or name not in COSTS:
        raise OptionError(
            f"cost must be one of {', '.join(COSTS)}, or a function of (truth, prediction), "
            f"or Prices; got {name!r}"
        )
    return COSTS[name]


class PairedCosts:
    """The cost of each prediction for the truth in the same row, for a `bound_cost`.

    The user's function is asked once about each distinct pair.
    """

    _MOST_PAIRS = 2**21  # about 300 MB; then it starts afresh

    def __init__(self, cost: CostLike) -> None:
        self._cost = cost.row_function if isinstance(cost, Cost) else cost
        self._known: dict[bytes, float] = {}

    def __call__(self, truths: Bools, predictions: Bools) -> Floats:
        if isinstance(self._cost, Prices):
            miss, alarm = self._cost.per_label(truths.shape[1])
            return np.asarray((truths & ~predictions) @ miss + (predictions & ~truths) @ alarm)
        if callable(self._cost):
            return self._remembered(self._cost, truths, predictions)
        tp = (truths & predictions).sum(axis=1, dtype=float)
        fp, fn = predictions.sum(axis=1) - tp, truths.sum(axis=1) - tp
        return _formula(self._cost)(Confusion(tp, fp, fn, truths.shape[1] - tp - fp - fn))

    def _remembered(self, function: RowFunction, truths: Bools, predictions: Bools) -> Floats:
        if len(self._known) > self._MOST_PAIRS:
            self._known.clear()
        packed = np.ascontiguousarray(np.packbits(np.hstack([truths, predictions]), axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel().tolist()
        new = {key: row for row, key in enumerate(keys) if key not in self._known}
        rows = list(new.values())
        values = _asked(function, truths[rows].astype(int), predictions[rows].astype(int))
        self._known.update(zip(new, values.tolist(), strict=True))
        return np.array([self._known[key] for key in keys], dtype=float)


def _asked(function: RowFunction, truths: Ints, predictions: Ints) -> Floats:
    """The function's checked answer for each pair of rows."""
    truths.flags.writeable = predictions.flags.writeable = False
    costs = np.array([float(function(*pair)) for pair in zip(truths, predictions, strict=True)])
    for bad in np.flatnonzero(~np.isfinite(costs) | (costs < 0)):
        raise OptionError(
            f"the cost function gave {costs[bad]:g} for the true labels "
            f"{np.flatnonzero(truths[bad]).tolist()} and the predicted labels "
            f"{np.flatnonzero(predictions[bad]).tolist()}; it must give a number, 0 or more"
        )
    return costs
