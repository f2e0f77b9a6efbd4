"""Scripts, close languages and mixed lyrics. The verses were written for these tests."""

from dataclasses import replace
from itertools import chain

import pytest

from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.model import untrained_model
from deepcuts_language.methods.predict import predict

VERSES = {
    "en": "I walked beside the water in the early light/and counted every promise that you could not keep/"
    "the city was still sleeping when the rain came down/and nobody was waiting at the station for me",
    "es": "camino por la calle cuando cae la noche/y pienso en las cosas que nunca me dijiste/"
    "la lluvia sigue cayendo sobre los tejados/y yo me quedo solo delante de tu puerta",
    "ko": "오늘 밤에도 너를 생각하며 길을 걸어/차가운 바람이 내 마음을 스쳐 지나가/"
    "우리가 함께했던 시간들이 그리워서/아무도 없는 거리에서 혼자 울고 있어",
    "ja": "今夜も君のことを思いながら歩いている/冷たい風が僕の心を通り過ぎてゆく/"
    "二人で過ごした時間が懐かしくて/誰もいない街角でひとり泣いていた",
    "zh": "今晚我又想著你走過這條街/冷冷的風輕輕吹過我的心裡/"
    "我們一起度過的時間讓人懷念/在沒有人的街頭獨自流著眼淚",
    "th": "คืนนี้ฉันยังเดินคิดถึงเธออยู่คนเดียว/ลมหนาวพัดผ่านหัวใจของฉันไป/คิดถึงวันเวลาที่เราเคยอยู่ด้วยกัน/ร้องไห้อยู่บนถนนที่ไม่มีใคร",
    "uk": "я йду вулицею коли настає вечір/і думаю про те чого ти не сказала/"
    "дощ тихо падає на дахи нашого міста/а я залишаюся сам біля твоїх дверей",
    "bg": "вървя по улицата когато пада нощта/и мисля за нещата които не ми каза/"
    "дъждът вали тихо върху покривите/а аз оставам сам пред твоята врата",
    "mk": "одам по улицата кога паѓа ноќта/и мислам на работите што не ми ги кажа/"
    "дождот тивко врне врз покривите/а јас останувам сам пред твојата врата",
    "sr": "ходам улицом када падне ноћ/и мислим на ствари које ми ниси рекла/"
    "киша тихо пада по крововима града/а ја остајем сам испред твојих врата",
    "hr": "hodam ulicom kad padne noć/i nitko ne zna gdje si sada/"
    "tisuću zvijezda sja nad gradom/a ja ću uvijek pjevati samo tebi",
}
LINES = {code: verse.split("/") for code, verse in VERSES.items()}


@pytest.fixture(params=["untrained", "trained", "trained on lyrics"])
def model(request):
    if request.param == "untrained":
        return untrained_model()
    trained = request.getfixturevalue("trained_server").training.model
    return replace(trained, weighs_lyrics=request.param == "trained on lyrics")


def sung(model, lines, between="\n"):
    return predict(model, [Song(lyrics=between.join(lines))])[0]


@pytest.mark.parametrize("code", VERSES)
def test_a_verse_gets_its_language_in_any_script(code):
    assert sung(untrained_model(), LINES[code]).language == code


@pytest.mark.parametrize(
    ("code", "title"),
    [
        ("sr", "Волим те највише на свету"),
        ("sr", "Gde si sada lepa devojko, uvek ću da te čekam"),
        ("hr", "Nitko nije kao ti, lijepa moja"),
        ("mk", "Ќе те чекам до крајот"),
        ("zh", "聽見下雨的聲音"),
        ("zh", "听见下雨的声音"),
        ("ja", "東京の長い夢"),
        ("ja", "夜桜恋歌"),
    ],
)
def test_a_title_gets_its_language_in_any_script(code, title):
    assert predict(untrained_model(), [Song(title)])[0].language == code


@pytest.mark.parametrize(
    ("code", "lyrics"),
    [
        ("cy", "Rwy'n cerdded ar hyd y traeth yn y nos ac yn meddwl amdanat ti, mae'r môr yn canu ei gân"),
        ("et", "Ma kõnnin üksi mööda tühja tänavat ja mõtlen sinu peale, öö on pikk ja külm"),
        ("sq", "Natën vonë po mendoj për ty dhe zemra ime po qan, kthehu tek unë dashuria ime"),
        ("kk", "Мен сені сүйемін жаным түнде де күндіз де сені ойлаймын үйге қайтшы жүрегім сені күтеді"),
    ],
)
def test_lyrics_in_a_language_with_no_word_list_are_not_given_to_the_nearest_list(code, lyrics):
    assert sung(untrained_model(), [lyrics]).ranked[0][0] == code


def test_croatian_is_known_by_its_spelling_of_any_word():
    lines = ["noćas sam sanjao more i tvoje oči pune sunca", "vrati se jer bez tebe ne mogu živjeti"]
    assert sung(untrained_model(), lines).language == "hr"


def test_words_that_three_standards_share_are_split_between_them():
    (found,) = predict(untrained_model(), [Song("Volim te više od života")])
    assert (found.language, {code for code, _ in found.ranked[:2]}) == ("und", {"hr", "sr"})


@pytest.mark.parametrize("pair", ["en es", "en ko", "en ja", "en zh", "en th", "en sr", "en hr", "uk bg"])
def test_lyrics_in_two_languages_are_split_in_any_order_and_layout(model, pair):
    one, other = (LINES[code] for code in pair.split())
    for lines in (one + other, other + one, list(chain(*zip(one, other, strict=True)))):
        for between in ("\n", " "):
            shares = dict(sung(model, lines, between).ranked)
            assert shares == pytest.approx(dict.fromkeys(pair.split(), 0.5), abs=0.2)


def test_a_second_language_is_found_after_a_long_opening(model):
    english = [
        *LINES["en"],
        "summer is over now, my friends have all gone home",
        "leaving only shadows behind",
    ]
    english += ["tell me why these empty streets remember your name", "although we never danced here before"]
    spanish = [*LINES["es"], "el verano terminó y mis amigos ya se fueron", "dejando solamente sombras atrás"]
    spanish += ["dime por qué estas plazas vacías recuerdan tu nombre", "aunque jamás bailamos aquí antes"]
    assert dict(sung(model, english + spanish).ranked) == pytest.approx({"en": 0.5, "es": 0.5}, abs=0.15)


@pytest.mark.parametrize("code", ["es", "ja"])
def test_a_short_foreign_hook_leaves_the_main_language_however_often_it_is_sung(model, code):
    hook = ["baby hold me tight"] * 6
    assert sung(model, hook + LINES[code] + hook).language == code
