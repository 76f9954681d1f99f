//! Each method, forced whatever it costs, against the definition.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;
use ndarray::{Array2, Axis, aview1};

use super::bounds::Shape;
use super::chunked::{PredictedValues, Sampler, SamplerStep};
use super::closed_form::ClosedForm;
use super::job::{Job, pair_cycles};
use super::method::Tiling;
use super::predictor::PredictionKind;
use super::projections::Projection;
use super::repeats::Repeats;
use super::row_distances::RowDistances;
use super::shared_sweep::SharedSweep;
use super::skipping::Skipping;
use super::{Clusters, DistanceSource, Sampling, all_pairs, silhouette_samples, sorted_axes};
use crate::distance::{Distance, Points};
use crate::input::{Label, Labels, Matrix, SparseRows};
use crate::numeric::panels::{Float, Line, PANEL};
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
    /// Unit rows whose spread falls off over the axes, as that of embeddings does.
    Embeddings,
    /// Every row lies along an eigenvector of its cluster, where a bound on the variance has the least room.
    Axes,
}
use Kind::*;

const KINDS: [Kind; 11] =
    [Blobs, HeavyTails, Outliers, Duplicates, Singletons, Nested, Tied, Offset, Rivals, Embeddings, Axes];
/// Rows, columns and clusters: on both sides of a panel, a tile, a block and a run of coordinates.
const SHAPES: [(usize, usize, usize); 8] = [
    (7, 1, 2),
    (35, 2, 34),
    (131, 3, 65),
    (613, 5, 4),
    (431, 13, 2),
    (401, 19, 5),
    (157, 131, 3),
    (307, 41, 3),
];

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
        let mut x = Array2::from_shape_fn((rows, dims), |(row, dim)| {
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
                Embeddings => (0.15 * (centre - 2.0) + noise) / (1.0 + dim as f64).powf(0.3),
                Axes if dim == row / count / 2 % dims => side * if dim < 4 { 9.0 - dim as f64 } else { 1.0 },
                Axes => 0.0,
                Rivals if dim > 0 => 0.0,
                Rivals => {
                    [1e-6 * noise, -1.00002, 1.0 + 0.1 * side * f64::from(row / count < rows / count / 2 * 2)]
                        .get(cluster)
                        .map_or(9.0 + centre, |&value| value)
                }
            };
            f64::from(value as f32)
        });
        for mut row in x.rows_mut().into_iter().filter(|_| matches!(kind, Embeddings)) {
            let length = row.dot(&row).sqrt();
            row.mapv_inplace(|value| f64::from((value / length) as f32));
        }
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

    /// Rows come one to six times, and one copy is in another cluster.
    fn with_repeats(self) -> Self {
        let rows: Vec<usize> =
            (0..self.labels.len()).flat_map(|row| vec![row; 1 + (row + row / 5) % 6]).collect();
        let mut labels: Vec<u32> = rows.iter().map(|&row| self.labels[row]).collect();
        labels[1] = labels[0];
        Self { name: self.name + ", repeated", x: self.x.select(Axis(0), &rows), labels }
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
    all_pairs::measure::<T>(job, points, norm).unwrap()
}

/// The shape of a cluster, and every projection that it can have.
fn bounds_of<T: Float>(job: &Job<'_>, points: &Points<'_>, cluster: usize) -> (Shape, Vec<Projection<T>>) {
    let (centroids, rows) =
        (job.clusters.centroids(points).unwrap(), &job.clusters.order[job.clusters.positions(cluster)]);
    let mut shape =
        Shape::of::<T>(points, rows, centroids.place(cluster), centroids.variance(cluster)).unwrap();
    let projections =
        Projection::all_of(points, rows, centroids.place(cluster), &mut shape, f64::INFINITY).unwrap();
    (shape, projections)
}

fn by_skipping<T: Float>(job: &Job<'_>, points: &Points<'_>) -> RowDistances {
    let mut plan = Skipping::<T>::plan(job, points, f64::INFINITY).unwrap().expect("any cost is allowed");
    (plan.bounds.shapes, plan.bounds.projections) =
        (0..job.clusters.len()).map(|cluster| bounds_of(job, points, cluster)).unzip();
    plan.measure().unwrap()
}

