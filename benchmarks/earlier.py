"""The cells of the matrix beside an earlier commit of this package, in one process and on the same data.

The two take turns, so that both meet the same noise. All cells go to target/earlier.csv.
"""

import argparse
import csv
import importlib
import math
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import catalogue
import lodestar_metrics
from harness import duration
from matrix import SIZES, catalogue_inputs, other_contests

PACKAGE = "lodestar_metrics"
#: A cell that seems this much slower is timed again for longer.
SUSPECT = 1.03


def installed(commit):
    """The folder with the commit's package, which is built on first use."""
    folder = Path("target/earlier", commit).resolve()
    if not folder.exists():
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", commit])
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
            subprocess.check_call([sys.executable, "-m", "pip", "install", "--no-deps", "-t", folder, source])
    return folder


def take_modules():
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == PACKAGE}


class Versions:
    """Both packages. Each finds its own modules by name, so those are swapped in while it runs."""

    def __init__(self, folder):
        self.now = take_modules()
        sys.path.insert(0, str(folder))
        self.earlier = importlib.import_module(PACKAGE)
        sys.path.pop(0)
        self.then = take_modules()
        sys.modules.update(self.now)

    def time(self, is_earlier, call, repeats):
        sys.modules.update(self.then if is_earlier else self.now)
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    def compare(self, calls, seconds):
        """Our least time, and the median of the turns' ratios of ours to the earlier one."""
        first = [min(self.time(side, call, 1) for _ in range(2)) for side, call in enumerate(calls)]
        repeats, turns = math.ceil(2e-4 / max(first)), []
        while len(turns) < max(seconds / (2 * repeats * max(first)), 50 * seconds, 5):
            sides = (0, 1) if len(turns) % 2 else (1, 0)
            turns.append({side: self.time(side, calls[side], repeats) for side in sides})
        return min(turn[0] for turn in turns), median(turn[0] / turn[1] for turn in turns)


def cells(earlier, step, is_wanted):
    """(function, kind of data, form, both calls)."""
    for record in catalogue.CATALOGUE:
        if record.peer and is_wanted(record.name):
            functions = record.function, getattr(earlier, record.name)
            for data, form, arguments, options in catalogue_inputs(record, [step]):
                yield record.name, data, form, [partial(each, *arguments, **options) for each in functions]
    both = (other_contests(SIZES[step], each) for each in (lodestar_metrics, earlier))
    for (name, _, ours, _), (_, _, theirs, _) in zip(*both, strict=True):
        if is_wanted(name):
            yield name, "", "clean", [ours, theirs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("words", nargs="*", help="select functions")
    parser.add_argument("--rows", type=int, choices=SIZES, action="append")
    asked = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    versions, found = Versions(installed(asked.commit)), []

    def is_wanted(name):
        return not asked.words or any(word in name for word in asked.words)

    print("| rows | cells | geometric mean | over 1.05 | over 1.1 |\n|--:|--:|--:|--:|--:|")
    for rows in asked.rows or SIZES:
        ratios = []
        for *where, calls in cells(versions.earlier, SIZES.index(rows), is_wanted):
            ours, ratio = versions.compare(calls, 0.01)
            if ratio > SUSPECT:
                ours, ratio = versions.compare(calls, 0.2)
            ratios.append(ratio)
            found.append((ratio, *where, rows, ours))
        over = (sum(ratio > limit for ratio in ratios) for limit in (1.05, 1.1))
        print(f"| {rows:,}", len(ratios), f"{geometric_mean(ratios):.2f}", *over, "", sep=" | ", flush=True)
    found.sort(reverse=True)
    with open("target/earlier.csv", "w", newline="") as file:
        csv.writer(file).writerows([("ratio", "function", "data", "form", "rows", "ours"), *found])
    print("\n| function | data | form | rows | ours | over the earlier time |\n|---|---|---|--:|--:|--:|")
    for ratio, name, data, form, rows, ours in found[:10]:
        print(f"| `{name}`", data, form, f"{rows:,}", duration(ours), f"{ratio:.2f} |", sep=" | ")


if __name__ == "__main__":
    main()
