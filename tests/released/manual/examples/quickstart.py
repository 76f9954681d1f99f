"""A short tour that needs only numpy."""

import lodestar_metrics as lm
import numpy as np

random = np.random.default_rng(0)

labels = random.integers(3, size=3000)
X = 4 * np.eye(3)[labels] + random.normal(size=(3000, 3))
print(f"silhouette         {lm.silhouette_score(X, labels):.4f}")
print(f"Calinski-Harabasz  {lm.calinski_harabasz_score(X, labels):.1f}")
print(f"Davies-Bouldin     {lm.davies_bouldin_score(X, labels):.4f}")
print(lm.silhouette_report(X, labels))

y_true = random.normal(size=(1000, 2))
y_pred = y_true + random.normal(scale=[0.1, 0.5], size=(1000, 2))
print("R2 of each output ", lm.r2_score(y_true, y_pred, multioutput="raw_values").round(4))
# The documented types take flat row-major values and a count.
print("the same, flat    ", lm.R2.per_output(y_true.ravel(), y_pred.ravel(), 2).round(4))
