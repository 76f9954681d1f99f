//! Makes a call a good guest: it frees the GIL, hears Ctrl-C, keeps to a thread limit and survives a fork.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::numeric::simd;
use crate::python::errors::{Remark, emit};
use crate::python::options::count;
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::{Host, lock, with_host};

/// Work on fewer values than this ends sooner than the GIL could be won back.
const BRIEF: usize = 1 << 13;
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// 0 until it is first needed.
static THREADS: AtomicUsize = AtomicUsize::new(0);
/// The pool and the process that owns its threads. Locked only with the GIL held, and so never across a fork.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

thread_local! {
/// Inside a Dask task, the warnings so far.
static TASK_WARNINGS: RefCell<Option<Vec<Remark>>> = const { RefCell::new(None) };
}

/// Calls `function` on this thread alone, and returns its warnings beside its value instead of raising them.
#[pyfunction]
#[pyo3(signature = (function, arguments, /))]
pub fn as_task<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<(Bound<'py, PyAny>, Vec<Remark>)> {
    let outer = TASK_WARNINGS.replace(Some(vec![]));
    let value = function.call1(arguments);
    let warnings = TASK_WARNINGS.replace(outer).unwrap_or_default();
    Ok((value?, warnings))
}

/// threadpoolctl tells this library from other `_core` modules by this symbol.
#[unsafe(no_mangle)]
extern "C" fn lodestar_metrics_marker() {}

/// The most threads that one call uses.
#[pyfunction]
pub fn get_num_threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // The variable may list a limit for each level of nesting.
        let limit = std::env::var("OMP_NUM_THREADS")
            .ok()
            .and_then(|list| list.split(',').next()?.trim().parse().ok());
        THREADS
            .store(limit.filter(|&limit| limit > 0).map_or(cores, |limit: usize| limit.min(cores)), Relaxed);
    }
    THREADS.load(Relaxed)
}

/// Limit every later call to this many threads, the calling thread included.
#[pyfunction]
pub fn set_num_threads(threads: &Bound<'_, PyAny>) -> PyResult<()> {
    match count("threads", threads)? {
        threads @ ..=4096 => THREADS.store(threads, Relaxed),
        threads => return Err(Error::parameter("threads", "at most 4096", threads).into()),
    }
    Ok(())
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

/// A pool with a thread for each helper; `None` if none is wanted or the system gives none.
fn pool(_: Python<'_>, helpers: usize) -> Option<Arc<ThreadPool>> {
    let (mut pool, process) = (lock(&POOL), std::process::id());
    // A forked child has the pool but not its threads, and dropping it would wait for them.
    std::mem::forget(pool.take_if(|(owner, _)| *owner != process));
    if helpers > pool.as_ref().map_or(0, |(_, pool)| pool.current_num_threads()) {
        let builder =
            ThreadPoolBuilder::new().num_threads(helpers).thread_name(|index| format!("lodestar-{index}"));
        *pool = Some((process, Arc::new(builder.build().ok()?)));
    }
    pool.as_ref().map(|(_, pool)| pool.clone())
}

#[derive(Default)]
struct Interpreter {
    helpers: Option<(usize, Arc<ThreadPool>)>,
    /// When to look for signals next; `None` while the GIL is held.
    next_poll: Cell<Option<Instant>>,
    on_progress: Option<Py<PyAny>>,
    fraction: Cell<f64>,
    raised: RefCell<Option<PyErr>>,
    warnings: RefCell<Vec<Warning>>,
}

impl Host for Interpreter {
    fn threads(&self) -> usize {
        1 + self.helpers.as_ref().map_or(0, |(helpers, _)| *helpers)
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        if let Some((_, pool)) = &self.helpers {
            pool.spawn(job);
        }
    }

    fn proceed(&self, progress: Option<f64>) -> bool {
        self.fraction.set(progress.unwrap_or(self.fraction.get()));
        if self.next_poll.get().is_some_and(|due| Instant::now() >= due) && self.raised.borrow().is_none() {
            // A daemon thread can outlive the interpreter.
            let polled = Python::try_attach(|py| {
                py.check_signals()?;
                self.on_progress
                    .as_ref()
                    .map(|callback| callback.call1(py, (self.fraction.get(),)).map(drop))
                    .transpose()
            });
            self.raised.replace(polled.and_then(PyResult::err));
            self.next_poll.set(Some(Instant::now() + POLL_INTERVAL));
        }
        self.raised.borrow().is_none()
    }

    fn warn(&self, warning: Warning) {
        self.warnings.borrow_mut().push(warning);
    }
}

impl Interpreter {
    fn attend<T>(self, call: impl FnOnce() -> Result<T>) -> (PyResult<Result<T>>, Vec<Warning>) {
        let host = Rc::new(self);
        let result = with_host(host.clone(), call);
        (host.raised.take().map_or(Ok(result), Err), host.warnings.take())
    }
}

/// Runs a computation on about `size` values.
pub fn run<T: Send>(py: Python<'_>, size: usize, call: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    run_watched(py, size, None, call)
}

/// [`run`], calling `on_progress` with the fraction done.
pub fn run_watched<T: Send>(
    py: Python<'_>,
    size: usize,
    on_progress: Option<&Bound<'_, PyAny>>,
    call: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let (result, warnings) = if size < BRIEF {
        Interpreter::default().attend(call)
    } else {
        let count = if TASK_WARNINGS.with_borrow(Option::is_some) { 0 } else { get_num_threads() - 1 };
        let (helpers, on_progress) = (
            pool(py, count).map(|pool| (count, pool)),
            on_progress.map(|callback| callback.clone().unbind()),
        );
        py.detach(|| {
            let next_poll = Cell::new(Some(Instant::now() + POLL_INTERVAL));
            Interpreter { helpers, next_poll, on_progress, ..Interpreter::default() }.attend(call)
        })
    };
    let value = result??;
    for warning in warnings {
        let warning = match warning {
            Warning::Undefined(message) => (message, true),
            Warning::Suspicious(message) => (message, false),
        };
        if TASK_WARNINGS
            .with_borrow_mut(|kept| kept.as_mut().map(|kept| kept.push(warning.clone())))
            .is_none()
        {
            emit(py, warning)?;
        }
    }
    Ok(value)
}
