"""The words in folded titles, names, tags and genres that say whether anybody sings."""

import re

_NAMED = r"instrument(?:als?|ales?|ais|aal)|strumentale|инструментал\w*"
_UNSUNG = rf"{_NAMED}|(?:no|without) (?:vocals?|voices?|lyrics|words|singing)|(?:off|non)[ -]?vocals?"
_MARK = rf"\b(?:{_UNSUNG}|instr?|karaoke|backing track)\b|伴奏|纯音乐|純音樂|カラオケ|インスト"
# In brackets or after a dash, since "Too Drunk to Karaoke" is sung.
VERSION = re.compile(rf"(?:[(\[【<~〜]| -)[^()\[\]]{{0,60}}?(?:{_MARK})|\b(?:{_NAMED})(?: version| mix)?$")
# Every ASCII text that VERSION matches holds one of these.
MAY_BE_VERSION = re.compile(r"[(\[<~-]|strument")
# As in "(Instrumental Intro)" or "(Karaoke With Lead Vocal)".
PARTLY_SUNG = re.compile(r"\b(?:with|w/|and|&) (?:\w+ )?vocals?\b|instrumental (?:intro|outro|break)\b")
# What lyrics sites put in place of words.
NO_LYRICS = re.compile(rf"\W*(?:{_UNSUNG}|this song is an instrumental|纯音乐.{{0,8}})\W*")
WORK = re.compile(
    r"\b(?:sonat(?:a|e|ina)|concerto|symphon(?:y|ie)|sinfoni[ae]|nocturne|etude|fugue|toccata|partita|mazurka"
    r"|polonaise|impromptu|scherzo|ou?verture|(?:string|piano) (?:trio|quartet|quintet)|allegro|adagio"
    r"|andante|in [a-g](?:[ -](?:flat|sharp))? (?:major|minor))\b"
)
# Composers who are best known for music without words. A surname that singers share needs its first name.
COMPOSER = re.compile(
    r"\b(?:albeniz|albinoni|bartok|beethoven|boccherini|brahms|bruckner|chopin|corelli|couperin|debussy|dvorak"
    r"|elgar|grieg|haydn|liszt|mendelssohn|mussorgsky|pachelbel|prokofiev|rachmanino(?:v|ff)|rimsky"
    r"|saint-saens|satie|scarlatti|scriabin|shostakovich|sibelius|smetana|stravinsky|tarrega|tchaikovsky"
    r"|telemann|vivaldi|(?:johann sebastian|j\. ?s\.) bach|amadeus mozart|maurice ravel|gustav holst"
    r"|robert schumann|niccolo paganini)\b(?=$|[,;:/]| [&/(-])|^(?:bach|mozart|ravel|holst|paganini)$"
)

UNSUNG_LABEL = re.compile(rf"\b(?:{_UNSUNG})\b")
VOCAL_LABEL = re.compile(
    r"vocal|singer|songwriter|\b(?:voices?|lyrics|sing(?:ing| ?along)?|crooners?|divas?|opera\w*"
    r"|arias?|lied(?:er)?|choral|choirs?|chants?|cantatas?|tenors?$|sopranos?$|a ?cap+el+a"
    r"|spoken|duets?|chanson|female fronted)\b"
)
SUNG_STYLE = re.compile(
    r"pop\b|\b(?:rock|soul|rnb|r&b|rhythm and blues|country|folk|hip[ -]?hop|rap|punk|metal|indie|blues"
    r"|reggae|gospel|schlager|disco|musicals?|oldies|emo|new wave|ballads?|classical crossover"
    r"|celtic|christmas)\b"
)
# Styles, by how surely their music has no words. The first pattern that matches counts.
UNSUNG_STYLES = (
    (
        1.0,
        re.compile(
            r"\b(?:smooth ?jazz|contemporary jazz|(?:free|avant-garde|modal) jazz|(?:hard|post|be)[ -]?bop"
            r"|jazz[ -](?:fusion|rock|piano|guitar|saxophone|trumpet|organ)|solo (?:piano|guitar)|ragtime"
            r"|(?:classical|fingerstyle) (?:piano|guitar)|fingerstyle|guitar virtuoso|chamber music"
            r"|film score|(?:dark|space) ambient|drone|idm|psytrance|goa|minimal techno|berlin school)\b"
            r"|^(?:fusion|score)$"
        ),
    ),
    (
        0.7,
        re.compile(
            r"^(?:(?:contemporary|modern) )?classical$|\b(?:baroque$|ambient|new age|(?:post|math)[ -]rock"
            r"|surf rock|techno|minimal|orchestral|sax(?:ophone)?|trumpet)\b"
        ),
    ),
    (0.5, re.compile(r"\bjazz\b|^(?:piano|violin|cello|harp|flute|organ|soundtrack)$")),
)
