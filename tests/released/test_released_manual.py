"""The first release's manual still holds. `manual/` is a copy of its pages and examples: never edit it."""

import re
import runpy
import textwrap
from pathlib import Path

import lodestar_metrics as lm
import pytest

MANUAL = Path(__file__).with_name("manual")


@pytest.mark.parametrize("page", sorted(MANUAL.rglob("*.md")), ids=lambda page: page.name)
def test_the_blocks_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?) *```", page.read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("".join(map(textwrap.dedent, blocks)), {"__name__": "__main__"})


@pytest.mark.parametrize(("script", "expected"), [("quickstart", "macro"), ("demo", "The best is k = ")])
def test_an_example_runs(script, expected, capsys):
    runpy.run_path(str(MANUAL / "examples" / f"{script}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out


def test_its_names_keep_their_paths():
    reference = (MANUAL / "docs" / "reference.md").read_text(encoding="utf-8")
    names = set(re.findall(r"^\| `([\w.]+)[`(]", reference, re.MULTILINE))
    names -= {"ValueError", "MemoryError", "LabelPairs", "ClassScores"}
    names |= {"Accumulator", "SilhouetteEstimate", "SilhouetteReport", "get_scorer", "get_scorer_names"}
    names |= {"get_num_threads", "set_num_threads"}
    assert len(names) > 90
    for name in names:
        owner, _, member = name.partition(".")
        # Forwarded names are not among these, so scikit-learn cannot stand in.
        assert vars(lm)[owner].__module__.startswith("lodestar_metrics")
        assert callable(getattr(vars(lm)[owner], member or "__call__")), name
