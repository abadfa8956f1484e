"""The command line: a thin layer that parses options and prints."""

import gc
import io
import os
import sys


def main() -> None:
    """Exit 0: done. 1: some or all of the work failed. 2: wrong usage. 130: interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal that lacks κ must not end a command.
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # Imports and a large store make many objects, and few cycles.
    try:
        if sys.argv[1:2] == ["extract"]:
            from backend.pipeline.workers import warm_up

            warm_up()
        # Imported here, since every worker process imports this module and needs none of it.
        from evalatlas.cli.commands import run

        run()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # As in `evalatlas export papers | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
