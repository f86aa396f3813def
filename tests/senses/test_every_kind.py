"""What prototypes, atoms and the Transformer have in common."""

import numpy as np
import pytest
from planted import ambiguous_lines

import wordvane as wv
from wordvane._io import storage
from wordvane.embeddings.search import normalized

RIVER = "t0w1 t0w2 bank t0w3 t0w4"
OTHER_RIVER = "T0w9, t0w8 t0w7: Bank t0w6!"
MONEY = "t1w1 t1w2 bank t1w3 t1w4"

pytestmark = pytest.mark.slow  # it trains a model of each kind


@pytest.fixture(params=["prototypes", "atoms", "transformer"])
def in_context(request):
    return request.getfixturevalue(request.param)


def reopen(in_context, path):
    return (
        wv.contextual.load(path, device="cpu")
        if isinstance(in_context, wv.contextual.Contextual)
        else wv.senses.load(path)
    )


def test_the_vector_follows_the_sentence(in_context):
    river, other, money = (
        normalized(in_context.vector_in_context("bank", sentence)) for sentence in (RIVER, OTHER_RIVER, MONEY)
    )
    assert river.dtype == np.float32
    assert river @ other > river @ money + 0.05


def test_a_list_of_tokens_is_a_sentence(in_context):
    assert in_context.vector_in_context("bank", RIVER.split()) == pytest.approx(
        in_context.vector_in_context("bank", RIVER)
    )


def test_a_position_tells_two_uses_apart(in_context):
    text = f"{RIVER} {'t0w5 ' * 120}{'t1w5 ' * 120}{MONEY}"
    first, second = (
        normalized(in_context.vector_in_context("bank", text, at)) for at in (text.index("bank"), text.rindex("bank"))
    )
    river = normalized(in_context.vector_in_context("bank", RIVER))
    assert first @ river > second @ river + 0.05
    with pytest.raises(wv.InputError, match="2 times"):
        in_context.vector_in_context("bank", text)


def test_a_word_that_is_absent_or_unknown_is_an_error(in_context):
    with pytest.raises(wv.InputError, match="not in the sentence"):
        in_context.vector_in_context("bank", "t0w1 t0w2")
    with pytest.raises(wv.WordvaneError, match="銀行"):
        in_context.vector_in_context("銀行", "t0w1 銀行")


def test_a_word_alone_has_a_vector(in_context):
    assert np.linalg.norm(in_context.vector_in_context("bank", "bank")) > 0.1


def test_it_saves_and_loads_as_safetensors(in_context, tmp_path):
    from safetensors.numpy import load_file

    in_context.save(path := tmp_path / "saved")
    assert load_file(path)
    assert np.array_equal(
        reopen(in_context, path).vector_in_context("bank", RIVER), in_context.vector_in_context("bank", RIVER)
    )
    mapped = wv.load(path, mmap=True)
    assert type(mapped) is type(in_context)
    assert mapped.vector_in_context("bank", RIVER) == pytest.approx(
        in_context.vector_in_context("bank", RIVER), abs=1e-3
    )
    with pytest.raises(wv.FormatError, match=r"Use it with `wv.(senses|contextual).load`"):
        wv.tagger.load(path)


def test_a_damaged_file_is_named(in_context, tmp_path):
    in_context.save(path := tmp_path / "saved")
    kind = storage.kinds.KINDS[storage.kind_of(path)]
    metadata, arrays = storage.load(path, kind)
    shaped = [name for name in arrays if len(arrays[name]) and not name.startswith("sequence_filter")]
    for name in set(shaped) - {"words", "atoms"}:
        storage.save(broken := tmp_path / "broken", kind, metadata, arrays | {name: arrays[name][:-1]})
        with pytest.raises(wv.FormatError, match="damaged"):
            reopen(in_context, broken)


def test_it_is_scored_beside_the_single_vector(in_context, tmp_path):
    lines = [line for line in ambiguous_lines(1_000, seed=1) if "bank" in line]
    rows = (f"bank,{'river' if 't0' in line else 'money'},{line}" for line in lines)
    (path := tmp_path / "uses.csv").write_text("\n".join(["word,sense,context", *rows]))
    induced, tagged = wv.evaluate(in_context, path).values()
    assert (induced.control, tagged.control) == (0, pytest.approx(np.mean(["t0" in line for line in lines])))
    assert induced.value > 0.3
    assert tagged.value > 0.9


def trained(kind, corpus):
    if kind == "transformer":
        pytest.importorskip("torch")
        settings = wv.contextual.Settings(dim=32, layers=2, window=16, batch=32, epochs=2)
        return wv.contextual.train(corpus, settings, threads=1)
    vectors = wv.train(corpus, wv.SkipGram(dim=20, epochs=10), threads=1)
    return (
        wv.senses.train(corpus, vectors, threads=1) if kind == "prototypes" else wv.senses.learn_atoms(vectors, atoms=4)
    )


@pytest.mark.parametrize("kind", ["prototypes", "atoms", "transformer"])
def test_a_token_may_hold_spaces(kind):
    def titles(line):
        return [f"The {token}" for token in line.split()]

    in_context = trained(kind, wv.Corpus.read(map(titles, ambiguous_lines())))
    sentences = RIVER, "t0w9 t0w8 bank t0w7", MONEY
    first, like, unlike = (
        normalized(in_context.vector_in_context("The bank", titles(sentence))) for sentence in sentences
    )
    assert first @ like > first @ unlike + 0.05
    assert "The bank" in in_context


def test_another_tools_vectors_meet_raw_text(ambiguous_model):
    atoms = wv.senses.learn_atoms(wv.Embeddings(ambiguous_model.words, ambiguous_model.vectors), atoms=4, per_word=2)
    assert atoms.chances("bank", "T1W1, bank (T1W2).")[1] > 0.9


@pytest.mark.parametrize("kind", ["prototypes", "atoms", "transformer"])
def test_chinese_needs_no_spaces(kind):
    topics = [
        "河流湖泊山谷草原森林沙滩",
        "贷款利率存款股票基金债券",
        "足球篮球比赛冠军教练球员",
        "音乐钢琴歌曲舞蹈电影演员",
    ]
    lines = ambiguous_lines(spell=lambda topic, n: topics[topic][n % 6 * 2 :][:2], word="苹果")
    in_context = trained(kind, wv.Corpus.read([line.replace(" ", "") for line in lines]))
    first, like, unlike = (
        normalized(in_context.vector_in_context("苹果", sentence))
        for sentence in ("河流湖泊苹果山谷。", "森林，沙滩苹果草原", "贷款利率苹果存款。")
    )
    assert first @ like > first @ unlike + 0.05
