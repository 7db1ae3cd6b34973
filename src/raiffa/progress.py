"""A progress bar for long work, on a terminal and only there."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 1.0  # seconds of work before a bar appears


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield `total` items, with a bar on standard error once the work has proved slow."""
    items = iter(items)
    if not (sys.stderr and sys.stderr.isatty()):
        yield from items
        return
    start = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - start > PATIENCE:
            yield from _with_bar(items, label, total, done)


def _with_bar(items: Iterator[T], label: str, total: int, done: int) -> Iterator[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
