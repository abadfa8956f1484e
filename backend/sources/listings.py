"""The Anthology's lists of volumes: from the user's files, the store's cache or the web."""

import logging
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from backend.sources.anthology_xml import Volume, parse_volumes
from backend.sources.download import ANTHOLOGY_VARIABLE, Downloader, NotFoundError, anthology_url
from backend.store.manifest import replacing
from extraction.errors import AtlasError, DocumentError

XML_VARIABLE = "EVALATLAS_ANTHOLOGY_XML_URL"
_REPOSITORY = "https://raw.githubusercontent.com/acl-org/acl-anthology/master"
_FOLDER = "listings"
_FRESH_FOR = 24 * 3600
_LOG = logging.getLogger(__name__)


def listing_url(collection: str) -> str:
    """Someone who names a mirror of the papers is not sent to another host for their lists."""
    site = anthology_url() if os.environ.get(ANTHOLOGY_VARIABLE) else _REPOSITORY
    return f"{(os.environ.get(XML_VARIABLE) or f'{site}/data/xml').rstrip('/')}/{collection}.xml"


@dataclass
class Listings:
    """``given`` has the user's own files, by collection. Only ``save`` writes."""

    store: Path
    given: Mapping[str, list[Volume]]
    downloader: Downloader
    refresh: bool = False
    _loaded: dict[str, list[Volume]] = field(default_factory=dict)
    _downloaded: dict[Path, bytes] = field(default_factory=dict)

    def volumes(self, collection: str) -> list[Volume]:
        """Empty if the Anthology has no such collection. Raises AtlasError if nobody can say."""
        if collection not in self._loaded:
            self._loaded[collection] = self.given.get(collection) or self._load(collection)
        return self._loaded[collection]

    def save(self) -> None:
        with suppress(OSError):  # The next run downloads what could not be kept.
            for path, content in self._downloaded.items():
                path.parent.mkdir(exist_ok=True)
                with replacing(path) as draft:
                    draft.write_bytes(content)

    def _load(self, collection: str) -> list[Volume]:
        path, cached = self.store / _FOLDER / f"{collection}.xml", None
        with suppress(OSError, DocumentError):
            cached = parse_volumes(path.read_bytes())
            if not self.refresh and time.time() - path.stat().st_mtime < _FRESH_FOR:
                return cached
        try:
            content = self.downloader.get(listing_url(collection))
            volumes = parse_volumes(content)
        except AtlasError as error:
            if cached is not None:
                _LOG.warning("Using the stored list of %s, because %s.", collection, error)
                return cached
            if isinstance(error, NotFoundError):
                return []
            raise AtlasError(
                f"cannot get the list of {collection} ({error}). Try again, or name the"
                " Anthology's XML files with --metadata"
            ) from error
        self._downloaded[path] = content
        return volumes
