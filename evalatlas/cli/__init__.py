"""The command line: a thin layer that parses options and prints."""

import os
import sys


def main() -> None:
    """Exit 0: done. 1: some or all of the work failed. 2: wrong usage. 130: interrupted."""
    try:
        # Imported here, since every worker process imports this module and needs none of it.
        from evalatlas.cli.commands import run

        run()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # As in `evalatlas export papers | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
