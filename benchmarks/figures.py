"""Draws the README's two pictures. The chart shows the cells of the last run of the matrix."""

import csv
import re
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import catalogue
import lodestar_metrics as lm
import matplotlib.pyplot as plt
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

FAMILIES = {
    "_silhouette": "silhouette",
    "_clustering": "centroid scores",
    "_regression": "regression",
    "_agreement": "cluster agreement",
    "_classification": "predicted labels",
    "_precision": "predicted labels",
    "_probabilities": "probabilities",
    "_curves": "curves and areas",
    "_ranking": "ranking",
}


def chart():
    family = {
        record.name: FAMILIES[record.function.__module__.split(".")[1]] for record in catalogue.CATALOGUE
    }
    ratios = defaultdict(list)
    with open("target/matrix.csv") as file:
        for cell in csv.DictReader(file):
            if cell["function"] in family:
                ratios[family[cell["function"]]].append(float(cell["scikit-learn"]) / float(cell["ours"]))
    ax = plt.subplots(figsize=(7, 3.3), layout="constrained")[1]
    for place, name in enumerate(names := sorted(ratios, key=lambda name: geometric_mean(ratios[name]))):
        mean = geometric_mean(ratios[name])
        ax.plot(ratios[name], [place] * len(ratios[name]), "|", color="tab:blue", alpha=0.25, markersize=9)
        ax.plot(mean, place, "o", color="black")
        ax.annotate(f"{mean:.0f}x", (mean, place), (0, 6), textcoords="offset points", ha="center", size=9)
    ax.set(xscale="log", xlim=1, ylim=(-0.5, len(names) - 0.2), yticks=range(len(names)), yticklabels=names)
    ax.set_xlabel("times faster than scikit-learn: each benchmark, and their geometric mean")
    ax.xaxis.set_major_formatter("{x:,.0f}x")
    ax.spines[["top", "right"]].set_visible(False)
    plt.savefig("docs/speed.png", dpi=110)


def silhouette():
    X = load_digits().data
    ax = plt.subplots(figsize=(7, 3.6), layout="constrained")[1]
    lm.silhouette_report(X, KMeans(10, n_init=10, random_state=0).fit_predict(X)).plot(ax)
    plt.savefig("docs/silhouette.png", dpi=110)


def forest():
    """The plot of the first example of docs/evaluate.md."""
    exec(re.search(r"```python\n(.*?)```", Path("docs/evaluate.md").read_text(), re.DOTALL)[1], {})
    plt.savefig("docs/evaluate.png", dpi=110)


if __name__ == "__main__":
    forest()
    chart()
    silhouette()
