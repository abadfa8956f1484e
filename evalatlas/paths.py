"""Where things are, in a checkout and in an installed package."""

import os
from pathlib import Path

from platformdirs import user_data_path

STORE_VARIABLE = "EVALATLAS_STORE"
_PACKAGE = Path(__file__).resolve().parent
IMPORT_ROOT = _PACKAGE.parent
IS_CHECKOUT = not (_PACKAGE / "bundled").is_dir()
# Holds app.py, pages/, .streamlit/ and data/.
BUNDLE = IMPORT_ROOT if IS_CHECKOUT else _PACKAGE / "bundled"


def store_directory(given: str | os.PathLike[str] | None = None) -> Path:
    if chosen := given or os.environ.get(STORE_VARIABLE):
        return Path(os.path.expanduser(chosen)).resolve()  # noqa: PTH111 (never raises)
    return BUNDLE / "data" / "store" if IS_CHECKOUT else user_data_path("evalatlas") / "store"


def child_environment() -> dict[str, str]:
    """In which ``python -P -m evalatlas`` finds this copy, installed or not."""
    search_path = os.pathsep.join(filter(None, [str(IMPORT_ROOT), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": search_path}
