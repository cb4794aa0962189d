"""Reading predicted labels, scores and probabilities from files of any format."""

import filecmp
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from glebridge._arrays import Floats
from glebridge._atomic import file_identity
from glebridge._checks import (
    PROBABILITY_RULE,
    first_bad_label,
    first_cell,
    is_probability,
)
from glebridge._wording import counted, folded, listed, nearest_hint, respellings, shown
from glebridge.data import (
    Attribute,
    Dataset,
    Header,
    ReadRequest,
    Table,
    dataset_to_table,
    is_id_name,
    marked_labels,
    parse_number,
    split_tags,
)
from glebridge.errors import DataError, Notice, Option, OptionError
from glebridge.formats.arff.scores import is_scores_file, read_scores, scores_in
from glebridge.formats.prediction_writing import PREFIXES, ROW
from glebridge.formats.reading import as_dataset
from glebridge.formats.side_files import find_xml
from glebridge.formats.table import data_stem, format_to_read

_TRUE = re.compile(
    r"\A(y_)?(true|truth|actual|gold)[_. -]|[_. -](true|truth|actual|gold)\Z", re.IGNORECASE
)


class Outputs(NamedTuple):
    """`values` has what the files hold, in the order of the labels of `truth`."""

    truth: Dataset
    values: dict[str, Floats]
    doubts: list[str]  # about whether the files have the truth's rows


def read_outputs(
    truth: Dataset,
    files: Mapping[str, Path],
    *,
    prefix: str | None = None,
    columns: str | None = None,
    of_fold: bool = False,
    threshold: float | None = None,
) -> Outputs:
    """Read the files of "predictions" and of any "scores" and "probabilities" for these rows.

    The predicted columns are named as the labels, or all with one `prefix`, such as "Prediction ".
    Or `columns` names them, with * for the label, or names one column of tags. A true tag that has
    no column is never predicted, and tags that only the files show are added to the truth.

    The rows `of_fold` in a study keep their labels. Their files may be those of MEKA's -x-out-dir,
    whose scores are cut at `threshold`.
    """
    name, path = "the fold" if of_fold else str(truth.source), files["predictions"]
    graded = {kind: file for kind, file in files.items() if kind != "predictions"}
    doubts: list[str] = []
    if of_fold and (scores := _meka_scores(path, truth, name)) is not None:
        guessed, values = None, {"predictions": _cut(path, scores, threshold), "scores": scores}
    elif threshold is not None:
        raise DataError(f"{path} holds labels and not MEKA's scores, so it takes no threshold")
    else:
        if not of_fold:
            truth = _with_predicted_labels(truth, path, prefix, columns, [*graded.values()])
        guessed = _read_predictions(path, truth, prefix, columns)
        values = {"predictions": _in_label_order(guessed, truth, name)}
        if of_fold and not set(guessed.feature_names) & set(truth.feature_names):
            doubts.append("the files have no features, so the order of their rows is not checked")
    for kind, file in graded.items():
        is_imported = of_fold and kind == "probabilities"
        read = _imported_probabilities if is_imported else _named_scores
        cells, more = read(file, truth, name, kind, guessed)
        values[kind] = cells if kind == "scores" else _checked_probabilities(file, cells, truth)
        doubts += more
    if "scores" in values and np.isnan(values["scores"]).any():
        source = graded.get("scores", path)
        raise DataError(f"{source}: a score is missing, but each must be a number")
    return Outputs(truth, values, list(dict.fromkeys(doubts)))


def _cut(path: Path, scores: Floats, threshold: float | None) -> Floats:
    if threshold is None and ((scores < 0) | (scores > 1 + 1e-9)).any():
        raise DataError(f"{path}: the scores are not between 0 and 1, so give a threshold")
    return (scores >= (0.5 if threshold is None else threshold)).astype(float)


