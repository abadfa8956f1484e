"""Eval Atlas: how NLP papers evaluate generated text.

>>> import evalatlas
>>> atlas = evalatlas.open_store()
>>> adoption = atlas.adoption(venue="ACL", task="Machine Translation")
"""

import os
from typing import TYPE_CHECKING

from extraction.errors import AtlasError, UsageError

if TYPE_CHECKING:
    from evalatlas.atlas import Atlas

__all__ = ["AtlasError", "UsageError", "open_store"]


def open_store(directory: str | os.PathLike[str] | None = None) -> "Atlas":
    """Open the store in ``directory``, or the default one. One that does not exist yet is empty.

    Raises AtlasError if the store is damaged or was written by a newer version.
    """
    # Imported here, since worker processes load this package and need no pandas.
    from evalatlas.atlas import Atlas
    from evalatlas.paths import store_directory

    return Atlas(store_directory(directory))
