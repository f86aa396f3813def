import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.tagger import read_tagged
from wordvane.tagger.schemes import spans_of
from wordvane.tagger.scores import score_entities

TOKENS = [["Ann", "Lee", "Bo", "#", '"'], ["#in", "北京"]]
SPANS = [[(0, 2, "PER"), (2, 3, "PER")], [(1, 2, "LOC")]]
BIO = "B-PER I-PER B-PER O O O B-LOC"


def written(tags=BIO, line="{token} {tag}\n", between="\n"):
    tags = iter(tags.split())
    return between.join(
        "".join(line.format(number=i, token=token, tag=next(tags)) for i, token in enumerate(tokens, 1))
        for tokens in TOKENS
    )


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tagged(tmp_path / "file", **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        written(),
        written("I-PER I-PER B-PER O O O I-LOC"),
        written("B-PER E-PER S-PER O O O S-LOC"),
        written("b-PER L-PER U-PER o O O U-LOC"),
        "-DOCSTART- -X- O O\n\n" + written(line="{token} NN I-NP {tag}\n", between="\n-DOCSTART- -X- O O\n\n"),
        "# text = x\n" + written(line="{number}\t{token}\t{tag}\t-\n", between="\n# sent_id = 2\n"),
        written(line="{token}\t{tag} \r\n", between="\t\r\n\r\n").encode("utf-16"),
        "word,tag\n" + written(line="{token},{tag}\n", between=",\n").replace('"', '""""'),
        written(line="{tag}  {token}\n"),
        written(line='"{token}"\t"{tag}"\n').replace('"""', '""""'),
        written(line="doc0\t0.{number}\t{token}\t{tag}\tO\n"),
        written(line="{token} {tag} B-NP\n"),
        "Sentence #,Word,POS,Tag\nSentence: 1"
        + written(line=",{token},NN,{tag}\n", between="Sentence: 2").replace('"', '""""'),
        "Tagged by us\t\n\n" + written(line="{token}\t{tag}\n"),
        written(line="{token}\t{tag}\t\n").replace("I-PER\t", "I-PER"),
    ],
    ids=range(15),
)
def test_schemes_and_layouts(read, content):
    assert [sentence[:2] for sentence in read(content)] == list(zip(TOKENS, SPANS, strict=True))


def test_characters_with_their_places_in_words(read):
    assert read("北0\tB-LOC\n京1\tI-LOC\n好0\tO\n50\tO\n") == [(list("北京好5"), [(0, 2, "LOC")], 0)]


def test_documents(read):
    assert [sentence.document for sentence in read("a O\n\nb O\n\n-DOCSTART- O\n\nc O\n")] == [0, 0, 1]
    assert len({sentence.document for sentence in read("a O\n\nb O\n")}) == 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (written().replace("Bo ", ""), {}, "line 3: expected 2 columns, found 1"),
        (written().replace("Bo ", "Bo Li "), {}, "line 3: expected 2 columns, found 3"),
        (written().replace("I-PER", "PER"), {}, "line 2: unknown tag 'PER'"),
        (written(), {"types": ["PER"]}, "line 8: unknown tag 'B-LOC'.*types PER"),
        ("\n-DOCSTART- O\n\n", {}, "is empty"),
        ("Just some prose here.\n", {}, "no column of tags"),
        (written().replace("I-PER", "I-per"), {}, "line 2: .* in two ways"),
        (written().replace("#in O", "#in B_X"), {}, "line 7: unknown tag"),
    ],
    ids=range(8),
)
def test_bad_files(read, content, options, message):
    with pytest.raises(wv.InputError, match=message):
        read(content, **options)


def test_another_column_of_tags(read):
    assert read("a B-X B-Y\n", tag_column=2)[0].spans == [(0, 1, "X")]