def _imported_probabilities(
    path: Path, truth: Dataset, truth_name: str, kind: str, predictions: Dataset | None
) -> tuple[Floats, list[str]]:
    if (mekas := _meka_scores(path, truth, truth_name)) is not None:
        return mekas, []
    try:
        return _named_scores(path, truth, truth_name, kind, predictions)
    except DataError:  # the user says that its scores are probabilities
        return _named_scores(path, truth, truth_name, "scores", predictions)


def _read_predictions(
    path: Path, truth: Dataset, prefix: str | None, columns: str | None
) -> Dataset:
    whole, table, is_arff = _read_labels(path, truth, prefix, columns)
    if table.labels is not None or not is_arff:
        table = _with_labels_of(table, truth)
        # A feature may have been dropped, or kept as text, when the model was fitted.
        features = [attribute.name for attribute, _ in truth.header.encoding]
        if not all(name in table.positions and name not in table.text for name in features):
            _check_ids(table, truth, "the truth")
            table = table.without(truth.feature_names)
        table = table.without({ROW} - {*truth.feature_names, *truth.label_names})
    guessed = _as_predictions(table, path, truth)
    if prefix is None and columns is None:
        _check_not_the_truth(whole, guessed, truth)
    return guessed


def _with_predicted_labels(
    truth: Dataset, path: Path, prefix: str | None, columns: str | None, scores: Sequence[Path]
) -> Dataset:
    """Add the labels of the predictions, and of their `scores`, that the truth does not show.

    A file of tags shows only those that occur. One that is predicted but never true is a mistake.
    With `columns`, any truth is taken for such a file.
    """
    if columns is not None:
        undeclared = (*truth.header.read_notes.undeclared, "labels")
        notes = replace(truth.header.read_notes, undeclared=undeclared)
        truth = replace(truth, header=replace(truth.header, read_notes=notes))
    if truth.header.read_notes.tag_column and columns is None:
        headings = _read(path, truth)[0].positions.keys() - truth.feature_names
        truth = _respelled(truth, [name.removeprefix(prefix or "") for name in headings])
    table = _read_labels(path, truth, prefix, columns)[1]
    if not (_has_tags(truth.header) or _has_tags(table)):
        return truth
    names = [*(table.labels or ())]
    if _has_tags(truth.header) and _has_tags(table):  # neither lists all that a model has ranked
        names += [name for file in scores for name in _scored_labels(file, truth)]
    if not (added := sorted(set(names) - set(truth.label_names))):
        return truth
    attributes = (*truth.header.attributes, *map(Attribute.binary, added))
    places = (*truth.header.label_columns, *range(len(truth.header.attributes), len(attributes)))
    widening = [(0, 0), (0, len(added))]
    Y = np.pad(truth.Y, widening)
    Y[np.isnan(truth.Y).all(axis=1)] = np.nan
    return replace(
        truth,
        header=replace(truth.header, attributes=attributes, label_columns=places),
        Y=Y,
        counts=None if truth.counts is None else np.pad(truth.counts, widening),
    )


def _respelled(truth: Dataset, predicted: list[str]) -> Dataset:
    """Spell the true tags as the predictions, and so their training data, do: `Rock` for `rock`."""
    for old, new in respellings(truth.label_names, predicted).items():
        names = truth.label_names
        if new in names:
            Y, at = truth.Y.copy(), names.index(new)
            Y[:, at] = np.maximum(Y[:, at], Y[:, names.index(old)])
            truth = truth.with_labels(Y).without([old])
        else:
            renamed = (
                replace(a, name=new) if a.name == old else a for a in truth.header.attributes
            )
            truth = replace(truth, header=replace(truth.header, attributes=tuple(renamed)))
    return truth


def _has_tags(file: Header | Table) -> bool:
    return "labels" in file.read_notes.undeclared


