import json
import time

import pandas as pd
import pytest

import wordvane as wv
from wordvane.sources import markup

PAGE = """<!DOCTYPE html>
<html lang="en"><head><title>Grey lake</title><meta charset="utf-8">
<style>p { color: red }</style><script>if (a<b) { run("<p>") }</script></head>
<body><!-- a <b>comment</b> --><![bogus]>
<p class=first>The <b>g</b>rey lake
lies&nbsp;north &amp; east.<br>It is <a href="https://example.org/?a=1&b=2" title="x > y">cold</a>.</p>
<table><tr><td>Caf&eacute;</td><td><ruby>房<rt>fáng</rt>间<rt>jiān</ruby></td></tr></table></body></html>
"""
FEED = """<?xml version="1.0" encoding="UTF-8"?>
<rss><item><title>Grey lake</title><description>&lt;p&gt;The &lt;b&gt;grey&lt;/b&gt; lake lies north&lt;/p&gt;
</description></item><item><description><![CDATA[It is <i>cold</i>]]></description></item></rss>
"""
WIKI = """<doc id="1" url="https://example.org/wiki?curid=1" title="Grey "lake" > all">
Grey lake

The grey lake lies north&lt;br&gt;
</doc>
<doc id="2" url="https://example.org/wiki?curid=2" title="Cold">
It is cold
</doc>
"""
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}Grey lake

2
00:00:03,000 --> 00:00:04,000 X1:40 X2:600
<i>The grey lake</i>
<font color="#fff">lies north</font>
3
00:00:05,000 --> 00:00:06,000
It is cold"""
WEBVTT = """WEBVTT - a film
Kind: captions

NOTE written by
somebody

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 align:start position:0%
<v.loud Anne Lee>Grey lake</v>

00:03.000 --> 00:04.000
The<00:03.200><c.yellow> grey</c> lake
lies&nbsp;north

01:00:05.000 --> 01:00:06.000
It is cold
"""
REVIEWS = '<review id="1">Grey lake</review>\n<review>The grey lake lies north</review>\n<review>It is cold</review>'
WORDS = "<text>\n<s>\n<w>Grey</w>\n<w>lake</w>\n</s><s><w>The</w><w>grey</w><w>lake lies north</w></s>It is cold</text>"
TAGS = "<h1>Grey lake</h1>The grey lake lies north<br /><br />It is <a href='x.html'>cold</a>\n"
SPACED = "<p> grey lake </p>\nthe grey lake lies north <br /> <br /> it is cold\n"
PLAY = '<?xml version="1.0"?><script><l>Grey lake</l><l>The grey lake lies north</l><style>It is cold</style></script>'
WIDGET = """<div
 itemscope class="a"><my-title>Grey lake</my-title>
