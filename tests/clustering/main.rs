//! The cluster scores as a crate user sees them: views, batches, threads and hosts.

use std::cell::RefCell;
use std::rc::Rc;

use lodestar_metrics::ndarray::{Array2, array, s};
use lodestar_metrics::{
    CalinskiHarabaszScore, Clustering, ClusteringOptions, Distance, DistanceMatrix, DistanceSource, Error,
    Host, Label, Labels, Metric, OtherClusters, PartialResult, PartialSilhouette, Sampling, Shard,
    SilhouetteRequest, Summary, Warning, calinski_harabasz_score, cluster_memberships, davies_bouldin_score,
    evaluate_clusterings, pairwise_distances, silhouette_estimate, silhouette_report, silhouette_samples,
    silhouette_score, single_cell, with_host,
};

fn blobs(rows: usize, dims: usize) -> (Array2<f64>, Vec<usize>) {
    let mut random = fastrand::Rng::with_seed(0);
    let labels: Vec<usize> = (0..rows).map(|_| random.usize(..9)).collect();
    (Array2::from_shape_fn((rows, dims), |(row, _)| labels[row] as f64 + random.f64()), labels)
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let (x, labels) = blobs(30_000, 7);
    let scores = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let distances = [Distance::Euclidean, Distance::Chebyshev, Distance::Manhattan, Distance::Cosine];
            let values = distances.map(|distance| {
                silhouette_samples(x.slice(s![..2500, ..]), &labels[..2500], distance).unwrap()
            });
            (
                values,
                calinski_harabasz_score(&x, &labels).unwrap(),
                davies_bouldin_score(&x, &labels).unwrap(),
            )
        })
    };
    let alone = scores(1);
    assert!(scores(2) == alone && scores(5) == alone);
}

#[test]
fn batches_with_different_labels_merge_into_the_whole() {
    let (x, mut labels) = blobs(300, 3);
    labels[200..].iter_mut().for_each(|label| *label += 5);
    let mut moments = CalinskiHarabaszScore.empty_summary();
    for rows in [200..300, 0..1, 1..1, 1..200] {
        let batch = Clustering::new(x.slice(s![rows.clone(), ..]), &labels[rows]);
        moments.merge(CalinskiHarabaszScore.summarise(&batch).unwrap()).unwrap();
    }
    let ratio =
        CalinskiHarabaszScore.finish(&moments).unwrap() / calinski_harabasz_score(&x, &labels).unwrap();
    assert!((ratio - 1.0).abs() < 1e-13);
}

#[test]
fn a_report_leaves_noise_out() {
    let (x, labels) = (array![[0.0], [1.0], [3.0], [5.0]], Labels::text(&["a", "a", "noise", "b"]));
    let report =
        silhouette_report(&x, labels, Distance::Euclidean, Some(&Label::Text("noise".into()))).unwrap();
    assert_eq!(format!("{:?}", report.values), "[0.8, 0.75, NaN, 0.0]");
    assert_eq!(report.neighbors, [Some(1), Some(1), None, Some(0)]);
    assert_eq!((report.coverage, report.cluster_sizes), (0.75, vec![2, 1]));
}

#[test]
fn an_estimate_needs_distinct_rows_of_the_data() {
    let (x, labels) = blobs(50, 2);
    let estimate = |rows: &[usize]| silhouette_estimate(&x, &labels, Distance::Euclidean, rows);
    let values = silhouette_samples(&x, &labels, Distance::Euclidean).unwrap();
    assert!((estimate(&[7, 3]).unwrap().estimate - (values[7] + values[3]) / 2.0).abs() < 1e-14);
    for rows in [&[][..], &[1], &[1, 2, 1], &[1, 50]] {
        assert!(matches!(estimate(rows), Err(Error::InvalidParameter { .. })), "{rows:?}");
    }
}

#[test]
fn shards_merge_into_the_whole_and_a_missing_one_is_refused() {
    let (x, labels) = blobs(2500, 4);
    for others in [OtherClusters::Nearest, OtherClusters::PooledMean, OtherClusters::Furthest] {
        for rows in [None, Some(&[5, 2400, 17, 900][..])] {
            let mut request = SilhouetteRequest::new(&x, &labels, Distance::Euclidean);
            (request.others, request.rows) = (others, rows);
            let expected = request.score().unwrap();
            let [mut merged, second, third] = [0, 1, 2].map(|index| {
                request.shard = Shard { index, count: 3 };
                request.measure_shard().unwrap()
            });
            let score = |merged: &PartialSilhouette| {
                let mut request = request.clone();
                request.merged = Some(merged);
                request.score()
            };
            merged.merge(second).unwrap();
            assert!(matches!(score(&merged), Err(Error::InvalidInput { .. })));
            merged.merge(third).unwrap();
            assert!((score(&merged).unwrap() - expected).abs() < 1e-13);
        }
    }
}

#[test]
fn shards_of_another_request_or_given_twice_are_refused() {
    let (x, labels) = blobs(600, 3);
    let request = SilhouetteRequest::new(&x, &labels, Distance::Euclidean);
    let shard = |index, count| {
        let mut request = request.clone();
        request.shard = Shard { index, count };
        request.measure_shard().unwrap()
    };
    for (index, count) in [(0, 2), (1, 3), (usize::MAX - 1, usize::MAX)] {
        assert!(matches!(shard(0, 2).merge(shard(index, count)), Err(Error::InvalidInput { .. })));
    }
    let (whole, mut furthest) = (shard(0, 1), request.clone());
    furthest.others = OtherClusters::Furthest;
    for mut other in [furthest, SilhouetteRequest::new(&x, &labels, Distance::Manhattan)] {
        other.merged = Some(&whole);
        assert!(matches!(other.score(), Err(Error::InvalidInput { .. })));
    }
}

