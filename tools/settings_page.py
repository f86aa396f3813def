"""Write docs/settings.md from the settings' own declarations. `make docs` runs it, and a test checks the page."""

from pathlib import Path

import wordvane as wv
from wordvane._util.settings import Setting, settings_of
from wordvane.training.methods import METHODS

PAGE = Path(__file__).parent.parent / "docs" / "settings.md"

INTRODUCTION = """\
<!-- `make docs` writes this page from the declarations in each settings.py. Edit those. -->

# Settings

Each is a keyword in Python, as in `wv.SkipGram(min_count=3)` or `wv.train(text, "skipgram", min_count=3)`, and an
option of the command, as in `--min-count 3`. One that does not apply is an error. The pages on
[word2vec](training.md#settings), [fastText](fasttext.md#settings), and [GloVe and SVD](glove-svd.md) say how a
default is made to suit the corpus.
"""


def row(setting: Setting) -> str:
    name = f"`{setting.name}`"
    if setting.flags:
        name += f" (`{setting.flags[0]}`)"
    return f"| {name} | {setting.allowed} | {setting.shown_default} | {setting.help} |"


def method_sections() -> dict[str, list[str]]:
    """The rows of the methods' settings, by the methods that have them; the most widely shared first."""
    methods_by_row: dict[str, list[str]] = {}
    for name, method in METHODS.items():
        for setting in settings_of(method):
            methods_by_row.setdefault(row(setting), []).append(name)
    sections: dict[str, list[str]] = {}
    for text, names in sorted(methods_by_row.items(), key=lambda entry: -len(entry[1])):
        title = "Every method" if len(names) == len(METHODS) else ", ".join(f"`{name}`" for name in names)
        sections.setdefault(title, []).append(text)
    return sections


def page() -> str:
    sections = method_sections()
    for title, package in {"The tagger": wv.tagger, "Senses": wv.senses, "A Transformer": wv.contextual}.items():
        sections[title] = [row(setting) for setting in settings_of(package.Settings)]
    lines = [INTRODUCTION]
    for title, rows in sections.items():
        lines += [f"## {title}", "", "| Setting | Values | Default | Meaning |", "|---|---|---|---|", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
