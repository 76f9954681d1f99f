//! Sums over the coordinates of rows as they are stored, with vectors that run along each row.

use fearless_simd::{f64x8, prelude::*};

use super::norm::{ABSOLUTE, Formula, LARGEST, Norm, PRODUCT, RELATIVE, SQUARE, UNEQUAL, step};
use super::simd::{LANES, load, vectorised};

/// Whether [`add_sums`] can compute `norm`.
pub fn supports(norm: Norm) -> bool {
    norm.splits_by_coordinates() || matches!(norm, Norm::Formula(Formula::Canberra | Formula::Hamming(_)))
}

/// Adds to `sums` the terms between `ours` and each row of `theirs`, before any root or division.
pub fn add_sums(norm: Norm, ours: &[f64], theirs: &[f64], sums: &mut [f64]) {
    match norm {
        Norm::Euclidean | Norm::Squared => vectorised!(simd => add::<_, SQUARE>(simd, ours, theirs, sums)),
        Norm::Manhattan => vectorised!(simd => add::<_, ABSOLUTE>(simd, ours, theirs, sums)),
        Norm::Chebyshev => vectorised!(simd => add::<_, LARGEST>(simd, ours, theirs, sums)),
        Norm::Product => vectorised!(simd => add::<_, PRODUCT>(simd, ours, theirs, sums)),
        Norm::Formula(Formula::Canberra) => vectorised!(simd => add::<_, RELATIVE>(simd, ours, theirs, sums)),
        Norm::Formula(Formula::Hamming(_)) => {
            vectorised!(simd => add::<_, UNEQUAL>(simd, ours, theirs, sums))
        }
        _ => unreachable!("{norm:?} is not supported"),
    }
}

/// The sum of the terms between two rows.
pub fn sum(norm: Norm, ours: &[f64], theirs: &[f64]) -> f64 {
    let mut sums = [0.0];
    add_sums(norm, ours, theirs, &mut sums);
    sums[0]
}

#[inline(always)]
fn add<S: Simd, const STEP: u8>(simd: S, ours: &[f64], theirs: &[f64], sums: &mut [f64]) {
    // Four sums at a time hide the latency of each.
    const PARTS: usize = 4;
    let (blocks, rest) = ours.as_chunks::<{ PARTS * LANES }>();
    let (vectors, tail) = rest.as_chunks::<LANES>();
    let (zero, our_tail) = (f64x8::splat(simd, 0.0), load(simd, tail));
    for (sum, theirs) in sums.iter_mut().zip(theirs.chunks_exact(ours.len())) {
        let (their_blocks, their_rest) = theirs.as_chunks::<{ PARTS * LANES }>();
        let (their_vectors, their_tail) = their_rest.as_chunks::<LANES>();
        let mut parts = [zero; PARTS];
        for (ours, theirs) in blocks.iter().zip(their_blocks) {
            for part in 0..PARTS {
                let (ours, theirs) = (load(simd, &ours[part * LANES..]), load(simd, &theirs[part * LANES..]));
                parts[part] = step::<S, _, STEP>(parts[part], ours, theirs);
            }
        }
        for (ours, theirs) in vectors.iter().zip(their_vectors) {
            parts[0] = step::<S, _, STEP>(parts[0], load(simd, ours), load(simd, theirs));
        }
        if !tail.is_empty() {
            parts[1] = step::<S, _, STEP>(parts[1], our_tail, load(simd, their_tail));
        }
        *sum = match STEP {
            LARGEST => sum.max(parts[0].max(parts[1]).max(parts[2].max(parts[3])).reduce_max()),
            _ => *sum + ((parts[0] + parts[1]) + (parts[2] + parts[3])).reduce_sum(),
        };
    }
}
