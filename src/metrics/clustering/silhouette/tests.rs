//! Each method, forced whatever it costs, against the definition.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;
use ndarray::{Array2, Axis};

use super::bounds::Shape;
use super::closed_form::ClosedForm;
use super::job::{Job, pair_cycles};
use super::row_distances::RowDistances;
use super::skipping::Skipping;
use super::{Clusters, DistanceSource, all_pairs, sorted_axes};
use crate::distance::{Distance, Points};
use crate::input::{Labels, Matrix, SparseRows};
use crate::numeric::panels::{Float, PANEL};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::Norm;
use crate::runtime::{Host, with_host};

#[derive(Debug, Clone, Copy)]
enum Kind {
    Blobs,
    HeavyTails,
    Outliers,
    Duplicates,
    Singletons,
    Nested,
    Tied,
    Offset,
    /// The cluster with the least mean square distance is, by a hair, not the nearest.
    Rivals,
}
use Kind::*;

const KINDS: [Kind; 9] = [Blobs, HeavyTails, Outliers, Duplicates, Singletons, Nested, Tied, Offset, Rivals];
/// Rows, columns and clusters: on both sides of a panel, a tile, a block and a run of coordinates.
const SHAPES: [(usize, usize, usize); 7] =
    [(7, 1, 2), (35, 2, 34), (131, 3, 65), (613, 5, 4), (431, 13, 2), (401, 19, 5), (157, 131, 3)];

struct Data {
    name: String,
    x: Array2<f64>,
    labels: Vec<u32>,
}

impl Data {
    /// Values are exact in float32, so that both precisions see the same points.
    fn new(kind: Kind, (rows, dims, count): (usize, usize, usize)) -> Self {
        let mut random = Rng::with_seed((rows * dims) as u64);
        let centres = Array2::from_shape_simple_fn((count, dims), || 4.0 * random.f64());
        let label =
            |row: usize| if matches!(kind, Singletons) && row >= count { row % 2 } else { row % count };
        let x = Array2::from_shape_fn((rows, dims), |(row, dim)| {
            let (cluster, noise) = (label(row), 2.0 * random.f64() - 1.0);
            let (centre, side) = (centres[(cluster, dim)], [1.0, -1.0][row / count % 2]);
            let value = match kind {
                Blobs | Singletons => centre + noise,
                HeavyTails => centre + 0.1 * (noise * std::f64::consts::FRAC_PI_2).tan(),
                Outliers => centre + noise * if row % 97 == 0 { 1e4 } else { 1.0 },
                Duplicates => (centre + 0.6 * noise).round(),
                Nested => noise * (cluster + 1) as f64,
                Tied => centres[(cluster / 2, dim)] + side,
                Offset => centre + noise + [1e5, -1e5][cluster % 2],
                Rivals if dim > 0 => 0.0,
                Rivals => {
                    [1e-6 * noise, -1.00002, 1.0 + 0.1 * side * f64::from(row / count < rows / count / 2 * 2)]
                        .get(cluster)
                        .map_or(9.0 + centre, |&value| value)
                }
            };
            f64::from(value as f32)
        });
        let name = format!("{kind:?}, {rows} x {dims} in {count}");
        Self { name, x, labels: (0..rows).map(|row| label(row) as u32).collect() }
    }

    /// Adds a distant cluster, without which skipping would not even try on nested ones.
    fn with_island(mut self) -> Self {
        let (dims, label) = (self.x.ncols(), self.labels.iter().max().unwrap() + 1);
        self.x.append(Axis(0), Array2::from_elem((3, dims), 1e8).view()).unwrap();
        self.labels.extend([label; 3]);
        self
    }

    fn distance(&self, norm: Norm, i: usize, j: usize) -> f64 {
        norm.naive(self.x.row(i).as_slice().unwrap(), self.x.row(j).as_slice().unwrap())
    }

    fn matrix(&self, norm: Norm) -> Array2<f64> {
        Array2::from_shape_fn((self.labels.len(), self.labels.len()), |(i, j)| self.distance(norm, i, j))
    }

    fn with_job<T>(&self, sampled: bool, call: impl FnOnce(&Job<'_>, &Points<'_>) -> T) -> T {
        let labels = Labels::from(&self.labels);
        let clusters = Clusters::new("X", &Matrix::from(&self.x), &labels, None).unwrap();
        let sample = clusters.sample(&(0..self.labels.len()).step_by(3).collect::<Vec<_>>()).unwrap();
        let job = Job { sample: sampled.then_some(&sample), ..Job::whole(&clusters) };
        call(&job, &Points::plain("X", (&self.x).into()))
    }

