"""The words in folded titles that mark a version, a movement, or a title that many works share."""

import re

# Trained language models depend on these two. New words go into the patterns below them.
COMMON_VERSION = re.compile(
    r"\b(?:live|re-?master\w*|version|versao|versione|ver|re-?mix\w*|mix|edit|edition|mono|stereo|demo|acoustic"
    r"|unplugged|instrumental|explicit|clean|amended|bonus|deluxe|single|radio|album|original|extended|dub"
    r"|re-?record\w*|re-?issue\w*|re-?release\w*|anniversary|sessions?|take \d+|(?:ao|en) vivo|en directo)\b"
    r"|^\d{4}$|ライブ"
)
PART = re.compile(r"\b(?:part|pt)\b\.? ?\w+")

_RETIMED = (
    r"(?:(?:super|ultra) )?(?:sped|speed)[ -]?up|(?:(?:super|ultra) )?slowed(?: down)?|nightcore|8d audio"
)
# As in `From "Harbour"`. "Letter (From Home)" names no film.
SOURCE = re.compile(
    r"""\b(?:(?:taken|music|theme) from |from ["']|from [^()\[\]]{0,80}?\b"""
    r"(?:motion picture|film|movie|series|musical|soundtrack|vault)\b)[^()\[\]]*"
)
# For what stands in brackets or after a dash.
VERSION = re.compile(
    rf"{COMMON_VERSION.pattern}|^{SOURCE.pattern}|\b(?:{_RETIMED}|reverb|screwed|bass boosted|rmx|rework\w*"
    r"|vip|a ?cap+el+a|karaoke|stripped|alternat(?:e|ive) take|outtake|rehearsal|soundtrack|ost|edited"
    r"|censored|official (?:audio|(?:music )?video)|lyric video|acustic[oa]|acoustique|akustik|dal vivo"
    r"|rimasterizzat[oa]|bootleg|spotify singles|recorded (?:at|in)|visuali[sz]er"
    r"|en public|en concert|\w*fassung|tv size|off vocal)\b"
    r"|^(?:lyrics|audio|directo)$|リマスター|リミックス|バージョン|现场|現場|伴奏"
)
# A composer's version of a work, which the name of a movement may follow.
WORK_VERSION = re.compile(r"(?:original|revised|\d{4}) version")
# For the end of a title, where most of those words would belong to the song's name.
BARE_VERSION = re.compile(
    r"(?:[ ,:/+&_-]{1,3}(?:(?:\d{4} )?(?:digital(?:ly)? )?re-?master\w*(?: \d{4})?|re-?mix|rmx"
    r"|(?:radio|single|album|original|extended|acoustic|live|instrumental) (?:edit|version|mix)"
    rf"|{_RETIMED}|(?:and |n )?reverb)(?: version| edition)?){{1,4}}$"
)

_TEMPO = (
    r"(?:allegr(?:o|etto)|andant(?:e|ino)|adagi(?:o|etto)|larg(?:o|hetto)|lento|moderato|prest(?:o|issimo)"
    r"|vivace|scherzo|m[ei]nuet(?:to)?|rondo|allemande|courante|sarabande|gigue|gavotte|bourree|fug(?:ue|a)"
    r"|recitativ[eo]|tempo di \w+|sinfonia|toccata|kyrie|sanctus|benedictus|agnus dei)"
)
_MANNER = (
    r"(?:ma|non|troppo|molto|assai|con|brio|moto|e|un|poco|cantabile|maestoso|sostenuto|espressivo|spirito"
    r"|fuoco|vivo|grazioso|tanto|spiritoso|giocoso|agitato|appassionato|quasi|piu|grave|trio|attacca)"
)
_NUMBER = r"(?:\d{1,3}|[ivx]{1,5})"
# What tells the parts of a work apart, even among the words of a version.
MOVEMENT = re.compile(
    rf"{PART.pattern}|(?:^|(?<=: )){_NUMBER}\. [^,;/]*|\b(?:act|scene|movement|mvt|variation)\.? {_NUMBER}\b"
    rf"|\b(?:no|nr|op|var)\. ?\d+|\b\d(?:st|nd|rd|th) (?:movement|mo?v)|\b{_TEMPO}\b|\breprise\b"
    r"|(?<=version: ).+"
)
GENERIC = re.compile(
    rf"[(\[]?(?:{_NUMBER}[.:]? )?(?:(?P<movement>aria|movement"
    rf"|(?:(?:finale|grave)[ ,.:(]+)?{_TEMPO}(?:[ ,.:;()]+(?:{_TEMPO}|{_MANNER}))*)"
    r"|intro(?:duction|duccion|ducao|duzione)?|outro|interlud(?:e|io)|intermission|intermezzo|skit|untitled"
    r"|prelud(?:e|io)|ou?verture|prolog(?:ue)?|epilog(?:ue)?|finale|reprise|instrumental|medley|improvisation"
    r"|(?:hidden |bonus |audio |untitled )?track|(?:main |love |opening |end )?(?:theme|titles?)|opening"
    r"|ending|(?:opening|end|closing) credits|applause|part|chapter|unknown|coda|band intro(?:ductions?)?"
    r"|einleitung|интро|аутро|вступление|piste|pista|titel|traccia|faixa)"
    rf"(?: ?#?(?:no\.? )?{_NUMBER})?[.)\]]?"
)
# Album titles that many artists have used for an album of their own.
GENERIC_ALBUM = re.compile(
    r"(?:the |\d+ )?(?:(?:very )?best(?: of)?|(?:greatest|biggest|super|golden) hits(?: live)?|hits|gold|icon"
    r"|(?:(?:ultimate|platinum|definitive|essential|singles|complete) )?(?:collection|singles)|essentials?"
    r"|anthology|(?:grandes )?exitos|live(?: in concert)?|in concert|(?:ao|en) vivo|(?:mtv )?unplugged"
    r"|acoustic|demos?|ep|single|remixe[sd]|b-sides|rarities|covers|duets|love songs|christmas(?: album)?"
    r"|untitled|self[ -]titled|unknown(?: album)?|non-album tracks?|(?:bbc|peel) sessions?|itunes session"
    rf"|spotify singles|(?:vol(?:ume|\.)? ?)?{_NUMBER})(?:[,:]? (?:vol(?:ume|\.)? ?)?{_NUMBER})?"
)
