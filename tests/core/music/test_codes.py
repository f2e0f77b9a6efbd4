import pytest

from deepcuts_core.music.codes import country_code, equivalent_codes, language_code


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("de", ["de", " DE ", "ger", "deu", "German", "Deutsch"]),
        ("pt-BR", ["pt-br", "PT_BR", "por-BR", "Portuguese (Brazil)"]),
        ("zh-Hant-TW", ["zh-hant-tw"]),
        ("es-419", ["ES-419"]),
        ("en", ["en", "En", "eng", "english"]),
        ("el", ["Greek", "gre", "ell"]),
        ("sw", ["Swahili"]),
        ("he", ["iw"]),
        ("no", ["no", "Norwegian"]),
        ("yue", ["yue", "Cantonese", "zh-yue", "ZH_YUE"]),
        ("yue-Hant-HK", ["zh-yue-hant-hk"]),
        ("zh-Hans", ["zh-cmn-Hans"]),
        ("arz", ["ar-arz"]),
        ("nan", ["zh-min-nan", "zh-nan"]),
        ("nb", ["nb", "nob", "no-bok"]),
        ("en-GB-x-scouse", ["en-gb-x-scouse"]),
        ("und", ["und", "Unknown"]),
        ("zxx", ["ZXX", "instrumental"]),
        (None, ["", "xx", "English, Spanish", "en-", "42", "en-usa", "de-yue", "x-mine", "xx-yue", "n/a"]),
    ],
)
def test_a_language_has_one_code_however_it_is_written(code, spellings):
    assert {language_code(text) for text in spellings} == {code}


@pytest.mark.parametrize(
    "pair",
    ["no nb", "no nn", "zh cmn", "tl fil", "ar arb", "ms zsm", "sh hr", "sh sr", "nb-NO no-NO"],
)
def test_equivalent_codes_match_each_other(pair):
    one, other = pair.split()
    assert (one in equivalent_codes(other), other in equivalent_codes(one)) == (True, True)


@pytest.mark.parametrize(
    "pair", ["zh yue", "cmn yue", "no da", "nb nn", "ms id", "hr sr", "de gsw", "pt-BR pt-PT"]
)
def test_different_languages_do_not_match(pair):
    one, other = pair.split()
    assert (one in equivalent_codes(other), other in equivalent_codes(one)) == (False, False)


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("SE", ["se", "SWE", "sweden"]),
        ("GB", ["UK", "United Kingdom", "gbr"]),
        ("US", ["U.S.A.", "The United States", "United States of America"]),
        ("KR", ["South Korea", "Korea, Republic of"]),
        ("CI", ["Cote d’Ivoire"]),
        ("NA", ["NA", "Namibia"]),
        (None, ["", "ZZ", "Atlantis"]),
    ],
)
def test_a_country_has_one_code_however_it_is_written(code, spellings):
    assert {country_code(text) for text in spellings} == {code}
