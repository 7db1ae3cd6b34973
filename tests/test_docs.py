"""Every example in the README and the manual runs, and prints what the page says."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(text, cli):
    for entry in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, expected = entry.partition("\n")
        program, *words = shlex.split(line, comments=True)
        assert program == "raiffa", f"only raiffa's own commands can be checked: {line}"
        words, target = (words[:-2], words[-1]) if ">" in words else (words, None)
        words = [
            each
            for word in words
            for each in (sorted(Path().glob(word)) if word.endswith("*.csv") else [word])
        ]
        run = cli(*words)
        if target:
            Path(target).write_text(run.out, encoding="utf-8")
        assert bool(run.status) == expected.startswith("raiffa: "), f"{line}\n{run.err}"
        printed = run.err if run.status else run.out
        if expected.strip():
            assert doctest.OutputChecker().check_output(expected, printed, FLAGS), f"{line}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, cli):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, report = {}, []
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language != "python" or title, "an example is a pycon block, so that it runs"
        if title and language != "python":
            Path(title).write_text(text, encoding="utf-8")
        elif language == "console":
            run_console(text, cli)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
            names = test.globs
    assert not report, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
