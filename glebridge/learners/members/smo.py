"""The compiled loops of the SVM members: solving class pairs, and counting their wins.

The solver is sequential minimal optimisation with second-order pair selection and shrinking (Fan,
Chen and Lin, 2005). Its tolerance, ties, schedule and single-precision kernel are LIBSVM's, so it
takes the same steps and ends at the same model. It is faster because its loops have no branches,
which lets the compiler use vector instructions, and because it lists the rows that can be lowered.

A pair's dual problem, in signed coefficients a, is to maximise y·a − ½ aᵀKa with Σa = 0 and
low ≤ a ≤ high. Its slope is y − Ka.
"""

import numpy as np
from numpy.typing import NDArray

from glebridge._arrays import Floats, Ints
from glebridge.learners.compiling import compiled, inlined
from glebridge.learners.parallel import stop_if_abandoned

Singles = NDArray[np.float32]
Pairs = tuple[Floats, Ints, Ints, Floats]  # the coefficients in CSR form, and the intercepts

MAX_STEPS = 10**7  # for one pair; where LIBSVM itself gives up
_TOLERANCE = 1e-3
_FLAT = 1e-12  # stands in for a curvature that is not above 0
_SHRINK_STEPS = 1000
_STRETCH = 256  # rows that are searched at once
_LISTED_COST = 4  # that of a row taken from a list, against one of all rows in order
_CACHE_CELLS = 2**24
_PAUSE_WORK = 2**25  # steps times rows; after so many, Python gets to look for Ctrl-C
_STEP_WORK = 32  # what a step costs besides its rows
_TIE = 1e-9  # a decision this close to 0 is 0 but for rounding

# The rows of a pair's state, which has a column for each of its training rows.
_A, _SLOPE, _LOW, _HIGH, _DIAGONAL = range(5)
_RISES, _FALLS = range(2)  # and of its marks
# Where the solver stands at a pause. With 0 steps, the pair has not been started.
_PAIR, _FILLED, _STEPS, _ACTIVE, _UNTIL_SHRINKING, _RESTORED, _UNSOLVED = range(7)

# The compiler vectorises the maximum of integers but not of floats, so floats are compared by rank.
_HIGHEST = 0x7FF0_0000_0000_0000  # that of infinity
_MAGNITUDE = 2**63 - 1


@inlined
def _rank(value: float) -> int:
    """An integer that is ordered as the floats are."""
    bits = int(np.float64(value).view(np.int64))
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@inlined
def _value(rank: int) -> float:
    return float(np.int64(rank ^ ((rank >> 63) & _MAGNITUDE)).view(np.float64))


@inlined
def _mark(state: Floats, first: int, end: int, free: Ints) -> None:
    """Note where a can rise and where it can fall, as the rank of +∞, and elsewhere that of −∞."""
    for k in range(first, end):
        free[_RISES, k] = _HIGHEST if state[_A, k] < state[_HIGH, k] else ~_HIGHEST
        free[_FALLS, k] = _HIGHEST if state[_A, k] > state[_LOW, k] else ~_HIGHEST


@inlined
def _extremes(state: Floats, n: int, free: Ints) -> tuple[float, float]:
    """The greatest slope where a can rise, and the least where it can fall."""
    slope, rises, falls = state[_SLOPE], free[_RISES], free[_FALLS]
    top, bottom = ~_HIGHEST, _HIGHEST
    for k in range(n):
        rank = _rank(slope[k])
        top = max(top, min(rank, rises[k]))
        bottom = min(bottom, max(rank, ~falls[k]))
    return _value(top), _value(bottom)


@inlined
def _last(values: Floats, allowed: Ints, n: int, value: float) -> int:
    for end in range(n, 0, -_STRETCH):
        start, found = max(0, end - _STRETCH), -1
        these, marks = values[start:end], allowed[start:end]
        for k in range(len(these)):
            found = max(found, k if (these[k] == value) & (marks[k] > 0) else -1)
        if found >= 0:
            return start + found
    return 0


@inlined
def _partner(state: Floats, n: int, i: int, kernel: Singles, falls: Ints, gains: Floats) -> int:
    """The coefficient to lower while i rises: the one that gains most in an unbounded step."""
    slope, diagonal = state[_SLOPE], state[_DIAGONAL]
    top, own, best = slope[i], diagonal[i], 0
    for k in range(n):
        gap, curvature = top - slope[k], own + diagonal[k] - 2.0 * kernel[k]
        gain = gap * gap / (curvature if curvature > 0 else _FLAT)
        gains[k] = gain = gain if (falls[k] > 0) & (gap > 0) else -1.0
        best = max(best, int(np.float64(gain).view(np.int64)))  # the rank, from 0 up
    return _last(gains, falls, n, _value(best))