#[test]
fn rows_of_a_matrix_must_cover_it_once() {
    let (x, labels) = blobs(60, 3);
    let Ok(DistanceMatrix::F64(matrix)) = pairwise_distances(&x, None, Distance::Euclidean) else { panic!() };
    let request = |start: usize, end: usize, first| {
        let rows = matrix.slice(s![start..end, ..]).into();
        SilhouetteRequest::from_source(DistanceSource::MatrixRows { rows, first }, &labels)
    };
    let part = |start, end| request(start, end, start).measure_shard().unwrap();
    assert!(request(0, 5, usize::MAX).measure_shard().is_err());
    let mut merged = part(0, 40);
    assert!(merged.merge(part(39, 60)).is_err());
    merged.merge(part(40, 60)).unwrap();
    let mut whole = request(0, 0, 0);
    whole.merged = Some(&merged);
    assert!(
        (whole.score().unwrap() - silhouette_score(&x, &labels, Distance::Euclidean).unwrap()).abs() < 1e-13
    );
}

#[test]
fn shards_travel_as_bytes() {
    let (x, labels) = blobs(900, 4);
    let mut request = SilhouetteRequest::new(&x, &labels, Distance::Manhattan);
    let expected = request.score().unwrap();
    let sent = [0, 1, 2].map(|index| {
        request.shard = Shard { index, count: 3 };
        request.measure_shard().unwrap().to_bytes().unwrap()
    });
    let merged = PartialSilhouette::from_parts(&sent).unwrap();
    request.merged = Some(&merged);
    assert!((request.score().unwrap() - expected).abs() < 1e-13);
    assert!(matches!(PartialSilhouette::from_bytes(&sent[0][..9]), Err(Error::BadState { .. })));
    assert!(matches!(PartialSilhouette::from_parts(&sent[..0]), Err(Error::Empty { .. })));
}

#[test]
fn memberships_leave_noise_out_and_check_the_points() {
    let (labels, x) = ([7, -1, 3], array![[0.0], [f64::NAN], [1.0]]);
    assert_eq!(cluster_memberships(None, &labels, Some(&Label::from(-1))).unwrap(), [Some(1), None, Some(0)]);
    assert!(matches!(cluster_memberships(Some((&x).into()), &labels, None), Err(Error::NotFinite { .. })));
}

#[test]
fn estimates_candidates_and_batch_scores_have_the_same_bits_on_any_threads() {
    let (x, labels) = blobs(6000, 40);
    let [halves, batch] =
        [2, 5].map(|count| (0..6000).map(|row| (labels[row] + row / 3000) % count).collect::<Vec<_>>());
    let labelings = [("nine", Labels::from(&labels)), ("two", (&halves).into()), ("five", (&batch).into())];
    let scores = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let evaluations = [None, Some(1e-3)].map(|tolerance| {
                let mut options = ClusteringOptions::default();
                options.tolerance = tolerance;
                evaluate_clusterings(&x, &labelings, &options).unwrap()
            });
            let request = SilhouetteRequest::new(&x, &labels, Distance::Euclidean);
            let mixing = single_cell::bras(&x, &labels, &batch, Distance::Cosine, OtherClusters::PooledMean);
            (evaluations, request.estimate(Sampling::Rows(700), 3).unwrap(), mixing.unwrap())
        })
    };
    let alone = scores(1);
    assert!(alone.0[1].scores[0].standard_error > 0.0 && scores(3) == alone);
}

#[test]
fn distances_keep_the_precision_of_the_input() {
    let x = array![[0.0f32, 0.0], [3.0, 4.0]];
    let (alone, other) = (DistanceMatrix::F32(array![[0.0, 5.0], [5.0, 0.0]]), array![[1.0, 1.0]]);
    assert_eq!(pairwise_distances(&x, None, Distance::Euclidean), Ok(alone));
    let mixed = pairwise_distances(&x, Some((&other).into()), Distance::Manhattan);
    assert_eq!(mixed, Ok(DistanceMatrix::F64(array![[2.0], [5.0]])));
}

/// Stops a call that is a quarter done, and keeps warnings.
#[derive(Default)]
struct Impatient(RefCell<Vec<Warning>>);

impl Host for Impatient {
    fn threads(&self) -> usize {
        1
    }

    fn proceed(&self, progress: Option<f64>) -> bool {
        progress.is_none_or(|fraction| fraction < 0.25)
    }

    fn warn(&self, warning: Warning) {
        self.0.borrow_mut().push(warning);
    }
}

#[test]
fn a_host_stops_a_call_and_hears_warnings() {
    let ((x, labels), host) = (blobs(2000, 3), Rc::new(Impatient::default()));
    with_host(host.clone(), || {
        assert_eq!(silhouette_score(&x, &labels, Distance::Chebyshev), Err(Error::Interrupted));
        assert_eq!(davies_bouldin_score(&array![[-1.0], [1.0], [0.0]], &[0, 0, 1]), Ok(0.0));
    });
    assert!(matches!(host.0.take()[..], [Warning::CoincidentCentroids]));
    assert!(silhouette_score(&x, &labels, Distance::Chebyshev).is_ok());
}