def _read_labels(
    path: Path, truth: Dataset, prefix: str | None, columns: str | None
) -> tuple[Table, Table, bool]:
    """Return the file, the same with its predictions as `labels`, and whether it is ARFF."""
    if prefix is not None and columns is not None:
        raise OptionError(Notice.naming("give {prefix} or {columns}, not both"))
    tags = columns if columns is not None and "*" not in columns else None
    whole, is_arff = _read(path, truth, tags)
    if prefix is None and columns is None:
        usual = (truth.header.read_notes.tag_column, whole.read_notes.tag_column)
        tags = next((name for name in usual if name in whole.positions), None)
    if tags is not None:
        return whole, _with_tags_as_labels(whole, truth, tags), is_arff
    if prefix is None and columns is None:
        marked = marked_labels(whole, find_xml(path)) if is_arff else whole.labels or ()
        names = [name for name in marked if name in whole.positions]
        return whole, _with_likely_labels(whole, truth, names), is_arff
    before, _, after = (prefix, "", "") if prefix is not None else str(columns).partition("*")
    table = _with_labels_named(whole, truth, before, after)
    if not set(table.labels or ()) & set(truth.label_names):
        raise DataError(f"{path}: there is no column {shown(before + _stems(truth)[0] + after)}")
    return whole, table, is_arff


def _with_tags_as_labels(table: Table, truth: Dataset, column: str) -> Table:
    table.check_named([column], "columns")
    notes, features = truth.header.read_notes, set(truth.feature_names)
    table = table.without(set(table.positions) - {column, *features, ROW})
    table = split_tags(table, column, notes.tag_separator, truth.header)
    tags = _as_labels({name: name.removeprefix(f"{column}=") for name in table.labels or ()}, truth)
    if tags and column != notes.tag_column and {*tags.values()}.isdisjoint(truth.label_names):
        raise DataError(
            f"{table.origin}: column {shown(column)} lists none of the true labels. To name "
            "columns of 0 and 1, put * for the label's name"
        )
    return _with_labels_from(table, tags)


def _as_labels(tags: dict[str, str], truth: Dataset) -> dict[str, str]:
    """Name each column's tag as the truth does. A label that was not chosen is left out."""
    features, column = set(truth.feature_names), truth.header.read_notes.tag_column
    if column is None:
        others = features.union(truth.header.read_notes.dropped)
        return {name: tag for name, tag in tags.items() if tag not in others}
    return {name: f"{column}={tag}" if tag in features else tag for name, tag in tags.items()}


def _with_likely_labels(table: Table, truth: Dataset, marked: list[str]) -> Table:
    """Find the predictions unaided. `marked` are the columns that the file calls its labels."""
    labels = set(truth.label_names)
    if _has_tags(table):
        return table
    if _has_tags(truth.header):
        names = _unexplained(table, truth)
        ends = Counter(n.removesuffix(end) for n in names for end in labels if n.endswith(end))
        most = max(ends.values(), default=0)
        # "football" beside "ball" is another tag, but "pred_ball" is another set of columns.
        prefixes = [p for p in ends if ends[p] == most and (most > 1 or not p[-1:].isalnum())]
    else:
        families = _families(table, truth)
        prefixes = [p for p in families if p not in PREFIXES.values()]
        prefixes = [p for p in prefixes if _are_labels(table, families[p])] or prefixes
    prefix = _only_prefix([p for p in prefixes if p not in PREFIXES.values()], table)
    if not prefix and labels & set(marked) and (prefix is not None or _has_tags(truth.header)):
        others = set(truth.feature_names)
        names = [name for name in table.positions if name in labels or name in marked]
        return replace(table, labels=tuple(name for name in names if name not in others))
    if prefix is None and not labels & set(table.positions):
        return replace(table, labels=_only_false_tags(table, truth, marked) or None)
    named = _with_labels_named(table, truth, prefix or "", "")
    if _has_tags(truth.header):
        return named
    return replace(
        named, labels=(*(named.labels or ()), *_further_labels(named, truth, prefix or ""))
    )


