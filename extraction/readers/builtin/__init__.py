"""The reader that needs no server: vocabularies and small logistic regressions."""

from extraction.readers.builtin.reader import BuiltinReader

__all__ = ["BuiltinReader"]