@inlined
def _partner_among(state: Floats, listed: Ints, i: int, kernel: Singles, falls: Ints) -> int:
    """`_partner`, from a list with all that can fall. Of a large class, few rows ever can."""
    slope, diagonal = state[_SLOPE], state[_DIAGONAL]
    top, own, best, found = slope[i], diagonal[i], 0.0, np.uint64(0)
    for k in listed:
        gap, curvature = top - slope[k], own + diagonal[k] - 2.0 * kernel[k]
        gain = gap * gap / (curvature if curvature > 0 else _FLAT)
        gain = gain if (falls[k] > 0) & (gap > 0) else -1.0
        if gain >= best and (gain > best or k > found):
            best, found = gain, k
    return np.int64(found)  # type: ignore[return-value]  # int() would leave it unsigned


@inlined
def _step(state: Floats, n: int, i: int, j: int, kernel_i: Singles, kernel_j: Singles) -> None:
    a, slope, diagonal = state[_A], state[_SLOPE], state[_DIAGONAL]
    ceiling, floor, total = state[_HIGH, i], state[_LOW, j], a[i] + a[j]
    curvature = diagonal[i] + diagonal[j] - 2.0 * kernel_i[j]
    length = (slope[i] - slope[j]) / (curvature if curvature > 0 else _FLAT)
    raised, lowered = a[i] + length, a[j] - length
    if total >= ceiling + floor and raised > ceiling:
        raised, lowered = ceiling, total - ceiling
    if total <= ceiling + floor and lowered < floor:
        raised, lowered = total - floor, floor
    rise, fall = raised - a[i], lowered - a[j]
    a[i], a[j] = raised, lowered
    for k in range(n):
        slope[k] -= kernel_i[k] * rise + kernel_j[k] * fall


@compiled
def _shrink(state: Floats, rows: Ints, n: int, top: float, bottom: float) -> int:
    """Move the coefficients that are pressed against a bound behind the rest; count the rest."""
    a, slope, low, high = state[_A], state[_SLOPE], state[_LOW], state[_HIGH]
    k = 0
    while k < n:
        if (a[k] >= high[k] and slope[k] > top) or (a[k] <= low[k] and slope[k] < bottom):
            n -= 1
            rows[k], rows[n] = rows[n], rows[k]
            for line in range(len(state)):
                state[line, k], state[line, n] = state[line, n], state[line, k]
        else:
            k += 1
    return n


@compiled
def _restore(gram: Singles, state: Floats, rows: Ints, n: int) -> None:
    """Compute the slopes that were left alone since shrinking: those from n on."""
    a, slope, behind = state[_A], state[_SLOPE, n:], rows[n:]
    for k in range(len(behind)):
        slope[k] = 1.0 if state[_HIGH, n + k] > 0 else -1.0
    for source in range(len(rows)):
        if a[source] != 0:
            kernel, weight = gram[rows[source]], a[source]
            for k in range(len(behind)):
                slope[k] -= weight * kernel[np.uint64(behind[k])]


@inlined
def _kernel_row(gram: Singles, rows: Ints, n: int, i: int, cache: Singles, places: Ints) -> Singles:
    """The kernel between i and the first n. `places[-1]` is where the cache's free part begins."""
    if places[i] < 0:
        places[i] = places[-1]
        places[-1] += n
        source, target = gram[rows[i]], cache[places[i] :]
        for k in range(n):
            target[k] = source[np.uint64(rows[k])]
    return cache[places[i] : places[i] + n]