def _only_false_tags(table: Table, truth: Dataset, marked: list[str]) -> tuple[str, ...]:
    """Name the labels of a model that knew none of the true tags. `oak_pred` shows that it did."""
    if not _has_tags(truth.header):
        return ()
    names = marked or _unexplained(table, truth)
    tags = "|".join(map(re.escape, truth.label_names))
    is_named = re.search(rf"(?i)(?<![^\W_])({tags})(?![^\W_])", " ".join(names))
    return () if is_named else tuple(names)


def _further_labels(table: Table, truth: Dataset, prefix: str) -> list[str]:
    """Name the columns that may be labels which the truth lacks, rather than features or IDs."""
    known = {*truth.label_names, *truth.feature_names, *truth.header.read_notes.dropped, ROW}
    names = [
        name
        for name, column in table.positions.items()
        if name.startswith(prefix) and not name.startswith(tuple(PREFIXES.values()))
        if known.isdisjoint([name, name.removeprefix(prefix)])
        if not (table.attributes[column].is_text or is_id_name(name))
    ]
    return names if all(_is_binary(table, name) for name in names) else []


def _unexplained(table: Table, truth: Dataset) -> list[str]:
    """Name the columns of 0 and 1 that are not among the truth's other columns."""
    others = {*truth.feature_names, *truth.header.read_notes.dropped, ROW} - {*truth.label_names}
    return [name for name in table.positions if name not in others and _is_binary(table, name)]


def _is_binary(table: Table, name: str) -> bool:
    attribute = table.attributes[column := table.positions[name]]
    return not attribute.is_text and len(attribute.values) <= 2 and _are_labels(table, [column])


def _stems(truth: Dataset) -> list[str]:
    """The labels' names, without a word that calls them all the truth, as in `true_oak`."""
    stems = [_TRUE.sub("", name) for name in truth.label_names]
    return truth.label_names if set(stems) & set(truth.label_names) else stems


def _with_labels_named(table: Table, truth: Dataset, before: str, after: str) -> Table:
    """Take for labels the columns that have these words around a label's name."""
    names = {before + name + after: name for name in truth.label_names}
    if not names.keys() & table.positions.keys():
        stems = zip(_stems(truth), truth.label_names, strict=True)
        names = {before + stem + after: name for stem, name in stems}
    if _has_tags(truth.header):
        # A file that holds the truth too has the predicted columns among the truth's features.
        holds_both = names.keys() & truth.feature_names
        free = table.positions if holds_both else _unexplained(table, truth)
        tags = {
            name: name.removeprefix(before).removesuffix(after)
            for name in free
            if name.startswith(before) and name.endswith(after) and _is_binary(table, name)
        }
        graded = {prefix + name for prefix in PREFIXES.values() for name in tags}
        names = _as_labels({n: tag for n, tag in tags.items() if n not in graded}, truth) | names
    return _with_labels_from(table, {n: names[n] for n in table.positions if n in names})


def _with_labels_from(table: Table, names: dict[str, str]) -> Table:
    """Rename these columns, in place of any that have the new names, and make them the labels."""
    table = table.without(set(names.values()) - names.keys()).renamed(names)
    return replace(table, labels=tuple(names.values()))


