//! Runs numbered tasks on the calling thread and on rayon, and lets a host watch and stop them.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, TryLockError};
use std::time::{Duration, Instant};

use super::error::{Error, Result};
use super::warning::Warning;

/// The program around a call: it lends threads, follows progress and receives warnings.
///
/// Without one, calls use the current rayon pool and run to the end, and only [`collect_warnings`] sees warnings.
pub trait Host {
    /// How many threads may work on a call, the calling thread included.
    fn threads(&self) -> usize {
        rayon::current_num_threads()
    }

    /// Starts `job` on another thread. The call does not wait for jobs that have not started.
    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        rayon::spawn(job);
    }

    /// Called often on the calling thread, with the fraction done if it is known.
    /// Returning `false` ends the call with [`Error::Interrupted`].
    fn proceed(&self, _progress: Option<f64>) -> bool {
        true
    }

    /// Receives a remark on the result.
    fn warn(&self, _warning: Warning) {}
}

struct Unattended;

impl Host for Unattended {}

thread_local! {
    static HOST: RefCell<Rc<dyn Host>> = RefCell::new(Rc::new(Unattended));
}

/// Runs `call` with `host` attending every metric that it evaluates on this thread.
#[inline]
pub fn with_host<T>(host: Rc<dyn Host>, call: impl FnOnce() -> T) -> T {
    HOST.with(|current| {
        let _restore = scopeguard::guard(current.replace(host), |outer| drop(current.replace(outer)));
        call()
    })
}

impl dyn Host {
    /// Attends this thread's later calls outside any [`with_host`].
    pub fn attend_thread(self: Rc<Self>) {
        HOST.set(self);
    }
}

/// Keeps warnings, and leaves everything else to the host around it.
struct Collector {
    outer: Rc<dyn Host>,
    warnings: RefCell<Vec<Warning>>,
}

impl Host for Collector {
    fn threads(&self) -> usize {
        self.outer.threads()
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        self.outer.spawn(job);
    }

    fn proceed(&self, progress: Option<f64>) -> bool {
        self.outer.proceed(progress)
    }

    fn warn(&self, warning: Warning) {
        self.warnings.borrow_mut().push(warning);
    }
}

/// Runs `call`, and returns the warnings of the metrics that it evaluates beside its result.
///
/// ```
/// use lodestar_metrics::regression::{R2Score, Targets};
/// use lodestar_metrics::{Metric, Warning, collect_warnings};
///
/// let (_, warnings) = collect_warnings(|| R2Score::default().evaluate(&Targets::new(&[1.0], &[2.0])));
/// assert!(matches!(warnings[..], [Warning::TooFewSamples { .. }]));
/// ```
pub fn collect_warnings<T>(call: impl FnOnce() -> T) -> (T, Vec<Warning>) {
    let collector = Rc::new(Collector { outer: host(), warnings: RefCell::default() });
    (with_host(collector.clone(), call), collector.warnings.take())
}

fn host() -> Rc<dyn Host> {
    HOST.with_borrow(Rc::clone)
}

pub(crate) fn warn(warning: Warning) {
    host().warn(warning);
}

fn poll(progress: Option<f64>) -> Result<()> {
    if host().proceed(progress) { Ok(()) } else { Err(Error::Interrupted) }
}

/// Long loops call this every few milliseconds.
pub(crate) fn checkpoint() -> Result<()> {
    poll(None)
}

/// A checkpoint that also reports progress towards a known amount of work.
pub(crate) struct Meter {
    done: AtomicU64,
    total: f64,
}

impl Meter {
    pub fn new(total: f64) -> Self {
        Self { done: AtomicU64::new(0), total }
    }

    pub fn advance(&self, work: usize) -> Result<()> {
        let done = self.done.fetch_add(work as u64, Relaxed) + work as u64;
        poll(Some((done as f64 / self.total).min(1.0)))
    }
}

/// A panic is passed on to the caller, so a poisoned lock has nothing to add.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The host inside a task: nested work stays on its thread, and all threads stop together.
struct InTask {
    stopped: Arc<AtomicBool>,
    caller: Rc<dyn Host>,
}

impl Host for InTask {
    fn threads(&self) -> usize {
        1
    }

    fn proceed(&self, progress: Option<f64>) -> bool {
        if !self.caller.proceed(progress) {
            self.stopped.store(true, Relaxed);
        }
        !self.stopped.load(Relaxed)
    }

    fn warn(&self, warning: Warning) {
        self.caller.warn(warning);
    }
}

/// Keeps the warnings of other threads for the caller's host, which only its own thread may use.
#[derive(Clone, Default)]
struct Relay(Arc<Mutex<Vec<Warning>>>);

impl Host for Relay {
    fn warn(&self, warning: Warning) {
        lock(&self.0).push(warning);
    }
}

/// How many threads the next parallel loop may use.
pub(crate) fn threads() -> usize {
    host().threads()
}

/// Runs `call`, and keeps it on this thread if it is too `small` to be worth waking another.
pub(crate) fn single_threaded_if<T>(small: bool, call: impl FnOnce() -> T) -> T {
    if small { with_host(Rc::new(InTask { stopped: Arc::default(), caller: host() }), call) } else { call() }
}

