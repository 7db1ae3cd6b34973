"""The command line. Each command's module imports the library inside its function, so `--help` is quick."""

import sys
from typing import Annotated

import typer

from raiffa import __version__
from raiffa.cli import ab, estimate, example, shrink, solve, voi
from raiffa.errors import RaiffaError

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (solve.solve, estimate.estimate, voi.voi, ab.ab, shrink.shrink, example.example):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"raiffa {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Bayesian decision analysis: what to do, what that risks, and whether more data is worth its cost."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A refusal is one message on standard error, and exit status 2.

    Typer ends quietly on Ctrl-C and on a closed pipe.
    """
    try:
        app(arguments, prog_name="raiffa")
    except RaiffaError as error:
        from raiffa.result.text import printable

        print(f"raiffa: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
