from collections.abc import Callable
from typing import Any, Self, TypeAlias, TypeVar, final

from ._input import Array
from ._types import Floats

__all__ = [
    "VERSION",
    "State",
    "auc",
    "cluster_codes",
    "consensus",
    "consensus_of_similarities",
    "davies_bouldin",
    "documented_cluster_score",
    "documented_variance_score",
    "get_num_threads",
    "is_lazy",
    "metric_at_thresholds",
    "mutual_info_of_table",
    "pairwise_distances",
    "score",
    "set_num_threads",
    "silhouette_estimate",
    "silhouette_report",
    "silhouette_samples",
    "silhouette_score",
    "simd_level",
    "simd_levels",
]

# Where a name picks the function, the caller's annotation gives the result's type.
_Named = TypeVar("_Named")
_Request: TypeAlias = tuple[Any, Any, Any, Callable[[float], None] | None]

VERSION: str

@final
class State:
    def __new__(cls, name: str, options: tuple[Any, ...], saved: bytes | None = None, /) -> Self: ...
    def update(self, first: Any, second: Any, sample_weight: Any, /) -> None: ...
    def merge(self, other: State, /) -> None: ...
    def compute(self) -> Any: ...
    def save(self) -> bytes: ...

def is_lazy(data: Any, /) -> bool: ...
def auc(x: Any, y: Any, /) -> float: ...
def consensus(a: tuple[Any, Any], b: tuple[Any, Any], /) -> float: ...
def consensus_of_similarities(similarities: Any, /) -> float: ...
def mutual_info_of_table(contingency: Any, /) -> float: ...
def metric_at_thresholds(
    y_true: Any, y_score: Any, sample_weight: Any, metric: Callable[[Array], Any], /
) -> tuple[list[Any], Floats]: ...
def score(name: str, options: tuple[Any, ...], first: Any, second: Any, sample_weight: Any, /) -> _Named: ...  # type: ignore[type-var]
def documented_cluster_score(member: str, labels: Any, values: Any, feature_count: int, /) -> _Named: ...  # type: ignore[type-var]
def documented_variance_score(  # type: ignore[type-var]
    kind: str,
    member: str,
    y_true: Any,
    y_pred: Any,
    output_count: int,
    sample_weight: Any,
    output_weights: Any,
    force_finite: bool,
    /,
) -> _Named: ...
def davies_bouldin(x: Any, labels: Any, /) -> float: ...
def cluster_codes(x: Any, labels: Any, /) -> Array: ...
def pairwise_distances(x: Any, y: Any, metric: str | float, /) -> Array: ...
def silhouette_score(request: _Request, /) -> float: ...
def silhouette_samples(request: _Request, /) -> Floats: ...
def silhouette_estimate(request: _Request, rows: list[int], /) -> tuple[float, float]: ...
def silhouette_report(request: _Request, noise_label: Any, /) -> dict[str, Any]: ...
def get_num_threads() -> int: ...
def set_num_threads(threads: int) -> None: ...
def simd_level() -> str: ...
def simd_levels() -> list[str]: ...
