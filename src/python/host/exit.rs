//! Lets the interpreter exit while a daemon thread is in a call.
//!
//! Before Python 3.14, a daemon thread that wants the GIL during shutdown is ended by `pthread_exit`, and glibc
//! then unwinds its stack, which aborts the process at the first Rust frame. pyo3 guards its own two ways of
//! taking the GIL, but any Python code below a call may take it too. So the thread is put to sleep by a cleanup
//! handler instead, as later versions of Python do themselves.

use std::ffi::{c_int, c_void};

/// Room for the C library's record of a handler.
type Record = [usize; 4];

unsafe extern "C" {
    fn _pthread_cleanup_push(record: *mut Record, handler: extern "C" fn(*mut c_void), argument: *mut c_void);
    fn _pthread_cleanup_pop(record: *mut Record, execute: c_int);
}

extern "C" fn sleep_if_python_is_exiting(_: *mut c_void) {
    // SAFETY: neither function needs the GIL or takes an argument.
    unsafe {
        while pyo3::ffi::Py_IsInitialized() == 0 {
            libc::pause();
        }
    }
}

/// glibc runs a handler once the unwinding has passed its record, and so at once if that is on the heap.
struct Handler(*mut Record);

impl Handler {
    fn push() -> Self {
        let record = Box::into_raw(Box::default());
        // SAFETY: the record lives until it is popped, on this same thread.
        unsafe { _pthread_cleanup_push(record, sleep_if_python_is_exiting, std::ptr::null_mut()) };
        Self(record)
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        // SAFETY: `push` made the record, and the thread is ending, so no later handler is left.
        unsafe {
            _pthread_cleanup_pop(self.0, 0);
            drop(Box::from_raw(self.0));
        }
    }
}

/// Guards this thread for the rest of its life.
pub fn guard_thread() {
    thread_local!(static HANDLER: Handler = Handler::push());
    _ = HANDLER.try_with(|_| ());
}
