//! Sorting floats through integer keys, which compare far faster than floats or pairs do.

use super::zeros;
use crate::error::Result;
use crate::runtime;

/// An integer that orders as the float does, with -0.0 equal to 0.0.
#[inline(always)]
pub fn key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// Sorts each slice, on all threads. Slices are halved about their medians until there are enough.
pub fn sort_each(mut slices: Vec<&mut [u64]>) -> Result<()> {
    let total: usize = slices.iter().map(|slice| slice.len()).sum();
    if total < 1 << 12 {
        slices.into_iter().for_each(<[u64]>::sort_unstable);
        return Ok(());
    }
    // The upper limit keeps a task short enough to interrupt.
    let longest = (total / runtime::threads() * 9 / 8).clamp(1 << 12, 1 << 22);
    while slices.iter().any(|slice| slice.len() > longest) {
        let halves = runtime::map(
            slices.into_iter(),
            || (),
            |(), slice| {
                let middle = if slice.len() > longest { slice.len() / 2 } else { 0 };
                if middle > 0 && !slice.is_sorted() {
                    slice.select_nth_unstable(middle);
                }
                Ok(slice.split_at_mut(middle))
            },
        )?;
        slices =
            halves.into_iter().flat_map(|(low, high)| [low, high]).filter(|half| !half.is_empty()).collect();
    }
    slices.sort_by_key(|slice| std::cmp::Reverse(slice.len()));
    runtime::for_each(
        slices.into_iter(),
        || (),
        |(), slice| {
            slice.sort_unstable();
            Ok(())
        },
    )
}

/// The positions of `values` in increasing order of value, and of position among equals.
pub fn order(values: &[f64]) -> Result<Vec<u32>> {
    // The position stands in for the key's lowest bits; the few runs that this confuses are sorted again.
    let low_bits = values.len().next_power_of_two() as u64 - 1;
    let mut keys = zeros::<u64>(values.len(), 1)?;
    for (position, (out, &value)) in keys.iter_mut().zip(values).enumerate() {
        *out = key(value) & !low_bits | position as u64;
    }
    sort_each(vec![&mut keys])?;
    for run in keys.chunk_by_mut(|a, b| (a ^ b) <= low_bits).filter(|run| run.len() > 1) {
        for entry in run.iter_mut() {
            let position = *entry & low_bits;
            *entry = (key(values[position as usize]) & low_bits) << 32 | position;
        }
        run.sort_unstable();
    }
    Ok(keys.iter().map(|entry| (entry & low_bits) as u32).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn order_is_that_of_a_stable_sort() {
        let mut random = fastrand::Rng::with_seed(3);
        for (len, offset) in [(0, 0.0), (1, 0.0), (1000, -0.5), (50_000, -0.5), (50_000, 1e13)] {
            let values: Vec<f64> = (0..len).map(|_| random.f64() + offset).collect();
            let mut expected: Vec<u32> = (0..len).collect();
            expected.sort_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
            assert_eq!(super::order(&values).unwrap(), expected);
        }
    }
}
