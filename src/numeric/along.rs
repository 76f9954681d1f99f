//! Sums over the coordinates of rows as they are stored, with vectors that run along each row.

use fearless_simd::{f64x8, prelude::*};

use super::norm::{ABSOLUTE, ABSOLUTE_SUM, Formula, LARGEST, Norm, PRODUCT, RELATIVE, SQUARE, UNEQUAL, step};
use super::simd::{LANES, load, vectorised};

/// What each coordinate of two rows adds to their sum.
#[derive(Clone, Copy)]
pub enum Term {
    Square,
    Absolute,
    AbsoluteSum,
    Largest,
    Product,
    Relative,
    Unequal,
}

/// The term of each sum that `norm` needs; none if it cannot be computed here.
pub fn terms(norm: Norm) -> &'static [Term] {
    match norm {
        Norm::Euclidean | Norm::Squared => &[Term::Square],
        Norm::Manhattan => &[Term::Absolute],
        Norm::Chebyshev => &[Term::Largest],
        Norm::Product => &[Term::Product],
        Norm::Formula(Formula::Canberra) => &[Term::Relative],
        Norm::Formula(Formula::BrayCurtis) => &[Term::Absolute, Term::AbsoluteSum],
        Norm::Formula(Formula::Hamming(_)) => &[Term::Unequal],
        _ => &[],
    }
}

/// Evaluates `$body` on vectors, with `$STEP` the constant by which [`step`] knows `$term`.
macro_rules! with_step {
    ($term:expr, $simd:ident, $STEP:ident => $body:expr) => {
        with_step!($term, $simd, $STEP => $body; Square SQUARE, Absolute ABSOLUTE, AbsoluteSum ABSOLUTE_SUM,
            Largest LARGEST, Product PRODUCT, Relative RELATIVE, Unequal UNEQUAL)
    };
    ($term:expr, $simd:ident, $STEP:ident => $body:expr; $($variant:ident $constant:ident),*) => {
        match $term {
            $(Term::$variant => {
                const $STEP: u8 = $constant;
                vectorised!($simd => $body)
            })*
        }
    };
}

/// Adds to `sums` the terms between `ours` and each row of `theirs`, before any root or division.
pub fn add_sums(term: Term, ours: &[f64], theirs: &[f64], sums: &mut [f64]) {
    with_step!(term, simd, STEP => add::<_, STEP>(simd, ours, theirs, sums));
}

/// [`add_sums`] for each of `ours`, whose rows are `depth` long, to rows of `sums` that start `stride` apart.
pub fn add_table(term: Term, [ours, theirs]: [&[f64]; 2], depth: usize, sums: &mut [f64], stride: usize) {
    if ours.len() < 3 * depth {
        let rows = ours.chunks_exact(depth).zip(sums.chunks_mut(stride));
        return rows.for_each(|(ours, sums)| add_sums(term, ours, theirs, sums));
    }
    with_step!(term, simd, STEP => add_tiles::<_, STEP>(simd, [ours, theirs], depth, sums, stride));
}

