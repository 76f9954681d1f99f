"""Changing `sklearn.metrics` to `lodestar_metrics` in an import is the whole migration."""

from importlib import import_module

import lodestar_metrics as lm
import pytest
from processes import python


def public_names(module):
    def is_own(name):
        return name.isupper() or getattr(getattr(module, name), "__module__", None) == module.__name__

    return getattr(module, "__all__", [name for name in dir(module) if name[0] != "_" and is_own(name)])


@pytest.mark.parametrize("path", ["", ".cluster", ".pairwise"])
def test_every_public_name_is_ours_or_forwarded(path):
    ours, theirs = import_module(f"lodestar_metrics{path}"), import_module(f"sklearn.metrics{path}")
    for name in public_names(theirs):
        home = lm if name in [*lm.__all__, "cluster"] else theirs
        assert getattr(ours, name) is getattr(home, name)
        assert name in dir(ours)
    assert not hasattr(ours, "r3_score")


def test_a_star_import_of_a_submodule_brings_both_kinds():
    namespace = {}
    exec("from lodestar_metrics.pairwise import *", namespace)
    assert namespace["pairwise_distances"] is lm.pairwise_distances
    assert namespace["cosine_similarity"]([[2.0]]) == 1


def test_without_scikit_learn():
    script = """
import inspect, pickle, pydoc, sys
sys.modules["sklearn"] = None
import lodestar_metrics as lm
from lodestar_metrics import *
from lodestar_metrics.cluster import *
from lodestar_metrics.pairwise import *
for module in (lm, lm.cluster, lm.pairwise):
    assert inspect.getmembers(module) and "_" in pydoc.render_doc(module)
assert not hasattr(lm, "make_scorer") and "make_scorer" not in dir(lm)
assert pickle.loads(pickle.dumps(lm.cluster.rand_score)) is rand_score
for line in (
    "from lodestar_metrics import make_scorer",
    "from lodestar_metrics.pairwise import rbf_kernel",
    "lm.RocCurveDisplay",
    "lm.get_scorer('silhouette')",
):
    try:
        exec(line)
    except (ImportError, AttributeError) as error:
        print(isinstance(error, ImportError), str(error).endswith("pip install scikit-learn"))
"""
    assert python("-c", script).splitlines() == ["True True", "True True", "False True", "True True"]
