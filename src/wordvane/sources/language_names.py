"""The names of widely used languages, which head the columns of a bilingual dictionary."""

import re

from wordvane.sources.table.headings import fold_heading

# By its two-letter code: a language's three-letter codes, and its names in English, in itself and in Chinese.
_NAMES = {
    "ar": "ara arabic العربية 阿拉伯语",
    "cs": "ces czech čeština 捷克语",
    "da": "dan danish dansk 丹麦语",
    "de": "deu ger german deutsch 德语 德文 德語",
    "el": "ell greek ελληνικά 希腊语",
    "en": "eng english 英语 英文 英語",
    "es": "spa spanish español 西班牙语",
    "fa": "fas persian فارسی 波斯语",
    "fi": "fin finnish suomi 芬兰语",
    "fr": "fra fre french français 法语 法文 法語",
    "he": "heb hebrew עברית 希伯来语",
    "hi": "hin hindi हिन्दी 印地语",
    "hu": "hun hungarian magyar 匈牙利语",
    "it": "ita italian italiano 意大利语",
    "ja": "jpn japanese 日本語 日语 日文",
    "ko": "kor korean 한국어 韩语 韩文",
    "nl": "nld dutch nederlands 荷兰语",
    "no": "nor norwegian norsk 挪威语",
    "pl": "pol polish polski 波兰语",
    "pt": "por portuguese português 葡萄牙语",
    "ro": "ron romanian română 罗马尼亚语",
    "ru": "rus russian русский 俄语 俄文",
    "sv": "swe swedish svenska 瑞典语",
    "th": "tha thai ไทย 泰语",
    "tr": "tur turkish türkçe 土耳其语",
    "uk": "ukr ukrainian українська 乌克兰语",
    "vi": "vie vietnamese 越南语",
    "zh": "zho chi chinese 中文 汉语 漢語",
}
_CODES = {name: code for code, names in _NAMES.items() for name in (code, *names.split())}
_QUALIFIED_NAME = re.compile(r"(?P<name>\w+?)([-_][a-z]{2}|[-_]han[st]|[ _](word|term)s?| ?\(.+\))")


def language_of(heading: str) -> str | None:
    """Return the code of the language that a heading such as "de", "zh-CN" or "German word" names; or None."""
    name = fold_heading(heading)
    if qualified := _QUALIFIED_NAME.fullmatch(name):
        name = qualified["name"]
    return _CODES.get(name)
