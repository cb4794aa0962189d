"""The rows of a multi-label dataset, ready for learners."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from scipy.sparse import issparse

from glebridge._arrays import Floats, Matrix, Texts, as_csr, row_groups, stack_rows
from glebridge._checks import (
    as_amounts,
    as_floats,
    as_names,
    check_labels,
    check_weights,
    choice,
    column_titles,
    per_label,
)
from glebridge._read_options import LabelChoice
from glebridge._wording import listed, shared_docs, warn
from glebridge.data.blanks import BLANK_MEANINGS, SEEMED_ABSENT, absent_blanks, inherited_blank
from glebridge.data.columns import decode_cells, encode_features, match_columns
from glebridge.data.frames import frame_to_table, table_to_frame
from glebridge.data.header import (
    Attribute,
    Header,
    ReadNotes,
    feature_widths,
    features_by_kind,
    indexed,
    relation_name,
)
from glebridge.data.ids import carry_ids, check_features, is_id_name
from glebridge.data.label_discovery import adopt_labels
from glebridge.data.labels import (
    check_counts,
    choose_labels,
    header_with_labels,
    label_values,
    with_binary_labels,
    with_room_for,
    with_word_labels,
)
from glebridge.data.scaling import check_scales, with_scales
from glebridge.data.statistics import Statistics, compute_statistics, summary_html, summary_text
from glebridge.data.table import Table
from glebridge.data.tags import split_tags
from glebridge.data.undeclared import widened, with_tags
from glebridge.errors import DataError, Notice, OptionError

if TYPE_CHECKING:
    import pandas as pd

_documented = shared_docs(
    extras="""
        weights : array of shape (N,), default=None
            Instance weights, 0 or more.
        counts : array or DataFrame of shape (N, K), default=None
            Tag counts; see `check_counts`.
        name : str, default="data"
            What messages and results call the dataset.
        same_scale : bool, default=False
            As for `read_data`: do not refuse these rows for seeming to be on another scale.""",
)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features and labels with the header that explains them.

    Make one with `read_arff`, `from_arrays`, `from_frame` or `from_liac`. Methods return new
    datasets, which may share arrays with this one.

    Parameters
    ----------
    header : Header
        The columns, and which of them are labels.
    X : float64 array or CSR matrix of shape (N, len(encoded_names))
        Numeric and nominal features, encoded as `Header.encoding` says. NaN is a missing value.
    Y : float64 array of shape (N, K)
        0, 1, or NaN where the label is unknown.
    weights : array of shape (N,), default=None
        Instance weights.
    counts : array of shape (N, K), default=None
        Tag counts.
    text : mapping from name to array of shape (N,), default={}
        The string and date columns as written, with None for a missing value.
    source : Path, default=None
        The file that the rows came from.
    name : str, default="data"
        The file's stem, or the relation's name.
    costs : array of shape (N, K), default=None
        The cost of getting each label of each row wrong, in place of `counts`.

    Examples
    --------
    >>> data = Dataset.from_arrays([[0.5], [2.0], [1.0]], [[1, 0], [1, 1], [0, 1]], name="tiny")
    >>> data[:2]
    <Dataset 'tiny': 2 rows, 1 features, 2 labels, dense>
    """

    header: Header
    X: Matrix
    Y: Floats
    weights: Floats | None = None
    counts: Floats | None = None
    text: Mapping[str, Texts] = field(default_factory=dict)
    source: Path | None = None
    name: str = "data"
    costs: Floats | None = None

    def __post_init__(self) -> None:
        n = len(self.Y)
        per_label = (n, len(self.header.label_columns))
        for what, array, shape in [
            ("X", self.X, (n, int(feature_widths(self.header).sum()))),
            ("Y", self.Y, per_label),
            ("weights", self.weights, (n,)),
            ("counts", self.counts, per_label),
            ("costs", self.costs, per_label),
        ]:
            if array is not None and array.shape != shape:
                raise DataError(f"{what} has shape {array.shape}, but the dataset needs {shape}")
        if self.counts is not None and self.costs is not None:
            raise DataError("a dataset has tag counts or costs, not both")

    @property
    def label_names(self) -> list[str]:
        """One name for each column of Y."""
        return self.header.label_names

    @property
    def feature_names(self) -> list[str]:
        """The names of the file's other columns, strings and dates included."""
        return self.header.feature_names

    @property
    def encoded_names(self) -> list[str]:
        """One name for each column of X."""
        return self.header.encoded_names

    @property
    def is_sparse(self) -> bool:
        """Whether X is a CSR matrix."""
        return bool(issparse(self.X))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of X."""
        return len(self), int(self.X.shape[1])

    def __len__(self) -> int:
        return len(self.Y)

    def __getitem__(self, rows: Any) -> "Dataset":
        """Select rows by positions, a mask or a slice. All that belongs to a row follows it."""
        if isinstance(rows, tuple):
            rest = rows[1] if len(rows) == 2 else None
            if not (rest is Ellipsis or (isinstance(rest, slice) and rest == slice(None))):
                raise IndexError("a Dataset selects whole rows; take columns from X or to_frame()")
            rows = rows[0]
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        if chosen.ndim != 1:
            raise IndexError("rows must be a list of positions, a mask or a slice")
        return replace(
            self,
            X=self.X[chosen],
            Y=self.Y[chosen],
            weights=None if self.weights is None else self.weights[chosen],
            counts=None if self.counts is None else self.counts[chosen],
            costs=None if self.costs is None else self.costs[chosen],
            text={name: values[chosen] for name, values in self.text.items()},
        )

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        # NumPy would otherwise descend for ever through datasets of one row.
        raise TypeError("a Dataset is not an array; pass dataset.X and dataset.Y here")

    def with_labels(self, Y: Any) -> "Dataset":
        """Return the same rows with other labels, such as predictions, and no counts or costs.

        Parameters
        ----------
        Y : array or DataFrame of shape (N, K)
            0, 1, or NaN for unknown. A DataFrame's columns are matched by name.

        Returns
        -------
        Dataset
        """
        labels = check_labels(Y, len(self), self.label_names)
        return replace(self, Y=labels, counts=None, costs=None)

    def with_counts(self, counts: Any) -> "Dataset":
        """Return the same rows with other tag counts, which replace any costs.

        Parameters
        ----------
        counts : array or DataFrame of shape (N, K), or None
            See `check_counts`. None removes them.

        Returns
        -------
        Dataset
        """
        checked = None if counts is None else check_counts(counts, self.Y, self.label_names)
        return replace(self, counts=checked, costs=self.costs if counts is None else None)

    def with_costs(self, costs: Any) -> "Dataset":
        """Return the same rows with a cost for each label of each row, in place of any tag counts.

        Parameters
        ----------
        costs : array or DataFrame of shape (N, K), or None
            What it costs to get each label of each row wrong, 0 or more. A DataFrame's columns
            are matched by name. None removes the costs.

        Returns
        -------
        Dataset
        """
        if costs is None:
            return replace(self, costs=None)
        table = per_label(costs, "costs", self.Y.shape, self.label_names)
        return replace(self, counts=None, costs=as_amounts(table, "costs", self.Y.shape))

    def without(self, columns: Iterable[str]) -> "Dataset":
        """Return the same rows without some features, labels or text columns.

        Parameters
        ----------
        columns : list of names
            The columns to leave out.

        Returns
        -------
        Dataset
        """
        names, table = as_names(columns), dataset_to_table(self)
        table.check_named(names, "without")
        table = replace(table, labels=tuple(self.label_names), parents=self.header.label_parents)
        table = table.without(names)
        header = header_with_labels(table, table.labels or (), table.parents)
        text_features = tuple(name for name in self.header.text_features if name not in names)
        rest = table_to_dataset(table, replace(header, text_features=text_features))
        kept = [name in table.positions for name in self.label_names]
        counts, costs = (t if t is None else t[:, kept] for t in (self.counts, self.costs))
        return replace(rest, counts=counts, costs=costs, source=self.source, name=self.name)

    def aligned_to(self, header: "Header | Dataset") -> "Dataset":
        """Return the same rows with X and Y in another header's order and encoding.

        Parameters
        ----------
        header : Header or Dataset
            Its columns are matched by name; the first that cannot be raises DataError.

        Returns
        -------
        Dataset
            Tags that the header lacks follow its labels, so that measures count them as missed.
        """
        target = header.header if isinstance(header, Dataset) else header
        own = self.header
        check_scales(self.source or self.name, own, target)
        is_same = indexed(own.attributes).same_as(indexed(target.attributes))
        if is_same and own.label_columns == target.label_columns:
            return replace(self, header=target)
        aligned = table_to_dataset(*match_columns(dataset_to_table(self), own, target))
        positions = {name: label for label, name in enumerate(own.label_names)}
        order = [positions.get(name, -1) for name in aligned.label_names]
        if self.costs is not None and positions and -1 in order:
            lacking = aligned.label_names[order.index(-1)]
            raise DataError(f"{self.name} has no costs for {lacking!r}")
        counts, costs = (
            np.pad(table, [(0, 0), (0, 1)])[:, order]  # a tag that never occurs has no votes
            if table is not None and positions
            else None
            for table in (self.counts, self.costs)
        )
        return replace(aligned, counts=counts, costs=costs, source=self.source, name=self.name)

    @staticmethod
    def concat(datasets: Iterable["Dataset"], *, name: str | None = None) -> "Dataset":
        """Join datasets end to end, matching each one's columns to the first's.

        Parameters
        ----------
        datasets : iterable of Dataset
            Rows without a weight weigh 1. All the datasets or none have counts, and so for costs.
        name : str, default=None
            By default, their names joined with "+".

        Returns
        -------
        Dataset
        """
        given = list(datasets)
        if not given:
            raise DataError("there are no datasets to join")
        header = given[0].header
        if any("labels" in part.header.read_notes.undeclared for part in given):
            header = with_tags(header)
            given = [replace(p, header=with_tags(p.header)) if p.label_names else p for p in given]
        header = widened(header, (part.header for part in given[1:]))
        parts = [part.aligned_to(header) for part in given]
        first = parts[0]
        for part in parts:
            if (part.counts is None) != (first.counts is None):
                raise DataError(f"of {first.name} and {part.name}, only one has tag counts")
            if (part.costs is None) != (first.costs is None):
                raise DataError(f"of {first.name} and {part.name}, only one has costs")
            for ours, theirs in zip(first.header.attributes, part.header.attributes, strict=True):
                if ours != theirs:
                    raise DataError(
                        f"{part.source or part.name}: column {ours.name!r} does not have the date "
                        f"format {ours.date_format}, as it does in {first.name}"
                    )
        weights = [np.ones(len(part)) if part.weights is None else part.weights for part in parts]
        counts = [part.counts for part in parts if part.counts is not None]
        costs = [part.costs for part in parts if part.costs is not None]
        return Dataset(
            first.header,
            stack_rows([part.X for part in parts]),
            np.concatenate([part.Y for part in parts]),
            None if all(part.weights is None for part in parts) else np.concatenate(weights),
            np.concatenate(counts) if counts else None,
            {key: np.concatenate([part.text[key] for part in parts]) for key in first.text},
            name=name or "+".join(dict.fromkeys(part.name for part in parts)),
            costs=np.concatenate(costs) if costs else None,
        )

    @staticmethod
    @_documented
    def from_arrays(
        X: Any,
        Y: Any = None,
        *,
        feature_names: Sequence[str] | None = None,
        label_names: Sequence[str] | None = None,
        weights: Any = None,
        counts: Any = None,
        name: str = "data",
        same_scale: bool = False,
    ) -> "Dataset":
        """Make a dataset of numeric features followed by labels, copying the arrays.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (N, D)
            Numbers, with NaN for a missing value. If the columns have names, one that only numbers
            the rows becomes text; to learn from it, use `from_frame` with `as_feature`.
        Y : array, sparse matrix or DataFrame of shape (N, K), default=None
            0, 1, or NaN for unknown. Without Y, all are unknown.
        feature_names, label_names : list of str, default=None
            By default a DataFrame's, or `x0…` and `y0…`.
        $extras

        Returns
        -------
        Dataset
        """
        features = as_csr(X.copy()) if issparse(X) else as_floats(X, "X")
        if features.ndim != 2:
            raise DataError(f"X must have rows and columns, not shape {features.shape}")
        n_rows, width = features.shape
        is_named = feature_names is not None or bool(column_titles(X))
        if feature_names is None:
            feature_names = column_titles(X) or [f"x{column}" for column in range(width)]
        if Y is None:
            Y = np.full((n_rows, 0 if label_names is None else len(label_names)), np.nan)
        if label_names is None:
            shape = Y.shape if getattr(Y, "ndim", 0) == 2 else as_floats(Y, "Y").shape
            if len(shape) != 2:
                raise DataError(f"Y must have one column for each label, not shape {shape}")
            if shape[0] != n_rows == shape[1]:
                raise DataError(f"Y has shape {shape}, but X has {n_rows} rows; transpose it: Y.T")
            label_names = column_titles(Y) or [f"y{label}" for label in range(shape[1])]
        if len(feature_names) != width:
            raise DataError(f"there are {len(feature_names)} feature names for {width} columns")
        attributes = (*map(Attribute, map(str, feature_names)),)
        attributes += (*map(Attribute.binary, map(str, label_names)),)
        header = Header(name, attributes, tuple(range(width, len(attributes))))
        header = with_scales(header, features, same_scale)
        labels = check_labels(Y, n_rows, header.label_names)
        dataset = Dataset(header, features, labels, check_weights(weights, n_rows), name=name)
        return (with_ids_as_text(dataset, ()) if is_named else dataset).with_counts(counts)

    @staticmethod
    @_documented
    def from_frame(
        frame: Any,
        labels: LabelChoice | None = None,
        *,
        tags: str | None = None,
        like: "Header | Dataset | None" = None,
        tag_separator: str | None = None,
        weights: Any = None,
        counts: Any = None,
        sparse: bool | None = None,
        as_text: Sequence[str] = (),
        as_feature: Sequence[str] = (),
        text_features: Sequence[str] = (),
        blank: str | None = None,
        name: str = "data",
        same_scale: bool = False,
    ) -> "Dataset":
        """Make a dataset from a DataFrame. Labels, categories, booleans and bytes become nominal.

        Parameters
        ----------
        frame : DataFrame of pandas or polars
            The features and the labels. Each key of a column of dicts is a column `name.key`.
        labels : list of names, int or XML path, default=None
            Which columns are labels; a negative count is from the end.
        tags : str, default=None
            In place of `labels`, the column that holds each row's labels, as a list or as text.
        like : Header or Dataset, default=None
            Training data whose labels, column order and encoding the result takes, by name.
        tag_separator : str, default=None
            What stands between two tags in a text, as for `read_data`.
        sparse : bool, default=None
            Whether X is sparse. By default, if any column is.
        as_text : list of names, default=()
            Columns to carry along as strings. Other text is not in X either, and gets a warning.
        as_feature : list of names, default=()
            Columns to learn from although they seem only to number or name the rows.
        text_features : list of names, default=()
            Text columns for learners to learn from. They are in `text`, not in X.
        blank : {"absent", "unknown"}, default=None
            What NaN means in a label column, as for an empty cell in `read_data`.
        $extras

        Returns
        -------
        Dataset
        """
        training = like.header if isinstance(like, Dataset) else like
        if not isinstance(training, Header | None):
            raise OptionError(f"like must be a Dataset or a Header, not {type(like).__name__}")
        is_unsaid = labels is None and tags is None and training is None
        if is_unsaid or (labels is not None and tags is not None):
            raise OptionError(Notice.naming("give either {labels} or {tags}, or else {like}"))
        noted = training.read_notes if training else ReadNotes()
        tag_column = tags or (noted.tag_column if labels is None else None)
        text_features, as_feature = as_names(text_features), as_names(as_feature)
        as_text = as_names(as_text) + text_features
        texts = [each.name for each in training.attributes if each.is_text] if training else []
        table = frame_to_table(
            frame,
            as_text={*as_text, *texts},
            tags=[tag_column],
            dropped=noted.dropped,
            blank=blank or noted.blank,
            as_sparse=sparse,
            labels=labels,
        ).respelled([*as_text, *as_feature, *filter(None, [tag_column])])
        table.check_named(text_features, "text_features")
        table.check_named(as_text, "as_text")
        check_features(table, as_feature)
        table = replace(table, relation=name, weights=check_weights(weights, len(table)))
        if training:  # only the training data can say what a column's categories are
            table = replace(table.without(noted.dropped), read_notes=ReadNotes(("values",)))
        if tag_column is not None and (tags or tag_column in table.positions):
            separator = tag_separator or noted.tag_separator
            table = split_tags(table, tag_column, separator, training, blank or noted.blank)
        if training and labels is None:
            table, header = adopt_labels(table, None, training)
        else:
            header = choose_labels(table, table.labels if labels is None else labels)
        for label in table.text.keys() & header.label_names:
            if any(cell and cell.startswith("[") for cell in table.text[label]):
                remedy = Notice.naming(" holds lists, so name it in {tags} and not in {labels}")
                raise DataError(f"{table.origin}: column {label!r}" + remedy)
        table = with_word_labels(table, header)
        header = replace(header, attributes=table.attributes, text_features=text_features)
        header = with_binary_labels(header, ["numeric"])
        if training:
            table, header = match_columns(table, header, training)
            blank = blank or inherited_blank(noted.blank, table.dense_columns(header.label_columns))
            dataset = settled_dataset(table, header, 0 if noted.minus_is_unknown else None, blank)
            check_scales(table.origin, with_scales(header, dataset.X, same_scale), training)
        else:
            if strings := unused_text(table, as_text):
                warn(
                    f"text columns are not in X: {listed(strings)}. Make them categories or "
                    "numbers, or name them in text_features, to learn from them; or name them in "
                    "as_text"
                )
            dataset = settled_dataset(*carry_ids(table, header, as_feature), None, blank)
            dataset = replace(dataset, header=with_scales(dataset.header, dataset.X, same_scale))
        return replace(dataset, name=name).with_counts(counts)

    def to_frame(self) -> "pd.DataFrame":
        """Return every column as the file declares it: numbers, categories, text or dates.

        Returns
        -------
        DataFrame
            The numeric columns of a sparse dataset are pandas sparse columns.
        """
        return table_to_frame(dataset_to_table(self))

    @staticmethod
    def from_liac(
        content: Mapping[str, Any],
        labels: LabelChoice | None = None,
        *,
        as_feature: Sequence[str] = (),
    ) -> "Dataset":
        """Make a dataset from what liac-arff's `arff.load` returns.

        Parameters
        ----------
        content : dict
            Prefer `arff.LOD` for a sparse file: the COO form has no trace of `{}` rows at the end.
        labels : list of names, int or XML path, default=None
            Which columns are labels. By default, those of the relation's -C.
        as_feature : list of names, default=()
            Columns to learn from although they seem only to number or name the rows.

        Returns
        -------
        Dataset
        """
        from glebridge.data.exchange import liac_to_table

        table = liac_to_table(content)
        check_features(table, as_feature := as_names(as_feature))
        return table_to_dataset(*carry_ids(table, choose_labels(table, labels), as_feature))

    def to_liac(self) -> dict[str, Any]:
        """Return a dictionary for `arff.dump`, with a true -C if one exists. Dates are strings.

        Returns
        -------
        dict
        """
        from glebridge.data.exchange import table_to_liac

        if self.weights is not None or self.counts is not None:
            warn(f"{self.name}: a liac-arff dictionary cannot hold instance weights or tag counts")
        if self.costs is not None:
            warn(f"{self.name}: a liac-arff dictionary cannot hold costs")
        relation = self.header.meka_relation
        return table_to_liac(replace(dataset_to_table(self), relation=relation))

    def statistics(self) -> Statistics:
        """Compute the figures that papers quote.

        Returns
        -------
        Statistics
        """
        return compute_statistics(self, telling_apart(self))

    def __repr__(self) -> str:
        facts = [
            f"{len(self)} rows",
            f"{sum(features_by_kind(self.header).values())} features",
            f"{self.Y.shape[1]} labels",
            "sparse" if self.is_sparse else "dense",
            *(["weighted"] if self.weights is not None else []),
            *(["with counts"] if self.counts is not None else []),
            *(["with costs"] if self.costs is not None else []),
        ]
        return f"<Dataset {self.name!r}: {', '.join(facts)}>"

    def _repr_html_(self) -> str:
        return summary_html(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's text, which stays one line inside a list or a dict."""
        printer.text(repr(self) if len(printer.stack) > 1 else summary_text(self))


