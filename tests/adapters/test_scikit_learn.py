import pickle

import numpy as np
import pandas as pd
import pytest
from planted import topic_lines
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.utils import estimator_checks, get_tags
from sklearn.utils.validation import check_is_fitted

import wordvane as wv

TEXTS = topic_lines(40, 6_000, seed=5)
TOPICS = [text[:2] for text in TEXTS]


@pytest.mark.slow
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
    with pytest.raises(wv.SettingsError, match="`epochs` does not apply to svd"):
        wv.TextVectorizer(method="svd", epochs=2).fit(TEXTS)
    with pytest.raises(wv.SettingsError, match="`method`, `dim`, `window`, `epochs` and `min_count` do not apply"):
        wv.TextVectorizer(animals, method="cbow").fit(TEXTS)


@pytest.fixture
def shuffled():
    """Row n has the nth word of `animals`. The index is in another order, and one of its labels is there twice."""
    return pd.DataFrame({"text": ["apple", "cat", "dog", "cat"], "row": [2, 0, 1, 0]}, index=[3, 0, 1, 1])


@pytest.mark.parametrize("columns", ["text", ["text"]])
def test_each_row_of_a_shuffled_frame_keeps_its_own_vector(animals, shuffled, columns):
    steps = ColumnTransformer([("words", wv.TextVectorizer(animals), columns)], remainder="passthrough")
    steps.set_output(transform="pandas")
    for result in (steps.fit_transform(shuffled), steps.transform(shuffled)):
        assert result.index.equals(shuffled.index)
        np.testing.assert_array_equal(result.iloc[:, :3], animals.vectors[result.iloc[:, 3]])


@pytest.mark.parametrize("columns", ["text", ["text"]])
def test_pandas_output_has_the_index_and_the_feature_names(animals, shuffled, columns):
    vectorizer = wv.TextVectorizer(animals)
    union = FeatureUnion([("a", clone(vectorizer)), ("b", clone(vectorizer))])
    with config_context(transform_output="pandas"):
        result = vectorizer.fit_transform(shuffled[columns])
        assert union.fit_transform(shuffled[columns]).index.equals(shuffled.index)
    assert result.index.equals(shuffled.index)
    assert list(result.columns) == list(vectorizer.get_feature_names_out()) == [f"textvectorizer{i}" for i in range(3)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "check",
    [
        lambda _, vectorizer: estimator_checks.check_estimator(vectorizer),
        # For a transformer of texts, that skips even these checks, which need no data.
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_estimator_tags_renamed,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_transformers_unfitted,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_scikit_learn_s_checks(check):
    check("TextVectorizer", wv.TextVectorizer())


def test_the_tags_are_those_of_a_text_transformer():
    inputs = get_tags(wv.TextVectorizer()).input_tags
    assert (inputs.string, inputs.two_d_array) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["trained", "given", "file"])
def test_the_checks_that_need_data_hold_with_texts(model, source, tmp_path):
    model.save(tmp_path / "model")
    given = {"trained": {"dim": 8, "threads": 1}, "given": {"model": model}, "file": {"model": tmp_path / "model"}}
    vectorizer = wv.TextVectorizer(weighting="frequency", smoothing=np.float32(0.01), **given[source])
    parameters = vectorizer.get_params()
    with pytest.raises(NotFittedError):
        check_is_fitted(vectorizer)

    assert vectorizer.fit(TEXTS, TOPICS) is vectorizer
    check_is_fitted(vectorizer)
    assert all(value is parameters[name] for name, value in vectorizer.get_params().items())
    assert all(name.endswith("_") for name in vars(vectorizer).keys() - parameters.keys())

    attributes = dict(vars(vectorizer))
    expected = vectorizer.transform(TEXTS)
    assert all(value is attributes[name] for name, value in vars(vectorizer).items())
    np.testing.assert_array_equal(vectorizer.transform(TEXTS[::-7]), expected[::-7])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(vectorizer)).transform(TEXTS), expected)
    for container in (tuple, np.array, pd.Series, pd.DataFrame):
        np.testing.assert_array_equal(clone(vectorizer).fit_transform(container(TEXTS)), expected)