@compiled
def _solve(gram: Singles, state: Floats, rows: Ints, cache: Singles, at: Ints, last: int) -> bool:
    """Go on with one pair in place, reordering its rows, up to step `last`; say if it is solved."""
    size, n = len(rows), at[_ACTIVE]
    gains, places, free = (
        np.empty(size),
        np.empty(size + 1, np.int64),
        np.empty((2, size), np.int64),
    )
    listed, is_listed, n_listed = np.empty(size, np.uint64), np.empty(size, np.bool_), 0
    _mark(state, 0, size, free)
    until_shrinking, restored, reordered = at[_UNTIL_SHRINKING], at[_RESTORED] > 0, True
    for steps in range(at[_STEPS], last):
        top, bottom = _extremes(state, n, free)
        until_shrinking -= 1
        if until_shrinking == 0:
            if not restored and top - bottom <= 10 * _TOLERANCE:
                _restore(gram, state, rows, n)
                n, restored = size, True
            n = _shrink(state, rows, n, top, bottom)
            _mark(state, 0, size, free)
            top, bottom = _extremes(state, n, free)
            until_shrinking, reordered = min(size, _SHRINK_STEPS), True
        if top - bottom < _TOLERANCE:
            _restore(gram, state, rows, n)
            n, until_shrinking, reordered = size, 1, True
            top, bottom = _extremes(state, n, free)
            if top - bottom < _TOLERANCE:
                at[_STEPS] = steps
                return True
        if reordered or places[-1] + 2 * n > len(cache):
            n_listed = 0
            for k in range(n):
                places[k], is_listed[k], listed[n_listed] = -1, free[_FALLS, k] > 0, k
                n_listed += is_listed[k]
            places[-1], reordered = 0, False
        i = _last(state[_SLOPE], free[_RISES], n, top)
        kernel_i = _kernel_row(gram, rows, n, i, cache, places)
        if _LISTED_COST * n_listed < n:
            j = _partner_among(state, listed[:n_listed], i, kernel_i, free[_FALLS])
        else:
            j = _partner(state, n, i, kernel_i, free[_FALLS], gains)
        if not is_listed[i]:
            listed[n_listed], is_listed[i], n_listed = i, True, n_listed + 1
        _step(state, n, i, j, kernel_i, _kernel_row(gram, rows, n, j, cache, places))
        _mark(state, i, i + 1, free)
        _mark(state, j, j + 1, free)
    at[_STEPS], at[_ACTIVE], at[_UNTIL_SHRINKING], at[_RESTORED] = (
        last,
        n,
        until_shrinking,
        restored,
    )
    return False


@compiled
def _intercept(state: Floats) -> float:
    total, count = 0.0, 0
    for k in range(state.shape[1]):
        if state[_LOW, k] < state[_A, k] < state[_HIGH, k]:
            total, count = total + state[_SLOPE, k], count + 1
    if count:
        return total / count
    free = np.empty((2, state.shape[1]), np.int64)
    _mark(state, 0, state.shape[1], free)
    top, bottom = _extremes(state, state.shape[1], free)
    return (top + bottom) / 2


def new_cache(n_rows: int) -> Singles:
    """Room for `solve_against_later` to keep rows of the kernel in."""
    return np.empty(max(2 * n_rows, min(n_rows * (n_rows + 2), _CACHE_CELLS)), dtype=np.float32)


