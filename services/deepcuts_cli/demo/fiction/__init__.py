"""Fictional catalogues of any size, shaped like the Million Song Dataset (MSD)."""

from deepcuts_cli.demo.fiction.catalogue import write_catalogue

__all__ = ["write_catalogue"]