@pytest.mark.parametrize(
    ("name", "sentences", "tokens"),
    [
        ("conll2003/eng.testb", 3_453, 46_435),
        ("wnut17/wnut17train.conll", 3_394, 62_730),
        ("weibo/weiboNER_2nd_conll.train", 1_350, 73_778),
        ("uner_zh/zh_gsdsimp-ud-train.iob2", 3_997, 98_616),
    ],
)
@pytest.mark.slow
def test_the_published_sets(data, name, sentences, tokens):
    found = read_tagged(data / "tasks" / "ner" / name)
    assert (len(found), sum(len(sentence.tokens) for sentence in found)) == (sentences, tokens)


TAG = st.sampled_from(["O", "O", *(f"{prefix}-{kind}" for prefix in "BIES" for kind in ("A", "B-C"))])


@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), min_size=1, max_size=5))
@pytest.mark.slow
def test_scores_are_seqevals(sentences):
    from seqeval.metrics import classification_report  # it imports scikit-learn, which is slow

    true, predicted = ([["S-A"]] + [[pair[side] for pair in one] for one in sentences] for side in (0, 1))
    ours = score_entities(map(spans_of, true), map(spans_of, predicted))
    theirs = classification_report(true, predicted, output_dict=True, zero_division=0)
    assert set(theirs) - set(ours.types) == {"micro avg", "macro avg", "weighted avg"}
    for name, score in (ours.types | {"micro avg": ours}).items():
        assert [score.precision, score.recall, score.f1, score.entities] == pytest.approx(list(theirs[name].values()))


@pytest.mark.parametrize("tags", ["B I B O O O B", "b e s o o o s", "I I B O O O I"])
def test_tags_without_a_type_are_one_type(read, tags):
    expected = [[(start, stop, "ENTITY") for start, stop, _ in spans] for spans in SPANS]
    assert [sentence.spans for sentence in read(written(tags))] == expected
    assert read_tagged([(TOKENS[0], tags.split()[:5])])[0].spans == expected[0]


def test_a_tag_that_has_lost_its_type_is_an_error(read):
    with pytest.raises(wv.InputError, match="line 2: of the tags 'B-PER' and 'I', only one has a type"):
        read(written().replace("I-PER", "I"))


def test_places_in_words_are_not_taken_for_entities(read):
    assert read("北 B-LOC B\n京 I-LOC E\n很 O S\n好 O S\n")[0].spans == [(0, 2, "LOC")]


def test_a_space_may_be_a_token(read):
    assert read("北 B-LOC\n  O\n\u3000 O\n好 O\n")[0].tokens == ["北", " ", " ", "好"]


def test_a_column_of_sentences_goes_before_empty_rows(read):
    found = read("sentence_id,word,tag\n1,Ann,B-PER\n\n1,Lee,I-PER\n2,Bo,B-PER\n")
    assert [sentence.tokens for sentence in found] == [["Ann", "Lee"], ["Bo"]]


def test_lists_may_be_printed_into_cells(read):
    assert read("""tags,tokens\n"['B-X', 'O']","['Ann', 'saw']"\n""")[0][:2] == (["Ann", "saw"], [(0, 1, "X")])


def test_a_row_may_be_a_sentence(read):
    tags = [BIO.split()[:5], BIO.split()[5:]]
    rows = [{"id": i, "pos": ["NN"] * len(tags[i]), "tokens": TOKENS[i], "ner_tags": tags[i]} for i in range(2)]
    assert [sentence[:2] for sentence in read("\n".join(map(json.dumps, rows)))] == list(
        zip(TOKENS, SPANS, strict=True)
    )
    with pytest.raises(wv.InputError, match=r"row 1: unknown tag 3.*numbers by their names"):
        read(json.dumps({"tokens": ["Ann", "Lee"], "ner_tags": [3, 4]}))
    with pytest.raises(wv.InputError, match="row 1: expected a list of tokens, and a list of as many tags"):
        read(json.dumps({"tokens": ["Ann", "Lee"], "ner_tags": ["O"]}))
