"""What the package ships and imports."""

import inspect
from importlib import metadata, resources
from pathlib import Path

import lodestar_metrics as lm
from lodestar_metrics._forwarding import _FORWARDED
from processes import python


def test_the_stub_matches_the_extension(tmp_path):
    # The stub need not repeat the extension's `__all__`. Each name in that is still looked for.
    (allowed := tmp_path / "allowed").write_text("lodestar_metrics._core.__all__")
    options = ["--mypy-config-file", Path(__file__).parents[2] / "pyproject.toml", "--allowlist", allowed]
    assert "Success" in python("-m", "mypy.stubtest", *options, "lodestar_metrics._core")


def test_a_star_import_brings_our_own_names_and_not_scikit_learn():
    script = """
import sys
from lodestar_metrics import *
print(r2_score.__name__, single_cell.bras.__name__, bool(__version__), "sklearn" in sys.modules)
print(globals().keys() & {"cluster", "pairwise", "make_scorer", "_core"})
"""
    assert python("-c", script).splitlines() == ["r2_score bras True False", "set()"]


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
lm.cluster.rand_score([0, 1], [0, 1]), lm.pairwise.pairwise_distances([[0]]), hasattr(lm, "__wrapped__")
print(sys.modules.keys() & {"dask", "matplotlib", "pandas", "polars", "pyarrow", "scipy", "sklearn", "tqdm"})
"""
    assert python("-c", script) == "set()"


def test_code_written_for_scikit_learn_passes_mypy(tmp_path):
    code = f"""
import lodestar_metrics as lm
from lodestar_metrics import {", ".join(_FORWARDED["sklearn.metrics"].split())}
from lodestar_metrics import {", ".join(lm.__all__)}
from lodestar_metrics.cluster import contingency_matrix, entropy
from lodestar_metrics.pairwise import cosine_similarity

def area(display: RocCurveDisplay) -> float:
    return roc_auc_score([0, 1], [0.2, 0.7])

rounded: float = round(r2_score([1, 2], [1, 3]), 2)
first: float = r2_score([[1, 2]], [[1, 3]], multioutput="raw_values")[0]
lm.make_scorer(lm.f1_score), lm.pairwise.rbf_kernel([[0.0]])
lm.r3_score  # type: ignore[attr-defined]
"""
    options = ["--config-file=", "--warn-unused-ignores", "--follow-imports=silent", "--cache-dir", tmp_path]
    assert "Success" in python("-m", "mypy", *options, "-c", code)


def test_every_signature_can_be_inspected():
    public = [each for name in lm.__all__ if callable(each := getattr(lm, name))]
    members = [member for each in public if isinstance(each, type) for member in vars(each).values()]
    functions = list(filter(inspect.isfunction, public + members))
    assert len(functions) > 70
    assert all(inspect.signature(function) for function in functions)