@compiled
def _solve_pairs(
    gram: Singles,
    diagonal: Floats,
    penalties: Floats,
    order: Ints,
    starts: Ints,
    cache: Singles,
    results: tuple[Floats, Ints, Ints, Floats],
    paused: tuple[Floats, Ints, Ints],
    most: int,
    work: int,
) -> None:
    """Fill `results` from where it has `paused`, until so much `work` is done.

    It returns no array: Numba would run Python code for that, and turn Ctrl-C into a SystemError.
    """
    values, support, counts, intercepts = results
    numbers, all_rows, at = paused
    own = starts[1] - starts[0]
    while at[_PAIR] < len(counts) and work > 0:
        pair = at[_PAIR]
        size = own + starts[pair + 2] - starts[pair + 1]
        state, rows = numbers[: 5 * size].reshape((5, size)), all_rows[:size]
        if at[_STEPS] == 0:
            at[_ACTIVE], at[_UNTIL_SHRINKING] = size, min(size, _SHRINK_STEPS) + 1
            at[_RESTORED] = 0
            for k in range(size):
                row = rows[k] = order[starts[0] + k if k < own else starts[pair + 1] + k - own]
                state[_A, k], state[_DIAGONAL, k] = 0.0, diagonal[row]
                state[_SLOPE, k] = 1.0 if k < own else -1.0
                state[_LOW, k] = 0.0 if k < own else -penalties[row]
                state[_HIGH, k] = penalties[row] if k < own else 0.0
        first, each = at[_STEPS], size + _STEP_WORK
        solved = _solve(gram, state, rows, cache, at, min(most, first + work // each + 1))
        work -= (at[_STEPS] - first) * each
        if not solved:
            if at[_STEPS] < most:
                return
            _restore(gram, state, rows, at[_ACTIVE])
            at[_UNSOLVED] += 1
        filled, intercepts[pair] = at[_FILLED], _intercept(state)
        for k in range(size):
            if state[_A, k] != 0:
                values[filled], support[filled] = state[_A, k], rows[k]
                filled += 1
        counts[pair] = filled - at[_FILLED]
        at[_PAIR], at[_FILLED], at[_STEPS] = pair + 1, filled, 0


class UnsolvedError(Exception):
    """A pair has taken MAX_STEPS."""


def solve_against_later(
    gram: Singles,
    diagonal: Floats,
    penalties: Floats,
    order: Ints,
    starts: Ints,
    cache: Singles,
    must_converge: bool,
) -> tuple[Floats, Ints, Ints, Floats]:
    """Solve the first class against each other one; class c has order[starts[c]:starts[c + 1]].

    Returns the coefficients that are not 0, their rows and their number for each pair, and each
    pair's intercept.
    """
    n_pairs, first, second = len(starts) - 2, starts.item(0), starts.item(1)
    most = n_pairs * (second - first) + len(order) - second
    values, support = np.empty(most), np.empty(most, np.int64)
    counts, intercepts = np.empty(n_pairs, np.int64), np.empty(n_pairs)
    problem = gram, diagonal, penalties, order, starts, cache
    at = np.zeros(_UNSOLVED + 1, np.int64)
    paused = np.empty(5 * len(order)), np.empty(len(order), np.int64), at
    while at[_PAIR] < n_pairs:
        stop_if_abandoned()
        _solve_pairs(
            *problem, (values, support, counts, intercepts), paused, MAX_STEPS, _PAUSE_WORK
        )
        if at[_UNSOLVED] and must_converge:
            raise UnsolvedError
    filled = at[_FILLED]
    return values[:filled].copy(), support[:filled].copy(), counts, intercepts


@compiled
def _decide(pairs: Pairs, pair: int, gram: Floats, decisions: Floats) -> None:
    """One pair's decision for each column of `gram`."""
    values, support, starts, intercepts = pairs
    n, at, end = len(decisions), starts[pair], starts[pair + 1]
    for k in range(n):
        decisions[k] = intercepts[pair]
    while at + 4 <= end:  # four at a time, to write each decision less often
        p, q, r, s = support[at], support[at + 1], support[at + 2], support[at + 3]
        a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
        for k in range(n):
            decisions[k] += a * gram[p, k] + b * gram[q, k] + c * gram[r, k] + d * gram[s, k]
        at += 4
    for rest in range(at, end):
        p, a = support[rest], values[rest]
        for k in range(n):
            decisions[k] += a * gram[p, k]


@compiled
def sum_odds(pairs: Pairs, gram: Floats, slope: float, tally: Floats) -> None:
    """Add to `tally`, (classes, rows), the odds of each class's rivals over it."""
    n_classes, n = tally.shape
    decisions, pair = np.empty(n), 0
    for first in range(n_classes - 1):
        for second in range(first + 1, n_classes):
            _decide(pairs, pair, gram, decisions)
            for k in range(n):
                odds = np.exp(min(max(slope * decisions[k], -50.0), 50.0))
                tally[first, k] += 1 / odds
                tally[second, k] += odds
            pair += 1


@compiled
def _champion(pairs: Pairs, products: Floats, losses: Ints, met: Ints) -> int:
    """The first class with the fewest losses, given those against class 0.

    Only the class that leads so far plays on, so most pairs are never looked at. `met` has for
    each class how far it has come through the others.
    """
    values, support, starts, intercepts = pairs
    n_classes = len(losses)
    while True:
        own = 0
        for other in range(n_classes):
            own = other if losses[other] < losses[own] else own
        before = losses[own]
        if met[own] == n_classes:
            return own
        while met[own] < n_classes and losses[own] == before:
            other = met[own]
            met[own] += 1
            if other == own or met[other] > own:
                continue
            first, second = min(own, other), max(own, other)
            pair = first * (2 * n_classes - first - 3) // 2 + second - 1
            decision = intercepts[pair]
            for at in range(np.uint64(starts[pair]), np.uint64(starts[pair + 1])):
                decision += values[at] * products[np.uint32(support[at])]
            losses[second if decision > _TIE else first] += 1


@compiled
def find_winners(pairs: Pairs, gram: Floats, by_row: Floats, n_classes: int, winners: Ints) -> None:
    """For each column of `gram`, or row of its transpose, the first class that wins most pairs.

    Class 0, which has none of the labels, wins all of its pairs on most rows.
    """
    decisions = np.empty((n_classes, len(winners)))
    losses, met = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    for other in range(1, n_classes):
        _decide(pairs, other - 1, gram, decisions[other])
    for row in range(len(winners)):
        losses[0], met[0] = 0, n_classes
        for other in range(1, n_classes):
            losses[other], met[other] = decisions[other, row] > _TIE, 1
            losses[0] += 1 - losses[other]
        winners[row] = _champion(pairs, by_row[row], losses, met)