The grey <svg viewBox="0 0"><path d="M0"/></svg> lake lies north<o:p></o:p>
It is cold &gt;
</div>
"""
UNITS = [["grey", "lake"], ["the", "grey", "lake", "lies", "north"], ["it", "is", "cold"]]
KINDS = [
    (FEED, "XML"),
    (REVIEWS, "XML"),
    (WORDS, "XML"),
    (WIKI, "WikiExtractor's output"),
    (SRT, "SRT subtitles"),
    (WEBVTT, "WebVTT subtitles"),
    (TAGS, "HTML tags"),
    (SPACED, "HTML tags"),
    (PLAY, "XML"),
    (WIDGET, "HTML tags"),
    ("Grey lake\n\n" + SRT.partition("\n\n")[2], "SRT subtitles"),
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "data").write_bytes(content.encode())
        return wv.Corpus.read(tmp_path / "data", **options)

    return read


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("content", "kind"), KINDS, ids=range(len(KINDS)))
def test_markup_is_stripped_and_named_unless_it_is_to_be_kept(read, content, kind, line_end):
    content = content.replace("\n", line_end)
    corpus = read(content)
    assert list(corpus) == UNITS
    assert corpus.summary.notes == (f"Markup was stripped from data ({kind}); `plain=True` keeps it.",)
    assert len(read(content, plain=True)) > len(corpus)
    assert list(wv.Corpus.read([content, content])) == UNITS * 2


def test_a_page_gives_what_a_browser_shows(read):
    shown = ["grey lake", "the grey lake lies north east", "it is cold", "café", "房间"]
    assert list(read(PAGE)) == [line.split() for line in shown]


@pytest.mark.parametrize("content", [PAGE, *dict(KINDS)], ids=range(len(KINDS) + 1))
@pytest.mark.parametrize("size", [1, 7])
def test_it_does_not_matter_where_the_text_is_cut(content, size):
    kind = markup.find_declared_markup(content) or markup.find_tags_in_file(content)
    parts = [content[start : start + size] for start in range(0, len(content), size)]
    assert "".join(markup.strip_file(kind, parts)) == "".join(markup.strip_file(kind, [content]))


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_a_column_is_judged_as_a_whole(read, kind):
    bodies = ["Fine.<br /><br />Warm &amp; dry", "if a<b and c>d, a <unk> or List<T>", "I <3 it &copy=1"] * 3
    rows = [{"title": "On <b>bold</b>" if i == 0 else "Plain", "body": body} for i, body in enumerate(bodies)]
    content = "\n".join(map(json.dumps, rows)) if kind == "json" else pd.DataFrame(rows).to_csv()
    corpus = read(content, column="body", tokenizer="whitespace")
    assert list(corpus)[:4] == [["Fine."], ["Warm", "&", "dry"], bodies[1].split(), bodies[2].split()]
    assert "HTML tags" in " ".join(corpus.summary.notes)
    assert "br" in read(content, column="body", plain=True).words
    assert "b" in read(content, column="title").words


@pytest.mark.parametrize(
    "line",
    [
        "If a < b and b > c, or x<y and y>z, then nothing follows.",
        "Use the <p> tag for a paragraph, and close it with </p>.",
        "A line ends at <br>, and a link is written <a href='x'> in HTML.",
        "<p> is the tag for a paragraph",
        "Write `<b>bold</b>` to stress it.",
        "在网页中，<br>标签用来换行",
        "<s> the <unk> sat on the mat </s>",
        "<bob> did you see <https://example.org> or mail <ann@example.org>?",
        "It returns a Map<String, List<B>> or a vector<T>.",
        "<html> is how a page begins.",
        "Smith & Sons, AT&T; and R&D",
        "He left at 10:30 --> 11:00",
    ],
)
@pytest.mark.parametrize("repeats", [1, 30])
def test_prose_that_has_a_bracket_or_mentions_a_tag_is_left_alone(read, line, repeats):
    for corpus in (read(f"{line}\n" * repeats), wv.Corpus.read([line] * repeats)):
        assert not any("Markup" in note for note in corpus.summary.notes)


def test_a_stray_tag_does_not_make_markup_of_a_book(read):
    assert "br" in read("A plain line of prose\n" * 200 + "One<br>stray\n" * 4).words


def test_items_are_never_markup(read):
    assert read("<b>x</b> <i>y</i>\n" * 5, tokenizer="items").words == ["<b>x</b>", "<i>y</i>"]


def test_what_is_never_closed_hides_no_text(read):
    corpus = read("<p>one</p>\n" * 5 + "two <!-- three\n<script> four <a five\nsix")
    assert {"two", "three", "four", "five", "six"} <= set(corpus.words)


def test_a_file_is_stripped_a_part_at_a_time():
    def parts():
        yield from ["<p>one two</p>\n"] * 3
        raise AssertionError("It read to the end.")

    for kind in ["HTML", "XML", "HTML tags", "WikiExtractor's output"]:
        assert "one two" in next(markup.strip_file(kind, parts()))


@pytest.mark.slow
@pytest.mark.parametrize("opening", ["<a ", "<!-- ", "<script>", "<a b='", "&a", "<a b c d e f "])
def test_time_is_linear_in_what_is_never_closed(opening):
    start = time.process_time()
    markup.strip_texts("HTML tags", [opening * 50_000])
    markup.find_markup_in_texts([opening * 50_000])
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    "frame", ["<DOC>\n<TEXT>\n{}</TEXT>\n</DOC>", '<?xml version="1.0"?><a>{}</a>', "<html><p>{}</p>"]
)
@pytest.mark.parametrize("stray", ["<y and", "<y", "<y <z"])
def test_a_stray_bracket_swallows_no_text(read, frame, stray):
    words = read(frame.format(f"first {stray}\nsecond line,\nthird > fourth\nfifth\n")).words
    assert {"first", "y", "second", "third", "fourth", "fifth"} <= set(words)
    assert not {"doc", "text", "a", "p"} & set(words)


def test_escaped_tags_are_stripped_unless_they_stand_beside_real_ones():
    assert list(wv.Corpus.read(["A lake&lt;ref&gt;See&lt;/ref&gt;"])) == [["a", "lake", "see"]]
    assert list(wv.Corpus.read(["<p>Write &lt;br&gt;</p>"])) == [["write", "br"]]


def test_markup_without_any_text_is_named(read, tmp_path):
    with pytest.raises(wv.InputError, match=r"data has no text once its markup.*attributes.*`plain=True`"):
        read('<?xml version="1.0"?>\n<posts><row Body="Grey lake" /></posts>')
    (tmp_path / "text").write_text("Grey lake")
    assert "no text was left of data" in wv.Corpus.read(tmp_path).summary.notes[-1]
