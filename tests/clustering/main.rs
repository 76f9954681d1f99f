//! The cluster scores as a crate user sees them: views, batches, threads and hosts.

use std::cell::RefCell;
use std::rc::Rc;

use lodestar_metrics::ndarray::{Array2, array, s};
use lodestar_metrics::{
    CalinskiHarabaszScore, ClusterMoments, Clustering, Distance, DistanceMatrix, Error, Host, Label, Labels,
    Metric, Summary, Warning, calinski_harabasz_score, davies_bouldin_score, pairwise_distances,
    silhouette_estimate, silhouette_report, silhouette_samples, silhouette_score, with_host,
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
    let mut moments = ClusterMoments::default();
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
    assert!(matches!(host.0.take()[..], [Warning::Undefined(_)]));
    assert!(silhouette_score(&x, &labels, Distance::Chebyshev).is_ok());
}
