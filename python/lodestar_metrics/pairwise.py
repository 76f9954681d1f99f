"""Stands in for `sklearn.metrics.pairwise`. Names with no version here come from scikit-learn."""

from . import _forwarding
from ._distances import pairwise_distances as pairwise_distances

__getattr__, __dir__ = _forwarding.forward(globals(), "sklearn.metrics.pairwise")
