package glebridge.plugin;

/** The options that take one value. Python checks the value, and supplies every default. */
public enum Flag {
    LABELSET_SIZE("k", "labelset_size", "The number of labels in each member's labelset. "
            + "auto is about twice the square root of the number of labels."),
    NUM_LABELSETS("M", "n_labelsets", "The number of members. "
            + "auto is 250, or all labelsets if there are fewer."),
    GAMMA("gamma", "gamma", "The penalty on the members' weights, or a list such as [1,100] to "
            + "choose from. auto tries the powers of ten."),
    NU("nu", "nu", "The weight of the hypergraph term, or a list to choose from. auto is 1."),
    MEMBER("member", "estimator", "The kind of member when no base classifier is chosen: ridge, "
            + "svm, or a scikit-learn classifier. auto is ridge, or svm for the paper's method."),
    SCORING("scoring", "scoring", "The measure to tune for, such as hamming_loss. "
            + "auto is example_f1, or annotation_f with tag counts."),
    COST_POWER("cost-power", "cost_power", "The power to which the costs are raised, or a list to "
            + "choose from. auto tries 1, 0.5 and 0."),
    COST("cost", "cost", "The cost to minimise: f1, jaccard, hamming, rank, composition, "
            + "prices:miss=5,false_alarm=1 or prices:FILE.csv. "
            + "auto is f1."),
    DIMENSION("dimension", "dimension", "The embedding's dimension. auto is the number of labels."),
    REGRESSOR("regressor", "regressor", "The regressor when no base classifier is chosen: trees, "
            + "ridge, or a scikit-learn regressor. auto blends the first two."),
    DECISION_COST("cost", "cost", "The cost to minimise: f1, jaccard, hamming, rank, composition, "
            + "subset, micro_f1, macro_f1, prices:miss=5,false_alarm=1 or prices:FILE.csv; a promise "
            + "such as recall:0.9 or precision:0.8,confidence=0.95,per_label=true; with tag "
            + "counts also annotation_f, retrieval_f or mean_cost. auto is f1."),
    ESTIMATOR("estimator", "estimator", "What scores the labels when no base classifier is chosen: "
            + "ridge, linear, or a scikit-learn classifier. auto blends the ridge with trees, "
            + "and for sparse features with the linear model."),
    ID("id", null, "The name of a column that identifies the rows. It is not learned from."),
    COUNTS("counts", null, "A CSV or ARFF file of tag counts, with a column for each label, and "
            + "the ID column if one is named."),
    COUNTS_DATA("counts-data", null, "Without an ID column: the ARFF file whose rows the counts "
            + "follow. By default NAME.arff for NAME-counts.csv.");

    final String flag;
    /** The option's name in Python, or null for one that concerns the data. */
    final String option;
    public final String tip;

    Flag(String flag, String option, String tip) {
        this.flag = flag;
        this.option = option;
        this.tip = tip;
    }

    String unset() {
        return option == null ? "" : "auto";
    }
}
