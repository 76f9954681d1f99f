//! Each cluster's size, centroid and scatter, keyed by its label.

use serde::{Deserialize, Serialize};

use super::centroids::Centroids;
use super::saved::long_list;
use super::statistic::{LIGHT, check_countable};
use super::{Statistic, Sums};
use crate::distance::Points;
use crate::input::{ArgumentNames, Clustering, Label, Union, check_comparable};
use crate::runtime::error::{Result, same_size};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClusterMoments {
    #[serde(deserialize_with = "long_list")]
    pub(crate) labels: Vec<Label>,
    pub(crate) centroids: Centroids,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scatters;

impl Statistic for Scatters {
    type Data<'a> = Clustering<'a>;
    type Sums = ClusterMoments;

    fn sum(&self, data: &Clustering<'_>) -> Result<ClusterMoments> {
        let partition = data.partition()?;
        let centroids = Centroids::of(&Points::plain(data.name, data.features), &partition)?;
        Ok(ClusterMoments { labels: partition.try_labels()?, centroids })
    }

    fn takes_weights(&self) -> bool {
        false
    }

    fn arguments(&self) -> ArgumentNames {
        ["X", "labels"]
    }
}

impl ClusterMoments {
    fn rows(&self) -> f64 {
        self.centroids.sizes.iter().map(|&size| size as f64).sum()
    }
}

impl Sums for ClusterMoments {
    const KIND: &str = "cluster moments";

    fn admit(&mut self, other: &Self) -> Result<()> {
        if self.labels.is_empty() || other.labels.is_empty() {
            return Ok(());
        }
        same_size("columns", ("X", other.centroids.dims), ("the earlier data", self.centroids.dims))?;
        check_comparable("labels", &self.labels, &other.labels)?;
        if other.may_wait() { Ok(()) } else { check_countable(self.rows() + other.rows()) }
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        others.retain(|other| !other.labels.is_empty());
        if self.labels.is_empty() && !others.is_empty() {
            *self = others.remove(0);
        }
        let sets = Vec::from_iter([&*self].into_iter().chain(&*others).map(|part| &*part.labels));
        let Union { labels, places } = Union::of("labels", &sets)?;
        let add = |whole: &mut Centroids, part: &Centroids, places: &[u32]| {
            places.iter().enumerate().for_each(|(from, &to)| whole.absorb_cluster(to as usize, part, from));
        };
        if labels.len() > self.labels.len() {
            let mut grown = Centroids::empty(labels.len(), self.centroids.dims)?;
            add(&mut grown, &self.centroids, &places[0]);
            *self = Self { labels, centroids: grown };
        }
        others
            .drain(..)
            .zip(&places[1..])
            .for_each(|(other, places)| add(&mut self.centroids, &other.centroids, places));
        Ok(())
    }

    fn size(&self) -> usize {
        Label::size_of_all(&self.labels) + self.labels.len() * (3 + 2 * self.centroids.dims)
    }

    fn may_wait(&self) -> bool {
        self.rows() < LIGHT
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) {
        self.labels.iter_mut().for_each(visit);
    }

    fn is_consistent(&self) -> bool {
        let Centroids { dims, sizes, high, low, scatter } = &self.centroids;
        crate::input::is_label_set(&self.labels)
            && [sizes.len(), scatter.len()] == [self.labels.len(); 2]
            && sizes.iter().all(|&size| size > 0 && *dims > 0)
            && check_countable(self.rows()).is_ok()
            && [Some(high.len()), Some(low.len())] == [dims.checked_mul(sizes.len()); 2]
    }
}
