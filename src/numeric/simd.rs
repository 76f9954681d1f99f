//! The choice of instruction set, and small helpers for kernels.

use std::sync::LazyLock;

use fearless_simd::{Level, f64x8, mask64x8, prelude::*};

/// The levels that this CPU offers, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let offered = [
        ("avx512", best.as_avx512().map(Simd::level)),
        ("avx2", best.as_avx2().map(Simd::level)),
        ("sse4.2", best.as_sse4_2().map(Simd::level)),
        ("baseline", Some(Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let offered = [("baseline", Some(best))];
    offered.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// The level in use: the best, or the one that `LODESTAR_SIMD` names.
pub static ACTIVE: LazyLock<(&str, Level)> = LazyLock::new(|| {
    let (levels, wanted) = (levels(), std::env::var("LODESTAR_SIMD").unwrap_or_default());
    *levels.iter().find(|(name, _)| *name == wanted).unwrap_or(&levels[0])
});

/// Compiles an expression once for each level and runs the active one.
/// Whatever it calls must be `#[inline(always)]` to be compiled along with it. It captures by reference, so
/// a loop that stores must first copy the numbers that it reads, or they are reloaded and it stays scalar.
macro_rules! vectorised {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::numeric::simd::ACTIVE.1, $simd => $body)
    };
}
pub(crate) use vectorised;

/// Lanes of the fixed-width vector that linear passes use. It is several registers on narrower CPUs.
pub const LANES: usize = 8;

/// Whether each lane is among the first `count`.
#[inline(always)]
pub fn first_lanes<S: Simd>(simd: S, count: usize) -> mask64x8<S> {
    f64x8::simd_from(simd, [0., 1., 2., 3., 4., 5., 6., 7.]).simd_lt(count.min(LANES) as f64)
}

/// The first eight of `values`, padded with zeros if there are fewer.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64]) -> f64x8<S> {
    match values.first_chunk::<LANES>() {
        Some(full) => f64x8::load_array_ref(simd, full),
        None => {
            let mut padded = [0.0; LANES];
            for lane in 0..LANES {
                padded[lane] = values.get(lane).copied().unwrap_or(0.0);
            }
            f64x8::load_array(simd, padded)
        }
    }
}

/// The sum of `term` over `values`.
#[inline(always)]
pub fn sum_by<S: Simd>(simd: S, values: &[f64], term: impl Fn(f64x8<S>) -> f64x8<S>) -> f64 {
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    let (pairs, rest) = values.as_chunks::<{ 2 * LANES }>();
    for pair in pairs {
        sums[0] += term(load(simd, pair));
        sums[1] += term(load(simd, &pair[LANES..]));
    }
    for part in rest.chunks(LANES) {
        sums[0] += first_lanes(simd, part.len()).select(term(load(simd, part)), f64x8::splat(simd, 0.0));
    }
    (sums[0] + sums[1]).reduce_sum()
}

/// The largest absolute value; NaN if there is one. Sign-less floats order as their bits do.
#[inline(always)]
pub fn largest_magnitude(values: &[f64]) -> f64 {
    let mut largest = 0;
    for value in values {
        largest = largest.max(value.abs().to_bits() as i64);
    }
    f64::from_bits(largest as u64)
}

/// Whether every value is in `low..=high`, which NaN is not.
#[inline(always)]
pub fn all_within(values: &[f64], low: f64, high: f64) -> bool {
    let mut outside = 0u64;
    for &value in values {
        outside |= u64::from(!((value >= low) & (value <= high)));
    }
    outside == 0
}

#[inline(always)]
pub fn all_zero_or_one(values: &[f64]) -> bool {
    let mut other = 0u64;
    for &value in values {
        other |= u64::from((value != 0.0) & (value != 1.0));
    }
    other == 0
}

/// The smallest absolute value other than zero; infinity if there is none.
#[inline(always)]
pub fn smallest_magnitude(values: &[f64]) -> f64 {
    let mut smallest = f64::INFINITY.to_bits() - 1;
    for value in values {
        smallest = smallest.min(value.abs().to_bits().wrapping_sub(1));
    }
    f64::from_bits(smallest + 1)
}

/// Lane `j` of vector `i` becomes lane `i` of vector `j`.
#[inline(always)]
pub fn transposed<S: Simd>(mut vectors: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = vectors;
        for pair in 0..LANES / 2 {
            (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[pair + LANES / 2]);
        }
    }
    vectors
}
