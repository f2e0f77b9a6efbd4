"""Fictional catalogues of any size, shaped like the Million Song Dataset (MSD)."""

from deepcuts_cli.demo.fiction.catalogue import ALL_TABLES, write_catalogue

__all__ = ["ALL_TABLES", "write_catalogue"]
