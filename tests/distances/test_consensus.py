"""`consensus_score` on bits, on weights and on many biclusters."""

import lodestar_metrics as lm
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment


def naive(a, b):
    a, b = ([part.astype(float) for part in pair] for pair in (a, b))
    shared = (a[0] @ b[0].T) * (a[1] @ b[1].T)
    first, second = (rows.sum(axis=1) * columns.sum(axis=1) for rows, columns in (a, b))
    similarities = shared / (first[:, None] + second - shared)
    return similarities[linear_sum_assignment(similarities, maximize=True)].sum() / max(shared.shape)


FORMS = {
    "bool": np.asarray,
    "float in columns": lambda flags: np.asfortranarray(flags, float),
    "weights": lambda flags: flags * 0.5,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("counts", "widths"), [((3, 4), (70_001, 64)), ((150, 120), (65, 9)), ((1, 1), (1, 1))]
)
def test_the_definition(counts, widths, form, random):
    a, b = (
        tuple((random.random((count, width)) < 0.4) | (np.arange(width) == 0) for width in widths)
        for count in counts
    )
    a = tuple(map(FORMS[form], a))
    assert lm.consensus_score(a, b) == pytest.approx(naive(a, b), rel=1e-13)


def test_two_empty_biclusters_have_no_similarity():
    empty = (np.zeros((1, 3), bool),) * 2
    with pytest.raises(ValueError, match="similarity"):
        lm.consensus_score(empty, empty)
