"""evalatlas app and evalatlas demo"""

from typing import Annotated

import typer

from backend.records.view import View
from evalatlas.cli import options
from evalatlas.cli.console import count, say
from evalatlas.cli.extract import run_and_report
from evalatlas.shipped import examples_job, load_starter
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
    directory = options.named_store(store)
    View(directory)  # A damaged store is reported here, not in the browser.
    launch(directory, port=port, address=address, read_only=read_only, browser=browser)


def demo(store: options.Store = None, port: Port = None, browser: Browser = True) -> None:
    """Load the starter collection, read the example papers and open the dashboard."""
    directory = options.named_store(store)
    say(
        f"The starter collection has {count(load_starter(directory), 'paper')}. Reading the"
        " examples."
    )
    run_and_report(examples_job(), directory)
    launch(directory, port=port, browser=browser)
