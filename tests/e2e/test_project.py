"""The package, its lock file and the direction of its imports."""

import ast
import os
import re
import subprocess
import sys
import sysconfig
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "app.py", *(ROOT / "pages").glob("*.py")]


def test_the_lock_satisfies_the_declared_dependencies():
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text())
    for text in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        wanted = Requirement(text)
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions
        assert all(version in wanted.specifier for version in versions)
    assert "torch" not in dict(pins)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_imports_only_the_dashboard(page):
    imports = [
        n
        for n in ast.walk(ast.parse(page.read_text()))
        if isinstance(n, ast.Import | ast.ImportFrom)
    ]
    assert all(getattr(node, "module", "").startswith("evalatlas.ui") for node in imports)


@pytest.mark.slow
def test_the_wheel_works_from_another_folder(tmp_path):
    def run(*command):
        environment = {
            k: v for k, v in os.environ.items() if k not in ("EVALATLAS_STORE", "PYTHONPATH")
        }
        environment |= {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    python = tmp_path / "env" / "bin" / "python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    )
    # The dependencies are borrowed. A folder added this way does not bring the editable install.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )

    result = run(python.with_name("evalatlas"), "extract", EXAMPLES / "papers")
    assert "6 read" in result.stdout
    assert f"Store: {tmp_path}" in result.stderr
    script = (
        "from evalatlas import paths, shipped; from streamlit.testing.v1 import AppTest;"
        "shipped.load_starter(paths.store_directory());"
        "page = AppTest.from_file(paths.BUNDLE / 'app.py', default_timeout=60).run();"
        "print(paths.IS_CHECKOUT, len(page.exception), page.metric[0].value,"
        " (paths.BUNDLE / '.streamlit' / 'config.toml').exists())"
    )
    assert run(python, "-c", script).stdout.split() == ["False", "0", "897", "True"]
