"""Compiling LaTeX with the real program."""

import re
import shutil
import subprocess

import pytest

from tests.support import missing_tool, write

_ADVICE = "on Debian, install texlive-latex-recommended"


@pytest.fixture(scope="session")
def compiled():
    """The function that compiles a source in a folder, and gives the PDF's path."""
    if not shutil.which("pdflatex"):
        missing_tool(f"pdflatex is not installed; {_ADVICE}")
    return _compile


def _compile(folder, source, name="main"):
    path = write(folder / f"{name}.tex", source)
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", path]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if absent := re.search(r"File `([\w-]+\.(?:sty|cls))' not found", result.stdout):
        missing_tool(f"LaTeX lacks {absent[1]}; {_ADVICE}")
    assert result.returncode == 0, result.stdout[-1500:]
    return path.with_suffix(".pdf")