/// Runs `work` here and on `helpers` other threads, and waits only for those that began it.
///
/// A rayon scope would also wait for helpers that are asleep, which costs more than a short call,
/// or that are busy with another thread's call, which can take minutes.
fn share(helpers: usize, work: &(dyn Fn() + Sync)) {
    // SAFETY: helpers use the reference only while they hold the gate's read lock, and `close`
    // takes it out under the write lock before this function returns or unwinds.
    let erased = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
    let gate = Arc::new(RwLock::new(Some(erased)));
    let close = scopeguard::guard((), |()| *gate.write().unwrap_or_else(PoisonError::into_inner) = None);
    let stopped = Arc::new(AtomicBool::new(false));
    let panic: Arc<Mutex<Option<Box<dyn Any + Send>>>> = Arc::default();
    let (caller, relay) = (host(), Relay::default());
    for _ in 0..helpers {
        let (gate, stopped, panic, relay) = (gate.clone(), stopped.clone(), panic.clone(), relay.clone());
        caller.spawn(Box::new(move || {
            let Ok(entered) = gate.try_read() else { return };
            let Some(work) = *entered else { return };
            let inside = Rc::new(InTask { stopped: stopped.clone(), caller: Rc::new(relay) });
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| with_host(inside, work))) {
                *lock(&panic) = Some(payload);
                stopped.store(true, Relaxed);
            }
        }));
    }
    let inside = Rc::new(InTask { stopped: stopped.clone(), caller });
    let stop_on_panic = scopeguard::guard_on_unwind((), |()| stopped.store(true, Relaxed));
    with_host(inside.clone(), work);
    drop(stop_on_panic);
    let waiting = Instant::now();
    while matches!(gate.try_write(), Err(TryLockError::WouldBlock)) {
        inside.proceed(None);
        if waiting.elapsed() < Duration::from_millis(2) {
            std::thread::yield_now();
        } else {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
    drop(close);
    if let Some(payload) = lock(&panic).take() {
        resume_unwind(payload);
    }
    lock(&relay.0).drain(..).for_each(warn);
}

/// Runs `task` on each item, in order of starting, with one `scratch()` for each thread.
///
/// The error is that of the earliest item, so it does not depend on the threads.
pub(crate) fn for_each<I, S>(
    items: I,
    scratch: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, I::Item) -> Result<()> + Sync,
) -> Result<()>
where
    I: Iterator + Send,
{
    let most = items.size_hint().1.unwrap_or(usize::MAX);
    let threads = if most > 1 { threads().min(most) } else { 1 };
    if threads <= 1 {
        let mut scratch = scratch();
        return items.enumerate().try_for_each(|(index, item)| {
            if index > 0 {
                checkpoint()?;
            }
            task(&mut scratch, item)
        });
    }
    let queue = Mutex::new(items.enumerate());
    let failed_at = AtomicUsize::new(usize::MAX);
    let failure = Mutex::new(Ok(()));
    let next = || if failed_at.load(Relaxed) == usize::MAX { lock(&queue).next() } else { None };
    share(threads - 1, &|| {
        let mut own = None;
        while let Some((index, item)) = next() {
            if let Err(error) = checkpoint().and_then(|()| task(own.get_or_insert_with(&scratch), item)) {
                let mut failure = lock(&failure);
                if index < failed_at.fetch_min(index, Relaxed) {
                    *failure = Err(error);
                }
            }
        }
    });
    failure.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// [`for_each`], keeping the results in the items' order.
pub(crate) fn map<I, S, T: Send>(
    items: I,
    scratch: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, I::Item) -> Result<T> + Sync,
) -> Result<Vec<T>>
where
    I: ExactSizeIterator + Send,
{
    let (mut results, bytes) = (Vec::new(), items.len() as u128 * size_of::<Option<T>>() as u128);
    results.try_reserve_exact(items.len()).map_err(|_| Error::OutOfMemory { bytes })?;
    results.resize_with(items.len(), || None);
    for_each(items.zip(&mut results), scratch, |scratch, (item, result)| {
        *result = Some(task(scratch, item)?);
        Ok(())
    })?;
    // Unlike `flatten`, this reuses the allocation.
    Ok(results.into_iter().map_while(|result| result).collect())
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// Runs two tasks that must be on different threads, and gives their warnings too.
    fn on_two_threads(task: impl Fn(usize) -> Result<()> + Sync) -> (Result<()>, Vec<Warning>) {
        let (both, relay) = (Barrier::new(2), Relay::default());
        let meet = |_: &mut (), index| {
            both.wait();
            task(index)
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let result = pool.install(|| with_host(Rc::new(relay.clone()), || for_each(0..2, || (), meet)));
        (result, lock(&relay.0).clone())
    }

    #[test]
    fn the_error_is_that_of_the_earliest_item() {
        let (result, _) = on_two_threads(|labels| {
            std::thread::sleep(Duration::from_millis(20 * (1 - labels as u64)));
            Err(Error::LabelCount { labels })
        });
        assert_eq!(result, Err(Error::LabelCount { labels: 0 }));
    }

    #[test]
    fn warnings_reach_the_host_from_every_thread() {
        let remark = Warning::OneClass;
        let (_, warnings) = on_two_threads(|_| {
            single_threaded_if(true, || warn(remark.clone()));
            Ok(())
        });
        assert_eq!(warnings, [remark.clone(), remark]);
    }

    #[test]
    fn a_panic_reaches_the_caller_from_either_thread() {
        for culprit in 0..2 {
            let task = |index| if index == culprit { panic!("on purpose") } else { Ok(()) };
            let payload = catch_unwind(|| on_two_threads(task)).unwrap_err();
            assert_eq!(payload.downcast_ref(), Some(&"on purpose"));
        }
    }

    #[test]
    fn map_keeps_the_order() {
        assert_eq!(map(0..1000, || (), |(), index| Ok(index)), Ok((0..1000).collect::<Vec<_>>()));
    }
}
