"""Prints the table of docs/evaluate.md: how often 95% intervals cover, and how often p < 0.05 by chance.

Arguments: the number of data sets, and of resamples.
"""

import sys

from simulation import DESIGNS, METRICS, simulate


def percent(rate, least, most):
    """In bold if it breaks the promise."""
    text = f"{100 * rate:.1f}"
    return text if least <= float(text) <= most else f"**{text}**"


def coverage(rates):
    return percent(rates.coverage, 92, 98) + (f" ({rates.given:.0%} given)" if rates.given < 0.985 else "")


def main(data_sets=2000, n_resamples=500):
    print(f"{data_sets:,} data sets, {n_resamples:,} resamples\n")
    heads = ["metric", *(f"{what}, {design}" for what in ("covers", "p < 0.05") for design in DESIGNS)]
    print(f"| {' | '.join(heads)} |\n|---|{'---:|' * (len(heads) - 1)}")
    for kind in METRICS:
        results = [simulate(kind, design, data_sets, n_resamples) for design in DESIGNS]
        for metric in results[0]:
            cells = [coverage(result[metric]) for result in results]
            cells += [percent(result[metric].false_positives, 3, 7) for result in results]
            print(f"| `{metric}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
