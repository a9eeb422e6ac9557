"""Language codes as clients spell them, and the languages' English names."""

AUTO = "auto"  # as a source: detect the language
ENGLISH = "en"
CHINESE = "zh"
# LibreTranslate's code. A script is not dropped as a region is: the reader would get the wrong one.
TRADITIONAL_CHINESE = "zt"

_TRADITIONAL_REGIONS = frozenset({"hk", "mo", "tw"})
# Withdrawn ISO codes, LibreTranslate's for Brazilian Portuguese, and DeepL's for Norwegian.
_ALIASES = {"in": "id", "iw": "he", "jw": "jv", "mo": "ro", "nb": "no", "pb": "pt"}

_NAMES_BY_CODE = """
    af Afrikaans, am Amharic, an Aragonese, ar Arabic, as Assamese, az Azerbaijani, ba Bashkir,
    be Belarusian, bg Bulgarian, bn Bengali, bo Tibetan, br Breton, bs Bosnian, ca Catalan,
    cs Czech, cy Welsh, da Danish, de German, dv Dhivehi, dz Dzongkha, el Greek, en English,
    eo Esperanto, es Spanish, et Estonian, eu Basque, fa Persian, fi Finnish, fo Faroese,
    fr French, fy Frisian, ga Irish, gd Scottish Gaelic, gl Galician, gn Guarani, gu Gujarati,
    ha Hausa, he Hebrew, hi Hindi, hr Croatian, ht Haitian Creole, hu Hungarian, hy Armenian,
    id Indonesian, ig Igbo, is Icelandic, it Italian, ja Japanese, jv Javanese, ka Georgian,
    kk Kazakh, km Khmer, kn Kannada, ko Korean, ku Kurdish, ky Kyrgyz, la Latin, lb Luxembourgish,
    lg Ganda, ln Lingala, lo Lao, lt Lithuanian, lv Latvian, mg Malagasy, mi Maori, mk Macedonian,
    ml Malayalam, mn Mongolian, mr Marathi, ms Malay, mt Maltese, my Burmese, ne Nepali, nl Dutch,
    nn Norwegian Nynorsk, no Norwegian, ny Chichewa, oc Occitan, om Oromo, or Odia, pa Punjabi,
    pl Polish, ps Pashto, pt Portuguese, qu Quechua, ro Romanian, ru Russian, rw Kinyarwanda,
    sa Sanskrit, sd Sindhi, se Northern Sami, si Sinhala, sk Slovak, sl Slovenian, sm Samoan,
    sn Shona, so Somali, sq Albanian, sr Serbian, st Sotho, su Sundanese, sv Swedish, sw Swahili,
    ta Tamil, te Telugu, tg Tajik, th Thai, ti Tigrinya, tk Turkmen, tl Tagalog, tn Tswana,
    tr Turkish, ts Tsonga, tt Tatar, ug Uyghur, uk Ukrainian, ur Urdu, uz Uzbek, vi Vietnamese,
    vo Volapük, wa Walloon, wo Wolof, xh Xhosa, yi Yiddish, yo Yoruba, zh Chinese,
    zt Chinese (traditional), zu Zulu,
    ace Acehnese, bcl Central Bikol, crh Crimean Tatar, ext Extremaduran, fuv Nigerian Fulfulde,
    gcf Guadeloupean Creole, gcr Guianese Creole, gom Konkani, gug Paraguayan Guarani, guw Gun,
    kab Kabyle, kik Kikuyu, lij Ligurian, ltg Latgalian, nso Northern Sotho, sdh Southern Kurdish,
    vec Venetian
"""
_NAMES = dict(entry.strip().split(" ", 1) for entry in _NAMES_BY_CODE.split(","))


def normalise_code(code: str) -> str:
    """Drop the letter case and the region: `EN-GB`, `en_us` and `en` are all `en`."""
    language, *subtags = code.strip().lower().replace("_", "-").split("-")
    if language == CHINESE and _is_traditional(subtags):
        return TRADITIONAL_CHINESE
    return _ALIASES.get(language, language)


def language_name(code: str) -> str:
    """The English name, or the code itself for a language that has none here."""
    return _NAMES.get(normalise_code(code), code)


def _is_traditional(subtags: list[str]) -> bool:
    if "hans" in subtags:
        return False
    return "hant" in subtags or not _TRADITIONAL_REGIONS.isdisjoint(subtags)
