//! The best one-to-one matching of rows to columns, by shortest augmenting paths (Jonker and Volgenant).
//!
//! It is written here because a library's solver could not be interrupted, and takes cubic time.

use super::zeros;
use crate::runtime::checkpoint;
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::Result;

const NONE: usize = usize::MAX;

fn filled<T: bytemuck::Zeroable + Copy>(len: usize, value: T) -> Result<Vec<T>> {
    let mut values = zeros(len, 1)?;
    values.fill(value);
    Ok(values)
}

/// Each row's column in a matching with the largest sum of `gains`. They are row-major, have at least as
/// many `columns` as rows, and are far enough from overflow to be summed.
pub fn best_matching(gains: &[f64], columns: usize) -> Result<Vec<usize>> {
    let rows = gains.len() / columns;
    let (mut column_of, mut row_of) = (filled(rows, NONE)?, filled(columns, NONE)?);
    // With these prices no edge from a matched row has a negative cost, and matched edges cost nothing.
    let (mut row_prices, mut column_prices) = (filled(rows, 0.0)?, filled(columns, 0.0)?);
    let (mut lengths, mut came_from, mut order) =
        (filled(columns, 0.0)?, filled(columns, 0)?, filled(columns, 0)?);
    let mut steps = 0;
    for start in 0..rows {
        lengths.fill(f64::INFINITY);
        order.iter_mut().enumerate().for_each(|(column, place)| *place = column);
        // Dijkstra's search, which ends at a free column. The first `settled` of `order` have their lengths.
        let (mut row, mut length, mut settled) = (start, 0.0, 0);
        while row != NONE {
            steps += columns;
            if steps >= TASK_VALUES {
                steps = 0;
                checkpoint()?;
            }
            let (gains, base) = (&gains[row * columns..][..columns], length - row_prices[row]);
            let mut nearest = (f64::INFINITY, settled);
            for (place, &column) in order.iter().enumerate().skip(settled) {
                let through_row = base - gains[column] - column_prices[column];
                if through_row < lengths[column] {
                    (lengths[column], came_from[column]) = (through_row, row);
                }
                if lengths[column] < nearest.0 || (lengths[column] == nearest.0 && row_of[column] == NONE) {
                    nearest = (lengths[column], place);
                }
            }
            order.swap(settled, nearest.1);
            (row, length, settled) = (row_of[order[settled]], nearest.0, settled + 1);
        }
        row_prices[start] += length;
        for &column in &order[..settled - 1] {
            row_prices[row_of[column]] += length - lengths[column];
            column_prices[column] -= length - lengths[column];
        }
        let mut column = order[settled - 1];
        while column != NONE {
            row_of[column] = came_from[column];
            column = std::mem::replace(&mut column_of[came_from[column]], column);
        }
    }
    Ok(column_of)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries every matching.
    fn naive(gains: &[f64], columns: usize, taken: u32) -> f64 {
        let free = (0..columns).filter(|column| !gains.is_empty() && taken >> column & 1 == 0);
        let totals =
            free.map(|column| gains[column] + naive(&gains[columns..], columns, taken | 1 << column));
        totals.reduce(f64::max).unwrap_or(0.0)
    }

    #[test]
    fn the_search_can_be_stopped() {
        struct Stop;
        impl crate::Host for Stop {
            fn proceed(&self, _: Option<f64>) -> bool {
                false
            }
        }
        let side = TASK_VALUES.isqrt() + 1;
        let outcome =
            crate::with_host(std::rc::Rc::new(Stop), || best_matching(&vec![1.0; side * side], side));
        assert_eq!(outcome, Err(crate::Error::Interrupted));
    }

    #[test]
    fn no_matching_is_better() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let (columns, levels) = (random.usize(1..7), random.i8(1..20));
            let gains: Vec<f64> =
                (0..random.usize(1..=columns) * columns).map(|_| random.i8(-levels..levels).into()).collect();
            let mut matched = best_matching(&gains, columns).unwrap();
            let total: f64 = gains.chunks(columns).zip(&matched).map(|(gains, &column)| gains[column]).sum();
            assert_eq!(total, naive(&gains, columns, 0));
            matched.sort_unstable();
            assert!(matched.is_sorted_by(|a, b| a < b));
        }
    }
}
