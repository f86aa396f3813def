"""Finding fonts that have every character of a figure's labels."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fontTools.ttLib import TTFont
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from wordvane.errors import OutputError, SettingsError
from wordvane.text.chinese import has_dense_script

_DEFAULT_FAMILY = "DejaVu Sans"  # matplotlib's own
# Parts of the names of fonts' files: those that are tried first, in this order, and those that are tried last.
_PREFERRED_NAMES = ("cjksc", "sanssc", "pingfang", "msyh", "notosanscjk", "sourcehansans", "wqy", "notosans", "sans")
_STYLE_NAMES = ("bold", "italic", "oblique", "light", "thin", "black", "mono")
_EMOJI_SELECTOR = "\ufe0f"
# matplotlib's numbers for the ways to embed a font in a PDF.
_PDF_TRUETYPE = 42
_PDF_TYPE_3 = 3


def font_settings(labels: Iterable[str], font: str | None) -> dict[str, Any]:
    """Return matplotlib's settings for a list of fonts that can draw the labels. Each fills in for those before it.

    The list has the user's `font`, then the default one, and then installed fonts for the characters that those lack.
    """
    labels = list(labels)
    families = [_DEFAULT_FAMILY]
    if font:
        families.insert(0, _register_user_font(str(font)))
    missing = {character for label in labels for character in label if _needs_glyph(character)}
    for family in families:
        missing = _characters_missing_from(FT2Font(_file_of(family)), missing)
    if missing:
        families += _register_fallbacks(missing, labels)

    # Journals ask for TrueType in a PDF, which fonts with PostScript outlines cannot be.
    are_truetype = all("glyf" in TTFont(_file_of(family), fontNumber=0, lazy=True) for family in families)
    return {"font.family": families, "pdf.fonttype": _PDF_TRUETYPE if are_truetype else _PDF_TYPE_3}


def _needs_glyph(character: str) -> bool:
    """Return whether a character is drawn, as joiners and other format characters are not."""
    return unicodedata.category(character) != "Cf" and character != _EMOJI_SELECTOR


def _characters_missing_from(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}


def _file_of(family: str) -> str:
    """Return the path of the font that matplotlib uses for a family."""
    return str(font_manager.findfont(font_manager.FontProperties(family=[family])))


def _register(path: str) -> str:
    """Make sure that matplotlib knows a font's file, and return its family.

    matplotlib's list of fonts is a cache, which lacks those that were installed since it was made.
    """
    if not any(entry.fname == path for entry in font_manager.fontManager.ttflist):
        font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name


def _register_user_font(font: str) -> str:
    """Register the font that the user named by its file or its family, and return its family."""
    if Path(font).is_file():
        paths = [font]
    else:
        paths = [entry.fname for entry in font_manager.fontManager.ttflist if entry.name.lower() == font.lower()]
    if not paths:
        paths = [path for path, installed in _installed_fonts() if installed.family_name.lower() == font.lower()]
    try:
        return _register(paths[0])
    except (IndexError, OSError, RuntimeError):
        raise SettingsError(f"{font!r} is neither an installed font nor a font's file.") from None


def _register_fallbacks(missing: set[str], labels: Sequence[str]) -> list[str]:
    """Register installed fonts until all the missing characters have one, and return their families."""
    families = []
    for path, font in _installed_fonts():
        still_missing = _characters_missing_from(font, missing)
        if still_missing != missing:
            families.append(_register(path))
            missing = still_missing
        if not missing:
            return families
    character, label = next((character, label) for label in labels for character in label if character in missing)
    raise OutputError(
        f"No installed font has {character!r}, of the label {label!r}. "
        f"Install {_font_to_install(character)}, or name a font's file with `font`."
    )


def _font_to_install(character: str) -> str:
    """Return the name of a free font that is likely to have the character, and how to get it."""
    if has_dense_script(character):
        return "Noto Sans CJK (on Debian or Ubuntu: apt install fonts-noto-cjk)"
    if unicodedata.category(character) == "So":  # other symbols, such as emoji
        return "Symbola (on Debian or Ubuntu: apt install fonts-symbola)"
    script = unicodedata.name(character, "").partition(" ")[0].capitalize()
    return f"Noto Sans {script} (on Debian or Ubuntu: apt install fonts-noto-core)"


def _installed_fonts() -> Iterator[tuple[str, FT2Font]]:
    """Yield the path and the font of each installed font that figures can use, the most suitable first."""
    for path in sorted(font_manager.findSystemFonts(), key=_preference):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        # Last Resort has a placeholder for every character, and matplotlib cannot draw colour fonts.
        is_last_resort = "lastresort" in font.family_name.lower().replace(" ", "")
        if font.scalable and not is_last_resort and "Color" not in font.family_name:
            yield path, font


def _preference(path: str) -> tuple[bool, int, str]:
    """Return a key that sorts fonts' files: regular styles first, and among them the preferred names."""
    name = Path(path).stem.lower().replace("-", "").replace(" ", "")
    is_styled = any(style in name for style in _STYLE_NAMES)
    rank = next((rank for rank, part in enumerate(_PREFERRED_NAMES) if part in name), len(_PREFERRED_NAMES))
    return is_styled, rank, path
