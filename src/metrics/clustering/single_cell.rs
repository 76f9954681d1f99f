//! Silhouette scores of single-cell data integration, as scib-metrics defines them.
//!
//! They come from Luecken et al., "Benchmarking atlas-level data integration in single-cell genomics" (2022),
//! and BRAS from Rautenstrauch and Ohler (2025).
//!
//! # Errors
//! All refuse empty or non-finite input, and sizes that disagree.

use super::subset::Subset;
use super::{Clusters, OtherClusters, SilhouetteRequest, check_shapes, mean_of_scored};
use crate::distance::Distance;
use crate::input::{Labels, Matrix, Partition, Values};
use crate::metrics::options::choices;
use crate::numeric::check_room;
use crate::runtime::Warning;
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::{self, warn};

choices!(OtherClusters { "nearest" => Nearest, "mean_other" => PooledMean, "furthest" => Furthest });

fn rescaled(score: f64, rescale: bool) -> f64 {
    if rescale { (score + 1.0) / 2.0 } else { score }
}

/// The mean silhouette by cell type: from 0 to 1 if `rescale`, else from -1 to 1. Higher is better.
pub fn silhouette_label<'a>(
    x: impl Into<Matrix<'a>>,
    labels: impl Into<Labels<'a>>,
    rescale: bool,
    distance: Distance,
) -> Result<f64> {
    Ok(rescaled(super::silhouette_score(x, labels, distance)?, rescale))
}

/// The cell types, and the batch of each cell as a number.
fn types_and_batches<'a>(
    x: &Matrix<'_>,
    labels: &'a Labels<'_>,
    batch: &Labels<'_>,
) -> Result<(Clusters<'a>, Vec<u32>)> {
    check_shapes("X", x, labels)?;
    same_size("rows", ("batch", batch.len()), ("X", x.shape().0))?;
    if labels.len() == 0 {
        return Err(Error::Empty { argument: "labels" });
    }
    check_room(batch.len(), 16)?;
    Ok((Clusters::of_labels("X", labels, None)?, Partition::new(batch, "batch")?.to_vec()))
}

/// How many batches each cell type occurs in.
fn batch_counts(types: &Clusters<'_>, batches: &[u32]) -> Vec<usize> {
    let mut last_type = vec![usize::MAX; batches.iter().max().map_or(0, |&last| last as usize + 1)];
    let count = |cell_type: usize| {
        let is_new = |row: &&u32| {
            std::mem::replace(&mut last_type[batches[**row as usize] as usize], cell_type) != cell_type
        };
        types.order[types.positions(cell_type)].iter().filter(is_new).count()
    };
    (0..types.len()).map(count).collect()
}

/// How well batches mix: the mean over cell types of their mean `1 - |s|`, where `s` is the silhouette by
/// batch within the type. Higher is better. Without `rescale` it is `|s|`, and lower is better.
///
/// Types with one batch, or with a batch for every cell, are left out. It is an error if all are.
pub fn silhouette_batch<'a>(
    x: impl Into<Values<'a>>,
    labels: impl Into<Labels<'a>>,
    batch: impl Into<Labels<'a>>,
    rescale: bool,
    distance: Distance,
    others: OtherClusters,
) -> Result<f64> {
    let (x, labels) = (x.into(), labels.into());
    if distance == Distance::Precomputed {
        return Err(Error::parameter("metric", "a distance between points", "precomputed"));
    }
    let (types, batches) = types_and_batches(&x.into(), &labels, &batch.into())?;
    x.largest_magnitude("X")?;
    let counts = batch_counts(&types, &batches);
    let mut mixed: Vec<usize> =
        (0..types.len()).filter(|&each| (2..types.sizes[each]).contains(&counts[each])).collect();
    if mixed.is_empty() {
        return Err(Error::input(
            "batch",
            "leaves nothing to score: each label has one batch, or a batch for every cell",
        ));
    }
    let of_type = |subset: &mut Subset, &cell_type: &usize| {
        let rows = &types.order[types.positions(cell_type)];
        let codes: Vec<u32> = rows.iter().map(|&row| batches[row as usize]).collect();
        let mut request = SilhouetteRequest::new(subset.of(x, rows)?, &codes, distance);
        request.others = others;
        Ok(mean_of_scored(request.values()?.into_iter().map(f64::abs)))
    };
    // A large type has work for all threads. The others take one thread each, largest first.
    mixed.sort_by_key(|&each| std::cmp::Reverse(types.sizes[each]));
    let (large, small) =
        mixed.split_at(mixed.partition_point(|&each| types.sizes[each] > 8192.min(x.rows() / 3)));
    let mut subset = Subset::default();
    let mut means = large.iter().map(|each| of_type(&mut subset, each)).collect::<Result<Vec<_>>>()?;
    means.extend(runtime::map(small.iter(), Subset::default, of_type)?);
    let mean = mean_of_scored(means.into_iter());
    Ok(if rescale { 1.0 - mean } else { mean })
}

/// The batch-removal-adapted silhouette: [`silhouette_batch`], rescaled. It is usually taken with
/// [`Distance::Cosine`] and [`OtherClusters::PooledMean`].
pub fn bras<'a>(
    x: impl Into<Values<'a>>,
    labels: impl Into<Labels<'a>>,
    batch: impl Into<Labels<'a>>,
    distance: Distance,
    others: OtherClusters,
) -> Result<f64> {
    silhouette_batch(x, labels, batch, true, distance, others)
}

/// The mean, over the cell types that occur in at most `iso_threshold` batches (by default the fewest), of
/// their mean Euclidean silhouette. Only their cells are scored. If there are none it is NaN, with a warning.
pub fn isolated_labels<'a>(
    x: impl Into<Matrix<'a>>,
    labels: impl Into<Labels<'a>>,
    batch: impl Into<Labels<'a>>,
    rescale: bool,
    iso_threshold: Option<usize>,
) -> Result<f64> {
    let (x, labels) = (x.into(), labels.into());
    let (types, batches) = types_and_batches(&x, &labels, &batch.into())?;
    types.check_count()?;
    let counts = batch_counts(&types, &batches);
    let threshold = iso_threshold.or(counts.iter().copied().min()).unwrap_or(0);
    let isolated = (0..types.len())
        .filter(|&each| counts[each] <= threshold)
        .map(|each| &types.order[types.positions(each)]);
    let rows: Vec<u32> = isolated.clone().flatten().copied().collect();
    if rows.is_empty() {
        warn(Warning::NoIsolatedLabel { threshold });
        return Ok(f64::NAN);
    }
    // Scoring all rows measures each pair once, where some rows measure from both ends.
    let values =
        types.values_of(x, Distance::Euclidean, (2 * rows.len() < types.order.len()).then_some(&rows))?;
    let means = isolated.map(|rows| mean_of_scored(rows.iter().map(|&row| values[row as usize])));
    Ok(rescaled(mean_of_scored(means), rescale))
}
