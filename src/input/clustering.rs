//! Points beside their clusters.

use super::{Labels, Partition, Values};
use crate::runtime::error::{Result, same_size};

pub(crate) const DATA_FIRST: &str = "(X, labels)";

/// Points, one a row, and the cluster of each.
#[derive(Debug, Clone)]
pub struct Clustering<'a> {
    pub(crate) features: Values<'a>,
    pub(crate) labels: Labels<'a>,
    /// What the caller calls the features, for messages.
    pub(crate) name: &'static str,
}

impl<'a> Clustering<'a> {
    /// The rows of `x` under `labels`.
    pub fn new(x: impl Into<Values<'a>>, labels: impl Into<Labels<'a>>) -> Self {
        Self { features: x.into(), labels: labels.into(), name: "X" }
    }

    pub(crate) fn partition(&self) -> Result<Partition<'_>> {
        self.labels.check_order(DATA_FIRST)?;
        self.features.check_matrix(self.name)?;
        same_size("rows", ("labels", self.labels.len()), (self.name, self.features.rows()))?;
        Partition::new(&self.labels, "labels")
    }
}
