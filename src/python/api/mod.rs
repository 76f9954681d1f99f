//! The functions and classes that the facade calls.

mod batch;
pub mod clusters;
pub mod davies_bouldin;
pub mod direct;
pub mod distances;
pub mod evaluate;
pub mod lodestar;
pub mod machine;
pub mod state;
