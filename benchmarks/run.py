"""Run raiffa beside its peers, check that the answers agree, and print the ratios as a Markdown table.

python benchmarks/run.py [AREA ...] [--only TEXT]
"""

import argparse
import importlib
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Figure, best_time

AREAS = sorted(path.stem for path in Path(__file__).with_name("cases").glob("*.py"))


def duration(seconds):
    scale, unit = next(pair for pair in ((1, "s"), (1e-3, "ms"), (0, "µs")) if seconds >= pair[0])
    return f"{seconds / (scale or 1e-6):.3g} {unit}"


def timed(row):
    """The row's cells, and whether its answers agree."""
    ours, seconds = best_time(row.ours, patience=0.5)
    peers = {name: best_time(peer, patience=0.5, once_past=1.5) for name, peer in row.peers.items()}
    agree = row.agree is None or all(row.agree(ours, answer) for answer, _ in peers.values())
    name, (_, theirs) = min(peers.items(), key=lambda peer: peer[1][1])
    verdict = "**answers differ**" if not agree else "**missed**" if theirs / seconds < row.target else "met"
    cells = [
        duration(seconds),
        f"{name}: {duration(theirs)}",
        f"{theirs / seconds:.3g}x",
        f"{row.target:.2g}x",
    ]
    return [*cells, verdict], agree


def measured(figure):
    value = figure.measure()
    verdict = "met" if value <= figure.most else "**missed**"
    return [f"{value:.3g} {figure.unit}", "", "", f"at most {figure.most:g} {figure.unit}", verdict], True


def run(area, only):
    print(f"\n### {area}\n\n| work | raiffa | fastest peer | ratio | target | |\n{'|---' * 6}|", flush=True)
    agreed = True
    with tempfile.TemporaryDirectory() as folder:
        for row in importlib.import_module(f"cases.{area}").rows(Path(folder)):
            if only in row.name:
                cells, agree = measured(row) if isinstance(row, Figure) else timed(row)
                print(f"| {' | '.join(cell.strip() for cell in (row.name, *cells))} |", flush=True)
                agreed &= agree
    return agreed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--only", default="", help="run the rows whose names hold this text")
    options = parser.parse_args()
    if len(options.areas) == 1:
        return not run(options.areas[0], options.only)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
    # Each area has a process of its own, so that none inherits another's memory or threads.
    lines = ([sys.executable, __file__, area, "--only", options.only] for area in options.areas or AREAS)
    return any([subprocess.run(line, check=False).returncode for line in lines])  # noqa: C419  (all must run)


if __name__ == "__main__":
    sys.exit(main())
