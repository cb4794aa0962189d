import subprocess
import sys

import numpy as np
import pytest
from toy_data import make_problem

from glebridge import CLEMS, GLE, RAkEL, SharedRidge
from glebridge.errors import OptionError
from glebridge.learners import memory
from glebridge.progress import listen

X = make_problem(400)[0]
Y = np.random.default_rng(0).integers(0, 2, (400, 30))


@pytest.mark.parametrize(
    ("refused", "option", "helped"),
    [
        (GLE(SharedRidge(rank=5)), "n_labelsets", GLE(SharedRidge(rank=5), n_labelsets=5)),
        (RAkEL(n_labelsets=5), "rank", RAkEL(SharedRidge(rank=5), n_labelsets=5)),
        (SharedRidge(search_rows=400), "search_rows", SharedRidge(search_rows=50, rank=5)),
        (
            RAkEL(paper=True, labelset_size=15, n_labelsets=2),
            "labelset_size",
            RAkEL(paper=True, labelset_size=2, n_labelsets=15),
        ),
        (CLEMS(dimension=900), "dimension", CLEMS(dimension=3, regressor="trees", n_trees=2)),
    ],
)
def test_what_cannot_fit_is_refused_with_an_option_that_helps(refused, option, helped, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 2 * 2**20)
    with pytest.raises(OptionError, match=f"of memory.*{option}"):
        refused.fit(X, Y)
    assert helped.fit(X, Y).predict(X).shape == Y.shape


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RAkEL(n_labelsets=3), r"scores of 9,000 distinct label sets.*max_label_sets"),
        (RAkEL(n_labelsets=100), "votes of 100 members"),
        (GLE(n_labelsets=25, held_out=False), "votes of 25 members"),
        (RAkEL("ridge", labelset_size=2, n_labelsets=435, paper=True), "classes of 435 members"),
    ],
)
def test_many_rows_and_label_sets_are_refused_before_any_work(model, message, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 17 * 10**6)
    labels = np.arange(9000)[:, None] >> np.arange(30) & 1
    with listen(lambda step, *_: pytest.fail(step)), pytest.raises(OptionError, match=message):
        model.fit(np.zeros((9000, 1)), labels)


def test_more_members_than_any_machine_holds_are_refused():
    with pytest.raises(OptionError, match="lower n_labelsets"):
        GLE(n_labelsets=100_000, labelset_size=5).fit(X, Y)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's address-space limit")
def test_a_ulimit_counts():
    code = (
        "from glebridge.learners.memory import memory_limit; import resource as r;"
        "r.setrlimit(r.RLIMIT_AS, (2**31, 2**31)); print(memory_limit())"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code])) == 2**31
