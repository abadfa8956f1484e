"""Starting the dashboard's server."""

import os
import tomllib
from collections.abc import Iterator
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from evalatlas.paths import BUNDLE, STORE_VARIABLE

LOOPBACK = "127.0.0.1"
READ_ONLY_VARIABLE = "EVALATLAS_READ_ONLY"


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ip_address(address or "").is_loopback
    except ValueError:
        return False


def is_read_only(address: str | None) -> bool:
    setting = os.environ.get(READ_ONLY_VARIABLE)
    return setting != "0" if setting else not is_loopback(address)


def launch(
    store: Path,
    *,
    port: int | None,
    browser: bool,
    address: str = LOOPBACK,
    read_only: bool | None = None,
) -> None:
    """Serves until interrupted, then exits the process."""
    from streamlit.web import cli  # Slow to import, and only two commands need it.

    os.environ[STORE_VARIABLE] = str(store)
    if read_only is not None:
        os.environ[READ_ONLY_VARIABLE] = str(int(read_only))
    settings = dict(_flatten(tomllib.loads((BUNDLE / ".streamlit" / "config.toml").read_text())))
    settings["server.address"] = address
    own_names = [*settings["server.allowedHosts"], address]
    settings["server.allowedHosts"] = own_names if is_loopback(address) else ["*"]
    # Without this, Streamlit asks an outside service for the machine's public address.
    settings["browser.serverAddress"] = "localhost" if address in ("0.0.0.0", "::") else address
    if port:
        settings["server.port"] = port
    if not browser:
        settings["server.headless"] = True
    flags = [
        f"--{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, setting in settings.items()
        for value in (setting if isinstance(setting, list) else [setting])
    ]
    cli.main(["run", str(BUNDLE / "app.py"), *flags], prog_name="streamlit")


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        yield from (
            _flatten(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else [(prefix + name, value)]
        )
