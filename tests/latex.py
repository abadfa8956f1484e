"""Compiling LaTeX with the real program."""

import shutil
import subprocess

from tests.support import missing_tool, write


def compiled(folder, source, name="main"):
    """The PDF's path. Any error fails the test."""
    if not shutil.which("pdflatex"):
        missing_tool("pdflatex is not installed; on Debian, install texlive-latex-recommended")
    path = write(folder / f"{name}.tex", source)
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", path]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-1500:]
    return path.with_suffix(".pdf")
