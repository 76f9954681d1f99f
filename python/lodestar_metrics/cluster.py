"""Stands in for `sklearn.metrics.cluster`. Names with no version here come from scikit-learn."""

from . import _forwarding
from ._agreement import adjusted_mutual_info_score as adjusted_mutual_info_score
from ._agreement import adjusted_rand_score as adjusted_rand_score
from ._agreement import completeness_score as completeness_score
from ._agreement import consensus_score as consensus_score
from ._agreement import contingency_matrix as contingency_matrix
from ._agreement import fowlkes_mallows_score as fowlkes_mallows_score
from ._agreement import homogeneity_completeness_v_measure as homogeneity_completeness_v_measure
from ._agreement import homogeneity_score as homogeneity_score
from ._agreement import mutual_info_score as mutual_info_score
from ._agreement import normalized_mutual_info_score as normalized_mutual_info_score
from ._agreement import pair_confusion_matrix as pair_confusion_matrix
from ._agreement import rand_score as rand_score
from ._agreement import v_measure_score as v_measure_score
from ._clustering import calinski_harabasz_score as calinski_harabasz_score
from ._clustering import davies_bouldin_score as davies_bouldin_score
from ._silhouette import silhouette_samples as silhouette_samples
from ._silhouette import silhouette_score as silhouette_score

__getattr__, __dir__ = _forwarding.forward(globals(), "sklearn.metrics.cluster")
