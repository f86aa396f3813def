"""Telling evident markup from prose, and stripping it: HTML, XML, WikiExtractor's output and subtitles.

A file of markup nearly always says so in its first line. Without that, as in a table's cells, it takes tags that are
in use, and not just spoken of, in a fair share of the texts.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial
from html.parser import HTMLParser
from typing import Literal

from wordvane.sources import subtitles

# The kinds, as the summary calls them. "HTML tags" are those within text that is otherwise plain, and keeps its lines.
Markup = Literal["HTML", "XML", "WikiExtractor's output", "SRT subtitles", "WebVTT subtitles", "HTML tags"]

_SAMPLE_CHARACTERS = 200_000
_SAMPLE_TEXTS = 2_000
_MIN_SHARE = 0.05  # of texts with tags. Reviews that were typed into a web form have a <br> only now and then.
_MIN_TEXTS = 3  # with tags, unless they are the majority
_MAX_LINE_LENGTH = 1 << 22  # that is held back in order to be stripped in one piece


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Elements that end a paragraph, that end a line, that may stand within a word, and whose content is not text
_BLOCKS = _names(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main menu nav ol p pre section summary table tbody "
    "td tfoot th thead title tr ul"
)
_LINES = _names("br option")
_INLINE = _names(
    "a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr q rb ruby s samp small span strike strong "
    "sub sup time tt u var wbr"
)
_SOUNDS = _names("rp rt")  # which spell out Chinese characters, above them
_HIDDEN = _SOUNDS | _names("script style")
_HTML_ELEMENTS = _BLOCKS | _LINES | _INLINE | _HIDDEN | _names("button iframe img input label link meta source video")
_TELLING_ELEMENTS = _HTML_ELEMENTS - {"s"}  # corpora for language models mark their sentences with <s>, as a word
# The same for the usual kinds of XML: TEI, news feeds and translation memories
_XML_BLOCKS = _BLOCKS | _names("content description doc document entry item l s seg sentence text")
_XML_INLINE = _INLINE | _names("emph hi")
_XML_WORDS = _names("c pc tok token w")  # often one to a line, and these lines are no units

_NAME = r"[A-Za-z_][\w:.-]*+"
_ATTRIBUTE = rf"""\s++{_NAME}\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_FLAG = rf"\s++{_NAME}"
# An attribute without a value counts only beside one that has one, or else "if a<b and c>d" would hold a tag.
_ATTRIBUTES = rf"(?:(?:{_FLAG}){{0,3}}?{_ATTRIBUTE}(?:{_ATTRIBUTE}|{_FLAG})*+)?+"
_TAG = re.compile(rf"<(?P<slash>/?)(?P<name>{_NAME})(?P<attributes>{_ATTRIBUTES})\s*+/?>")
_CLOSING_TAG = re.compile(rf"</({_NAME})>")
_COMMENT = r"<!--(?:[^<-]|<(?!!--)|-(?!->))*+-->"
_SCRIPT = r"<(?P<code>script|style)\b[^<>]*+>(?:[^<]|<(?!/?(?P=code)\b))*+</(?P=code)\s*>"
_MARKUP_OR_SIGN = re.compile(rf"{_COMMENT}|{_SCRIPT}|{_TAG.pattern}|<|&(?!#?\w{{1,31}};)", re.IGNORECASE)
# A < that opens no tag, as in "if x <y". The parser would take all that follows, up to the next >, for one.
_STRAY_IN_XML = re.compile(rf"<(?!/?{_NAME}{_ATTRIBUTES}\s*+/?>|!--|!\[CDATA\[|![A-Z]|\?\w)")
_STRAY_IN_HTML = re.compile(rf"<(?={_NAME}(?!{_ATTRIBUTES}\s*+/?>|[^<>=\n]*+[>=]|\s*+[^\s<>=]++=))")
_ESCAPE = re.compile(r"&(?:amp|nbsp|lt|gt|#\d{2,6}|#x[\dA-Fa-f]{2,5});|&quot;\w")

_PROLOGUE = rf"\s*+(?:<\?[^<>]*+>\s*+|{_COMMENT}\s*+)*+"
_HTML_START = re.compile(rf"{_PROLOGUE}<(?:!doctype\s+html[^<>]*+>|(?:html|body)\b[^<>]*+>|head>)(?! [a-z])", re.I)
_XML_START = re.compile(rf"\s*+<\?xml\s|{_PROLOGUE}<!DOCTYPE\s+(?!html){_NAME}\s+(?:SYSTEM|PUBLIC|\[)")
_WIKI_START = re.compile(r'\s*+<doc id="[^"\n]*" (?:url|revid|title)="')
_WIKI_LINE = re.compile(r'<doc id="[^\n]*">(?=\n)|</doc>')


def _is_html_tag(tag: re.Match[str], closed_names: Set[str]) -> bool:
    """Return whether a well-formed tag is markup, and not a placeholder such as <unk>, or a type such as List<T>."""
    name = tag["name"]
    return bool(tag["slash"] or tag["attributes"]) or name.lower() in _HTML_ELEMENTS or name in closed_names


