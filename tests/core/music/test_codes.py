import pytest

from deepcuts_core.music.codes import country_code, language_code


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
        ("yue", ["yue", "Cantonese"]),
        ("und", ["und", "Unknown"]),
        ("zxx", ["ZXX", "instrumental"]),
        (None, ["", "xx", "English, Spanish", "en-", "42"]),
    ],
)
def test_a_language_has_one_code_however_it_is_written(code, spellings):
    assert {language_code(text) for text in spellings} == {code}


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
