"""Learning from string columns."""

from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from toy_data import quick_method

from glebridge import GLE, Dataset, load_model, make_method, save_model
from glebridge.errors import DataError
from glebridge.learners.text import Vocabulary
from glebridge.storage.encoding import Decoder

WORDS = np.array(["goal match", "election vote", "crème brûlée"])


def posts(n_rows, seed):
    rng = np.random.default_rng(seed)
    labels = rng.random((n_rows, 3)) < 0.4
    bodies = [" ".join([*WORDS[row], f"filler{rng.integers(12)}"]) for row in labels]
    frame = pd.DataFrame(labels, columns=["sport", "politics", "food"]).astype(int)
    frame.insert(0, "body", [None, *bodies[1:]])
    frame.insert(0, "length", rng.normal(3000, 500, n_rows))
    return frame


def read(frame):
    return Dataset.from_frame(frame, ["sport", "politics", "food"], text_features=["body"])


@pytest.mark.parametrize("name", ["gle", "clems", "least-cost", "br", "br-kernel", "linear"])
@pytest.mark.parametrize("beside", [["length"], []], ids=["with numbers", "alone"])
def test_text_is_learned_from_and_the_model_stays_plain(name, beside, tmp_path):
    train, test = (read(posts(80, s).drop(columns={"length"} - set(beside))) for s in (0, 1))
    save_model(tmp_path / "m.model", model := quick_method(name).fit(train))
    predicted = load_model(tmp_path / "m.model").predict(test)
    assert np.array_equal(predicted, model.predict(test))
    assert (predicted == test.Y)[1:].mean() > 0.97


def texts(bodies, labels=None):
    labels = np.arange(len(bodies)) % 2 if labels is None else labels
    frame = pd.DataFrame({"body": pd.Series(bodies, dtype=object), "a": labels, "b": 1 - labels})
    return Dataset.from_frame(frame, ["a", "b"], text_features=["body"])


def terms(body):
    """Those of a text of words and signs between spaces, with their weights, by brute force."""
    words = body.split()
    found = [(word, 1) for word in words] + [(f"{a} {b}", 1) for a, b in pairwise(words)]
    for word in words:
        for start, end in combinations(range(len(word) + 1), 2):
            for stars in product({"*", "*" if start else ""}, {"*", "*" if word[end:] else ""}):
                if any(stars) and len(word) > 1 and 2 <= end - start + stars.count("") <= 5:
                    found.append((word[start:end].join(stars), 0.45))
    return Counter(found)


@pytest.mark.parametrize("seed", range(3))
def test_the_features_are_the_tf_idf_of_words_pairs_and_letters(seed):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abé"), size)) for size in rng.integers(1, 9, 40)] + ["?"]
    bodies = [" ".join(rng.choice(words, size)) for size in rng.integers(0, 7, 60)]
    vocabulary = Vocabulary.fit(texts(bodies[:30]), "body")
    n_rows = Counter(term for body in bodies[:30] for term in terms(body))
    kept = {name for (name, _), n in n_rows.items() if n > 1 or name in words}
    assert sorted(vocabulary.words) == sorted(kept)
    expected = pd.DataFrame(0.0, range(60), vocabulary.words)
    for row, body in enumerate(bodies):
        for (name, weight), n in terms(body).items():
            if name in kept:
                idf = 1 + np.log(31 / (1 + n_rows[name, weight]))
                expected.loc[row, name] = weight * (1 + np.log(n)) * idf
    assert vocabulary(texts(bodies)).toarray() == pytest.approx(normalize(expected))


@pytest.mark.parametrize("n_fillers", [3, 300], ids=["short", "long"])
@pytest.mark.parametrize(
    ("keys", "fillers", "space"),
    [
        (["牛奶", "奶牛"], "我们 看见 很多 东西", ""),  # the same characters
        (["ねこ", "こね"], "わたし は みました です", ""),
        (["ข้าว", "ข่าว"], "วันนี้ เรา ชอบ มาก", ""),  # a tone mark apart
        (["काम", "कीम"], "आज हम वहाँ गए", " "),  # a vowel sign apart
        (["கடல்", "குடல்"], "நான் இன்று அங்கே பார்த்தேன்", " "),
    ],
    ids=["Chinese", "Japanese", "Thai", "Hindi", "Tamil"],
)
def test_any_script_is_learned_from(keys, fillers, space, n_fillers):
    rng = np.random.default_rng(0)
    around = rng.choice(fillers.split(), (120, 2, n_fillers))
    bodies = [space.join([*a, keys[row % 2], *b]) for row, (a, b) in enumerate(around)]
    model = make_method("linear", random_state=0).fit(texts(bodies[:80]))
    assert np.array_equal(model.predict(texts(bodies[80:])), texts(bodies[80:]).Y)


def test_spellings_that_look_alike_give_the_same_features():
    vocabulary = Vocabulary.fit(texts(["café straße 12 ❤"] * 2), "body")
    alike = [
        "café straße 12 ❤",
        "CAFE\u0301\u00a0STRASSE\n\uff11\uff12 ❤\ufe0f",
        "\ufeffca\u00adfé\u200bstraße 12❤",
    ]
    X = vocabulary(texts(alike)).toarray()
    assert X.all()
    assert np.array_equal(X, X[[0, 0, 0]])
    assert vocabulary(texts([None, "", "\0\ud800"])).nnz == 0


def test_long_texts_get_words_alone():
    bodies = ["Oil prices rose, again. " * 20, "Wheat prices fell. " * 30]
    words = Vocabulary.fit(texts(bodies), "body").words
    assert sorted(words) == ["again", "fell", "oil", "prices", "rose", "wheat"]


@pytest.mark.parametrize("name", ["boosted", "mlp"])
def test_learners_that_pay_for_each_column_get_words_alone(name):
    assert quick_method(name).fit(texts(["oil prices", "wheat prices"] * 5)).n_features_in_ == 3


def test_a_stored_vocabulary_keeps_its_features():
    bodies = ["दिल दाल, Straße 足球!", "द straße straße", ""]
    released = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True).fit(bodies)
    words = released.get_feature_names_out().tolist()
    stored = {"object": ["vocabulary", {"column": "body", "words": words, "idf": {"array": 0}}, {}]}
    vocabulary = Decoder([released.idf_].__getitem__, None).decode(stored)
    assert vocabulary(texts(bodies)).toarray() == pytest.approx(
        released.transform(bodies).toarray()
    )


def test_new_rows_need_their_text():
    model = make_method("linear").fit(read(posts(30, 0)))
    with pytest.raises(DataError, match="Dataset"):
        model.predict(np.zeros((2, model.n_features_in_)))


def test_a_column_without_words_is_refused():
    with pytest.raises(DataError, match="'body' has no word in any training row"):
        GLE().fit(read(posts(9, 0).assign(body=" ")))
