"""Slips get a hint, and every call that reports progress can draw it."""

import inspect
import pickle
import pydoc

import pytest
from public_names import public_objects

import wordvane as wv

MODEL = wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda: MODEL.most_similar("cat", topn=3), "most_similar takes no topn. Did you mean `k`"),
        (lambda: MODEL.most_similar(positive=["cat"]), "`query`"),
        (lambda: MODEL.most_similar("cat", negative=["dog"]), "`minus`"),
        (lambda: MODEL.using(center=True), "`centre`"),
        (lambda: MODEL.embed("cat", normalize_embeddings=True), "`normalize`"),
        (lambda: MODEL.shrink(zzz=1), "It takes words, dim, precision, ngrams"),
        (lambda: wv.recommend(MODEL, [["cat"]], N=3), "`k`"),
        (lambda: wv.train(["a b"], workers=4), "`threads`"),
        (lambda: wv.stability.train(["a b"], vector_size=4), "`dim`"),
        (lambda: wv.update(MODEL, ["a b"], workers=4), "`threads`"),
        (lambda: wv.SkipGram(negative=5), "SkipGram takes no negative. Did you mean `negatives`"),
        (lambda: wv.Corpus.read(["a b"], columns="text"), "`column`"),
    ],
)
def test_a_wrong_keyword_gets_the_right_one(call, hint):
    with pytest.raises(wv.SettingsError, match=hint) as caught:
        call()
    assert isinstance(caught.value, TypeError)


def test_gensims_alpha_is_not_taken_for_gloves():
    with pytest.raises(wv.SettingsError, match=r"only to glove\. Did you mean `lr`"):
        wv.train(["a b"], alpha=0.025)


def test_other_type_errors_pass_unchanged():
    with pytest.raises(TypeError, match="missing 1 required positional argument"):
        MODEL.most_similar(k=3)


@pytest.mark.parametrize(("name", "hint"), [("predict_center", "predict_centre"), ("wv", "the model itself")])
def test_a_wrong_attribute_gets_a_hint_and_is_listed_nowhere(name, hint):
    with pytest.raises(AttributeError, match=hint):
        getattr(MODEL, name)
    assert name not in dir(MODEL) + dir(wv.Embeddings)
    assert "predict_center" not in pydoc.render_doc(wv.Embeddings)


def test_a_public_function_still_pickles_by_its_name():
    assert pickle.loads(pickle.dumps(wv.load)) is wv.load


@pytest.mark.slow
def test_every_call_that_reports_progress_can_draw_a_bar():
    def draws(function):
        is_drawing = function.__code__.co_qualname.startswith("draws_progress.")
        return is_drawing or (hasattr(function, "__wrapped__") and draws(function.__wrapped__))

    functions = {name: getattr(thing, "__func__", thing) for name, thing in public_objects().items()}
    reporting = {
        name: function
        for name, function in functions.items()
        if inspect.isfunction(function) and "progress" in inspect.signature(function).parameters
    }
    assert len(reporting) > 15
    never_report = ("Atoms.vectors_of", "Prototypes.vectors_of")
    assert [name for name, call in reporting.items() if not draws(call) and not name.endswith(never_report)] == []


def test_gensims_classes_get_a_hint():
    with pytest.raises(AttributeError, match=r"wordvane\.gensim\.models\.Word2Vec"):
        _ = wv.Word2Vec
