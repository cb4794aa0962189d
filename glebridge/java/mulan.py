"""MULAN's multi-label learners as estimators."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from glebridge._arrays import Matrix
from glebridge.java.estimator import JavaModel
from glebridge.java.instances import Columns, make_instances, make_template
from glebridge.java.jvm import java_class
from glebridge.java.multilabel import JavaMultiLabel, Output
from glebridge.java.options import check_fits_labels, mulan_learner
from glebridge.java.parts import field, is_a, parts
from glebridge.learners import TrainingSet, learner_docs

__all__ = ["MulanClassifier"]
_IBLR = "mulan.classifier.lazy.IBLR_ML"
_TRANSFORMATION = "mulan.classifier.transformation.TransformationBasedMultiLabelLearner"


@learner_docs
class MulanClassifier(JavaMultiLabel):
    """Any MULAN learner.

    By default `predict` gives the learner's own bipartition, and `decision_function` and
    `predict_proba` its confidences. A learner that only ranks has scores from 1 down to 0 by rank.

    Parameters
    ----------
    name : str
        A short name, such as "RAkEL", "MLkNN", "IBLR" or "BPMLL", or a full class name.
    options : str, default=""
        The constructor's arguments as in a call, followed by any setters as keywords:
        "LabelPowerset(SMO('-C 2')), 15, 4, seed=3". A Weka class takes its option string.
    threshold : "auto", "PCut1", "PCutL" or float, default="auto"
        "auto" is the learner's own decision, or is calibrated on the training rows if it makes
        none. The others cut the scores as in `MekaClassifier`.
    $unknown_labels
    random_state : int or RandomState, default=None
        The seed of the learner and those inside it, where the options set none. None leaves
        MULAN's defaults, with which BPMLL differs from run to run.

    Attributes
    ----------
    threshold_ : array of shape (K,), or None
        Each label's threshold; None for the learner's own decision, "PCut1" and "PCutL".
    base_learner_ : str
        The class and options of the Weka classifier that it is built on, or "" if it has none.
    """

    _library = "MULAN"

    def _make(self, seed: int | None, n_labels: int) -> Any:
        learner = mulan_learner(self.name, self.options, seed)
        check_fits_labels(learner, n_labels)
        return learner

    def _inspect(self, learner: Any) -> None:
        bases = (part.getBaseClassifier() for part in parts(learner) if is_a(part, _TRANSFORMATION))
        self.base_learner_ = str(next(map(java_class("weka.core.Utils").toCommandLine, bases), ""))

    def _build(self, learner: Any, data: TrainingSet, labels: Columns) -> Any:
        template = make_template("data", self._columns, labels, first=False)
        rows = make_instances(template, data.X, data.Y.astype(float), data.weights, first=False)
        metadata = _label_tree(labels.names, dict(data.header.label_parents) if data.header else {})
        learner.build(java_class("mulan.data.MultiLabelInstances")(rows, metadata))
        return template

    def _predict(self, model: JavaModel, features: Matrix, *, alone: bool) -> Output:
        n_labels = int(model.template.numAttributes()) - features.shape[1]
        unknown = np.full((features.shape[0], n_labels), np.nan)
        rows = make_instances(model.template, features, unknown, None, first=False)
        predict = model.learner.makePrediction
        with _iblr_mended(model.learner):
            results = model.each_row(lambda row: _read(predict(row)), rows, alone=alone)
        scores = np.array([result.scores for result in results], dtype=np.float64)
        if results[0].decisions is None:
            return Output(scores)
        decisions = np.array([result.decisions for result in results], dtype=bool)
        if is_a(model.learner, "mulan.classifier.lazy.MLkNN"):
            decisions &= scores != 0.5  # MULAN settles such a tie with a coin that has no seed
        return Output(scores, decisions)


def _read(output: Any) -> Output:
    """One row's `MultiLabelOutput`, which may hold a bipartition, confidences and a ranking."""
    decisions = np.array(output.getBipartition(), dtype=bool) if output.hasBipartition() else None
    if output.hasConfidences():
        return Output(np.array(output.getConfidences()), decisions)
    if output.hasRanking():
        ranks = np.array(output.getRanking())
        return Output((len(ranks) - ranks) / (len(ranks) - 1), decisions)
    return Output(np.array(decisions, dtype=np.float64), decisions)


def _label_tree(names: tuple[str, ...], parents: dict[str, str]) -> Any:
    nodes = {name: java_class("mulan.data.LabelNodeImpl")(name) for name in names}
    for name, parent in parents.items():
        nodes[parent].addChildNode(nodes[name])
    metadata = java_class("mulan.data.LabelsMetaDataImpl")()
    for name in names:
        if name not in parents:
            metadata.addRootNode(nodes[name])
    return metadata


@contextmanager
def _iblr_mended(learner: Any) -> Iterator[None]:
    """Keep every fitted IBLR inside the learner from crashing, until the block ends.

    IBLR hands its logistic regressions a row that belongs to no dataset, which Weka once allowed.
    An adapter before each regression gives the row its dataset, and changes no arithmetic.
    """
    holder = field(_IBLR, "classifier")
    arrays = [holder.get(part) for part in parts(learner) if is_a(part, _IBLR)]
    originals = [
        (array, label, regression)
        for array in arrays
        if array is not None
        for label, regression in enumerate(array)
    ]
    try:
        for array, label, regression in originals:
            array[label] = _adapter(regression)
        yield
    finally:
        for array, label, regression in originals:
            array[label] = regression


def _adapter(regression: Any) -> Any:
    from jpype import JProxy

    # Only its first filter knows all the columns: the regression itself drops constant ones.
    first_filter = field("weka.classifiers.functions.Logistic", "m_ReplaceMissingValues")
    dataset = first_filter.get(regression).getCopyOfInputFormat()

    def distribution(row: Any) -> Any:
        row.setDataset(dataset)
        return regression.distributionForInstance(row)

    return JProxy("weka.classifiers.Classifier", dict={"distributionForInstance": distribution})
