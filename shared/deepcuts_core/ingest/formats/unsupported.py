"""Formats that are recognised only to tell the user how to convert them."""

import re
from typing import NoReturn

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.sources import has_type


def is_spreadsheet(file: File) -> bool:
    return file.source.place.suffix in (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def _refuse_spreadsheet(file: File) -> NoReturn:
    raise InvalidArgument(f"{file.source.name} is a spreadsheet. Save each sheet as CSV.")


def _refuse_database(file: File) -> NoReturn:
    raise InvalidArgument(
        f"{file.source.name} is not one of the Million Song Dataset's databases. Save its tables as CSV."
    )


def _is_xml(file: File) -> bool:
    return re.match(r"\s*<(?:[?!]|[^>]*/>|(?s:.*?)</)", file.text.preview) is not None


def _refuse_xml(file: File) -> NoReturn:
    raise InvalidArgument(
        f"{file.source.name} is XML, but not an iTunes or Music library. Convert it to CSV, JSON or M3U."
    )


XML = Reader((), _is_xml, _refuse_xml)
SPREADSHEET = Reader((), is_spreadsheet, _refuse_spreadsheet)
OTHER_DATABASE = Reader((), lambda file: has_type(file.signature, "sqlite"), _refuse_database)
