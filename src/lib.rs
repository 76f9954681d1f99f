//! Evaluation metrics for machine learning, on SIMD and rayon.
//!
//! Metrics borrow slices or ndarray views of any numeric type and layout, accumulate in `f64`,
//! return the same bits on any number of threads, and report bad input as an [`Error`].
//!
//! ```
//! use lodestar_metrics::ndarray::array;
//! use lodestar_metrics::regression::{R2Score, Targets};
//! use lodestar_metrics::{Distance, Metric, silhouette_score};
//!
//! let points = array![[0.0, 0.0], [0.1, 0.1], [5.0, 5.0], [5.1, 5.2], [5.0, 4.9]];
//! let score = silhouette_score(&points, &[0, 0, 1, 1, 1], Distance::Euclidean)?;
//! assert!((score - 0.9738594604).abs() < 1e-10);
//!
//! let r2 = R2Score::default().evaluate(&Targets::new(&[1.0, 2.0, 3.0], &[1.0, 2.0, 4.0]))?;
//! assert_eq!(r2.values(), [0.5]);
//! # Ok::<(), lodestar_metrics::Error>(())
//! ```

mod accumulator;
pub mod agreement;
mod chunks;
pub mod classification;
mod clustering;
mod contingency;
pub mod curves;
mod defaults;
mod distance;
mod documented;
mod error;
mod input;
mod numeric;
pub mod probability;
#[cfg(feature = "python")]
mod python;
pub mod ranking;
pub mod regression;
mod retained;
mod runtime;
mod score;
mod summary;

pub use accumulator::Accumulator;
pub use clustering::{
    CalinskiHarabaszScore, ClusterMoments, Clustering, SilhouetteEstimate, SilhouetteReport,
    calinski_harabasz_score, davies_bouldin_score, silhouette_estimate, silhouette_report,
    silhouette_samples, silhouette_score,
};
pub use contingency::Contingency;
pub use distance::{Distance, DistanceMatrix, pairwise_distances};
pub use documented::{CalinskiHarabasz, DaviesBouldin, ExplainedVariance, R2, Silhouette};
pub use error::{Error, Position, Result, Warning};
pub use input::{ClassScores, Element, Label, LabelPairs, Labels, Matrix, SparseRows, Values};
pub use ndarray;
pub use runtime::{Host, with_host};
pub use score::Score;
pub use summary::{Metric, Summary};
