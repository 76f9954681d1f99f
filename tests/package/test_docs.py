"""The examples run, and so does every Python block of the README and the docs."""

import re
import runpy
from pathlib import Path

import lodestar_metrics as lm
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?P<indent> *)```python\n(?P<code>.*?)^(?P=indent)```", re.MULTILINE | re.DOTALL)


def run_blocks(text, name):
    """Run a page's blocks in order in one namespace, and count them. Tracebacks give the page's lines."""
    namespace = {"__name__": "__main__"}
    blocks = list(BLOCK.finditer(text))
    for block in blocks:
        lines = [line.removeprefix(block["indent"]) for line in block["code"].splitlines()]
        padding = [""] * text.count("\n", 0, block.start("code"))
        exec(compile("\n".join(padding + lines), name, "exec"), namespace)
    return len(blocks)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    assert run_blocks(text, str(page)) == text.count("```python")


def test_a_failing_block_is_noticed_at_its_line():
    text = "```python\nx = 0\n```\n\n- An item\n  ```python\n  1 / x\n  ```\n"
    with pytest.raises(ZeroDivisionError) as caught:
        run_blocks(text, "page.md")
    assert caught.traceback[-1].lineno + 1 == 7


@pytest.mark.parametrize(("script", "expected"), [("quickstart", "macro"), ("demo", "The best is k = ")])
def test_example_runs(script, expected, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out


def test_the_reference_names_everything_public():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in lm.__all__ if f"`{name}" not in reference] == ["Accumulator", "__version__"]
    targets = re.findall(r"\]\((?:docs/)?([\w.]+)(?:#[\w-]+)?\)", text)
    assert [name for name in targets if not ((ROOT / "docs" / name).exists() or (ROOT / name).exists())] == []