def _is_in_use(tag: re.Match[str]) -> bool:
    """Return whether a tag touches the text that it marks. One that is spoken of stands like a word, as <br> does."""
    before = tag.string[max(0, tag.start() - 2) : tag.start()]
    after = tag.string[tag.end() : tag.end() + 2]
    if "`" in before or after.startswith(("标签", "元素", "標籤")):  # as code, or before the Chinese for "tag"
        return False
    follows_space = before != "> " and (not before or before[-1] in " (\"'“‘")
    goes_on = re.match(r"""[,.;:)"'”’]| [^<A-Z]""", after) if before or after else None
    if before[:1] not in ("", ">") and follows_space and not after:
        return False
    return not (follows_space and goes_on)


def _is_one_element(text: str) -> bool:
    """Return whether a text opens with a tag of HTML, and ends by closing it."""
    text = text.strip()
    tag = _TAG.match(text)
    return tag is not None and tag["name"].lower() in _TELLING_ELEMENTS and text.endswith(f"</{tag['name']}>")


def _has_html(text: str) -> bool:
    """Return whether a text uses HTML's escapes, or uses more of its tags than it mentions."""
    if "&" in text and _ESCAPE.search(text):
        return True
    if _is_one_element(text):
        return True
    tags = [tag for tag in _TAG.finditer(text) if tag["name"].lower() in _TELLING_ELEMENTS]
    used = [tag for tag in tags if _is_in_use(tag)]
    # An element such as <b> or <table> that is never closed is more likely a placeholder, or a type's parameter.
    is_complete = any(tag["slash"] or tag["attributes"] or tag["name"].lower() in ("br", "p", "li") for tag in used)
    return is_complete and 2 * len(used) > len(tags)


def _is_xml(text: str) -> bool:
    """Return whether a text that declares nothing is XML: it opens with an element, and its tags close."""
    text = text[:_SAMPLE_CHARACTERS].strip()
    first_tag = _TAG.match(text)
    if not first_tag or first_tag["slash"] or first_tag["name"].lower() in _HTML_ELEMENTS:
        return False
    tags = list(_TAG.finditer(text))
    closed = {tag["name"] for tag in tags if tag["slash"]}
    paired = sum(tag["name"] in closed or tag[0].endswith("/>") for tag in tags)
    is_dense = len(tags) >= _MIN_SHARE * text.count("\n") or tags[-1].end() == len(text)
    is_in_use = bool(first_tag["attributes"]) or _is_in_use(first_tag)
    return bool(closed) and paired >= 0.7 * len(tags) and is_dense and is_in_use


def find_declared_markup(head: str) -> Markup | None:
    """Return the markup that a file announces by how it begins, if any."""
    if _WIKI_START.match(head):
        return "WikiExtractor's output"
    if _HTML_START.match(head):
        return "HTML"
    if _XML_START.match(head) or (head[:100].lstrip().startswith("<") and _is_xml(head)):
        return "XML"
    if subtitles.is_webvtt(head):
        return "WebVTT subtitles"
    return "SRT subtitles" if subtitles.is_srt(head) else None


def _has_html_tags(texts: Sequence[str]) -> bool:
    """Return whether a fair share of the texts, none of which is blank, have tags or escapes."""
    marked = sum(_has_html(text[:_SAMPLE_CHARACTERS]) for text in texts if "<" in text or "&" in text)
    return 2 * marked > len(texts) or marked >= max(_MIN_TEXTS, _MIN_SHARE * len(texts))


def find_tags_in_file(head: str) -> Markup | None:
    """Return "HTML tags" if the lines of a file that declares no markup evidently have some."""
    sample = head[:_SAMPLE_CHARACTERS]
    if "<" not in sample and not ("&" in sample and _ESCAPE.search(sample)):
        return None
    lines = [line for line in sample.split("\n") if line.strip()]
    return "HTML tags" if _is_one_element(head) or _has_html_tags(lines) else None


