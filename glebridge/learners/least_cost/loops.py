"""The compiled loops of joining chances into label sets, and of deciding for F1.

Label sets come as a CSR matrix's `starts` and `members`.
"""

from typing import Any

import numpy as np

from glebridge._arrays import Bools, Floats, Ints
from glebridge.learners.compiling import compiled

_TIE = 1e-12


@compiled
def weigh_sets(
    starts: Ints, members: Ints, prior: Floats, factors: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Fill `weights` with each set's prior times its labels' factors; sum all, and each label's.

    Every table has a column for each row, so that one vector instruction serves several rows.
    """
    n_rows = factors.shape[1]
    total, by_label = np.zeros(n_rows), np.zeros(factors.shape)
    for index in range(len(prior)):
        own = weights[index]
        for row in range(n_rows):
            own[row] = prior[index, row]
        for place in range(starts[index], starts[index + 1]):
            factor = factors[members[place]]
            for row in range(n_rows):
                own[row] *= factor[row]
        for row in range(n_rows):
            total[row] += own[row]
        for place in range(starts[index], starts[index + 1]):
            summed = by_label[members[place]]
            for row in range(n_rows):
                summed[row] += own[row]
    return total, by_label


@compiled
def sample_sets(
    starts: Ints, members: Ints, weights: Floats, chances: Floats, turns: Any
) -> tuple[Ints, Bools]:
    """One row's evenly spread sample: the labels in it, and which draws have them, (labels, draws).

    A label is then turned on or off, in the order of its `turns`, until its share is its chance.
    """
    n_draws = turns.shape[1]
    lacking = np.rint(n_draws * chances).astype(np.int64)
    labels, slots = np.flatnonzero(lacking), np.cumsum(lacking > 0) - 1
    slots[lacking == 0] = -1
    draws = np.zeros((len(labels), n_draws), dtype=np.bool_)
    index, reached = 0, weights[0]
    for draw in range(n_draws):
        while reached < (draw + 0.5) / n_draws and index + 1 < len(weights):
            index += 1
            reached += weights[index]
        for place in range(starts[index], starts[index + 1]):
            if slots[members[place]] >= 0:
                draws[slots[members[place]], draw] = True
                lacking[members[place]] -= 1
    for slot, label in enumerate(labels):
        is_wanted, left, turn = lacking[label] > 0, abs(lacking[label]), 0
        while left:
            left -= draws[slot, turns[label, turn]] != is_wanted
            draws[slot, turns[label, turn]] = is_wanted
            turn += 1
    return labels, draws


@compiled
def _by_size(draws: Bools) -> tuple[Ints, Floats]:
    """The sizes that sets have, and the chance of each label with each size, (sizes, labels)."""
    n_labels, n_draws = draws.shape
    sizes = np.zeros(n_draws, dtype=np.int32)
    for label in range(n_labels):
        for draw in range(n_draws):
            sizes[draw] += draws[label, draw]
    counts = np.bincount(sizes)
    table, words = np.zeros((len(counts), n_labels)), draws.view(np.uint64)
    for label in range(n_labels):
        for word in range(words.shape[1]):
            if words[label, word]:  # most labels are in few draws
                for draw in range(8 * word, 8 * word + 8):
                    table[sizes[draw], label] += draws[label, draw]
    return counts, table / n_draws


@compiled
def best_for_f1(draws: Bools, mistake: float) -> Bools:
    """The set of the highest mean F1 over the draws, less this price for each mistake.

    Among sets of k labels each label adds a term of its own (Dembczyński et al., 2011), so the k
    largest are best. The terms shrink as k grows, which says when no larger set can win.
    """
    counts, table = _by_size(draws)
    n_labels, largest = len(draws), len(counts) - 1
    priced = mistake * (2 * table.sum(axis=0) - 1)
    best, best_value = np.zeros(n_labels, dtype=np.bool_), counts[0] / draws.shape[1]
    order, terms = np.arange(n_labels), np.empty(n_labels)
    for k in range(1, n_labels + 1):
        terms[:] = priced
        for size in range(1, largest + 1):
            share = 2 / (size + k)
            for label in range(n_labels):
                terms[label] += share * table[size, label]
        # The k largest move to the front. Most are there already, and the earlier wins a tie.
        for place in range(1, n_labels):
            label, at = order[place], min(place, k)
            while at and _is_ahead(terms, label, order[at - 1]):
                if at == k:
                    order[place] = order[at - 1]
                else:
                    order[at] = order[at - 1]
                at -= 1
                order[at] = label
        value = terms[order[:k]].sum()
        if value > best_value + _TIE:
            best[:], best_value = False, value
            best[order[:k]] = True
        if terms[order[k - 1]] <= (0 if mistake else best_value / (largest + k)):
            break
    return best


@compiled
def _is_ahead(terms: Floats, label: int, other: int) -> bool:
    lead = terms[label] - terms[other]
    return bool(lead > _TIE or (lead > -_TIE and label < other))
