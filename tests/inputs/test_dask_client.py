"""A Dask client limits its workers' threads through our environment, which must not cost us ours."""

import pytest
from processes import python

CLIENT = "client = Client(n_workers=1, threads_per_worker=1, host='127.0.0.1', dashboard_address=None)"
IMPORT = "import lodestar_metrics as lm"


@pytest.mark.parametrize("steps", [(CLIENT, IMPORT), (IMPORT, CLIENT)], ids=["before", "after"])
def test_a_client_does_not_cost_the_threads(steps):
    lines = ["from distributed import Client", *steps, "print(lm.get_num_threads())", "client.close()"]
    assert python("-c", "\n".join(lines)) == python("-c", f"{IMPORT}; print(lm.get_num_threads())")
