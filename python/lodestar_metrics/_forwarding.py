"""Hands out the names of `sklearn.metrics` that have no version here, importing it on first use."""

import sys
from collections.abc import Callable
from importlib import import_module
from opcode import opname
from typing import Any

#: Listed, so that a tool that probes modules for some other name does not import scikit-learn.
_FORWARDED = {
    "sklearn.metrics": """
        ConfusionMatrixDisplay DetCurveDisplay DistanceMetric PrecisionRecallDisplay PredictionErrorDisplay
        RocCurveDisplay check_scoring euclidean_distances make_scorer nan_euclidean_distances
        pairwise_distances_argmin pairwise_distances_argmin_min pairwise_distances_chunked pairwise_kernels
    """,
    "sklearn.metrics.cluster": "entropy expected_mutual_information",
    "sklearn.metrics.pairwise": """
        KERNEL_PARAMS PAIRED_DISTANCES PAIRWISE_BOOLEAN_FUNCTIONS PAIRWISE_DISTANCE_FUNCTIONS
        PAIRWISE_KERNEL_FUNCTIONS additive_chi2_kernel check_paired_arrays check_pairwise_arrays chi2_kernel
        cosine_distances cosine_similarity distance_metrics euclidean_distances haversine_distances
        kernel_metrics laplacian_kernel linear_kernel manhattan_distances nan_euclidean_distances
        paired_cosine_distances paired_distances paired_euclidean_distances paired_manhattan_distances
        pairwise_distances_argmin pairwise_distances_argmin_min pairwise_distances_chunked pairwise_kernels
        polynomial_kernel rbf_kernel sigmoid_kernel
    """,
}


def needs_scikit_learn(name: str) -> str:
    return f"{name} needs scikit-learn: pip install scikit-learn"


def forward(namespace: dict[str, Any], source: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for the module whose globals are `namespace`."""
    module, forwarded = namespace["__name__"], _FORWARDED[source].split()

    def names() -> list[str]:
        try:
            theirs = import_module(source)
        except ImportError:
            return sorted(namespace)
        return sorted({*namespace, *(name for name in forwarded if hasattr(theirs, name))})

    def attribute(name: str) -> Any:
        if name == "__all__":
            return [each for each in names() if not each.startswith("_")]
        if name not in forwarded:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        try:
            return getattr(import_module(source), name)
        except ImportError as error:
            # `hasattr` needs an AttributeError, but `from ... import` would drop that one's message.
            caller = sys._getframe(1)
            importing = opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM"
            kind = ModuleNotFoundError if importing else AttributeError
            raise kind(needs_scikit_learn(f"{module}.{name}")) from error

    return attribute, names
