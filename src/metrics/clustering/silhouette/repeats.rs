//! Equal rows of a cluster, which need measuring only once, with their number as a mass.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::clusters::Clusters;
use super::random::Random;
use super::sorted_rows::{STRETCH, SortedRows};
use crate::input::Values;
use crate::numeric::{check_room, grown, sort, zeros};
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::Result;
use crate::runtime::{self, checkpoint};

/// Below this, even a look at a sample is a visible part of the work.
const FEWEST_ROWS: usize = 2000;
/// A sample of `8 sqrt(n)` rows holds this many equal pairs if about one row in twenty has a twin.
const TELLING_PAIRS: usize = 3;

pub struct Repeats {
    pub distinct: SortedRows,
    /// For each row, the distinct row that stands for it.
    pub representatives: Vec<u32>,
}

/// For each of `rows`, a hash of its values and its cluster in the high half, and the row in the low half.
fn sorted_keys(clusters: &Clusters<'_>, values: Values<'_>, rows: &[u32]) -> Result<Vec<u64>> {
    let (dims, mut keys) = (values.columns(), zeros::<u64>(rows.len(), 1)?);
    let chunk = (TASK_VALUES / 4).div_ceil(dims);
    check_room(dims, size_of::<f64>())?;
    runtime::for_each(keys.chunks_mut(chunk).zip(rows.chunks(chunk)), Vec::new, |scratch, (keys, rows)| {
        let block = grown(scratch, rows.len() * dims);
        values.gather_rows(rows, block);
        for ((key, &row), point) in keys.iter_mut().zip(rows).zip(block.chunks_exact(dims)) {
            let content = (clusters.of_row[row as usize], bytemuck::cast_slice::<f64, u8>(point));
            *key = FixedState::default().hash_one(content) << 32 | u64::from(row);
        }
        Ok(())
    })?;
    sort::sort(&mut keys)?;
    Ok(keys)
}

impl Repeats {
    /// Whether a look at a sample finds enough equal rows for grouping to pay.
    pub fn are_common(clusters: &Clusters<'_>, values: Values<'_>) -> Result<bool> {
        let (count, mut random) = (clusters.order.len(), Random(0));
        if count < FEWEST_ROWS {
            return Ok(false);
        }
        // Drawn at random, since a fixed stride would miss twins that stand side by side.
        let mut rows: Vec<u32> =
            (0..8 * count.isqrt()).map(|_| clusters.order[random.below(count)]).collect();
        rows.sort_unstable();
        rows.dedup();
        let keys = sorted_keys(clusters, values, &rows)?;
        Ok(keys.windows(2).filter(|pair| pair[0] >> 32 == pair[1] >> 32).count() >= TELLING_PAIRS)
    }

    pub fn of(clusters: &Clusters<'_>, values: Values<'_>) -> Result<Self> {
        let (rows, dims) = (clusters.of_row.len(), values.columns());
        let (mut representatives, mut masses) = (zeros::<u32>(rows, 1)?, zeros::<u32>(rows, 1)?);
        let (mut first, mut next) = (zeros::<f64>(dims, 1)?, zeros::<f64>(dims, 1)?);
        let mut unchecked = 0;
        for alike in sorted_keys(clusters, values, &clusters.members())?.chunk_by(|a, b| a >> 32 == b >> 32) {
            let leader = alike[0] as u32;
            if alike.len() > 1 {
                values.gather_rows(&[leader], &mut first);
            }
            for row in alike.iter().map(|&key| key as u32) {
                // A row whose hash matches by chance stands for itself.
                let is_copy =
                    row != leader && clusters.of_row[row as usize] == clusters.of_row[leader as usize] && {
                        values.gather_rows(&[row], &mut next);
                        first == next
                    };
                representatives[row as usize] = if is_copy { leader } else { row };
                masses[representatives[row as usize] as usize] += 1;
                unchecked += dims + 16;
                if unchecked > STRETCH {
                    unchecked = 0;
                    checkpoint()?;
                }
            }
        }
        let (mut keys, mut starts) =
            (zeros::<u64>(masses.iter().filter(|&&mass| mass > 0).count(), 1)?, vec![0]);
        for cluster in 0..clusters.len() {
            let (start, mut end) = (starts[cluster], starts[cluster]);
            for &row in
                clusters.order[clusters.positions(cluster)].iter().filter(|&&row| masses[row as usize] > 0)
            {
                keys[end] = u64::from(masses[row as usize]) << 32 | u64::from(row);
                end += 1;
            }
            sort::sort(&mut keys[start..end])?;
            starts.push(end);
            checkpoint()?;
        }
        let [order, masses] = [0, 32].map(|shift| keys.iter().map(|key| (key >> shift) as u32).collect());
        Ok(Self { distinct: SortedRows { order, starts, masses }, representatives })
    }
}
