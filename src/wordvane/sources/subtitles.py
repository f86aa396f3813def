"""Subtitles in SRT and WebVTT, which are cues: a name or number, a line of times, and the lines that are shown."""

import re
from collections.abc import Iterable, Iterator

_TIME = r"(?:\d+:)?\d\d?:\d\d(?:[,.]\d+)?"
_TIMES = re.compile(rf"[ \t]*{_TIME} *--> *{_TIME}")
_SRT_START = re.compile(rf"\s*+(?:\d+[ \t]*\n)?{_TIMES.pattern}")
_SRT_CUE = re.compile(rf"\n\d+[ \t]*\n{_TIMES.pattern}")
_MAX_CREDITS = 500  # characters that may stand above the first cues
_WEBVTT_START = re.compile(r"\s*+WEBVTT(?:[ \t].*)?\n")
# Positions such as {\an8}, and WebVTT's tags for voices, classes and times, which are not well-formed as HTML
_STYLING = re.compile(rf"\{{\\[^{{}}]*\}}|</?(?:v|c|lang)(?:[. ][^<>]*)?>|<[biu]\.[^<>]*>|<{_TIME}>")


def is_srt(head: str) -> bool:
    """Return whether a text begins with a cue, or has two of them below a title or credits."""
    return bool(_SRT_START.match(head)) or len(_SRT_CUE.findall(head, 0, _MAX_CREDITS)) > 1


def is_webvtt(head: str) -> bool:
    """Return whether a text begins with WebVTT's signature, and has a cue."""
    return bool(_WEBVTT_START.match(head)) and "-->" in head


def spoken_text(blocks: Iterable[str], *, is_webvtt: bool) -> Iterator[str]:
    """Yield the text of the cues, each as a paragraph of one line. The blocks must end between lines."""
    lines: list[str] = []  # since the last empty line, or line of times
    is_shown = not is_webvtt  # they are a cue's text, and not a header, a comment or a style sheet
    for block in blocks:
        cues = []
        for line in block.splitlines():
            is_times = bool(_TIMES.match(line))
            if line and not is_times:
                lines.append(line)
                continue
            if is_times and lines and lines[-1].strip("\ufeff \t").isdigit():  # the next cue's number
                lines.pop()
            if is_shown and lines:
                cues.append(_as_paragraph(lines))
            lines = []
            is_shown = is_times or not is_webvtt  # SRT has nothing but cues, though some hold an empty line
        yield "".join(cues)
    if is_shown:
        yield _as_paragraph(lines)


def _as_paragraph(lines: list[str]) -> str:
    """Return a cue's lines as one, since they are broken only to fit the screen."""
    return _STYLING.sub("", " ".join(lines)) + "\n\n"
