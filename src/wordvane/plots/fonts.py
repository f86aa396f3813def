"""Finding fonts that have every character of a figure's labels."""

import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fontTools.ttLib import TTFont
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from wordvane.errors import OutputError, SettingsError
from wordvane.text.chinese import has_dense_script

_USUAL = "DejaVu Sans"  # matplotlib's own
_PREFERRED = ("cjksc", "sanssc", "pingfang", "msyh", "notosanscjk", "sourcehansans", "wqy", "notosans", "sans")


def _register(path: str) -> str:
    """matplotlib's list of fonts is a cache, which lacks those that were installed since."""
    if not any(font.fname == path for font in font_manager.fontManager.ttflist):
        font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name


def _installed() -> Iterator[tuple[str, FT2Font]]:
    def order(path: str) -> tuple[bool, int, str]:
        name = Path(path).stem.lower().replace("-", "").replace(" ", "")
        is_styled = any(style in name for style in ("bold", "italic", "oblique", "light", "thin", "black", "mono"))
        return is_styled, next((i for i, part in enumerate(_PREFERRED) if part in name), len(_PREFERRED)), path

    for path in sorted(font_manager.findSystemFonts(), key=order):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        if (
            font.scalable
            and "lastresort" not in font.family_name.lower().replace(" ", "")
            and "Color" not in font.family_name
        ):
            yield path, font


def _named(font: str) -> str:
    """The file of a family's name, or that file itself."""
    found = (
        [font]
        if Path(font).is_file()
        else [one.fname for one in font_manager.fontManager.ttflist if one.name.lower() == font.lower()]
    )
    found = found or [path for path, one in _installed() if one.family_name.lower() == font.lower()]
    try:
        return _register(found[0])
    except (IndexError, OSError, RuntimeError):
        raise SettingsError(f"{font!r} is neither an installed font nor a font's file.") from None


def _lacking(letters: set[str], font: FT2Font) -> set[str]:
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def _file_of(family: str) -> str:
    return str(font_manager.findfont(font_manager.FontProperties(family=[family])))


def _no_font(letter: str, label: str) -> OutputError:
    if has_dense_script(letter):
        advice = "Noto Sans CJK (on Debian or Ubuntu: apt install fonts-noto-cjk)"
    elif unicodedata.category(letter) == "So":
        advice = "Symbola (on Debian or Ubuntu: apt install fonts-symbola)"
    else:
        script = unicodedata.name(letter, "").partition(" ")[0].capitalize()
        advice = f"Noto Sans {script} (on Debian or Ubuntu: apt install fonts-noto-core)"
    return OutputError(
        f"No installed font has {letter!r}, of the label {label!r}. "
        f"Install {advice}, or name a font's file with --font."
    )


def font_settings(labels: Iterable[str], font: str | None) -> dict[str, Any]:
    """matplotlib's settings for a list of fonts, each of which fills in for those before it."""
    labels, families = list(labels), [*([_named(str(font))] if font else []), _USUAL]
    missing = {
        letter for label in labels for letter in label if unicodedata.category(letter) != "Cf" and letter != "\ufe0f"
    }
    for family in families:
        missing = _lacking(missing, FT2Font(_file_of(family)))
    for path, candidate in _installed() if missing else ():
        if (rest := _lacking(missing, candidate)) != missing:
            families.append(_register(path))
            if not (missing := rest):
                break
    for label in labels if missing else ():
        for letter in missing.intersection(label):
            raise _no_font(letter, label)
    # Journals ask for TrueType in a PDF, which fonts with PostScript outlines cannot be.
    with_outlines = (TTFont(_file_of(family), fontNumber=0, lazy=True) for family in families)
    return {"font.family": families, "pdf.fonttype": 42 if all("glyf" in one for one in with_outlines) else 3}
