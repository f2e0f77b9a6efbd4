"""Catalogues with language labels, and short ways to read and to ask about them."""

import itertools
import tempfile
from functools import cache
from pathlib import Path

from pyarrow import parquet

from deepcuts import Song
from deepcuts_cli.demo.fiction import write_catalogue
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.catalogue.track import table_of

FICTIONAL_LANGUAGES = ["de", "en", "es", "ja", "pt", "sv"]
TITLES = {
    "en": "The night we walked home together",
    "de": "Ich warte auf dich in der Nacht",
    "pt": "Meu coração não quer você",
    "sv": "Jag längtar efter dig och sommaren",
    "ja": "夜の空に消えた",
}
WORDS = {
    "en": "the night with your heart walking through another summer without nothing little",
    "de": "die nacht mit deinem herzen über einen sommer ohne nichts wieder zurück",
    "pt": "uma noite com meu coração você não verão sem saudade também ainda",
}


@cache
def labelled_fiction():
    """1,200 tracks in six languages. Seven in ten have a label."""
    tables = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in write_catalogue(Path(folder), 1200):
            rows = parquet.ParquetFile(Path(folder, f"{name}.parquet")).read().to_pylist()
            tables[name] = [tuple(row.get(column.name) for column in TABLES[name].columns) for row in rows]
    return tables


def phrases(language, count):
    """Distinct titles of three words."""
    every = itertools.permutations(WORDS[language].split(), 3)
    return list(map(" ".join, itertools.islice(every, 0, 17 * count, 17)))


def tracks_in(language, count, *, label=None, title=None, artist=None):
    """Unless told otherwise, each is labelled with its language and has a title and an artist of its own."""
    return [
        (
            f"{language}-{at}",
            phrase if title is None else title,
            phrase.title() if artist is None else artist,
            "",
            "",
            0,
            language if label is None else label,
        )
        for at, phrase in enumerate(phrases(language, count))
    ]


def catalogue_of(tables):
    """With no store and no server."""

    def filled(table, row):
        cells = itertools.zip_longest(table.columns, row)
        return tuple(column.default if cell is None else cell for column, cell in cells)

    whole = {name: [filled(TABLES[name], row) for row in rows] for name, rows in tables.items()}
    return Catalogue.load(pack({name: table_of(TABLES[name], rows) for name, rows in whole.items()}))


def answers(client, *titles, **options):
    response = client.predict_languages([Song(title=title) for title in titles], **options)
    return [prediction.language for prediction in response.predictions]
