//! A few sparse rows against any number, in one pass over those as they are stored.
//!
//! The few are laid out densely, one a lane. A distance is the differences in the columns that the other row
//! stores, plus what is left of the few's own length. Lengths are summed in two parts, of which the first is
//! exact, so that this remainder does not cancel.

use fearless_simd::{f64x8, prelude::*};
use ndarray::ArrayViewMut2;

use super::output::cut;
use super::tiled::unscaling;
use super::transform::Transform;
use crate::input::SparseRows;
use crate::numeric::norm::Norm;
use crate::numeric::panels::Float;
use crate::numeric::simd::{LANES, vectorised};
use crate::numeric::wide::scale_towards;
use crate::numeric::{collected, zeros};
use crate::runtime;
use crate::runtime::chunks::{TASK_VALUES, walk};
use crate::runtime::error::Result;

/// Each eight rows take another pass over the other side.
const MOST_ROWS: usize = 6 * LANES;
/// A list of so many columns costs next to nothing. A longer one must be small beside the input.
const FREE_COLUMNS: usize = 1 << 17;
/// A larger table leaves the cache, and an index of the rows is quicker.
const MOST_VECTORS: usize = 1 << 16;
/// The second part of a length has no digits for a term that is a smaller share of it.
const LEAST_SHARE: f64 = 1e-16;

type Lanes = [f64; LANES];

/// Writes a row of `out` for each of `many`. Returns false if the shapes or the values call for an index.
pub fn fill<O: Float>(
    [few, many]: [SparseRows<'_>; 2],
    (norm, transform): (Norm, Transform),
    out: ArrayViewMut2<'_, O>,
) -> Result<bool> {
    let (groups, stored) = (few.rows().div_ceil(LANES), many.stored().len());
    let fits = groups * few.stored().len().min(few.columns()) <= MOST_VECTORS;
    if few.rows() > MOST_ROWS || !fits || few.columns() > FREE_COLUMNS.max(4 * stored) {
        return Ok(false);
    }
    let Some(table) = Table::new(few, norm, transform)? else { return Ok(false) };
    let chunk = (TASK_VALUES / 2 / (groups * (stored / many.rows() + 8))).max(1);
    runtime::for_each(cut(out, 0, chunk), Vec::new, |scratch, (rows, mut out)| {
        let rows = many.of_rows(rows);
        vectorised!(simd => match norm {
            Norm::Manhattan => table.measure::<_, O, true>(simd, rows, &mut out, scratch),
            _ => table.measure::<_, O, false>(simd, rows, &mut out, scratch),
        });
        Ok(())
    })?;
    Ok(true)
}

struct Table {
    norm: Norm,
    transform: Transform,
    /// Each column's place among the `values` of a group. Place 0 holds zeros.
    places: Vec<u32>,
    groups: Vec<Group>,
}

/// Eight of the few.
struct Group {
    values: Vec<Lanes>,
    /// Adding this to a term, and taking it away again, leaves the term's exact part.
    rounder: Lanes,
    length: [Lanes; 2],
}

impl Table {
    fn new(few: SparseRows<'_>, norm: Norm, transform: Transform) -> Result<Option<Self>> {
        let (mut places, mut used) = (zeros::<u32>(few.columns(), 1)?, 0);
        walk((0..few.rows()).flat_map(|row| few.row(row).0), 1, |&column| {
            if let Some(place @ 0) = places.get_mut(column as usize) {
                used += 1;
                *place = used;
            }
        })?;
        let mut groups = vec![];
        for row in 0..few.rows() {
            if row % LANES == 0 {
                let values = zeros(used as usize + 1, 1)?;
                groups.push(Group { values, rounder: [0.0; LANES], length: [[0.0; LANES]; 2] });
            }
            let (group, lane, (columns, values)) = (&mut groups[row / LANES], row % LANES, few.row(row));
            let mut values = collected(values.len(), values.iter().copied())?;
            let len = values.len().max(1);
            transform.apply(&mut values, len);
            let term = |value: f64| if norm == Norm::Manhattan { value.abs() } else { value * value };
            let length: f64 = values.iter().map(|&value| term(value)).sum();
            let rounder = 2.0 / scale_towards(length, 0);
            group.rounder[lane] = rounder;
            for (&column, &value) in columns.iter().zip(&values) {
                if value != 0.0 && term(value) <= LEAST_SHARE * length {
                    return Ok(None);
                }
                group.values[places[column as usize] as usize][lane] = value;
                let exact = (term(value) + rounder) - rounder;
                group.length[0][lane] += exact;
                group.length[1][lane] += term(value) - exact;
            }
        }
        Ok(Some(Self { norm, transform, places, groups }))
    }

    /// A row's values, and the factor that transforms them.
    #[inline(always)]
    fn factored<'a>(&self, values: &'a [f64], scratch: &'a mut Vec<f64>) -> (&'a [f64], f64) {
        if let Transform::Scale(scale) = self.transform {
            return (values, scale);
        }
        // The same steps as for the few, so that equal rows are exactly 0 apart.
        scratch.clear();
        scratch.extend_from_slice(values);
        self.transform.apply(scratch, values.len().max(1));
        (scratch, 1.0)
    }

    #[inline(always)]
    fn measure<S: Simd, O: Float, const ABSOLUTE: bool>(
        &self,
        simd: S,
        rows: SparseRows<'_>,
        out: &mut ArrayViewMut2<'_, O>,
        scratch: &mut Vec<f64>,
    ) {
        let (factors, width) = (unscaling(self.norm, self.transform), out.ncols());
        for row in 0..rows.rows() {
            let (columns, values) = rows.row(row);
            let (values, factor) = self.factored(values, scratch);
            for (first, group) in (0..).step_by(LANES).zip(&self.groups) {
                let rounder = f64x8::load_array_ref(simd, &group.rounder);
                let [mut gaps, mut exact, mut rest] = [f64x8::splat(simd, 0.0); 3];
                for (&column, &value) in columns.iter().zip(values) {
                    let theirs =
                        f64x8::load_array_ref(simd, &group.values[self.places[column as usize] as usize]);
                    let gap = theirs - value * factor;
                    let term = if ABSOLUTE { theirs.abs() } else { theirs * theirs };
                    let rounded = (term + rounder) - rounder;
                    gaps += if ABSOLUTE { gap.abs() } else { gap * gap };
                    (exact, rest) = (exact + rounded, rest + (term - rounded));
                }
                let left = (f64x8::load_array_ref(simd, &group.length[0]) - exact)
                    + (f64x8::load_array_ref(simd, &group.length[1]) - rest);
                let norms = if self.norm == Norm::Euclidean { (gaps + left).sqrt() } else { gaps + left };
                let distances = norms * factors[0] * factors[1];
                for lane in 0..LANES.min(width - first) {
                    out[(row, first + lane)] = O::rounded(distances[lane]);
                }
            }
        }
    }
}
