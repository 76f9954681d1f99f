"""Sets the number of threads, and lets threadpoolctl see and limit it where that is installed."""

import os
import sys
from contextlib import suppress

from . import _core


def _omp_limit() -> str:
    """OMP_NUM_THREADS, unless Dask has set it here for the workers that this process starts."""
    environment = dict(os.environ)
    if "distributed.nanny" in sys.modules and "MALLOC_TRIM_THRESHOLD_" in environment:
        # It is a dependency of distributed, and reads the environment with which the process began.
        environment = sys.modules["psutil"].Process().environ()
    # The variable may list a limit for each level of nesting.
    return environment.get("OMP_NUM_THREADS", "").partition(",")[0].strip()


_limit = _omp_limit()
_core.set_num_threads(min(_core.available_cores(), (_limit.isdecimal() and int(_limit)) or 4096))
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_core.forget_threads)

with suppress(ImportError):
    from threadpoolctl import LibController, register

    class _Controller(LibController):  # type: ignore[misc]
        user_api = internal_api = "lodestar_metrics"
        filename_prefixes = ("_core",)
        check_symbols = ("lodestar_metrics_marker",)

        def get_num_threads(self) -> int:
            return _core.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_num_threads(max(num_threads, 1))

        def get_version(self) -> str:
            return _core.VERSION

    register(_Controller)
