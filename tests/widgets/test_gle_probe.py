import re
import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pytest
from experiments.support import toy
from sklearn.base import clone
from sklearn.metrics import f1_score, label_ranking_loss

from glebridge import GLE, CostSensitiveGLE, GlebridgeWarning, SharedRidge
from glebridge._figure_style import figure_bytes
from glebridge.errors import DataError
from glebridge.widgets.state import gle_probe, sliding
from glebridge.widgets.state.gle_probe import GLEProbe, Setting

SMALL = {"labelset_size": 2, "n_labelsets": 6, "random_state": 3}
RIDGE = SharedRidge(scaling="standard", kernel="rbf", width=1.0, alpha=0.1)
MODELS = {
    "default": GLE(RIDGE, **SMALL),
    "paper": GLE(paper=True, **SMALL),
    "ranking": GLE(RIDGE, scoring="ranking_loss", nu=[0, 3], **SMALL),
    "costs": CostSensitiveGLE(RIDGE, cost_power=[1, 0.5], **SMALL),
}


@pytest.fixture(scope="module")
def rows():
    weights = np.random.default_rng(0).integers(0, 4, 60).astype(float)
    return replace(toy(n_rows=60, n_labels=5, counts=True), weights=weights)


@pytest.fixture(scope="module", params=MODELS)
def case(request, rows):
    return MODELS[request.param], GLEProbe(rows, MODELS[request.param])


def test_the_fitted_setting_gives_the_fitted_model(case, rows):
    model, probe = case
    assert not hasattr(model, "weights_")
    fitted = clone(model).fit(rows)
    assert probe.fitted == (fitted.gamma_, fitted.nu_, fitted.threshold_)
    np.testing.assert_allclose(probe.at_fit.beta, fitted.weights_, rtol=1e-9)
    curve = fitted.threshold_curve_
    place = np.abs(curve["threshold"] - fitted.threshold_).argmin()
    assert probe.at_fit.measures[probe.swept.name] == pytest.approx(curve["score"][place])
    assert all(getattr(probe.fitted, name) in stops for name, stops in probe.stops().items())


def test_the_learner_of_a_setting_has_its_weights(case, rows):
    _, probe = case
    setting = Setting(0.5, 20.0, -0.25)
    made = probe.learner(setting).fit(rows)
    np.testing.assert_allclose(probe.at(setting).beta, made.weights_, rtol=1e-9)
    assert not np.allclose(made.weights_, probe.at_fit.beta)
    assert (made.threshold_, made.keep_top_) == (-0.25, probe.model.keep_top_)


def dense_votes(labelsets, collected, n_labels):
    votes = np.zeros((len(labelsets), len(collected.rows), n_labels))
    own = collected.votes if collected.places is None else collected.votes[:, :, collected.places]
    for member, labels in enumerate(labelsets):
        votes[member][:, labels] = own[member].T
    return votes


@pytest.mark.parametrize("paper", [False, True])
def test_beta_is_judged_only_on_votes_that_it_was_not_fitted_to(paper):
    data, setting = toy(n_rows=48, n_labels=5), Setting(0.1, 2.0, 0.05)
    model = GLE("svm" if paper else RIDGE, paper=paper, normalize=False, keep_top=False, **SMALL)
    probe = GLEProbe(data, model)
    twin = clone(model)
    with twin._fitting(data, None, None) as (rows, rng):
        collected, folds, _ = twin._fit_weights(rows, rng, keep_folds=True)

    def scores(fit, check):
        Q, J = dense_votes(probe.labelsets, fit, 5), data.Y[fit.rows]
        degrees = (J @ J.T).sum(axis=1)
        roots = np.divide(1, np.sqrt(degrees), out=np.zeros(len(J)), where=degrees > 0)
        L = np.eye(len(J)) - roots[:, None] * (J @ J.T) * roots
        projection, scale = Q.reshape(len(Q), -1), len(data) / len(J)
        system = projection @ projection.T + setting.nu * np.einsum("aik,ij,bjk->ab", Q, L, Q)
        ridge = setting.gamma / scale * np.eye(len(Q))
        beta = np.linalg.solve(system + ridge, projection @ (2 * J - 1).ravel())
        return np.tensordot(beta, dense_votes(probe.labelsets, check, 5), 1)

    assert all(set(fit.rows).isdisjoint(check.rows) for fit, check in folds)
    order = np.concatenate([check.rows for _, check in folds])
    assert sorted(order) == list(range(48))
    honest, truth = np.vstack([scores(*fold) for fold in folds]), data.Y[order]
    np.testing.assert_allclose(probe.at(setting).scores, honest, atol=1e-5)
    assert not np.allclose(honest, scores(collected, collected)[order], atol=1e-2)
    measures = probe.at(setting).measures
    assert measures["micro_f1"] == pytest.approx(f1_score(truth, honest > 0.05, average="micro"))
    assert measures["ranking_loss"] == pytest.approx(label_ranking_loss(truth, honest))


def test_a_label_that_no_member_holds_is_never_predicted():
    with pytest.warns(GlebridgeWarning):
        probe = GLEProbe(toy(), GLE(RIDGE, labelset_size=2, n_labelsets=1))
    assert probe.at(Setting(1, 1, -5)).labels_per_row == 2


def test_one_row_is_refused():
    with pytest.raises(DataError, match="none can be held out"):
        GLEProbe(toy()[:1], MODELS["default"])


def test_every_end_of_the_sliders_can_be_drawn(case):
    _, probe = case
    draws = gle_probe.draw_weights, gle_probe.draw_threshold
    charts = {draw: sliding.new_chart() for draw in draws}
    for ends in [(0, 0, 0), (-1, -1, -1), (0, -1, 0)]:
        values = (stops[end] for stops, end in zip(probe.stops().values(), ends, strict=True))
        result = probe.at(Setting(*values))
        for draw, figure in charts.items():
            draw(figure.axes[0], probe, result)
            svg = figure_bytes(figure, "svg").decode()
            assert ET.fromstring(svg).tag.endswith("svg")
            assert "nan" not in svg


def test_the_tables_name_the_heaviest_labelset_and_the_direction_of_a_change(rows):
    probe = GLEProbe(rows, MODELS["default"])
    result = probe.at(probe.fitted._replace(threshold=-1.5))
    heaviest = np.abs(result.beta).argmax()
    names, index, *_ = re.findall("<td>(.*?)</td>", gle_probe.heaviest_table(probe, result))
    assert set(names.split(", ")) == {f"y{label}" for label in probe.labelsets[heaviest]}
    assert index == str(heaviest)
    changes = {row[0]: row[3] for row in gle_probe.measures_table(probe, result)[1]}
    assert changes["Hamming loss"].startswith("+")
    assert changes["Hamming loss"].endswith("worse")
    assert changes["Micro F1"].endswith("worse")
    assert changes["Ranking loss"] == "–"
