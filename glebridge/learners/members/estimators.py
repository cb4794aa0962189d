"""Members that are copies of the user's classifier."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from glebridge._arrays import Bools, Floats, Matrix
from glebridge.learners.foreign import Feeder, prefers_threads, seeded_clone
from glebridge.learners.labelsets import distinct_rows
from glebridge.learners.members.base import Trainer
from glebridge.learners.parallel import run_jobs
from glebridge.learners.routing import fit_estimator
from glebridge.learners.training import TrainingSet
from glebridge.learners.unknown import completed


@dataclass(frozen=True)
class PowersetMember:
    """A multi-class classifier over the patterns of its labels; none if there is one pattern."""

    patterns: Bools
    classifier: Any

    def vote(self, X: Matrix, soft: bool) -> Floats:
        if self.classifier is None:
            present = np.repeat(self.patterns, X.shape[0], axis=0)
        elif soft:
            present = self.classifier.predict_proba(X) @ self.patterns[self.classifier.classes_]
        else:
            present = self.patterns[np.ravel(self.classifier.predict(X)).astype(int)]
        return np.asarray(2.0 * present.T - 1)


@dataclass(frozen=True)
class MultiLabelMember:
    """A multi-label classifier, trained on its labels as they are."""

    classifier: Any

    def vote(self, X: Matrix, soft: bool) -> Floats:
        present = self.classifier.predict_proba(X) if soft else self.classifier.predict(X)
        if isinstance(present, list):  # MultiOutputClassifier: an array of two columns per label
            pairs = zip(present, self.classifier.classes_, strict=True)
            present = np.column_stack([chances @ (classes == 1) for chances, classes in pairs])
        return np.asarray(2.0 * (present.toarray() if sparse.issparse(present) else present).T - 1)


def _fit_member(
    classifier: Any, X: Matrix, Y: Bools, weights: Floats, **arguments: Any
) -> PowersetMember | MultiLabelMember:
    patterns, classes = distinct_rows(Y)
    if len(patterns) == 1:
        return PowersetMember(patterns, None)
    if not get_tags(classifier).target_tags.single_output:
        return MultiLabelMember(fit_estimator(classifier, X, Y.astype(int), weights, **arguments))
    return PowersetMember(patterns, fit_estimator(classifier, X, classes, weights, **arguments))


@dataclass(frozen=True)
class EstimatorMembers:
    feeder: Feeder
    members: list[PowersetMember | MultiLabelMember]
    soft: bool

    def vote(self, X: Matrix, n_jobs: int | None) -> Floats:
        X = self.feeder(X)
        jobs = [partial(member.vote, X, self.soft) for member in self.members]
        return np.stack(run_jobs(jobs, n_jobs=n_jobs, threads=True))

    def hard_and_own_votes(self, X: Matrix) -> tuple[Floats, Floats]:
        X = self.feeder(X)
        hard = np.stack([member.vote(X, False) for member in self.members])
        return hard, np.stack([each.vote(X, True) for each in self.members]) if self.soft else hard


@dataclass(frozen=True)
class EstimatorTrainer(Trainer):
    classifier: Any

    def fit(self, data: TrainingSet, rng: np.random.Generator) -> EstimatorMembers:
        data, _ = completed(data, rng)
        feeder = Feeder.fit(self.classifier, data)
        X, fit = feeder(data.X), partial(_fit_member, header=data.header, groups=data.given_groups)
        jobs = [
            partial(fit, seeded_clone(self.classifier, rng), X, data.Y[:, labels], data.weights)
            for labels in self.labelsets
        ]
        threads = prefers_threads(self.classifier)
        members = run_jobs(jobs, n_jobs=self.n_jobs, threads=threads, step="Fitting members")
        return EstimatorMembers(feeder, members, self.soft)