def _with_labels_of(table: Table, truth: Dataset) -> Table:
    """Keep the truth's own columns. Tags that the table does not show are not predicted."""
    labels = set(truth.label_names)
    strangers = [name for name in table.labels or () if name not in labels]
    if used := [
        name for name in strangers if set(table.column_as_text(table.positions[name])) - {"0"}
    ]:
        raise DataError(
            f"{table.origin}: it seems to predict {listed(used)}, but the true labels are only "
            f"{listed(truth.label_names)}. Remove those columns, or choose: in `score`, "
            + Notice.naming(
                "{columns='*'} counts them as false alarms, and {prefix=''} leaves them out. Put "
                "any prefix of the columns between the quotes"
            )
        )
    lacking = [name for name in truth.label_names if name not in table.positions]
    if table.labels and lacking and not (_has_tags(truth.header) or _has_tags(table)):
        raise DataError(
            f"{table.origin}: it lacks {listed(lacking)}{nearest_hint(lacking[0], table.positions)}"
            + Notice.naming(
                ". If they were never predicted, {columns='*'} of `score` counts them as misses"
            )
        )
    table = table.without(set(table.positions) - {*labels, *truth.feature_names, ROW})
    if table.labels and not _has_tags(table):
        table = table.extended(map(Attribute, lacking), np.zeros((len(table), len(lacking))))
    return table if _has_tags(table) else replace(table, labels=tuple(truth.label_names))


def _check_not_the_truth(table: Table, guessed: Dataset, truth: Dataset) -> None:
    """Refuse labels that are the true ones, if the predictions may well be elsewhere."""
    occurring = (truth.Y == 1).any(axis=0)
    position = {name: label for label, name in enumerate(guessed.label_names)}
    order = [position[name] for name in truth.label_names]
    true = truth.Y[:, occurring]
    if not np.array_equal(guessed.Y[:, order][:, occurring], true, equal_nan=True):
        return
    start = f"{table.origin}: the labels that were read from it are the true ones"
    tags = truth.header.read_notes.tag_column
    own = Option("columns", repr(tags)) if tags in table.positions else Option("prefix", "''")
    stems = list(compress(_stems(truth), occurring))
    if others := _other_labels(table, stems, true) or _other_tags(table, stems, tags):
        cause = ", and it has other columns that look like predictions. Remove one or the other"
        choices = Notice(", or choose: ", others, " scores those, and ", own, " these")
        raise DataError(Notice(start, cause, choices))
    if truth.source and file_identity(truth.source) == file_identity(Path(table.origin)):
        cause = Notice.naming(
            ", as it is the same file. Give the file of predictions, or say with {prefix} or "
            "{columns} which of its columns they are; "
        )
        raise DataError(Notice(start, cause, own, " scores the truth against itself"))


def _other_labels(table: Table, stems: list[str], true: Floats) -> Option | None:
    """Return the option that picks a column of 0 and 1 for each label, if those are not `true`."""
    for name in table.positions if stems else ():
        before, found, after = name.rpartition(stems[0])
        names = [before + stem + after for stem in stems]
        if found and all(each in table.positions and _is_binary(table, each) for each in names):
            cells = table.dense_columns([table.positions[each] for each in names])
            is_same = np.array_equal(cells == 1, true == 1) or np.array_equal(cells == 0, true == 1)
            if not is_same:  # nominal values may be declared in either order
                pattern = Option("columns", repr(f"{before}*{after}"))
                return pattern if after else Option("prefix", repr(before))
    return None


def _other_tags(table: Table, stems: list[str], tag_column: str | None) -> Option | None:
    """Return the option that picks a further column in which most cells list true tags."""
    for name, column in table.positions.items():
        attribute = table.attributes[column]
        if name not in (tag_column, *stems) and (attribute.is_text or attribute.values):
            cells = set(table.text[name] if attribute.is_text else attribute.values)
            cells -= {None, "", "0", "1"}
            lists = [re.split(r"\s*[,;|\[\]'\"]\s*", cell) for cell in cells]
            if 2 * sum(not set(stems).isdisjoint(each) for each in lists) > len(lists):
                return Option("columns", repr(name))
    return None