/// The sum of the terms between two rows.
pub fn sum(term: Term, ours: &[f64], theirs: &[f64]) -> f64 {
    let mut sums = [0.0];
    add_sums(term, ours, theirs, &mut sums);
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

/// Rows of `ours` in a tile, and of `theirs` at most.
pub const TILE_ROWS: usize = 4;

type Vector<S> = <S as Simd>::f64s;

/// Each vector that is loaded serves several pairs, so that arithmetic is the limit.
#[inline(always)]
fn add_tiles<S: Simd, const STEP: u8>(
    simd: S,
    sides: [&[f64]; 2],
    depth: usize,
    sums: &mut [f64],
    stride: usize,
) {
    if const { Vector::<S>::LEN == 8 } {
        add_tiles_of::<S, STEP, 8>(simd, sides, depth, sums, stride);
    } else if const { Vector::<S>::LEN == 4 } {
        add_tiles_of::<S, STEP, 4>(simd, sides, depth, sums, stride);
    } else {
        add_tiles_of::<S, STEP, 2>(simd, sides, depth, sums, stride);
    }
}

/// Takes one vector of `LEN` lanes a step. With two, the compiler spills sums.
#[inline(always)]
fn add_tiles_of<S: Simd, const STEP: u8, const LEN: usize>(
    simd: S,
    [ours, theirs]: [&[f64]; 2],
    depth: usize,
    sums: &mut [f64],
    stride: usize,
) {
    // As many sums as the registers hold.
    let width = if LEN == LANES { TILE_ROWS } else { TILE_ROWS / 2 };
    let (rows, columns, whole) = (ours.len() / depth, theirs.len() / depth, depth / LEN);
    for top in (0..rows).step_by(TILE_ROWS) {
        for left in (0..columns).step_by(width) {
            let mut lines = [[ours; TILE_ROWS]; 2];
            let mut vectors = [[ours.as_chunks::<LEN>().0; TILE_ROWS]; 2];
            for at in 0..TILE_ROWS {
                // A tile that reaches past the last row repeats it.
                lines[0][at] = &ours[(top + at).min(rows - 1) * depth..][..depth];
                lines[1][at] = &theirs[(left + at % width).min(columns - 1) * depth..][..depth];
                vectors[0][at] = &lines[0][at].as_chunks().0[..whole];
                vectors[1][at] = &lines[1][at].as_chunks().0[..whole];
            }
            let mut tile = [Vector::<S>::splat(simd, 0.0); TILE_ROWS * TILE_ROWS];
            for vector in 0..whole {
                step_tile::<S, STEP>(
                    &mut tile,
                    width,
                    #[inline(always)]
                    |side, at| Vector::<S>::from_slice(simd, &vectors[side][at][vector]),
                );
            }
            if whole * LEN < depth {
                step_tile::<S, STEP>(
                    &mut tile,
                    width,
                    #[inline(always)]
                    |side, at| {
                        Vector::<S>::from_slice(simd, &(*load(simd, &lines[side][at][whole * LEN..]))[..LEN])
                    },
                );
            }
            for row in 0..TILE_ROWS {
                let totals = lane_totals::<S, STEP>(tile.as_chunks().0[row * width / TILE_ROWS]);
                if top + row < rows {
                    let sums = &mut sums[(top + row) * stride + left..][..width.min(columns - left)];
                    for (sum, &total) in sums.iter_mut().zip(&totals[row * width % TILE_ROWS..]) {
                        *sum = if STEP == LARGEST { sum.max(total) } else { *sum + total };
                    }
                }
            }
        }
    }
}

/// Adds some coordinates to a row-major tile. `vector` loads those of a row of ours (0) or theirs (1).
#[inline(always)]
fn step_tile<S: Simd, const STEP: u8>(
    tile: &mut [Vector<S>; TILE_ROWS * TILE_ROWS],
    width: usize,
    vector: impl Fn(usize, usize) -> Vector<S>,
) {
    let theirs = [vector(1, 0), vector(1, 1), vector(1, 2), vector(1, 3)];
    for row in 0..TILE_ROWS {
        let ours = vector(0, row);
        for column in 0..width {
            let sum = &mut tile[row * width + column];
            *sum = step::<S, _, STEP>(*sum, ours, theirs[column]);
        }
    }
}

/// The sum, or the largest, of each vector's lanes.
#[inline(always)]
fn lane_totals<S: Simd, const STEP: u8>([a, b, c, d]: [Vector<S>; TILE_ROWS]) -> [f64; TILE_ROWS] {
    let (even, odd) = (folded::<S, STEP>(a, c), folded::<S, STEP>(b, d));
    if const { Vector::<S>::LEN == 2 } {
        return [even[0], odd[0], even[1], odd[1]];
    }
    let (mut totals, spacing) = (folded::<S, STEP>(even, odd), Vector::<S>::LEN / TILE_ROWS);
    if spacing == 2 {
        totals = folded::<S, STEP>(totals, totals);
    }
    [totals[0], totals[spacing], totals[2 * spacing], totals[3 * spacing]]
}

/// Joins the two halves of each vector, and gives their lanes in turn.
#[inline(always)]
fn folded<S: Simd, const STEP: u8>(first: Vector<S>, second: Vector<S>) -> Vector<S> {
    let (low, high) = first.interleave(second);
    if STEP == LARGEST { low.max(high) } else { low + high }
}
