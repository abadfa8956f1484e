"""The Ollama models that a page can offer."""

from evalatlas.ui import text
from extraction.errors import AtlasError
from extraction.readers.model.ollama_client import installed_models


def offered_models() -> list[str] | None:
    """None once the page has said why there is no server. A page has no --host to advise."""
    try:
        return installed_models()
    except AtlasError as error:
        text.problem(str(error).partition(", or name yours")[0])
        return None
