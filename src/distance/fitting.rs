//! Settles the transforms that depend on the data's values.

use super::{Points, Transform};
use crate::input::{BLOCK_VALUES, Values};
use crate::numeric::panels::{Float, Panels};
use crate::numeric::real::INTEGER_IN_LOW_BITS;
use crate::numeric::simd::vectorised;
use crate::numeric::wide::scale_towards;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::Result;

/// Two fields of this many bits, and a spare one each, fill a word.
const MOST_BITS: u32 = 31;

impl Points<'_> {
    /// The chosen rows in panels. For a [`Formula`](crate::numeric::norm::Formula), this checks all values.
    pub fn pack<T: Float>(&self, rows: &[u32]) -> Result<Panels<T>> {
        Self { transform: self.transform.fitted(&[*self])?, ..*self }.pack_fitted(rows)
    }
}

impl Transform {
    /// The transform that packs all of `sides` alike. Those of formulas check the values on the way.
    pub(super) fn fitted(self, sides: &[Points<'_>]) -> Result<Self> {
        if matches!(self, Self::Scale(_) | Self::Unit | Self::CentredUnit) {
            return Ok(self);
        }
        if self == Self::Categories
            && let Some(bits) = Self::of_whole_numbers(sides)?
        {
            return Ok(bits);
        }
        let mut largest = 0f64;
        for side in sides.iter().filter(|side| side.values.is_float()) {
            largest = largest.max(side.values.largest_magnitude(side.name)?);
        }
        Ok(match self {
            Self::Categories => Self::Scale(1.0),
            Self::Ratios => Self::Scale(scale_towards(largest, 980).min(1.0)),
            _ => self,
        })
    }

    /// The form of categories as bits, if they have one that is narrower.
    pub(super) fn of_whole_numbers(sides: &[Points<'_>]) -> Result<Option<Self>> {
        let (mut range, dims) = (NO_LEVELS, sides[0].dims());
        for side in sides {
            range = joined_levels(range, levels(&side.values)?);
        }
        let bits = match range {
            [least, most] if least >= 0.0 && most <= 1.0 => Self::Bits,
            [least, most] if fit_fields(range) => {
                Self::Fields { least, width: ((most - least) as u32).max(1).ilog2() as usize + 2 }
            }
            _ => return Ok(None),
        };
        Ok((Points { transform: bits, ..sides[0] }.packed_dims() < dims).then_some(bits))
    }
}

const ALL_NUMBERS: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const NO_LEVELS: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

fn joined_levels(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn fit_fields([least, most]: [f64; 2]) -> bool {
    most - least < f64::from(1u32 << MOST_BITS)
}

/// The least and the greatest value, if all are whole numbers and [`fit_fields`]; else a range that does not.
fn levels(values: &Values<'_>) -> Result<[f64; 2]> {
    let stored = if values.is_column_major() { values.transposed() } else { *values };
    let (rows, columns) = stored.shape();
    let scan = |rows| {
        let (mut range, mut scratch) = (NO_LEVELS, vec![]);
        let blocks = pieces(rows, stored.block_rows())
            .flat_map(|rows| pieces(0..columns, BLOCK_VALUES).map(move |columns| (rows.clone(), columns)));
        for (rows, columns) in blocks {
            let block = stored.lend(rows, columns, &mut scratch);
            let (least, most, others) = vectorised!(_ => {
                let (mut least, mut most, mut others) = (i32::MAX, i32::MIN, 0u64);
                for &value in block {
                    let low_bits = (value + INTEGER_IN_LOW_BITS).to_bits() as i32;
                    (least, most) = (least.min(low_bits), most.max(low_bits));
                    others |= u64::from(f64::from(low_bits) != value);
                }
                (least, most, others)
            });
            range =
                joined_levels(range, if others == 0 { [least, most].map(f64::from) } else { ALL_NUMBERS });
            if !fit_fields(range) {
                break;
            }
        }
        Ok(range)
    };
    reduce(rows, task_rows(rows, columns, 1), scan, |all, part| *all = joined_levels(*all, part))
}
