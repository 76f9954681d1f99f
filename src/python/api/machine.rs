//! The threads and the instruction set in use.

use std::sync::atomic::Ordering::Relaxed;

use pyo3::prelude::*;

use crate::metrics::options::require;
use crate::numeric::simd;
use crate::python::host::THREADS;
use crate::python::options::option;

/// threadpoolctl tells this library from other `_core` modules by this symbol.
#[unsafe(no_mangle)]
extern "C" fn lodestar_metrics_marker() {}

/// The most threads that one call uses.
#[pyfunction]
pub fn get_num_threads() -> usize {
    THREADS.load(Relaxed)
}

/// Limit every later call to this many threads, the calling thread included.
#[pyfunction]
pub fn set_num_threads(threads: &Bound<'_, PyAny>) -> PyResult<()> {
    let threads = option("threads", threads)?;
    require((1..=4096).contains(&threads), "threads", "from 1 to 4096", threads)?;
    THREADS.store(threads, Relaxed);
    Ok(())
}

/// The cores that this process may use.
#[pyfunction]
pub fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The instruction set in use.
#[pyfunction]
pub fn simd_level() -> &'static str {
    simd::ACTIVE.0
}

/// The instruction sets that this CPU offers, best first.
#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    simd::levels().into_iter().map(|(name, _)| name).collect()
}
