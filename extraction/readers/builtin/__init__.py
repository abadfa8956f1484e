"""The reader that needs no server: vocabularies and small trained models."""

from extraction.readers.builtin.reader import BuiltinReader

__all__ = ["BuiltinReader"]
