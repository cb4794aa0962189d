"""What is kept of the choices that a fit makes."""

import sys
import time
from subprocess import PIPE, Popen

import pytest
from experiments.support import Unruly
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from glebridge import CLEMS, GLE, LeastCost, load_model, save_model
from glebridge.experiments.fitting import run_cell
from glebridge.experiments.method_spec import MethodSpec, search_for
from glebridge.experiments.splits import Split
from glebridge.learners.fitted_settings import fitted_settings
from glebridge.methods import make_method


def outcome_of(method, data):
    split = Split(0, 0, list(range(30)), list(range(30, 45)), 0)
    return run_cell(lambda: search_for(method, None), data, split, lambda: None)


@pytest.mark.parametrize("learner", [GLE, CLEMS, LeastCost])
def test_the_kernel_is_found_in_each_of_our_learners(learner, data):
    options = {"regressor": "ridge"} if learner is CLEMS else {}
    found = fitted_settings(learner(random_state=0, **options).fit(data))
    assert {"kernel", "scaling", "width", "alpha"} <= found.keys()
    assert not {"n_labels", "stress", "weights", "seed"} & found.keys()


def test_the_penalty_of_logistic_labels_is_found_and_can_be_stored(data, tmp_path):
    model = make_method("br").fit(data)
    save_model(tmp_path / "br.model", model)
    assert fitted_settings(load_model(tmp_path / "br.model")) == {"C": model.C_}
    assert fitted_settings(model.set_params(estimator=DecisionTreeClassifier()).fit(data)) == {}


def test_searches_are_found_in_pipelines_and_for_each_label(data):
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]}, cv=2)
    model = make_pipeline(StandardScaler(), search).fit(data.X, data.Y)
    assert fitted_settings(model)["gridsearchcv__max_depth"] == search.best_params_["max_depth"]
    model = MultiOutputClassifier(RidgeClassifierCV()).fit(data.X, data.Y)
    assert fitted_settings(model) == {"estimator__alpha": [e.alpha_ for e in model.estimators_]}


def test_the_grids_choice_is_among_the_settings(data):
    spec = MethodSpec(DecisionTreeClassifier(), grid={"max_depth": [1, 3]})
    outcome = outcome_of(spec, data)
    assert outcome.settings["max_depth"] == outcome.chosen["max_depth"]


class Idle(Unruly):
    def fit(self, X, Y):
        time.sleep(0.3)
        return super().fit(X, Y)


class Delegating(Unruly):
    def fit(self, X, Y):
        busy = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True); input()"
        Delegating.child = Popen([sys.executable, "-c", busy], stdin=PIPE, stdout=PIPE)
        self.child.stdout.readline()
        return super().fit(X, Y)


def test_cpu_time_leaves_out_waiting(data):
    outcome = outcome_of(MethodSpec(Idle()), data)
    assert outcome.cpu_seconds < 0.3 <= outcome.fit_seconds


def test_cpu_time_counts_the_processes_of_a_fit(data):
    outcome = outcome_of(MethodSpec(Delegating()), data)
    Delegating.child.communicate(b"\n")
    assert outcome.cpu_seconds >= 0.28
