//! The statistics that are a contingency table.

use super::table::{Table, longer_scale};
use crate::input::{ArgumentNames, CategoryOrder, LabelPairs, WeightKind, check_comparable};
use crate::numeric::collected;
use crate::runtime::error::Result;
use crate::statistics::Statistic;

/// What the labels that are counted in pairs stand for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PairCounts {
    /// Any names, in two unrelated sets. Weights are refused.
    Clusters,
    /// Discrete classes, of one kind on both sides.
    Classes,
    /// Classes, whose order is kept if the data declares one.
    Grades,
}

impl Statistic for PairCounts {
    type Data<'a> = LabelPairs<'a>;
    type Sums = Table;

    fn sum(&self, data: &LabelPairs<'_>) -> Result<Table> {
        if *self == Self::Clusters {
            data.weights.check_absent("a score of agreement")?;
        }
        let mut table = match Table::of_few_classes(data)? {
            Some(table) => table,
            None => Table::from_codes(
                if *self == Self::Clusters { data.codes()? } else { data.classes()? },
                &data.weights,
            )?,
        };
        if *self != Self::Clusters {
            check_comparable(data.names[1], &table.labels[0], &table.labels[1])?;
        }
        if *self == Self::Grades {
            let [first, second] = data
                .labels
                .each_ref()
                .map(|labels| labels.categories(CategoryOrder::Scale).unwrap_or_default());
            let scale = longer_scale(first, second)?;
            table.scale = collected(scale.len(), scale.iter().cloned())?;
        }
        Ok(table)
    }

    fn arguments(&self) -> ArgumentNames {
        if *self == Self::Clusters { ["labels_true", "labels_pred"] } else { ["y_true", "y_pred"] }
    }

    fn takes_weights(&self) -> bool {
        *self != Self::Clusters
    }

    fn reads_scale(&self) -> bool {
        *self == Self::Grades
    }

    fn could_give(&self, table: &Table) -> bool {
        *self != Self::Clusters || table.kind == WeightKind::Unit
    }

    fn set_binary_counts(&self, counts: [[f64; 2]; 2], kind: WeightKind, table: &mut Table) -> bool {
        table.set_binary(counts, kind);
        true
    }
}