def find_markup_in_texts(texts: Sequence[str]) -> Markup | None:
    """Return the markup of a table's column, or of a list, given its first texts."""
    sample = [text for text in texts[:: 1 + len(texts) // _SAMPLE_TEXTS] if text.strip()]
    if not sample:
        return None
    first_kind = find_declared_markup(_with_line_feeds(sample[0]))
    if first_kind:
        few = sample[:20]
        if 2 * sum(find_declared_markup(_with_line_feeds(text)) == first_kind for text in few) > len(few):
            return first_kind
    return "HTML tags" if _has_html_tags(sample) else None


def _with_line_feeds(text: str) -> str:
    """Return the text with each kind of line end as a line feed, as a file's text has them."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


class _TextParser(HTMLParser):
    """Collects the text of HTML or XML, with line feeds where its elements part the lines and paragraphs."""

    def __init__(self, markup: Markup) -> None:
        super().__init__(convert_charrefs=True)
        self._is_page = markup == "HTML"
        self._blocks = _XML_BLOCKS if markup == "XML" else _BLOCKS
        self._inline = _XML_INLINE if markup == "XML" else _INLINE
        self._hidden = _SOUNDS if markup == "XML" else _HIDDEN
        if markup == "XML":  # where a <script> may be a play's, and holds elements like any other
            self.CDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]
        self._pieces: list[str] = []
        self._is_hidden = False
        self._keeps_lines = not self._is_page  # in a page, a line feed is only a space, but within <pre>

    def take_text(self) -> str:
        """Return the text that has been found since the last call."""
        text = "".join(self._pieces)
        self._pieces.clear()
        return text

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._part_at(tag, is_start=True)

    def handle_endtag(self, tag: str) -> None:
        self._part_at(tag, is_start=False)

    def _part_at(self, tag: str, *, is_start: bool) -> None:
        """Put in what a tag means for the text: a break, a space or nothing."""
        self._is_hidden = is_start and tag in self._hidden  # any tag ends this, since </rt> may be left out
        if not self._is_page:
            self._keeps_lines = tag not in _XML_WORDS
        elif tag == "pre":
            self._keeps_lines = is_start

        if tag in self._blocks:
            self._pieces.append("\n\n")
        elif tag in _LINES:
            self._pieces.append("\n")
        elif tag not in self._inline and tag not in self._hidden:
            self._pieces.append(" ")

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._part_at(tag, is_start=False)

    def handle_data(self, data: str) -> None:
        if not self._is_hidden:
            self._pieces.append(data if self._keeps_lines else data.replace("\n", " "))

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Pass over a malformed `<![`, as browsers do. Older Pythons fail an assertion there."""
        try:
            return super().parse_marked_section(i, report)
        except AssertionError:
            return self.parse_bogus_comment(i)


def _parse(markup: Markup, parts: Iterable[str]) -> Iterator[str]:
    """Yield the text of one document of HTML or XML, in parts."""
    parser = _TextParser(markup)
    for part in parts:
        parser.feed(part)
        yield parser.take_text()
    parser.close()
    yield parser.take_text()


def _escape_if_text(closed_names: Set[str], match: re.Match[str]) -> str:
    """Return markup as it is, and anything else with its < or & escaped."""
    if match[0] == "&":
        return "&amp;"
    is_code = bool(match["name"]) and match["name"].lower() in ("script", "style")  # that is never closed
    is_text = match[0] == "<" or is_code or (match["name"] and not _is_html_tag(match, closed_names))
    return "&lt;" + match[0][1:] if is_text else match[0]


def _without_tags(text: str) -> str:
    """Strip the tags and escapes in text that is otherwise plain, and leave its other < and & alone."""
    if "<" not in text and "&" not in text:
        return text
    escape = partial(_escape_if_text, set(_CLOSING_TAG.findall(text)))
    stripped = "".join(_parse("HTML tags", [_MARKUP_OR_SIGN.sub(escape, text)]))
    # Beside real tags, escaped ones are meant to be seen. Without any, the markup was escaped as a whole.
    was_escaped = "<" not in text and "<" in stripped
    return _without_tags(stripped) if was_escaped else stripped


def _in_whole_lines(parts: Iterable[str]) -> Iterator[str]:
    """Yield the text in parts that end between lines, and not within a tag."""
    pending = ""
    for part in parts:
        pending += part
        end = pending.rfind("\n") + 1
        if not end and len(pending) > _MAX_LINE_LENGTH:
            end = pending.rfind(" ") + 1 or len(pending)
        unclosed = pending.rfind("<", max(0, end - 1000), end)
        if unclosed > pending.rfind(">", 0, end):
            end = unclosed
        yield pending[:end]
        pending = pending[end:]
    yield pending


def strip_file(markup: Markup, parts: Iterable[str]) -> Iterator[str]:
    """Yield a file's text without its markup. Only a part of it is held at a time."""
    match markup:
        case "HTML":
            return _parse(markup, (_STRAY_IN_HTML.sub("&lt;", lines) for lines in _in_whole_lines(parts)))
        case "XML":  # its text is often HTML in turn, as in a news feed
            escaped = (_STRAY_IN_XML.sub("&lt;", lines) for lines in _in_whole_lines(parts))
            return map(_without_tags, _in_whole_lines(_parse(markup, escaped)))
        case "WikiExtractor's output":  # it escapes the tags that are left in an article, hence the two passes
            articles = (_WIKI_LINE.sub("", lines) for lines in _in_whole_lines(parts))
            return map(_without_tags, map(_without_tags, articles))
        case "SRT subtitles" | "WebVTT subtitles":
            cues = subtitles.spoken_text(_in_whole_lines(parts), is_webvtt=markup == "WebVTT subtitles")
            return map(_without_tags, cues)
        case "HTML tags":
            return map(_without_tags, _in_whole_lines(parts))


def strip_texts(markup: Markup, texts: Iterable[str]) -> list[str]:
    """Return each text without its markup."""
    if markup == "HTML tags":  # a whole page may stand among them
        return [_strip_text("HTML", text) if _HTML_START.match(text) else _without_tags(text) for text in texts]
    return [_strip_text(markup, text) for text in texts]


def _strip_text(markup: Markup, text: str) -> str:
    return "".join(strip_file(markup, [_with_line_feeds(text)]))