    /// Compares `a`, `b` and the neighbour of each row, for all rows and for a sample.
    fn check(&self, norm: Norm, tolerance: f64, method: impl Fn(&Job<'_>, &Points<'_>) -> RowDistances) {
        let distances = self.matrix(norm);
        for sampled in [false, true] {
            self.with_job(sampled, |job, points| {
                let (found, sizes) = (method(job, points), &job.clusters.sizes);
                let mut scored = [found.rows.clone(), job.queries().to_vec()];
                scored.iter_mut().for_each(|rows| rows.sort_unstable());
                assert_eq!(scored[0], scored[1], "{}", self.name);
                for (entry, &row) in found.rows.iter().enumerate() {
                    let mut means = vec![0.0; sizes.len()];
                    for (&label, distance) in self.labels.iter().zip(distances.row(row as usize)) {
                        means[label as usize] += distance / sizes[label as usize] as f64;
                    }
                    let own = self.labels[row as usize] as usize;
                    let to_own = std::mem::replace(&mut means[own], f64::INFINITY);
                    let nearest = means.iter().copied().fold(f64::INFINITY, f64::min);
                    for (what, found, expected) in [
                        ("own", found.own[entry] / sizes[own] as f64, to_own),
                        ("nearest", found.other[entry], nearest),
                        ("neighbour", means[found.neighbor[entry] as usize], nearest),
                    ] {
                        assert!(
                            (found - expected).abs() <= tolerance * expected,
                            "{}, {norm:?}, row {row}: {what} is {found}, not {expected}",
                            self.name
                        );
                    }
                }
            });
        }
    }
}

fn hard_data() -> impl Iterator<Item = Data> {
    KINDS.into_iter().flat_map(|kind| SHAPES.map(|shape| Data::new(kind, shape)))
}

const SINGLE: f64 = 5e-6;
const DOUBLE: f64 = 1e-11;

fn by_all_pairs<T: Float>(job: &Job<'_>, points: &Points<'_>, norm: Norm) -> RowDistances {
    all_pairs::measure(job, points, &points.pack::<T>(&job.clusters.order).unwrap(), norm).unwrap()
}

fn by_skipping<T: Float>(job: &Job<'_>, points: &Points<'_>) -> RowDistances {
    let panels = points.pack::<T>(&job.clusters.order).unwrap();
    Skipping::plan(job, points, &panels, f64::INFINITY)
        .unwrap()
        .expect("any cost is allowed")
        .measure()
        .unwrap()
}

#[test]
fn all_pairs_equal_the_definition() {
    for data in hard_data() {
        for norm in [Norm::Euclidean, Norm::Squared, Norm::Manhattan, Norm::Chebyshev] {
            data.check(norm, SINGLE, |job, points| by_all_pairs::<f32>(job, points, norm));
            data.check(norm, DOUBLE, |job, points| by_all_pairs::<f64>(job, points, norm));
        }
    }
}

#[test]
fn skipping_equals_the_definition() {
    for data in hard_data().map(Data::with_island) {
        data.check(Norm::Euclidean, SINGLE, by_skipping::<f32>);
        data.check(Norm::Euclidean, DOUBLE, by_skipping::<f64>);
    }
}

#[test]
fn the_closed_form_equals_the_definition() {
    for data in hard_data() {
        data.check(Norm::Squared, DOUBLE, |job, points| {
            ClosedForm::new(job.clusters, points).unwrap().measure(job).unwrap()
        });
    }
}

#[test]
fn sorted_axes_equal_the_definition() {
    for data in hard_data() {
        data.check(Norm::Manhattan, SINGLE, |job, points| sorted_axes::measure::<f32>(job, points).unwrap());
        data.check(Norm::Manhattan, DOUBLE, |job, points| sorted_axes::measure::<f64>(job, points).unwrap());
    }
}

#[test]
fn precomputed_distances_equal_the_definition_in_either_order() {
    for data in hard_data() {
        let distances = data.matrix(Norm::Euclidean);
        for view in [distances.view(), distances.t()] {
            data.check(Norm::Euclidean, DOUBLE, |job, _| {
                job.measure(DistanceSource::Rows(view.into(), Distance::Precomputed)).unwrap()
            });
        }
    }
}

#[test]
fn sparse_rows_equal_the_definition() {
    for mut data in hard_data() {
        data.x.iter_mut().step_by(3).for_each(|value| *value = 0.0);
        let (mut starts, mut stored) = (vec![0], (vec![], vec![]));
        for row in data.x.rows() {
            stored.extend((0u32..).zip(row.iter().copied()).filter(|(_, value)| *value != 0.0));
            starts.push(stored.0.len());
        }
        let rows = SparseRows::new(&starts, &stored.0, &stored.1, data.x.ncols()).unwrap();
        for (distance, norm) in [
            (Distance::Euclidean, Norm::Euclidean),
            (Distance::SquaredEuclidean, Norm::Squared),
            (Distance::Manhattan, Norm::Manhattan),
        ] {
            // The method works in units of its own, a power of two.
            let scale = crate::numeric::wide::scale_towards(data.x.fold(0.0, |a, b| b.abs().max(a)), 470);
            let unit = if norm == Norm::Squared { scale * scale } else { scale };
            data.check(norm, 10.0 * DOUBLE, |job, _| {
                let mut found = job.measure(DistanceSource::Rows(rows.into(), distance)).unwrap();
                found.own.iter_mut().chain(&mut found.other).for_each(|value| *value /= unit);
                found
            });
        }
    }
}