def _named_scores(
    path: Path,
    truth: Dataset,
    truth_name: str,
    kind: str,
    predictions: Dataset | None,
) -> tuple[Floats, list[str]]:
    """The scores in a file, in the truth's label order, and any doubts about their rows.

    They may stand beside other columns, as in a file from `write_predictions`. A true tag that
    has no column, and is not among the `predictions` either, ranks last.
    """
    table, is_arff = _read(path, truth)
    unseen = []
    if _has_tags(truth.header) and predictions is not None:
        predicted = set(compress(predictions.label_names, (predictions.Y == 1).any(axis=0)))
        unseen = _without_columns(table, truth, predicted, PREFIXES[kind])
    has_labels = _is_copy(path, truth) or _is_copy(path, predictions)
    seen = truth.without(unseen) if unseen else truth
    families = _families(table, seen, among_features=_is_copy(path, truth))
    if is_arff and not any(families) and not has_labels:
        _check_length(path, len(table), truth, truth_name)
        values, doubts = scores_in(table, path, seen, truth_name)
    else:
        prefix = _graded_prefix(table, families, kind, seen, has_labels)
        table = _with_labels_at(table, seen, prefix or "", families)
        is_checked = _check_ids(table, seen, truth_name)
        table = table.without(set(table.positions) - set(seen.label_names))
        values, doubts = scores_in(table, path, seen, truth_name)
        doubts = [] if is_checked else doubts
    last = np.minimum(values.min(axis=1) - 1, -1) if kind == "scores" else np.zeros(len(values))
    position = {name: label for label, name in enumerate(seen.label_names)}
    order = [position.get(name, -1) for name in truth.label_names]
    return np.column_stack([values, last])[:, order], doubts


def _is_copy(path: Path, data: Dataset | None) -> bool:
    """Whether this is the file that the data came from, or has the same bytes."""
    if data is None or data.source is None or not data.source.is_file():
        return False
    return filecmp.cmp(data.source, path, shallow=False)


def _without_columns(table: Table, truth: Dataset, predicted: set[str], usual: str) -> list[str]:
    """List the tags that have no scores, under the prefix that most have, and are not predicted."""
    names = truth.label_names
    ends = Counter(n.removesuffix(end) for n in table.positions for end in names if n.endswith(end))
    if not ends:
        return []
    prefix = max(ends, key=lambda p: (ends[p], p == usual, -len(p)))
    return [n for n in names if prefix + n not in table.positions and n not in predicted]


def _scored_labels(path: Path, truth: Dataset) -> list[str]:
    """Name the labels of a file of scores, where they can be told from its other columns."""
    table, is_arff = _read(path, truth)
    for prefix in [*PREFIXES.values(), *([""] if is_arff and is_scores_file(path) else [])]:
        names = [name.removeprefix(prefix) for name in table.positions if name.startswith(prefix)]
        if set(names) & set(truth.label_names):
            return names
    return []


def _graded_prefix(
    table: Table, families: dict[str, list[int]], kind: str, truth: Dataset, has_labels: bool
) -> str | None:
    """Choose the columns of scores. In a file that `has_labels`, those of 0 and 1 are not."""
    if PREFIXES[kind] in families:
        return PREFIXES[kind]
    others = [p for p in families if p not in PREFIXES.values()]
    graded = [p for p in others if not _are_labels(table, families[p])]
    if families and not graded and (has_labels or len(families) > 1 or ROW in table.positions):
        raise DataError(
            f"{table.origin} has no {kind}, such as {PREFIXES[kind]}{truth.label_names[0]}. "
            "Labels of 0 and 1 cannot stand in for them; "
            + Notice(Option(kind), " of `predict` writes them")
        )
    return _only_prefix(graded or others, table)


def _read(path: Path, truth: Dataset, tags: str | None = None) -> tuple[Table, bool]:
    """Read a file's columns. One that is a label but for letter case gets the label's name."""
    entry, labels = format_to_read(path), truth.label_names
    has_numbers = any(parse_number(name) is not None for name in labels)
    options = ReadRequest(labels=truth.header, tags=tags, heading=has_numbers or None)
    table = entry.read(path, options)
    known = {*labels, *truth.feature_names}
    lacking = {folded(name): name for name in labels if name not in table.positions}
    twins = {n: lacking[folded(n)] for n in table.positions.keys() - known if folded(n) in lacking}
    if twins and len(set(twins.values())) == len(twins) and not _has_tags(truth.header):
        table = replace(_with_labels_from(table, twins), labels=table.labels)
    return table, entry.name == "arff"


