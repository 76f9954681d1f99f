//! Scores that count the pairs of samples on which two clusterings agree.

use super::table::checked;
use crate::metrics::metric::metric;
use crate::statistics::contingency::{PairCounts, Table};

/// Ordered pairs that are `[apart, together]` in the truth by `[apart, together]` in the prediction.
fn pair_counts(table: &Table) -> [[u128; 2]; 2] {
    let pairs = |count: f64| u128::from(count as u64) * u128::from((count as u64).saturating_sub(1));
    let [rows, columns] = checked(table).margins();
    let both: u128 = table.cells.iter().map(|cell| pairs(cell.weight)).sum();
    let [truth, predicted] =
        [&rows, &columns].map(|sizes| sizes.iter().copied().map(pairs).sum::<u128>() - both);
    [[pairs(rows.iter().sum()) - truth - predicted - both, predicted], [truth, both]]
}

fn real_pair_counts(table: &Table) -> [[f64; 2]; 2] {
    pair_counts(table).map(|row| row.map(|count| count as f64))
}

metric! {
    /// Ordered pairs of samples, apart or together in the truth (rows) and in the prediction (columns).
    PairConfusionMatrix {}: "pair_confusion_matrix" -> [[u128; 2]; 2];
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| Ok(pair_counts(table));
}

metric! {
    /// The share of pairs that both clusterings put together or both put apart. In [0, 1].
    RandScore {}: "rand_score" in ZERO_TO_ONE -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| {
        let [[apart, joined], [split, together]] = real_pair_counts(table);
        Ok(if joined + split == 0.0 { 1.0 } else { (apart + together) / ((apart + together) + (joined + split)) })
    };
}

metric! {
    /// `(RI - E[RI]) / (max RI - E[RI])` for the Rand index `RI`: 0 by chance, 1 at best, and at least -0.5.
    AdjustedRandScore {}: "adjusted_rand_score" in MINUS_ONE_TO_ONE -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| {
        let [[apart, joined], [split, together]] = real_pair_counts(table);
        let most = (together + split) * (split + apart) + (together + joined) * (joined + apart);
        Ok(if joined + split == 0.0 { 1.0 } else { (2.0 * (together * apart - split * joined) / most).clamp(-0.5, 1.0) })
    };
}

metric! {
    /// The geometric mean of precision and recall over pairs put together. In [0, 1], and 0 if there are none.
    FowlkesMallowsScore {}: "fowlkes_mallows_score" in ZERO_TO_ONE -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| {
        let [[_, joined], [split, together]] = real_pair_counts(table);
        Ok(if together == 0.0 { 0.0 } else { (together / (together + joined) * (together / (together + split))).sqrt() })
    };
}
