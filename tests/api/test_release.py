"""What release 1f3b324 offered still works. Its list was written by that release's own code."""

import inspect
import json
import shutil
from dataclasses import fields

import pytest
import typer

import evalatlas
from evalatlas import cli
from tests.pages import run_page, shown
from tests.support import ROOT

STORES = ROOT / "tests" / "stores"
RELEASED = json.loads((STORES / "release-1f3b324.json").read_text())


@pytest.fixture(scope="module")
def released_store(tmp_path_factory):
    return shutil.copytree(STORES / "format-1", tmp_path_factory.mktemp("released") / "store")


@pytest.mark.parametrize(("name", "flags"), RELEASED["commands"].items())
def test_a_released_command_has_its_flags(name, flags):
    command = typer.main.get_command(cli.app)
    for word in name.split():
        command = command.commands[word]
    assert set(flags) <= {flag for p in command.params for flag in p.opts + p.secondary_opts}


@pytest.mark.parametrize(("name", "columns"), RELEASED["columns"].items())
def test_a_released_table_has_its_columns_in_order(released_store, name, columns):
    now = evalatlas.open_store(released_store).table(name).columns
    assert [column for column in now if column in columns] == columns


@pytest.mark.parametrize(("name", "parameters"), RELEASED["api"].items())
def test_a_released_method_takes_its_parameters_in_order(name, parameters):
    now = inspect.signature(getattr(evalatlas.Atlas, name)).parameters
    assert [parameter for parameter in now if parameter in parameters] == parameters
    added = [p for p in [*now.values()][1:] if p.name not in parameters]
    assert [p.name for p in added if p.default is p.empty and p.kind != p.VAR_KEYWORD] == []


def test_the_released_filters_and_status_remain(released_store):
    assert set(RELEASED["filters"]) <= {field.name for field in fields(evalatlas.Filters)}
    assert set(RELEASED["status"]) <= evalatlas.open_store(released_store).status().keys()


@pytest.mark.parametrize(
    ("page", "view"),
    [(page, view) for page, views in RELEASED["pages"].items() for view in views or [None]],
)
def test_a_released_url_opens_its_view(released_store, page, view):
    app = run_page(released_store, page, **({"view": view} if view else {}))
    assert "View: there is no" not in shown(app)