def _families(
    table: Table, truth: Dataset, *, among_features: bool = False
) -> dict[str, list[int]]:
    """Find each prefix under which every label has a column."""
    labels, features = truth.label_names, set(() if among_features else truth.feature_names)
    columns = {name: column for name, column in table.positions.items() if name not in features}
    prefixes = [
        name.removesuffix(labels[0]) for name in columns if labels and name.endswith(labels[0])
    ]
    return {
        prefix: [columns[prefix + label] for label in labels]
        for prefix in prefixes
        if all(prefix + label in columns for label in labels)
        if not prefix or not {prefix + label for label in labels} & set(labels)
    }


def _are_labels(table: Table, columns: list[int]) -> bool:
    numeric = [column for column in columns if table.attributes[column].kind == "numeric"]
    return first_bad_label(abs(table.dense_columns(numeric))) is None


def _only_prefix(prefixes: list[str], table: Table) -> str | None:
    if len(prefixes) > 1:
        raise DataError(
            f"{table.origin}: it has a column for every label under each of the prefixes "
            f"{listed(prefixes, 5)}; " + Notice.naming("say with {prefix} which to take")
        )
    return prefixes[0] if prefixes else None


def _with_labels_at(
    table: Table, truth: Dataset, prefix: str, families: dict[str, list[int]]
) -> Table:
    """Give the columns of this prefix the labels' names."""
    if prefix and prefix not in families:
        absent = [
            prefix + name for name in truth.label_names if prefix + name not in table.positions
        ]
        raise DataError(f"{table.origin}: there is no column {listed(absent or [prefix])}")
    return _with_labels_from(table, {prefix + name: name for name in truth.label_names})


def _check_ids(table: Table, truth: Dataset, truth_name: str) -> bool:
    """Refuse rows whose IDs are not the truth's, and tell whether there were any to check."""
    _check_length(Path(table.origin), len(table), truth, truth_name)
    source, checked = dataset_to_table(truth), False
    for name, column in table.positions.items():
        if name in truth.feature_names:
            ours = source.column_as_text(source.positions[name])
        elif name == ROW and name not in source.positions:
            first = "0" not in table.column_as_text(column)
            ours = (np.arange(len(truth)) + first).astype(str).astype(object)
        else:
            continue
        theirs = table.column_as_text(column)
        for row in np.flatnonzero(ours != theirs).tolist():
            a, b = parse_number(str(ours[row])), parse_number(str(theirs[row]))
            if a is None or b is None or abs(a) >= 2**53 or abs(a - b) > 1e-6:  # Weka rounds
                raise DataError(
                    f"{table.where(row)}: {shown(name)} is {shown(str(theirs[row]))}, but "
                    f"{shown(str(ours[row]))} in {truth_name}, so these are not the same rows in "
                    "the same order"
                )
        checked = True
    return checked


def _check_length(path: Path | None, n_rows: int, truth: Dataset, truth_name: str) -> None:
    if n_rows != len(truth):
        raise DataError(f"{path} has {n_rows} rows, but {truth_name} has {len(truth)}")


def _as_predictions(table: Table, path: Path, truth: Dataset) -> Dataset:
    """Take a file's columns for predicted labels, and tell them from scores."""
    try:
        guessed = as_dataset(table, path, data_stem(path), ReadRequest(labels=truth))
    except DataError:
        names = set(truth.label_names)
        columns = [
            column
            for column, attribute in enumerate(table.attributes)
            if attribute.name in names and attribute.kind == "numeric"
        ]
        if columns and (cell := first_bad_label(table.dense_columns(columns))):
            raise DataError(
                f"{table.where(cell[0])}: this looks like a file of scores, but predicted labels "
                + Notice.naming(
                    "are 0 or 1. Give the file of labels here, and this one as {scores}"
                )
            ) from None
        raise
    if {"Y0", "P0"} <= set(guessed.feature_names) and np.isnan(guessed.Y).all():
        raise DataError(
            f"{path} has no labels but MEKA's columns Y0… and P0…, from -x-out-dir. "
            "`compare --split ordered --import` reads such files"
        )
    return guessed


