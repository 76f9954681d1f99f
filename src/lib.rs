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

mod distance;
mod evaluation;
mod input;
mod metrics;
mod numeric;
#[cfg(feature = "python")]
mod python;
mod runtime;
mod statistics;

pub use distance::{Distance, DistanceMatrix, pairwise_distances};
pub use evaluation::*;
pub use input::{
    Argument, Batch, CategoryOrder, ClassScores, Element, Label, LabelPairs, Labels, Matrix, Prediction,
    Selection, Span, SparseRows, SparseStorage, Storage, Values,
};
pub use metrics::agreement::Contingency;
pub use metrics::clustering::*;
pub use metrics::lodestar::{CalinskiHarabasz, DaviesBouldin, ExplainedVariance, R2, Silhouette};
pub use metrics::metric::Metric;
pub use metrics::options::Setting;
pub use metrics::score::Score;
pub use metrics::{agreement, classification, curves, probability, ranking, regression};
pub use ndarray;
pub use runtime::error::{Error, Position, Result};
pub use runtime::{Host, Warning, collect_warnings, with_host};
pub use statistics::{Summary, Summed};
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};
