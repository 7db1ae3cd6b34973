"""What a benchmark row is, and how one is timed."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Row:
    """One job, done by raiffa and by its peers. The fastest peer is the one that counts.

    `target` is the least acceptable ratio of that peer's time to raiffa's: 2 is twice as fast, and 0.5 is
    within twice the time. `agree` is given raiffa's answer and a peer's; it is `None` where the peer is a
    baseline that answers nothing, such as reading the input once.
    """

    name: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    target: float = 2
    agree: Callable[[Any, Any], bool] | None = None


@dataclass(frozen=True)
class Figure:
    """A measurement that is not a time, such as memory or an error, with the most that it may be."""

    name: str
    measure: Callable[[], float]
    most: float
    unit: str = ""


@dataclass(frozen=True)
class Timed:
    """An answer from a peer that keeps its own time, so that the start of R is not charged to it."""

    answer: Any
    seconds: float


def close(rtol=1e-9, atol=0.0):
    return lambda ours, theirs: np.allclose(
        np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float), rtol=rtol, atol=atol
    )


def command(*arguments):
    """A cold run of the command line, as a function that returns what it printed."""
    line = [Path(sys.executable).with_name("raiffa"), *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True, text=True).stdout


def python(code):
    """A cold run of a Python program, as a function that returns what it printed."""
    line = [sys.executable, "-c", code]
    return lambda: subprocess.run(line, check=True, capture_output=True, text=True).stdout


def best_time(work, patience=1.0, once_past=float("inf")):
    """The answer, and the shortest of the runs that fit in `patience` seconds after one that warms up.

    A job whose first run takes over `once_past` seconds is not run again.
    """
    times = []
    while len(times) < 2 or (sum(times[1:]) < patience and len(times) < 200):
        start = time.perf_counter()
        answer = work()
        seconds = time.perf_counter() - start
        if isinstance(answer, Timed):
            answer, seconds = answer.answer, answer.seconds
        times.append(seconds)
        if times[0] > once_past:
            break
    return answer, min(times)
