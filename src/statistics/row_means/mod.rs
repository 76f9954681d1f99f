//! The weighted mean of a score of each row's ranking.

mod ranks;
mod rows;

pub use ranks::Ranks;
pub use rows::{Relevance, Row, RowMean, RowScore, RowScores};
