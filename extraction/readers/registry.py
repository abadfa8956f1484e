"""The readers that ``--model`` can name."""

from extraction.readers.base import Reader, ReaderOptions
from extraction.readers.builtin import BuiltinReader
from extraction.readers.model.reader import ModelReader

READERS: dict[str, type[Reader]] = {
    "builtin": BuiltinReader,
}


def create_reader(name: str, options: ReaderOptions) -> Reader:
    """The reader of this name: one in READERS, or else an Ollama model.

    Raises ReaderUnavailableError.
    """
    return READERS.get(name, ModelReader).create(name, options)
