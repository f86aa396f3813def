"""The library's messages, in the command's spelling.

A message from the library names a parameter as Python does, between backticks: "Lower `min_count`, or pass `sample=0`."
The command prints that as "Lower --min-count, or pass --sample 0."
"""

import re

# What the command spells in a way that does not follow from Python's spelling.
_IRREGULAR = {
    "corpus.without_last()": "--hold-out",
    "checkpoint=None": "--no-checkpoint",
    "dynamic_window=False": "--fixed-window",
    "k": "--top",
    "only": "--word",
    "tokenizer=wv.Tokenizer(simplify=True)": "--simplify",
    "tokenizer=wv.Tokenizer(segment=True)": "--segment",
}

# Users' own text may have backticks too. A message quotes their words and sentences, as repr does, so quoted text is
# matched in order to be passed over. A parameter must stand alone, which tells it from a part of a file's name.
_CODE_OR_QUOTED = re.compile(
    r"""
    (?<![^\s(])               # after a space or a bracket
    (?: `(?P<code>[^`\n]+)`
      | '(?:[^'\\\n]|\\.)*'
      | "(?:[^"\\\n]|\\.)*"
    )
    (?![^\s.,;:)?])           # before a space or punctuation
    """,
    re.VERBOSE,
)
_PARAMETER = re.compile(r"([a-z][a-z_]*)(?:=(.+))?")


def _as_option(match: re.Match[str]) -> str:
    """Return the option for what stands between backticks, or the same text if that is no parameter."""
    code = match["code"]
    if code is None:
        return match[0]
    if code in _IRREGULAR:
        return _IRREGULAR[code]
    parameter = _PARAMETER.fullmatch(code)
    if not parameter:
        return match[0]
    name, value = parameter.groups()
    option = name.replace("_", "-")
    if value in (None, "True"):
        return f"--{option}"
    if value == "False":
        return f"--no-{option}"
    plain_word = re.fullmatch(r"""["']([\w.:-]+)["']""", value)  # a shell needs no quotes around it
    return f"--{option} {plain_word[1] if plain_word else value}"


def with_options(message: str) -> str:
    """Return the message with its Python parameters spelled as options."""
    return _CODE_OR_QUOTED.sub(_as_option, message)