def table_to_dataset(table: Table, header: Header, absent: int | None = None) -> Dataset:
    """Split a table whose columns are the header's into X and Y."""
    Y = label_values(table, header.label_columns, absent)
    X = encode_features(table, header)
    return Dataset(
        header, X, Y, table.weights, None, table.text, name=relation_name(table.relation)
    )


def settled_dataset(table: Table, header: Header, absent: int | None, blank: str | None) -> Dataset:
    """As `table_to_dataset`, settling what blank labels mean. The header notes the choices."""
    names = header.label_names
    if blank is not None:
        choice("blank", blank, BLANK_MEANINGS)
    if absent is None and blank == "absent" and table.blank_cells(names).any():
        absent = 0  # which leaves -1 for unknown
    dataset = table_to_dataset(table, header, absent)
    if (blanks := absent_blanks(table, names, dataset.Y, blank)) is not None:
        dataset.Y[blanks], blank = 0, blank or SEEMED_ABSENT
    noted = replace(header.read_notes, minus_is_unknown=absent == 0, blank=blank)
    return replace(dataset, header=replace(header, read_notes=noted))


def with_ids_as_text(data: Dataset, kept: Collection[str]) -> Dataset:
    """Carry along the features that are IDs, in rows that are a dataset already."""
    table, header = carry_ids(dataset_to_table(data), data.header, kept)
    if header is data.header:
        return data
    return replace(data, header=header, X=encode_features(table, header), text=table.text)


def unused_text(table: Table, named: Collection[str]) -> list[str]:
    """List the string columns that the user may expect to be learned from."""
    strings = (n for n in table.text if table.attributes[table.positions[n]].kind == "string")
    return [name for name in strings if name not in named and not is_id_name(name)]


def dataset_to_table(dataset: Dataset) -> Table:
    """Put X, Y and the text back together as the columns of a file."""
    header = with_room_for(dataset.header, dataset.Y)
    cells = decode_cells(header, dataset.X, dataset.Y)
    origin = str(dataset.source or f"dataset {dataset.name!r}")
    table = Table(header.relation, header.attributes, cells, dataset.text, dataset.weights, origin)
    return replace(table, read_notes=header.read_notes)


def telling_apart(data: Dataset) -> Matrix:
    """A matrix whose rows are equal where all the features are, the text features included."""
    columns = ([text or "" for text in data.text[name]] for name in data.header.text_features)
    texts = [np.unique(np.array(each, dtype=object), return_inverse=True)[1] for each in columns]
    return np.column_stack([row_groups(data.X), *texts]) if texts else data.X
