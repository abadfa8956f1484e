"""The commands that open the dashboard: app and demo."""

from typing import Annotated

import typer

import evalatlas
from evalatlas.cli import options
from evalatlas.cli.console import count, say
from evalatlas.cli.extract import run_and_report
from evalatlas.ui.launch import LOOPBACK, launch

Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free one.")
]
Browser = Annotated[bool, typer.Option(help="Open the dashboard in your browser.")]


def app(
    store: options.Store = None,
    port: Port = None,
    address: Annotated[
        str, typer.Option(help="Any address but loopback is read-only by default.")
    ] = LOOPBACK,
    read_only: Annotated[
        bool | None,
        typer.Option(
            "--read-only/--writable",
            help="Read-only changes nothing and starts nothing.",
            show_default=False,
        ),
    ] = None,
    browser: Browser = True,
) -> None:
    """Open the dashboard."""
    directory = options.open_store(store).directory  # A damaged store is reported here.
    launch(directory, port=port, address=address, read_only=read_only, browser=browser)


def demo(store: options.Store = None, port: Port = None, browser: Browser = True) -> None:
    """Load the starter collection, read the example papers and open the dashboard."""
    evalatlas.warm_up()
    atlas = options.open_store(store, missing_ok=True)
    say(f"The starter collection has {count(atlas.load_starter(), 'paper')}. Reading the examples.")
    run_and_report(atlas.load_examples)
    launch(atlas.directory, port=port, browser=browser)
