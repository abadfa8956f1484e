"""The Ollama servers that share a model's calls, and which of them still answer."""

import logging
import os
import random
import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, TypeVar
from urllib.parse import urlsplit

from extraction.errors import ReaderUnavailableError, UsageError

DEFAULT_HOST = "127.0.0.1:11434"
# Seconds after which a server that failed gets another call. Each failure doubles them.
_REST = 300.0
_LOG = logging.getLogger(__name__)

T = TypeVar("T")


def resolve_host(host: str | None) -> str:
    """A base URL from ``host``, else OLLAMA_HOST, in any of the forms that Ollama accepts."""
    written = (host or os.environ.get("OLLAMA_HOST") or DEFAULT_HOST).strip().rstrip("/")
    try:
        url = urlsplit(written if "://" in written else f"http://{written}")
        port = url.port or (None if "://" in written else 11434)
    except ValueError as error:
        raise UsageError(f"{written!r} is not a host such as {DEFAULT_HOST}: {error}") from error
    if url.scheme not in ("http", "https"):
        raise UsageError(f"{written!r} is not a host such as {DEFAULT_HOST}")
    name = url.netloc.removesuffix(f":{url.port}")
    name = "127.0.0.1" if name in ("", "0.0.0.0") else name
    return f"{url.scheme}://{name}{f':{port}' if port else ''}{url.path}"


class Hosts:
    """With no ``names``, the one server of whichever machine makes the call.

    A copy that is sent to another process shares its state with the other copies there.
    """

    def __init__(self, names: Sequence[str] = (), token: str | None = None) -> None:
        self._names = tuple(names)
        self._token = token or uuid.uuid4().hex
        self.urls = tuple(dict.fromkeys(map(resolve_host, self._names or (None,))))
        # Those that have the right build of the model, and those that have kept to a schema.
        self.checked: set[str] = set()
        self.vetted: set[str] = set()
        self._turns = list(self.urls)
        if token:  # A worker cannot see the others' calls, so they must not all start alike.
            random.shuffle(self._turns)
        self._busy: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._back_at: dict[str, float] = {}
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _local_copy, (self._names, self._token)

    def call(self, request: Callable[[str], T]) -> T:
        """Asks the least busy server, then the others. Raises the last one's error if all fail."""
        tried: set[str] = set()
        while True:
            url = self._take(tried)
            try:
                return request(url)
            except ReaderUnavailableError as error:
                tried.add(url)
                if len(tried) == len(self.urls):
                    raise
                self.rest(url, error)
            finally:
                with self._lock:
                    self._busy[url] -= 1

    def rest(self, url: str, error: Exception) -> None:
        with self._lock:
            if not self._failures[url]:
                _LOG.warning("Going on without %s, because %s.", url, error)
            if not self._rests(url):
                self._back_at[url] = time.monotonic() + _REST * 2 ** self._failures[url]
                self._failures[url] += 1
            self.checked.discard(url)
            self.vetted.discard(url)

    def _rests(self, url: str) -> bool:
        return url in self._back_at and time.monotonic() < self._back_at[url]

    def _take(self, tried: set[str]) -> str:
        with self._lock:
            free = (url for url in self._turns if url not in tried)
            url = min(free, key=lambda url: (self._rests(url), self._busy[url]))
            self._turns.sort(key=url.__eq__)
            self._busy[url] += 1
            return url


_COPIES: dict[str, Hosts] = {}


def _local_copy(names: tuple[str, ...], token: str) -> Hosts:
    return _COPIES.setdefault(token, Hosts(names, token))
