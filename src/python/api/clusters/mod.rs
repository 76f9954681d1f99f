//! The silhouette and the scores built on it.

pub mod chunked;
mod request;
pub mod scores;
pub mod silhouette;
