"""The library's messages, in the command's spelling.

A message from the library names a parameter as Python does, between backticks: "Lower `min_count`, or pass `sample=0`."
The command prints that as "Lower --min-count, or pass --sample 0."
"""

import re
from collections.abc import Collection

# What the command spells in a way that does not follow from Python's spelling.
_IRREGULAR = {
    "corpus.without_last()": "--hold-out",
    "checkpoint=None": "--no-checkpoint",
    "dynamic_window=False": "--fixed-window",
    "k": "--top",
    "only": "--word",
    "tokenizer=wv.Tokenizer(simplify=True)": "--simplify",
    "tokenizer=wv.Tokenizer(segment=True)": "--segment",
    "tokenizer=wv.Tokenizer(learn_words=False)": "--no-learn-words",
}

# The command that does the job of a function, where a message sends the user to one.
_COMMANDS = {
    "wv.train": "train",
    "wv.load": "similar",
    "wv.Cooccurrence.count": "cooccur count",
    "wv.Cooccurrence.load": "cooccur",
    "wv.tagger.train": "tag train",
    "wv.tagger.load": "tag",
    "wv.senses.train": "senses train",
    "wv.senses.learn_atoms": "senses atoms",
    "wv.senses.load": "senses",
    "wv.stability.train": "stability train",
    "wv.stability.load": "stability",
    "wv.contextual.train": "contextual train",
    "wv.contextual.load": "contextual",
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
    if code in _COMMANDS:
        return f"wordvane {_COMMANDS[code]}"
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


def with_leading_option(message: str, options: Collection[str]) -> str:
    """Return a `SettingsError`'s message with its subject spelled as an option, if it is one of those.

    Such a message begins with the bare name of the argument that is wrong: "x_max must be a number ...".
    """
    name, _, rest = message.partition(" ")
    option = _IRREGULAR.get(name, f"--{name.replace('_', '-')}")
    return f"{option} {rest}" if option in options else message
