"""Where things are, in a checkout and in an installed package."""

import os
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

STORE_VARIABLE = "EVALATLAS_STORE"
_PACKAGE = Path(__file__).resolve().parent
IMPORT_ROOT = _PACKAGE.parent
IS_CHECKOUT = not (_PACKAGE / "bundled").is_dir()
# Holds app.py, pages/, .streamlit/ and data/.
BUNDLE = IMPORT_ROOT if IS_CHECKOUT else _PACKAGE / "bundled"


def store_directory(given: str | os.PathLike[str] | None = None) -> Path:
    """The given store, else that of $EVALATLAS_STORE, else the default one."""
    if chosen := given or os.environ.get(STORE_VARIABLE):
        return Path(os.path.expanduser(chosen)).resolve()  # noqa: PTH111 (never raises)
    return BUNDLE / "data" / "store" if IS_CHECKOUT else user_data_path("evalatlas") / "store"


def check_not_shadowed() -> None:
    """Raises ImportError if a user's file has the name of one of the product's own packages."""
    for name in ("backend", "extraction"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != IMPORT_ROOT / name:
            raise ImportError(
                f"{spec.origin} hides Eval Atlas's own package “{name}”. Rename it, or run your"
                " script from another folder."
            )
