"""Lets threadpoolctl see and limit our threads, where it is installed."""

from contextlib import suppress

from . import _core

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
