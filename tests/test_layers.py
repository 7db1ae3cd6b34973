"""Imports point down the layers, and heavy libraries load only when a question needs them."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import raiffa

SOURCE = Path(raiffa.__file__).parent
EXAMPLES = Path(__file__).parents[1] / "examples"
LAYERS = [
    "cli",
    "present",
    "files",
    "applied",
    "diagrams",
    "analysis",
    "problem",
    "experiments",
    "losses",
    "utilities",
    "beliefs",
    "expressions",
    "result",
    "numeric",
    "progress",
    "errors",
]
HEAVY = {"numpy", "scipy", "numba", "pandas", "matplotlib"}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_down():
    upward = []
    for path in SOURCE.rglob("*.py"):
        layer = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        if layer == "__init__":
            continue
        allowed = {*LAYERS[LAYERS.index(layer) :], "__version__"}
        ours = (name for name in imported(path) if name.startswith("raiffa."))
        upward += [(str(path), name) for name in ours if name.split(".")[1] not in allowed]
    assert upward == []


def test_no_module_imports_the_private_names_of_another():
    names = (name for path in SOURCE.rglob("*.py") for name in imported(path) if name.startswith("raiffa."))
    assert [name for name in names if "._" in name and not name.endswith("__")] == []


def test_every_public_name_exists():
    assert all(getattr(raiffa, name) is not None for name in raiffa.__all__)


def command(*arguments):
    line = list(map(str, arguments))
    return f"from raiffa.cli import main\ntry: main({line})\nexcept SystemExit as e: assert not e.code"


@pytest.mark.parametrize(
    ("code", "allowed"),
    [
        ("import raiffa", set()),
        (command("--help"), set()),
        (command("solve", EXAMPLES / "boxes.toml", "--steps"), {"numpy"}),
        (command("solve", EXAMPLES / "plant.csv"), {"numpy"}),
        (command("solve", EXAMPLES / "oil.toml"), {"numpy"}),
        ("import raiffa as rf, numpy as np; rf.estimate(np.ones((500, 9)), rf.losses.Absolute())", {"numpy"}),
    ],
)
def test_heavy_libraries_load_late(code, allowed):
    program = f"{code}\nimport sys; print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stderr
    assert HEAVY & set(loaded.split()) == allowed
