"""Writes CSV in which users' text stays text when a spreadsheet opens it."""

from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv


def write_csv(table: pa.Table, file: BinaryIO, *, header: bool = True) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = [
        pc.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
        if column.type in (pa.string(), pa.large_string())
        else column
        for column in table.columns
    ]
    csv.write_csv(pa.table(columns, table.column_names), file, csv.WriteOptions(include_header=header))