fn by_distinct_rows(
    job: &Job<'_>,
    points: &Points<'_>,
    method: impl Fn(&Job<'_>) -> RowDistances,
) -> RowDistances {
    let Repeats { distinct, representatives } = Repeats::of(job.clusters, points.values).unwrap();
    assert!(distinct.order.len() < job.clusters.order.len() / 2);
    let found = RowDistances { representatives, ..method(&Job { members: &distinct, sample: None, ..*job }) };
    found.of_rows(job.queries(), job.clusters.of_row.len()).unwrap().unwrap()
}

/// The labeling under test comes between two others, one of them with noise.
fn by_shared_sweep<T: Float>(job: &Job<'_>, points: &Points<'_>, norm: Norm) -> RowDistances {
    let codes = [7, 50].map(|run| (0..points.values.rows()).map(|row| row / run % 3).collect::<Vec<_>>());
    let labels = codes.each_ref().map(Labels::from);
    let before = Clusters::of_labels("X", &labels[0], Some(&Label::Integer(1))).unwrap();
    let after = Clusters::of_labels("X", &labels[1], None).unwrap();
    let (labelings, tiling) = (
        [&before, job.clusters, &after],
        Tiling { points: *points, norm, single: false, underflow_limit: 0.0 },
    );
    SharedSweep::new(&labelings).unwrap().measure::<T>(job, tiling, job.sample).unwrap().swap_remove(1)
}

#[test]
fn the_shared_sweep_equals_the_definition() {
    for data in hard_data() {
        data.check(Norm::Euclidean, SINGLE, |job, points| {
            by_shared_sweep::<f32>(job, points, Norm::Euclidean)
        });
        data.check(Norm::Chebyshev, DOUBLE, |job, points| {
            by_shared_sweep::<f64>(job, points, Norm::Chebyshev)
        });
    }
}

#[test]
fn grouped_repeats_equal_the_definition() {
    for data in
        hard_data().filter(|data| data.labels.len() < 500).map(|data| data.with_repeats().with_island())
    {
        data.check(Norm::Euclidean, SINGLE, |job, points| {
            by_distinct_rows(job, points, |job| by_skipping::<f32>(job, points))
        });
        data.check(Norm::Manhattan, DOUBLE, |job, points| {
            by_distinct_rows(job, points, |job| by_all_pairs::<f64>(job, points, Norm::Manhattan))
        });
    }
}

#[test]
fn repeats_are_noticed_only_where_there_are_some() {
    let are_common = |data: &Data| {
        data.with_job(false, |job, points| Repeats::are_common(job.clusters, points.values).unwrap())
    };
    let data = Data::new(Blobs, (3000, 3, 4));
    assert!(!are_common(&data) && are_common(&data.with_repeats()));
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

/// Checks every bound for every pair of a point and a cluster. Returns, for the rough bound and for the
/// first and the last projection, the sums of the true variance over its bound.
fn check_bounds<T: Float>(data: &Data, job: &Job<'_>, points: &Points<'_>) -> [f64; 3] {
    let (clusters, mut tightness) = (job.clusters, [0.0; 3]);
    let panels = points.pack::<T>(&clusters.members()).unwrap();
    for cluster in 0..clusters.len() {
        let (rows, (shape, projections)) =
            (&clusters.order[clusters.positions(cluster)], bounds_of::<T>(job, points, cluster));
        let members = data.x.select(Axis(0), &rows.iter().map(|&row| row as usize).collect::<Vec<_>>());
        let offsets = &members - &members.row(0);
        let offsets = &offsets - &offsets.mean_axis(Axis(0)).unwrap();
        let mut projected = vec![vec![Line([0.0; PANEL]); panels.len().div_ceil(PANEL)]; projections.len()];
        projections
            .iter()
            .zip(&mut projected)
            .for_each(|(projection, out)| projection.project(&panels, 0, out));
        for (row, point) in data.x.rows().into_iter().enumerate() {
            let sum: f64 =
                rows.iter().map(|&other| data.distance(Norm::Euclidean, row, other as usize)).sum();
            let (mean, u) = (sum / rows.len() as f64, &point - &aview1(&shape.centre));
            let (distance, place) = (u.dot(&u).sqrt(), format!("{}, row {row} to {cluster}", data.name));
            let v = ((&offsets * &offsets).sum_axis(Axis(1)) - 2.0 * offsets.dot(&u)).var(0.0);
            let mut bounds = vec![shape.rough_variance(distance)];
            for (projection, lines) in projections.iter().zip(&projected) {
                bounds.push(projection.variance(lines[row / PANEL][row % PANEL], distance));
            }
            // The bound on the mean has room to spare, which would hide a variance that is slightly too low.
            assert!(
                bounds.iter().all(|bound| v <= bound * (1.0 + 1e-9)),
                "{place}: {v} exceeds one of {bounds:?}"
            );
            assert!(bounds.iter().all(|&bound| !shape.is_beyond::<T>(mean, distance, bound)), "{place}");
            assert!(mean <= shape.at_most(distance) * (1.0 + 1e-12), "{place}");
            for (sum, bound) in
                tightness.iter_mut().zip([0, 1, bounds.len() - 1].map(|at| bounds[at.min(bounds.len() - 1)]))
            {
                *sum += v / bound / (clusters.len() * data.labels.len()) as f64;
            }
        }
    }
    tightness
}

#[test]
fn bounds_hold_for_the_variance_and_for_the_mean_distance() {
    for data in hard_data() {
        data.with_job(false, |job, points| {
            [check_bounds::<f32>(&data, job, points), check_bounds::<f64>(&data, job, points)]
        });
    }
}

#[test]
fn leading_directions_are_tight_on_embeddings_with_large_and_small_clusters() {
    for (shape, is_large) in [((600, 100, 3), true), ((240, 300, 3), false)] {
        let data = Data::new(Embeddings, shape);
        let [rough, leading, last] =
            data.with_job(false, |job, points| check_bounds::<f32>(&data, job, points));
        assert!(leading > 2.0 * rough && (last > 0.97) == is_large, "{rough} {leading} {last}");
    }
}

/// Hoelder's bound is the mean itself if all members that are not at the point are equally far from it.
#[test]
fn the_bound_on_the_mean_is_attained_so_that_any_excess_shows() {
    for dims in [2, 40, 90] {
        let value = |(row, dim): (usize, usize)| [0.0, 1.0, 0.0, -1.0][row % 4] * (dim % 3 + 1) as f64;
        let labels = (0..70).map(|row| u32::from(row >= 64)).collect();
        let data = Data {
            name: "a sphere and its centre".into(),
            x: Array2::from_shape_fn((70, dims), value),
            labels,
        };
        data.with_job(false, |job, points| {
            let (shape, mean) =
                (bounds_of::<f64>(job, points, 0).0, data.distance(Norm::Euclidean, 0, 1) / 2.0);
            assert!(!shape.is_beyond::<f64>(mean, 0.0, shape.rough_variance(0.0)));
            assert!(shape.is_beyond::<f64>(mean * (1.0 - 1e-6), 0.0, shape.rough_variance(0.0)));
        });
    }
}

#[test]
fn the_estimate_stays_unbiased_when_the_prediction_is_bad() {
    let data = Data::new(HeavyTails, (3000, 3, 5));
    let exact = silhouette_samples(&data.x, &data.labels, Distance::Euclidean).unwrap();
    let (score, seeds) = (exact.iter().sum::<f64>() / 3000.0, 400);
    for sampling in [Sampling::Rows(200), Sampling::Tolerance(0.02)] {
        let misses = (0..seeds).map(|seed| {
            // The wrong sign, an offset, and the least risk where the error is largest.
            let (values, risks) = exact.iter().map(|value| (0.3 - value, (1.0 - value) as f32)).unzip();
            let prediction = PredictedValues { values, risks, kind: PredictionKind::Approximate };
            let mut sampler = Sampler::new(vec![prediction], sampling, seed).unwrap();
            loop {
                match sampler.step().unwrap() {
                    SamplerStep::Measure(rows) => {
                        sampler.record(&[rows.iter().map(|&row| exact[row as usize]).collect()]).unwrap()
                    }
                    SamplerStep::Done(found) => break (found[0].estimate - score, found[0].standard_error),
                    SamplerStep::ScoreAll => panic!("the sample is small"),
                }
            }
        });
        let (misses, errors): (Vec<f64>, Vec<f64>) = misses.unzip();
        let covered = misses.iter().zip(&errors).filter(|(miss, error)| miss.abs() <= 2.0 * **error).count();
        let bias = misses.iter().sum::<f64>() / errors.iter().sum::<f64>();
        assert!(bias.abs() < 0.15 && (368..=392).contains(&covered), "{sampling:?}: {bias}, {covered}");
    }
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
        let plan = Skipping::<f64>::plan(job, points, job.pairs() * pair_cycles::<f64>(6)).unwrap().unwrap();
        assert!(plan.pairs < job.pairs() / 4.0);

        // Progress is the distances measured over those foreseen, and stops at 1.
        let progress = Rc::new(Progress::default());
        let skipped = with_host(progress.clone(), || plan.measure()).unwrap();
        let fractions = progress.0.take();
        assert!(fractions.is_sorted() && fractions[fractions.len() - 1] > 0.9);
        assert!(fractions[fractions.len() * 9 / 10] < 1.0);

        // The two methods add in different orders, so the last bits show which of them ran.
        let values = |found: &RowDistances| job.clusters.values(found).unwrap();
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
        assert!(Skipping::<f64>::plan(job, points, f64::INFINITY).unwrap().is_none());
    });
}