/// Checks both bounds on every pair of a point and a cluster, and counts those within 1% of the mean.
fn tight_bounds<T: Float>(data: &Data, job: &Job<'_>, points: &Points<'_>) -> [usize; 2] {
    let (clusters, mut tight) = (job.clusters, [0; 2]);
    let (centroids, panels) =
        (clusters.centroids(points).unwrap(), points.pack::<T>(&clusters.members()).unwrap());
    for cluster in 0..clusters.len() {
        let rows = &clusters.order[clusters.positions(cluster)];
        let shape =
            Shape::of::<T>(points, rows, centroids.place(cluster), centroids.variance(cluster)).unwrap();
        for (row, point) in data.x.rows().into_iter().enumerate() {
            let sum: f64 =
                rows.iter().map(|&other| data.distance(Norm::Euclidean, row, other as usize)).sum();
            let mean = sum / rows.len() as f64;
            let distance = Norm::Euclidean.naive(point.as_slice().unwrap(), &shape.centre);
            let mut variances = vec![shape.rough_variance(distance)];
            if shape.has_covariance() {
                let panel = panels.panel(row / PANEL);
                variances
                    .push(vectorised!(simd => shape.exact_variances(simd, panel, &mut vec![]))[row % PANEL]);
            }
            for (tight, v) in tight.iter_mut().zip(variances) {
                assert!(!shape.is_beyond::<T>(mean, distance, v), "{}, row {row} to {cluster}", data.name);
                *tight +=
                    usize::from(distance < 0.99 * mean && shape.is_beyond::<T>(0.99 * mean, distance, v));
            }
        }
    }
    tight
}

#[test]
fn bounds_never_exceed_the_mean_distance_and_beat_the_centroid() {
    let mut tight = [0; 2];
    for data in hard_data() {
        data.with_job(false, |job, points| {
            tight_bounds::<f32>(&data, job, points);
            let [rough, exact] = tight_bounds::<f64>(&data, job, points);
            tight = [tight[0] + rough, tight[1] + exact];
        });
    }
    assert!(0 < tight[0] && tight[0] < tight[1], "{tight:?}");
}

#[derive(Default)]
struct Progress(RefCell<Vec<f64>>);

impl Host for Progress {
    fn threads(&self) -> usize {
        1
    }

    fn proceed(&self, progress: Option<f64>) -> bool {
        self.0.borrow_mut().extend(progress);
        true
    }
}

#[test]
fn skipping_is_chosen_for_real_clusters_and_measures_as_few_pairs_as_it_foresaw() {
    let data = Data::new(Blobs, (6000, 6, 24));
    data.with_job(false, |job, points| {
        let panels = points.pack::<f64>(&job.clusters.order).unwrap();
        let plan =
            Skipping::plan(job, points, &panels, job.pairs() * pair_cycles::<f64>(6)).unwrap().unwrap();
        assert!(plan.pairs < job.pairs() / 4.0);

        // Progress is the distances measured over those foreseen, and stops at 1.
        let progress = Rc::new(Progress::default());
        let skipped = with_host(progress.clone(), || plan.measure()).unwrap();
        let fractions = progress.0.take();
        assert!(fractions.is_sorted() && fractions[fractions.len() - 1] > 0.9);
        assert!(fractions[fractions.len() * 9 / 10] < 1.0);

        // The two methods add in different orders, so the last bits show which of them ran.
        let values = |found: &RowDistances| job.clusters.report(found).values;
        let chosen = job.measure(DistanceSource::Rows((&data.x).into(), Distance::Euclidean)).unwrap();
        assert!(values(&chosen) == values(&skipped));
        assert!(values(&chosen) != values(&by_all_pairs::<f64>(job, points, Norm::Euclidean)));
    });
}

#[test]
fn skipping_is_declined_for_labels_that_ignore_the_data() {
    let mut data = Data::new(Blobs, (6000, 6, 24));
    Rng::with_seed(0).shuffle(&mut data.labels);
    data.with_job(false, |job, points| {
        let panels = points.pack::<f64>(&job.clusters.order).unwrap();
        assert!(Skipping::plan(job, points, &panels, f64::INFINITY).unwrap().is_none());
    });
}
