//! Memory that is set aside for when the system has none left.
//!
//! Large allocations are fallible, but the next small one, a label's text or a scratch buffer, would abort the
//! process. It is served from here instead, and the call ends with `MemoryError` at its next checkpoint.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::numeric::UNCHECKED_BYTES;
use crate::runtime::lock;

const BYTES: usize = 4 * UNCHECKED_BYTES;
const PAGE: usize = 1 << 16;

/// Only address space, until it is used.
static mut SPARE: [u8; BYTES] = [0; BYTES];
static LEDGER: Mutex<Ledger> = Mutex::new(Ledger { next: 0, users: [0; BYTES / PAGE] });
static SHORTAGES: AtomicUsize = AtomicUsize::new(0);

/// How often the system has refused a small allocation.
#[inline]
pub fn shortages() -> usize {
    SHORTAGES.load(Relaxed)
}

struct Ledger {
    /// Where the last allocation ended. The rest of that page is free.
    next: usize,
    /// The allocations that touch each page.
    users: [u32; BYTES / PAGE],
}

fn pages(offset: usize, size: usize) -> RangeInclusive<usize> {
    offset / PAGE..=(offset + size - 1) / PAGE
}

impl Ledger {
    /// The offset of `size` free bytes: after the last allocation if they fit its page, else in free pages.
    fn find(&mut self, size: usize) -> Option<usize> {
        let offset = if size <= self.next.next_multiple_of(PAGE) - self.next {
            self.next
        } else {
            PAGE * self
                .users
                .windows(size.div_ceil(PAGE))
                .position(|run| run.iter().all(|&users| users == 0))?
        };
        self.next = offset + size;
        Some(offset)
    }
}

fn start() -> *mut u8 {
    (&raw mut SPARE).cast()
}

#[inline]
fn is_spare(block: *mut u8) -> bool {
    block.addr().wrapping_sub(start().addr()) < BYTES
}

#[cold]
fn borrow(layout: Layout) -> *mut u8 {
    let padded = layout.size() + layout.align() - 1;
    if layout.size() >= UNCHECKED_BYTES {
        return std::ptr::null_mut();
    }
    SHORTAGES.fetch_add(1, Relaxed);
    let mut ledger = lock(&LEDGER);
    let Some(offset) = ledger.find(padded) else { return std::ptr::null_mut() };
    let aligned = (start().addr() + offset).next_multiple_of(layout.align()) - start().addr();
    ledger.users[pages(aligned, layout.size())].iter_mut().for_each(|users| *users += 1);
    start().wrapping_add(aligned)
}

#[cold]
fn give_back(block: *mut u8, size: usize) {
    let offset = block.addr() - start().addr();
    lock(&LEDGER).users[pages(offset, size)].iter_mut().for_each(|users| *users -= 1);
}

struct SystemThenSpare;

#[global_allocator]
static ALLOCATOR: SystemThenSpare = SystemThenSpare;

// SAFETY: each block is the system's or is a part of `SPARE` that the ledger gives to nobody else until it is
// returned, and its address tells which.
unsafe impl GlobalAlloc for SystemThenSpare {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { borrow(layout) } else { block }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, and a borrowed block has the layout's size.
        unsafe {
            // glibc's calloc passes by its cache of small blocks. The compiler must not make one of the malloc.
            let mut block =
                if layout.size() > 1024 { System.alloc_zeroed(layout) } else { std::ptr::null_mut() };
            if block.is_null() {
                block = std::hint::black_box(self.alloc(layout));
                if !block.is_null() {
                    block.write_bytes(0, layout.size());
                }
            }
            block
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_spare(block) {
            return give_back(block, layout.size());
        }
        // SAFETY: the block is the system's.
        unsafe { System.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block and a valid size, and a failure leaves that block alive.
        unsafe {
            let mut moved =
                if is_spare(block) { std::ptr::null_mut() } else { System.realloc(block, layout, size) };
            if moved.is_null() {
                moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(size));
                    self.dealloc(block, layout);
                }
            }
            moved
        }
    }
}
