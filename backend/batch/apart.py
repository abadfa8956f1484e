"""One call in a new process, for a caller that cannot start a pool, such as a page.

PDFium is not safe in a server's threads, and a file may hang or crash it.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from backend.batch import executors
from extraction.errors import AtlasError

T = TypeVar("T")


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """Raises the call's own AtlasError, or DocumentError if it hangs or crashes."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((function, arguments)),
            stdout=subprocess.PIPE,
            timeout=executors.PAPER_TIMEOUT,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
    except subprocess.TimeoutExpired as error:
        raise executors.hung() from error
    if done.returncode:
        raise executors.crashed(done.returncode)
    result: T | AtlasError = pickle.loads(done.stdout)
    if isinstance(result, AtlasError):
        raise result
    return result


def _serve() -> None:
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = function(*arguments)
    except AtlasError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
