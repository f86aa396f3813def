import pickle

import numpy as np
import pandas as pd
import pytest
from planted import topic_lines
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import wordvane as wv

TEXTS = topic_lines(40, 6_000, seed=5)
TOPICS = [text[:2] for text in TEXTS]


def test_a_grid_search_that_trains_on_each_fold():
    grid = {"textvectorizer__dim": [1, 8], "textvectorizer__weighting": ["mean", "frequency"]}
    pipeline = make_pipeline(wv.TextVectorizer(epochs=10, normalize=True, threads=1), LogisticRegression())
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TEXTS, TOPICS)
    assert (search.best_score_, search.best_params_["textvectorizer__dim"]) == (1, 8)
    assert pickle.loads(pickle.dumps(search)).predict(["T2W1, t2w3!"]).tolist() == ["t2"]


def test_a_given_model_is_not_copied_and_may_be_a_file(model, tmp_path):
    model.save(tmp_path / "model")
    assert clone(wv.TextVectorizer(model)).model is model
    for given in (model, tmp_path / "model"):
        np.testing.assert_array_equal(wv.TextVectorizer(given).fit_transform(iter(TEXTS)), model.embed(TEXTS))


def test_frequent_words_weigh_less(animals):
    vectorizer = wv.TextVectorizer(animals, weighting="frequency", smoothing=0.25).fit(["Cat cat, cat dog."])
    expected = np.average(animals.vectors, axis=0, weights=[0.25 / 1, 0.25 / 0.5, 1])
    np.testing.assert_allclose(vectorizer.transform(["cat, dog and apple"])[0], expected, rtol=1e-5)


@pytest.mark.parametrize("columns", ["text", ["text"]])
def test_a_column_of_a_frame_with_missing_values(animals, columns):
    transformer = ColumnTransformer([("words", wv.TextVectorizer(animals), columns)]).set_output(transform="pandas")
    result = transformer.fit_transform(pd.DataFrame({"text": ["cat", None], "stars": [1, 2]}))
    np.testing.assert_array_equal(result, [animals["cat"], [0, 0, 0]])


def test_misuse(animals):
    with pytest.raises(NotFittedError):
        wv.TextVectorizer(animals).transform(["cat"])
    for vectorizer, texts in [(wv.TextVectorizer(animals, dim=5), TEXTS), (wv.TextVectorizer(animals), "one text")]:
        with pytest.raises(wv.SettingsError):
            vectorizer.fit(texts)
