"""TOML that a user wrote."""

import tomllib
from typing import Any

from extraction.errors import UsageError


def parse_toml(text: str, origin: object) -> dict[str, Any]:
    """The text's tables, whatever its line ends. Raises UsageError."""
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{origin} is not TOML: {error}") from error
