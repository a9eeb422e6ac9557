"""Writes the list of languages' own names from CLDR, whose locales take seconds to load.

python scripts/refresh_own_names.py > service/dragoman/text/languages/own_names.txt
"""

from babel import Locale, localedata

_WITHOUT_A_SHORT_CODE = ("ast", "ckb", "fil", "kab", "yue")


def main() -> None:
    codes = localedata.locale_identifiers()
    codes = [code for code in codes if len(code) == 2 or code in _WITHOUT_A_SHORT_CODE]
    names = (Locale.parse(code).get_language_name() for code in codes)
    print("\n".join(sorted({name.casefold() for name in names if name})))


if __name__ == "__main__":
    main()