def _in_label_order(guessed: Dataset, truth: Dataset, truth_name: str) -> Floats:
    """The labels of `guessed` in the truth's order. Its features, if any, must be the truth's."""
    _check_length(guessed.source, len(guessed), truth, truth_name)
    for row, label in np.argwhere(np.isnan(guessed.Y))[:1]:
        name = guessed.label_names[label]
        raise DataError(f"{guessed.source}: row {row + 1} has no prediction for {name!r}")
    if difference := _first_difference(guessed, truth):
        raise DataError(
            f"{guessed.source}: row {difference[0] + 1} has another {difference[1]!r} than in "
            f"{truth_name}, so these are not the same rows in the same order"
        )
    positions = {name: label for label, name in enumerate(guessed.label_names)}
    return guessed.Y[:, [positions[name] for name in truth.label_names]]


def _is_same_number(ours: str | None, theirs: str | None) -> bool:
    """Whether two IDs are spellings of one number, as when pandas has saved 7 as 7.0."""
    a, b = parse_number(str(ours)), parse_number(str(theirs))
    return a is not None and a == b and abs(a) < 2**53


def _first_difference(guessed: Dataset, truth: Dataset) -> tuple[int, str] | None:
    for name in sorted(guessed.text.keys() & truth.text.keys()):
        for row in np.flatnonzero(guessed.text[name] != truth.text[name]):
            if not _is_same_number(guessed.text[name][row], truth.text[name][row]):
                return int(row), name
    numbers = [set(each.feature_names) - set(each.text) for each in (guessed, truth)]
    if not numbers[0] & numbers[1]:
        return None
    aligned = guessed.aligned_to(replace(truth.header, text_features=()))
    theirs, ours = (sparse.csr_matrix(each.X) for each in (aligned, truth))
    # Weka writes six decimals, so rows that went through it differ a little.
    rows, columns = (abs(theirs - ours) - 1e-6 * abs(ours) > 1e-6).nonzero()
    return (rows[0], truth.encoded_names[columns[0]]) if rows.size else None


def _checked_probabilities(path: Path, values: Floats, truth: Dataset) -> Floats:
    """The values that were read from `path`, if each is a probability."""
    if cell := first_cell(~is_probability(values)):
        raise DataError(
            f"{path}: {shown(truth.label_names[cell[1]])} in row {cell[0] + 1} is "
            f"{values[cell]:g}, but {PROBABILITY_RULE}"
        )
    return np.clip(values, 0, 1)


def _meka_scores(path: Path, truth: Dataset, truth_name: str) -> Floats | None:
    """The columns P0… of a file whose columns Y0… are the truth; None for any other file."""
    names: list[str] = []
    with suppress(DataError):
        names, values = read_scores(path)
    width = len(names) // 2
    if not names or names != [f"{kind}{label}" for kind in "YP" for label in range(width)]:
        return None
    _check_length(path, len(values), truth, truth_name)
    if width != truth.Y.shape[1]:
        raise DataError(
            f"{path} has {counted(width, 'label')}, but {truth.name} has {truth.Y.shape[1]}"
        )
    for row, _ in np.argwhere((values[:, :width] != truth.Y) & ~np.isnan(truth.Y))[:1]:
        raise DataError(
            f"{path}: row {row + 1} has other true labels, so these are not the same rows in the "
            "same order. MEKA's own folds are those of split 'ordered', unless it was given -R"
        )
    return values[:, width:]
