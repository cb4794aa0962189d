"""The shortcuts for files of very many columns give what the general ways give."""

import gc
import pickle
import re
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from glebridge import GLE, load_model, read_arff, save_model, write_arff
from glebridge.data import Attribute, Attributes, Header
from glebridge.errors import DataError
from glebridge.formats.arff import grammar

NAMES = ["a", "b", "c", "é", "'d e'", '"it\'s"', "''", "'x\\ty'", "f'", "g%", "{", "'h'i", "j,"]
TYPES = ["numeric", "REAL % note", "{0,1}", "{ b, 'a' }", "string", "date yy", "key", "real {1}"]
lines = st.tuples(
    st.sampled_from(["@attribute ", "@ATTRIBUTE\t", " @attribute "]),
    st.sampled_from(NAMES),
    st.sampled_from([" ", " ", ""]),
    st.sampled_from(TYPES[:3]) | st.sampled_from(TYPES),
).map("".join)


@settings(max_examples=150)
@given(st.lists(lines, min_size=2, max_size=4))
def test_a_type_that_was_seen_before_is_read_as_it_was_then(attributes):
    def parsed():
        try:
            return grammar.parse_declarations(["@relation r", *attributes, "@data"], Path("f"))
        except DataError as error:
            return str(error)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grammar, "_PLAIN_ATTRIBUTE", re.compile("(?!)"))
        expected = parsed()
    assert parsed() == expected


def test_fitting_and_applying_never_describe_the_columns_one_by_one(tmp_path, monkeypatch):
    features = "".join(f"@attribute w{column} numeric\n" for column in range(50))
    rows = "".join(f"{{0 {row % 2},{2 + row % 2} 3,{9 + row} 1}}\n" for row in range(20))
    text = (
        f"@relation 'r: -C 2'\n@attribute y {{0,1}}\n@attribute z {{0,1}}\n{features}@data\n{rows}"
    )
    (tmp_path / "a.arff").write_text(text)
    monkeypatch.setattr(
        Header, "encoding", property(lambda _: pytest.fail("it is slow for a million"))
    )
    train = read_arff(tmp_path / "a.arff")
    save_model(tmp_path / "model", GLE().fit(train))
    model = load_model(tmp_path / "model")
    assert model.header_ == train.header == pickle.loads(pickle.dumps(train.header))
    assert model.header_.to_dict(read_notes=True)["attributes"][3:] == [
        f"w{n}" for n in range(1, 50)
    ]
    test = read_arff(tmp_path / "a.arff", like=model.header_)
    write_arff(tmp_path / "b.arff", test.with_labels(model.predict(test)))
    assert (read_arff(tmp_path / "b.arff").X != train.X).nnz == 0


columns = st.lists(
    st.sampled_from([("numeric",), ("string",), ("nominal", "01"), ("nominal", "10"), ("date",)]),
    max_size=4,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data(), columns)
def test_the_quick_comparison_of_columns_is_equality(data, kinds):
    other_kinds = data.draw(st.just(kinds) | st.permutations(kinds) | columns)
    one, other = (
        Attributes(Attribute(name, *kind) for name, kind in zip(names, each, strict=False))
        for names, each in [
            ("abcd", kinds),
            (data.draw(st.sampled_from(["abcd", "abdc"])), other_kinds),
        ]
    )
    assert one.same_as(other) == (tuple(one) == tuple(other))


@pytest.mark.parametrize("is_on", [True, False])
def test_a_failed_header_leaves_the_garbage_collector_as_it_was(is_on):
    (gc.enable if is_on else gc.disable)()
    try:
        with pytest.raises(DataError, match="ends before @data"):
            grammar.parse_declarations(["@relation r", "@attribute a numeric"], Path("a.arff"))
        assert gc.isenabled() is is_on
    finally:
        gc.enable()
