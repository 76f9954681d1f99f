//! Sorting floats through integer keys, which compare far faster than floats or pairs do.

use std::cmp::Ordering;

use super::simd::vectorised;
use super::{grown, zeros};
use crate::runtime;
use crate::runtime::chunks::{TASK_VALUES, reduce, walk};
use crate::runtime::error::Result;

/// An integer that orders as the float does, with -0.0 equal to 0.0.
#[inline(always)]
pub fn key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// Below this many keys, comparing beats counting.
const FEW: usize = 256;
/// This many keys, a copy and their counters stay in the second-level cache.
const IN_CACHE: usize = 1 << 14;
/// Keys that one task deals into buckets. Fewer than two such lots are not worth sharing.
const LOT: usize = 1 << 15;

/// Equal steps from the least key to the greatest.
#[derive(Clone, Copy)]
struct Buckets {
    least: u64,
    shift: u32,
    count: usize,
}

impl Buckets {
    /// About `wanted` of them; `None` if all keys are equal.
    fn new([least, most]: [u64; 2], wanted: usize) -> Option<Self> {
        let shift = ((most - least).checked_ilog2()? + 1).saturating_sub(wanted.ilog2());
        Some(Self { least, shift, count: ((most - least) >> shift) as usize + 1 })
    }

    /// Copies `keys` to `out` bucket by bucket, and leaves the end of each bucket in `ends`.
    fn deal(self, keys: &[u64], out: &mut [u64], ends: &mut Vec<u32>) {
        let bucket = |key: u64| ((key - self.least) >> self.shift) as usize;
        ends.clear();
        ends.resize(self.count, 0);
        let ends = ends.as_mut_slice();
        keys.iter().for_each(|&key| ends[bucket(key)] += 1);
        ends.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));
        for &key in keys {
            let next = &mut ends[bucket(key)];
            out[*next as usize] = key;
            *next += 1;
        }
    }
}

fn span(keys: &[u64]) -> [u64; 2] {
    vectorised!(_ => {
        let (mut least, mut most) = (u64::MAX, 0);
        for &key in keys {
            (least, most) = (least.min(key), most.max(key));
        }
        [least, most]
    })
}

/// A radix sort from the top bits, on one thread. `spare` is as long as `keys`.
fn sort_alone(keys: &mut [u64], spare: &mut [u64], ends: &mut Vec<u32>) {
    if keys.len() < FEW {
        return keys.sort_unstable();
    }
    let is_last = keys.len() <= IN_CACHE;
    let Some(buckets) = Buckets::new(span(keys), if is_last { 4 * keys.len() } else { 256 }) else { return };
    buckets.deal(keys, spare, ends);
    let (crowded, mut start) = (if is_last { 12 } else { 1 }, 0);
    let mut large = vec![];
    for &end in ends.iter() {
        if end - start > crowded {
            large.push(start as usize..end as usize);
        }
        start = end;
    }
    for bucket in large {
        sort_alone(&mut spare[bucket.clone()], &mut keys[bucket], ends);
    }
    // Few keys are now out of place, and most by one step, which is taken without a branch.
    let mut greatest = spare[0];
    for (at, &key) in spare[1..].iter().enumerate() {
        let (lesser, mut at) = (key.min(greatest), at);
        greatest = key.max(greatest);
        while at > 0 && keys[at - 1] > lesser {
            keys[at] = keys[at - 1];
            at -= 1;
        }
        keys[at] = lesser;
    }
    keys[keys.len() - 1] = greatest;
}

/// Sorts on all threads: each deals lots of keys into buckets, and then gathers and sorts buckets.
pub fn sort(keys: &mut [u64]) -> Result<()> {
    if keys.len() < FEW || keys.is_sorted() || keys.is_sorted_by(|a, b| a > b) {
        keys.sort_unstable();
        return Ok(());
    }
    sort_with(keys, &mut zeros(keys.len(), 1)?)
}

fn sort_with(keys: &mut [u64], spare: &mut [u64]) -> Result<()> {
    let len = keys.len();
    if len < 2 * LOT {
        sort_alone(keys, spare, &mut vec![]);
        return Ok(());
    }
    let lot = LOT.max(len / 256);
    let whole = reduce(len, lot, |lot| Ok(span(&keys[lot])), |a, b| *a = [a[0].min(b[0]), a[1].max(b[1])])?;
    let Some(buckets) = Buckets::new(whole, (len / 512).clamp(256, 4096)) else { return Ok(()) };
    let ends = runtime::map(
        keys.chunks(lot).zip(spare.chunks_mut(lot)),
        || (),
        |(), (keys, out)| {
            let mut ends = vec![];
            buckets.deal(keys, out, &mut ends);
            Ok(ends)
        },
    )?;
    let pieces = |bucket: usize| {
        let start = move |ends: &[u32]| bucket.checked_sub(1).map_or(0, |before| ends[before] as usize);
        spare.chunks(lot).zip(&ends).map(move |(dealt, ends)| &dealt[start(ends)..ends[bucket] as usize])
    };
    let mut rest = keys;
    let places = (0..buckets.count).map(|bucket| {
        (bucket, rest.split_off_mut(..pieces(bucket).map(<[u64]>::len).sum()).unwrap_or_default())
    });
    let too_large = (len / 8).clamp(2 * LOT, 1 << 21);
    let left = runtime::map(
        places,
        || (vec![], vec![]),
        |(spare, ends), (bucket, place)| {
            pieces(bucket).fold(0, |at, piece| {
                place[at..at + piece.len()].copy_from_slice(piece);
                at + piece.len()
            });
            if place.len() >= too_large {
                return Ok(Some(place));
            }
            sort_alone(place, grown(spare, place.len()), ends);
            Ok(None)
        },
    )?;
    left.into_iter().flatten().try_for_each(|place| sort_with(place, &mut spare[..place.len()]))
}

