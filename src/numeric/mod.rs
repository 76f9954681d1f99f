//! Arithmetic that knows no metric.

pub mod along;
pub mod assignment;
pub mod bits;
mod formulas;
pub mod norm;
pub mod panels;
pub mod real;
mod registers;
pub mod select;
pub mod simd;
pub mod sort;
pub mod strip;
pub mod sums;
pub mod tiles;
pub mod transpose;
pub mod wide;

use crate::runtime::checkpoint;
use crate::runtime::chunks::{TASK_VALUES, walk};
use crate::runtime::error::{Error, Result};

/// `rows * columns` zeros, or an error where `vec!` would abort the process.
pub fn zeros<T: bytemuck::Zeroable>(rows: usize, columns: usize) -> Result<Vec<T>> {
    let values: Vec<T> = rows
        .checked_mul(columns)
        .and_then(|len| bytemuck::try_zeroed_vec(len).ok())
        .ok_or_else(|| Error::OutOfMemory {
            bytes: (rows as u128 * columns as u128).saturating_mul(size_of::<T>() as u128),
        })?;
    prefer_huge_pages(&values);
    Ok(values)
}

/// Faulting in small pages takes longer than most passes over them; numpy asks for huge ones too.
#[inline]
fn prefer_huge_pages<T>(_values: &Vec<T>) {
    #[cfg(target_os = "linux")]
    if let bytes @ 0x40_0000.. = _values.capacity() * size_of::<T>() {
        // SAFETY: the pages hold the allocation, and this advice changes no contents. They are advised
        // whole, since a mapping that is split in parts cannot grow in place.
        unsafe {
            let (start, page) = (_values.as_ptr().cast::<u8>(), libc::sysconf(libc::_SC_PAGESIZE) as usize);
            let before = start.addr() % page;
            libc::madvise(start.wrapping_sub(before) as _, before + bytes, libc::MADV_HUGEPAGE);
        }
    }
}

/// Room for `more` values, or an error where `reserve` would abort the process.
#[inline]
pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    if values.capacity() - values.len() < more {
        values.try_reserve(more).map_err(|_| Error::OutOfMemory {
            bytes: (values.len() as u128 + more as u128) * size_of::<T>() as u128,
        })?;
        prefer_huge_pages(values);
    }
    Ok(())
}

/// `collect` for at `most` so many items. It can be interrupted, and fails where that would abort the process.
#[inline]
pub fn collected<T>(most: usize, mut items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    if most <= TASK_VALUES {
        return Ok(items.collect());
    }
    let mut all = vec![];
    reserve(&mut all, most)?;
    loop {
        let before = all.len();
        all.extend(items.by_ref().take(TASK_VALUES));
        if all.len() - before < TASK_VALUES {
            return Ok(all);
        }
        checkpoint()?;
    }
}

/// The places of the `flags` that are set. It panics if they are more than `most`.
#[inline]
pub fn flagged(flags: impl ExactSizeIterator<Item = bool>, most: usize) -> Result<Vec<u32>> {
    let (mut places, mut count) = (zeros(flags.len().min(most) + 1, 1)?, 0);
    // Without a branch, which could not be predicted.
    for (flag, place) in flags.zip(0..) {
        places[count] = place;
        count += usize::from(flag);
    }
    places.truncate(count);
    Ok(places)
}

/// The parts end to end, or an error where `concat` would abort the process.
pub fn joined<T>(parts: Vec<Vec<T>>) -> Result<Vec<T>> {
    let (mut all, len) = (vec![], parts.iter().map(Vec::len).sum::<usize>());
    reserve(&mut all, len)?;
    let typical = len / parts.len().max(1);
    walk(parts, typical, |mut part| all.append(&mut part)).map(|()| all)
}

/// [`check_room`] takes less than this to be there. The Python extension keeps memory aside to make it so.
pub const UNCHECKED_BYTES: usize = 1 << 24;

/// Fails unless `bytes` could be allocated for each of `count` things.
///
/// Sparse and broadcast input can have far more columns than it has memory, and state is kept for each.
#[inline]
pub fn check_room(count: usize, bytes: usize) -> Result<()> {
    match count.saturating_mul(bytes) {
        ..UNCHECKED_BYTES => Ok(()),
        // The compiler would take an unused allocation to succeed.
        all => reserve(std::hint::black_box(&mut Vec::<u8>::new()), all),
    }
}

/// The first `len` values of a scratch buffer, which grows if it must.
#[inline]
pub fn grown<T: bytemuck::Zeroable + Clone>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::zeroed());
    }
    &mut buffer[..len]
}

/// `values` from the start of a cache line, which skips fewer than [`simd::LANES`] of them.
#[inline]
pub fn aligned(values: &mut [f64]) -> &mut [f64] {
    let skipped = values.as_ptr().align_offset(64) % simd::LANES;
    &mut values[skipped..]
}

/// The rounded sum, and exactly what rounding lost (Knuth's TwoSum).
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// A running sum, and what rounding has taken from it.
#[derive(Clone, Copy, Default)]
pub struct PreciseSum(f64, f64);

impl PreciseSum {
    #[inline]
    pub fn add(&mut self, term: f64) {
        let (sum, lost) = two_sum(self.0, term);
        *self = Self(sum, self.1 + lost);
    }

    #[inline]
    pub fn value(self) -> f64 {
        if self.0.is_finite() { self.0 + self.1 } else { self.0 }
    }
}

/// A sum whose error does not grow with the number of terms.
pub fn precise_sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = PreciseSum::default();
    terms.into_iter().for_each(|term| sum.add(term));
    sum.value()
}

/// A [`precise_sum`] that can be interrupted.
pub fn long_sum(terms: impl IntoIterator<Item = f64>) -> Result<f64> {
    let mut sum = PreciseSum::default();
    walk(terms, 1, |term| sum.add(term)).map(|()| sum.value())
}
