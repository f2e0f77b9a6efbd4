"""Exportify's headers, which follow the language of its page (`src/i18n/locales` in its source)."""

# One line for each language, with the headers of these columns.
_COLUMNS = (
    "track_id", "title", "artist_id", "artist", "album", "album_artist_id", "album_artist", "release_date",
    "duration_ms", "added_by", "added_at", "genre",
)  # fmt: skip
_LANGUAGES = (
    "Track URI|Track Name|Artist URI(s)|Artist Name(s)|Album Name|Album Artist URI(s)|Album Artist Name(s)|"
    "Album Release Date|Track Duration (ms)|Added By|Added At|Artist Genres",
    "Track-URI|Track-Name|Künstler-URI(s)|Künstlername(n)|Album-Name|Album-Künstler-URI(s)|"
    "Album-Künstlername(n)|Veröffentlichungsdatum des Albums|Track-Dauer (ms)|Hinzugefügt von|Hinzugefügt am|"
    "Künstler-Genres",
    "URI du titre|Nom du titre|URI(s) de l'artiste|Nom(s) de l'artiste|Nom de l'album|"
    "URI(s) de l'artiste de l'album|Nom(s) de l'artiste de l'album|Date de sortie de l'album|"
    "Durée du titre (ms)|Ajouté par|Ajouté le|Genres de l'artiste",
    "URI de la canción|Nombre de la canción|URI(s) del artista|Nombre(s) del artista|Nombre del álbum|"
    "URI(s) del artista del álbum|Nombre(s) del artista del álbum|Fecha de lanzamiento del álbum|"
    "Duración de la canción (ms)|Añadido por|Añadido en|Géneros del artista",
    "URI della traccia|Nome della traccia|URI dell'artista|Nome dell'artista|Nome dell'album|"
    "URI dell'artista dell'album|Nome dell'artista dell'album|Data di rilascio dell'album|"
    "Durata della traccia (ms)|Aggiunto da|Aggiunto il|Generi dell'artista",
    "Nummer URI|Nummernaam|Artiest-URI|Naam van artiest|Naam van album|Artiest-URI van het album|"
    "Naam van artiest op het album|Releasedatum van het album|Nummerduur (ms)|Toegevoegd door|Toegevoegd op|"
    "Genres van de artiest",
    "URI da faixa|Nome da faixa|URI(s) do artista|Nome(s) do artista|Nome do álbum|"
    "URI(s) do artista do álbum|Nome(s) do artista do álbum|Data de lançamento do álbum|"
    "Duração da faixa (ms)|Adicionado por|Adicionado em|Gêneros do artista",
    "Låtens URI|Låtens namn|Artistens URI|Artistens namn|Albumets namn|Albumartistens URI|"
    "Albumartistens namn|Albumets releasedatum|Låtlängd (ms)|Tillagd av|Tillagd vid|Artistens genrer",
    "Parça URI|Parça Adı|Sanatçı URI|Sanatçı Adı|Albüm Adı|Albümdeki Sanatçı URI|Albümdeki Sanatçı Adı|"
    "Albüm Çıkış Tarihi|Parça Süresi (ms)|Ekleyen|Eklenme Tarihi|Sanatçı Türleri",
    "URI κομματιού|Όνομα κομματιού|URI καλλιτέχνη/ων|Όνομα/τα καλλιτέχνη|Όνομα άλμπουμ|"
    "URI καλλιτέχνη/ων άλμπουμ|Όνομα/τα καλλιτέχνη άλμπουμ|Ημερομηνία κυκλοφορίας άλμπουμ|"
    "Διάρκεια κομματιού (ms)|Προστέθηκε από|Προστέθηκε στις|Είδη καλλιτέχνη",
    "トラックURI|トラック名|アーティストURI|アーティスト名|アルバム名|アルバムアーティストURI|"
    "アルバムアーティスト名|アルバム発売日|トラックの長さ（ミリ秒）|追加者|追加日時|アーティストジャンル",
    "曲目 URI|曲目名称|艺人 URI|艺人名称|专辑名称|专辑艺人 URI|专辑艺人名称|专辑发行日期|曲目时长（毫秒）|"
    "添加者|添加时间|艺人流派",
    "曲目 URI|曲目名稱|藝人 URI|藝人名稱|專輯名稱|專輯藝人 URI|專輯藝人名稱|專輯發行日期|曲目長度（毫秒）|"
    "新增者|新增時間|藝人曲風",
    "رابط الأغنية (URI)|اسم الأغنية|روابط الفنانين (URI)|أسماء الفنانين|اسم الألبوم|"
    "روابط فناني الألبوم (URI)|أسماء فناني الألبوم|تاريخ إصدار الألبوم|مدة الأغنية (بالمللي ثانية)|"
    "أضيف بواسطة|أضيف في|أنواع الفنان",
)
HEADERS = dict(zip(_COLUMNS, zip(*(line.split("|") for line in _LANGUAGES), strict=True), strict=True))
