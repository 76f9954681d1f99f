//! The exact values of several labelings, from one shared sweep or one call each, whichever costs less.

use super::clusters::Clusters;
use super::job::{Job, Stage, pair_cycles};
use super::repeats::Repeats;
use super::row_distances::RowDistances;
use super::shared_sweep::SharedSweep;
use super::sorted_axes;
use super::source::DistanceSource;
use crate::input::Values;
use crate::numeric::tiles::Norm;
use crate::numeric::zeros;
use crate::runtime::error::Result;

/// A labeling with more clusters would cut the shared sweep's cells too fine.
const MOST_SHARED_CLUSTERS: usize = 512;
/// A call of its own reads and bounds each row at the cost of about this many pairs.
const OVERHEAD_PAIRS: f64 = 150.0;
/// Rough cycles to pass one row's sum over a cell on to the clusters.
const CELL_CYCLES: f64 = 30.0;

impl Clusters<'_> {
    /// About the share of all pairs that the best method measures, if the labels follow the data.
    pub fn share_of_pairs(&self, norm: Norm) -> f64 {
        // The own cluster, and a neighbour or two without the gain of symmetry.
        if norm == Norm::Euclidean { (4.0 * self.concentration()).min(1.0) } else { 1.0 }
    }
}

/// For each labeling, the silhouette of each of `rows`, which increase, or of every row. Noise is NaN.
pub fn values_of_each(
    source: DistanceSource<'_>,
    labelings: &[&Clusters<'_>],
    rows: Option<&[u32]>,
    stage: Stage,
) -> Result<Vec<Vec<f64>>> {
    let shared = to_share(source, labelings, rows)?;
    // Finding the cells reads every row, which a sweep of a sample might not repay.
    let sweeps = match (shared.is_empty(), rows, source.dense()?) {
        (false, None, Some((values, ..))) => divided(labelings, &shared, values.columns())?.0,
        (false, ..) => vec![Group::new(labelings, &shared)?],
        _ => vec![],
    };
    let mut found: Vec<Option<RowDistances>> = labelings.iter().map(|_| None).collect();
    let calls = (labelings.len() - shared.len() + sweeps.len()) as f64;
    let mut stages = (0..).map(|call| stage.part(f64::from(call) / calls, f64::from(call + 1) / calls));
    for (group, (values, norm, transform)) in sweeps.into_iter().zip(source.dense()?.into_iter().cycle()) {
        let Group { indices, sweep } = group;
        let job = Job { stage: stages.next().unwrap_or(stage), ..Job::whole(labelings[indices[0]]) };
        let tiling = job.tiling(values, norm, transform, 0)?;
        let measured = match tiling.single {
            true => sweep.measure::<f32>(&job, tiling, rows)?,
            false => sweep.measure::<f64>(&job, tiling, rows)?,
        };
        indices.iter().zip(measured).for_each(|(&index, measured)| found[index] = Some(measured));
    }
    let of_labeling = |(clusters, found): (&&Clusters<'_>, Option<RowDistances>)| {
        let sample =
            rows.map(|rows| clusters.by_cluster(rows.iter().map(|&row| row as usize))).transpose()?;
        let job = Job { sample: sample.as_deref(), ..Job::whole(clusters) };
        let found = match found {
            Some(found) => job.complete(source, found)?,
            None if job.queries().is_empty() => RowDistances::default(),
            None => Job { stage: stages.next().unwrap_or(stage), ..job }.measure(source)?,
        };
        let Some(rows) = rows else { return clusters.values(&found) };
        let mut values = zeros(rows.len(), 1)?;
        values.fill(f64::NAN);
        for (row, value) in found.rows.iter().zip(found.values(&clusters.sizes)) {
            values[rows.partition_point(|other| other < row)] = value;
        }
        Ok(values)
    };
    labelings.iter().zip(found).map(of_labeling).collect()
}

/// Some labelings, by their index, and the sweep that they share.
struct Group<'a> {
    indices: &'a [usize],
    sweep: SharedSweep<'a>,
}

impl<'a> Group<'a> {
    fn new(labelings: &[&'a Clusters<'a>], indices: &'a [usize]) -> Result<Self> {
        let chosen = Vec::from_iter(indices.iter().map(|&index| labelings[index]));
        Ok(Self { indices, sweep: SharedSweep::new(&chosen)? })
    }
}

/// Halves a group of labelings while two sweeps of coarse cells cost less than one of fine cells.
/// Returns the groups, and their cycles for each pair of rows.
fn divided<'a>(
    labelings: &[&'a Clusters<'a>],
    indices: &'a [usize],
    dims: usize,
) -> Result<(Vec<Group<'a>>, f64)> {
    let (whole, plain) = (Group::new(labelings, indices)?, pair_cycles::<f32>(dims));
    let cycles = plain + CELL_CYCLES * whole.sweep.cells_per_row();
    if indices.len() >= 4 && cycles > 2.0 * plain {
        let (first, second) = indices.split_at(indices.len().div_ceil(2));
        let (mut first, second) = (divided(labelings, first, dims)?, divided(labelings, second, dims)?);
        if first.1 + second.1 < cycles {
            first.0.extend(second.0);
            return Ok((first.0, first.1 + second.1));
        }
    }
    Ok((vec![whole], cycles))
}

/// The labelings that should share a sweep.
fn to_share(
    source: DistanceSource<'_>,
    labelings: &[&Clusters<'_>],
    rows: Option<&[u32]>,
) -> Result<Vec<usize>> {
    let Some((values, norm, _)) = source.dense()?.filter(|(_, norm, _)| *norm != Norm::Squared) else {
        return Ok(vec![]);
    };
    let mut shared: Vec<usize> =
        (0..labelings.len()).filter(|&index| labelings[index].len() <= MOST_SHARED_CLUSTERS).collect();
    shared.sort_by_key(|&index| labelings[index].len());
    if shared.len() < 2 {
        return Ok(vec![]);
    }
    let (count, dims) = (values.rows() as f64, values.columns());
    // Costs are in pairs for each row of the data.
    let all_pairs = rows.map_or(count / 2.0, |rows| rows.len() as f64);
    let distinct = if rows.is_none() { distinct_share(labelings[shared[0]], values)? } else { 1.0 };
    let alone = |&index: &usize| {
        let by_pairs = OVERHEAD_PAIRS + all_pairs * distinct.powi(2) * labelings[index].share_of_pairs(norm);
        let by_axes = sorted_axes::cycles(labelings[index], dims) / (count * pair_cycles::<f64>(dims));
        if sorted_axes::applies(norm, dims) { by_pairs.min(by_axes) } else { by_pairs }
    };
    let together = OVERHEAD_PAIRS + all_pairs * (1.1 + 0.02 * shared.len() as f64);
    Ok(if shared.iter().map(alone).sum::<f64>() > together { shared } else { vec![] })
}

/// The share of rows that remain once repeats are grouped, which only a call of its own does.
fn distinct_share(clusters: &Clusters<'_>, values: Values<'_>) -> Result<f64> {
    if !Repeats::are_common(clusters, values)? {
        return Ok(1.0);
    }
    Ok(Repeats::of(clusters, values)?.distinct.order.len() as f64 / clusters.order.len() as f64)
}
