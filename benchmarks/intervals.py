"""Prints the table of docs/evaluate.md: how often 95% intervals cover, and how often p < 0.05 by chance.

Arguments: the number of data sets, the number of resamples, and the seed.
"""

import sys

from simulation import DESIGNS, METRICS, simulate

#: The promise for each of the simulation's rates, in percent.
BANDS = {"score covered": (92, 98), "difference covered": (92, 98), "p < 0.05": (3, 7)}


def percent(rate, least, most):
    """In bold if it breaks the promise."""
    text = f"{100 * rate.share:.1f}"
    text = text if least <= 100 * rate.share <= most else f"**{text}**"
    return text + (f" ({rate.given:.0%})" if rate.given < 0.985 else "")


def main(data_sets=10_000, n_resamples=500, seed=2027):
    print(f"{data_sets:,} data sets, {n_resamples:,} resamples\n")
    print(f"| metric | {' | '.join(BANDS)} |\n|---|{'---|' * len(BANDS)}")
    for kind in METRICS:
        results = [simulate(kind, design, data_sets, n_resamples, seed) for design in DESIGNS]
        for metric in results[0]:
            cells = [
                " / ".join(percent(result[metric][at], *band) for result in results)
                for at, band in enumerate(BANDS.values())
            ]
            print(f"| `{metric}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