/// The positions of `values` in increasing order of value, and of position among equals.
pub fn order(values: &[f64]) -> Result<Vec<u32>> {
    order_by(values, |&value| value)
}

/// [`order`] by a value of each item.
pub fn order_by<T: Sync>(items: &[T], value: impl Fn(&T) -> f64 + Sync) -> Result<Vec<u32>> {
    // The position stands in for the key's lowest bits; the few runs that this confuses are sorted again.
    let low_bits = items.len().next_power_of_two() as u64 - 1;
    let (mut keys, mut positions) = (zeros::<u64>(items.len(), 1)?, zeros::<u32>(items.len(), 1)?);
    runtime::for_each(
        keys.chunks_mut(LOT).enumerate(),
        || (),
        |(), (lot, keys)| {
            for (position, (out, item)) in
                (lot as u64 * LOT as u64..).zip(keys.iter_mut().zip(&items[lot * LOT..]))
            {
                *out = key(value(item)) & !low_bits | position;
            }
            Ok(())
        },
    )?;
    sort(&mut keys)?;
    let mut since_checkpoint = 0;
    for run in keys.chunk_by_mut(|a, b| (a ^ b) <= low_bits).filter(|run| run.len() > 1) {
        walk(run.iter_mut(), 1, |entry| {
            let position = *entry & low_bits;
            *entry = (key(value(&items[position as usize])) & low_bits) << 32 | position;
        })?;
        sort(run)?;
        since_checkpoint += run.len();
        if since_checkpoint > TASK_VALUES {
            since_checkpoint = 0;
            runtime::checkpoint()?;
        }
    }
    positions.iter_mut().zip(keys).for_each(|(position, entry)| *position = (entry & low_bits) as u32);
    Ok(positions)
}

/// A comparison sort that can be interrupted: quicksort, until the parts are short.
pub fn sort_in_steps<T: Copy>(items: &mut [T], order: &impl Fn(&T, &T) -> Ordering) -> Result<()> {
    let len = items.len();
    if len <= TASK_VALUES {
        items.sort_unstable_by(order);
        return Ok(());
    }
    let mut sample: [T; 63] = std::array::from_fn(|at| items[spread_evenly(at, len)]);
    let pivot = *sample.select_nth_unstable_by(31, order).1;
    let (mut below, mut next, mut above) = (0, 0, len);
    walk(0..len, 1, |_| match order(&items[next], &pivot) {
        Ordering::Less => {
            items.swap(below, next);
            (below, next) = (below + 1, next + 1);
        }
        Ordering::Equal => next += 1,
        Ordering::Greater => {
            above -= 1;
            items.swap(next, above);
        }
    })?;
    [0..below, above..len]
        .into_iter()
        .try_for_each(|part| runtime::checkpoint().and_then(|()| sort_in_steps(&mut items[part], order)))
}

/// The positions of a sample from `0..len`. Golden-ratio steps follow no period in the data.
pub fn spread_evenly(index: usize, len: usize) -> usize {
    ((index as f64 * 0.618_033_988_749_894_9).fract() * len as f64) as usize
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_of_any_spread_are_sorted() {
        let mut random = fastrand::Rng::with_seed(2);
        let spreads: [fn(u64) -> u64; 5] = [
            |key| key,
            |key| key % 7,
            |key| key >> (key % 64),
            |key| (key % 5) << 60 | key >> 50,
            |key| u64::MAX - key % 2,
        ];
        for len in [0, 255, 256, 5000, 20_000, 65_536, 300_001] {
            for spread in spreads {
                let mut keys: Vec<u64> = (0..len).map(|_| spread(random.u64(..))).collect();
                let mut expected = keys.clone();
                expected.sort_unstable();
                let mut compared = keys.clone();
                super::sort(&mut keys).unwrap();
                super::sort_in_steps(&mut compared, &u64::cmp).unwrap();
                assert!(keys == expected && compared == expected);
            }
        }
    }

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
