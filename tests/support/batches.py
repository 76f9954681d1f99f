"""What the tests of accumulators share."""

import outcomes
import pytest
from catalogue import CATALOGUE
from lodestar_metrics import Accumulator

ACCUMULABLE = [record for record in CATALOGUE if record.accumulable]
each_metric = pytest.mark.parametrize("record", ACCUMULABLE, ids=lambda record: record.name)


def fed(metric, *batches, **options):
    accumulator = Accumulator(metric, **options)
    for batch in batches:
        accumulator.update(*batch)
    return accumulator


def saved(accumulator):
    return accumulator.__getstate__()[2]


def outcome(call, *arguments, **options):
    """The value, or the type of the refusal, and the types of the warnings."""
    try:
        return outcomes.outcome(call, *arguments, **options)
    except ValueError as error:
        return type(error), set()
