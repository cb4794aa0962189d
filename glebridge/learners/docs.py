"""The descriptions of the arguments that several learners take."""

from glebridge._wording import shared_docs

learner_docs = shared_docs(
    X="""
    X : Dataset, or array, sparse matrix or DataFrame of shape (N, D)
        The features, with NaN for a missing value. A Dataset or DataFrame is matched to the
        training data by column name, and a model of one text also takes a list of strings. The
        result is in a Dataset's own order of labels. One of those that training never saw is
        never predicted, and scores lowest.""",
    training_X="""
    X : Dataset, or array, sparse matrix or DataFrame of shape (N, D)
        The features, with NaN for a missing value. A Dataset also brings labels, weights, and tag
        counts or costs, unless other arguments replace them. A DataFrame may have categories.""",
    y="""
    y : array, sparse matrix or DataFrame of shape (N, K), default=None
        The labels: 0, 1, or NaN for unknown. None takes those of the Dataset.""",
    sample_weight="""
    sample_weight : array of shape (N,), default=None
        How much each row counts. None takes the Dataset's weights, or else 1 for each row.""",
    unknown_labels="""
    unknown_labels : {"skip", "drop", "absent"}, default="skip"
        Learn from every known label, leave out the rows with an unknown one, or read it as 0.""",
    groups="""
    groups : array of shape (N,) or str, default=None
        Rows that belong together, such as one patient's visits. Tuning then holds out whole
        groups. A name takes them from that column of the Dataset, which is not learned from.""",
    hierarchy="""
    hierarchy : "auto", bool or dict, default="auto"
        True predicts no label without its parent in the Dataset's hierarchy, and scores none above
        it. "auto" does so wherever the training rows keep to the hierarchy. A dict gives each
        child's parent, by name or, for labels without names, by position.""",
    n_jobs="""
    n_jobs : int, default=None
        The number of workers; None is one and -1 all cores. The result does not depend on it.""",
    random_state="""
    random_state : int or RandomState, default=None
        Seeds every random choice, those of the learner's parts too.""",
    members="""
    estimator : {"auto", "ridge", "svm"}, SharedRidge, SharedSVM or classifier, default="auto"
        The kind of member. "auto" is "ridge", the shared kernel ridge.
    labelset_size : "auto" or int, default="auto"
        k, the labels of each member. "auto" is about 2√K, and more than K means K.
    n_labelsets : "auto" or int, default="auto"
        M, the number of members. "auto" is 250, and more than C(K, k) means all labelsets.
    votes : {"auto", "soft", "hard"}, default="auto"
        Whether a member votes with its expected pattern of labels or its likeliest one. "auto"
        is soft for the ridge and for classifiers with `predict_proba`.
    inner_folds : int, default=3
        The folds for held-out votes of members other than the ridge, and for GLE's choice of γ.""",
    weights="""
    gamma : "auto", float or list of float, default="auto"
        γ, or the values to choose from. "auto" tries the powers of ten from 1 to 10⁷.
    nu : "auto", float or list of float, default="auto"
        ν, or the values to choose from. "auto" is 1.
    held_out : "auto" or bool, default="auto"
        Whether β is fitted to votes on rows that the member did not see, as "auto" has it.
    normalize : "auto" or bool, default="auto"
        Whether a label's score is divided by the Σβ of its members, as "auto" has it.""",
    threshold="""
    threshold : {"auto", "per_label"} or float, default="auto"
        A label is predicted when its score is above this. "auto" is tuned on held-out scores, and
        "per_label" tunes one for each label, which helps the rare ones.
    keep_top : "auto" or bool, default="auto"
        Whether each row gets at least its best label. "auto" is tuned if the threshold is and
        every training row has a label, and is otherwise False.""",
    scoring="""
    scoring : str, Metric, Cost or Prices, default="example_f1"
        The measure to tune for. With a ranking measure, the threshold is tuned for example F1.""",
    prices="""
    cost : Prices, default=None
        The price of a miss and of a false alarm, to learn from in place of tag counts or costs.""",
    cost="""
    cost : {"f1", "jaccard", "hamming", "rank", "composition"} or function, default="f1"
        What a prediction costs. A function takes the true and the predicted 0/1 vector, in that
        order, and returns a number, 0 or more. It may be asymmetric. `Cost` and `Prices` are such
        functions, and serve as measures too.""",
    classifier="""
    estimator : "auto" or classifier, default="auto"
        The classifier of one label. "auto" is logistic regression, whose scaling and C are chosen
        on folds of the training rows.""",
    max_depth="""
    max_depth : int, default=None
        The most splits on the way to a leaf. None sets no limit.""",
    order="""
    order : {"auto", "random"} or list of int, default="auto"
        The labels' positions, from the first in the chain. "auto" is the order of the columns.""",
    regressor="""
    regressor : "auto", SharedRidge or regressor, default="auto"
        What learns the codes from the features. "auto" is the shared kernel ridge.""",
    gle_paper="""
    H.-Y. Lo, S.-D. Lin and H.-M. Wang (2014). Generalized k-labelsets ensemble for multi-label
    and cost-sensitive classification. IEEE TKDE 26(7).""",
)
