//! Runs a call so that it frees the GIL, hears Ctrl-C, keeps to a thread limit and survives a fork.

mod spare_memory;

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::numeric::{UNCHECKED_BYTES, check_room};
use crate::python::errors::{emit, of_panic, silence_panics};
use crate::runtime::error::Result;
use crate::runtime::{Host, Warning, checkpoint, lock, with_host};

/// Work on fewer values than this ends sooner than the GIL could be won back.
pub const BRIEF: usize = 1 << 13;
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The facade sets it when it is imported.
pub static THREADS: AtomicUsize = AtomicUsize::new(1);
/// Locked only with the GIL held, and so never across a fork.
static POOL: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

thread_local! {
    /// Inside a Dask task, which has been given one thread.
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
    static HAS_ENTERED: Cell<bool> = const { Cell::new(false) };
}

/// Outside [`run`]. rayon's own pool would ignore the thread limit, hang after a fork, and panic if it
/// could not start.
struct Alone;

impl Host for Alone {
    fn threads(&self) -> usize {
        1
    }
}

/// Comes before anything that may start threads or panic.
#[inline]
pub fn enter() {
    if !HAS_ENTERED.replace(true) {
        prepare_thread();
    }
}

#[cold]
fn prepare_thread() {
    static FIRST_CALL: Once = Once::new();
    FIRST_CALL.call_once(silence_panics);
    <dyn Host>::attend_thread(Rc::new(Alone));
}

/// Calls `function` with every metric in it kept on this thread.
#[pyfunction]
pub fn on_this_thread<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    enter();
    let _restore = scopeguard::guard(IS_IN_TASK.replace(true), |outer| IS_IN_TASK.set(outer));
    function.call1(arguments)
}

/// A forked child has the pool but not its threads, and dropping it would wait for them.
#[pyfunction]
pub fn forget_threads() {
    std::mem::forget(lock(&POOL).take());
}

/// A pool with a thread for each helper; `None` if none is wanted or the system gives none.
fn pool(_: Python<'_>, helpers: usize) -> Option<Arc<ThreadPool>> {
    let mut pool = lock(&POOL);
    if helpers > pool.as_ref().map_or(0, |pool| pool.current_num_threads()) {
        let builder =
            ThreadPoolBuilder::new().num_threads(helpers).thread_name(|index| format!("lodestar-{index}"));
        // The C library aborts if a new thread finds no memory for its thread-local variables. So there must
        // be room beyond the stacks, and the threads start before the call can use it up.
        check_room(1, UNCHECKED_BYTES + (helpers << 22)).ok()?;
        let started = builder.build().ok()?;
        started.broadcast(|_| checkpoint());
        *pool = Some(Arc::new(started));
    }
    pool.clone()
}

#[derive(Default)]
struct Interpreter {
    helpers: Option<(usize, Arc<ThreadPool>)>,
    /// When to look for signals next. Most calls end before they first ask.
    next_poll: Cell<Option<Instant>>,
    on_progress: Option<Py<PyAny>>,
    fraction: Cell<f64>,
    earlier_shortages: usize,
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
        let now = Instant::now();
        let due = self.next_poll.get().unwrap_or(now + POLL_INTERVAL);
        self.next_poll.set(Some(due));
        if spare_memory::shortages() != self.earlier_shortages {
            self.raised.borrow_mut().get_or_insert_with(|| PyMemoryError::new_err("out of memory"));
        }
        if now >= due && self.raised.borrow().is_none() {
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
    #[inline]
    fn attend<T>(self, call: impl FnOnce() -> T) -> (PyResult<T>, Vec<Warning>) {
        enter();
        let host = Rc::new(Self { earlier_shortages: spare_memory::shortages(), ..self });
        let result = catch_unwind(AssertUnwindSafe(|| with_host(host.clone(), call)));
        (host.raised.take().map_or_else(|| result.map_err(of_panic), Err), host.warnings.take())
    }
}

fn conclude<T>(py: Python<'_>, result: PyResult<T>, warnings: &[Warning]) -> PyResult<T> {
    result.and_then(|value| warnings.iter().try_for_each(|warning| emit(py, warning)).map(|()| value))
}

/// [`run`] on this thread alone and with the GIL, for work that uses Python objects.
pub fn run_attached<T>(py: Python<'_>, call: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let (result, warnings) = Interpreter::default().attend(call);
    conclude(py, result?, &warnings)
}

/// Runs a computation on about `size` values.
#[inline]
pub fn run<T: Send>(py: Python<'_>, size: usize, call: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    run_watched(py, size, None, call)
}

/// [`run`], calling `on_progress` with the fraction done.
#[inline]
pub fn run_watched<T: Send>(
    py: Python<'_>,
    size: usize,
    on_progress: Option<&Bound<'_, PyAny>>,
    call: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let (result, warnings) = if size < BRIEF {
        Interpreter::default().attend(call)
    } else {
        let count = if IS_IN_TASK.get() { 0 } else { THREADS.load(Relaxed) - 1 };
        let (helpers, on_progress) = (
            pool(py, count).map(|pool| (count, pool)),
            on_progress.map(|callback| callback.clone().unbind()),
        );
        py.detach(|| Interpreter { helpers, on_progress, ..Interpreter::default() }.attend(call))
    };
    conclude(py, result?.map_err(PyErr::from), &warnings)
}
