"""Where things are, in a checkout and in an installed package."""

import os
from pathlib import Path

from platformdirs import user_data_path

from extraction.errors import UsageError

STORE_VARIABLE = "EVALATLAS_STORE"
_PACKAGE = Path(__file__).resolve().parent
IS_CHECKOUT = not (_PACKAGE / "bundled").is_dir()
# Holds app.py, pages/, .streamlit/ and data/.
BUNDLE = _PACKAGE.parent if IS_CHECKOUT else _PACKAGE / "bundled"


def store_directory(given: str | os.PathLike[str] | None = None) -> Path:
    """The given store, else that of $EVALATLAS_STORE, else the default one."""
    if chosen := given or os.environ.get(STORE_VARIABLE):
        try:
            path = Path(os.path.expanduser(chosen)).resolve()  # noqa: PTH111 (never raises)
            str(path).encode()  # Arrow opens only paths that are valid Unicode.
        except (OSError, RuntimeError, ValueError) as error:
            raise UsageError(
                f"{os.fspath(chosen)!a} cannot be a store's folder: {error}"
            ) from error
        return path
    return BUNDLE / "data" / "store" if IS_CHECKOUT else user_data_path("evalatlas") / "store"
