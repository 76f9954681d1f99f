"""What the package ships and imports."""

from importlib import metadata, resources
from pathlib import Path

import lodestar_metrics as lm
from processes import python


def test_the_stub_matches_the_extension():
    settings = Path(__file__).parents[2] / "pyproject.toml"
    assert "Success" in python(
        "-m", "mypy.stubtest", "--mypy-config-file", settings, "lodestar_metrics._core"
    )


def test_it_is_typed_and_versioned():
    assert (resources.files(lm) / "py.typed").is_file()
    assert lm.__version__ == metadata.version("lodestar-metrics")


def test_numpy_is_the_only_requirement():
    required = [line for line in metadata.requires("lodestar-metrics") if "extra" not in line]
    assert [line[:5] for line in required] == ["numpy"]


def test_plain_calls_import_no_optional_library():
    script = """
import sys, lodestar_metrics as lm
lm.silhouette_report([[0], [1], [5]], ["a", "a", "b"]), lm.r2_score([1, 2], [1, 3])
print(sys.modules.keys() & {"dask", "matplotlib", "pandas", "polars", "pyarrow", "scipy", "sklearn", "tqdm"})
"""
    assert python("-c", script) == "set()"
