//! Sorted lists of distinct labels.

use super::Label;
use crate::numeric::sort::{sort, sort_in_steps};
use crate::numeric::{check_room, collected, reserve, zeros};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{TASK_VALUES, walk};
use crate::runtime::error::{Error, Result};

/// The union of some label sets.
pub struct Union {
    pub labels: Vec<Label>,
    /// For each set, where its labels stand in the union.
    pub places: Vec<Vec<u32>>,
}

impl Union {
    pub fn of(argument: &'static str, sets: &[&[Label]]) -> Result<Self> {
        let longest = sets.iter().copied().max_by_key(|set| set.len()).unwrap_or_default();
        sets.iter().try_for_each(|set| check_comparable(argument, longest, set))?;
        let total: usize = sets.iter().map(|set| set.len()).sum();
        let counted = |len: usize| collected(len, 0..len as u32);
        if are_all(sets, longest)? {
            let places = sets.iter().map(|_| counted(longest.len())).collect::<Result<_>>()?;
            return Ok(Self { labels: collected(longest.len(), longest.iter().cloned())?, places });
        }
        if let Some(union) = Self::of_small_integers(sets, total)? {
            return Ok(union);
        }
        let all: Vec<&Label> = collected(total, sets.iter().copied().flatten())?;
        let (mut order, mut places) = (counted(total)?, zeros::<u32>(total, 1)?);
        sort_by_label(&mut order, |at| all[at as usize])?;
        let mut labels = Vec::<Label>::new();
        for (step, order) in order.chunks(TASK_VALUES).enumerate() {
            if step > 0 {
                checkpoint()?;
            }
            reserve(&mut labels, order.len())?;
            for &at in order {
                if labels.last() != Some(all[at as usize]) {
                    labels.push(all[at as usize].clone());
                }
                places[at as usize] = labels.len() as u32 - 1;
            }
        }
        check_room(total, size_of::<u32>())?;
        let mut rest = places.as_slice();
        let places =
            sets.iter().map(|set| rest.split_off(..set.len()).unwrap_or_default().to_vec()).collect();
        Ok(Self { labels, places })
    }

    /// Without comparing labels. `None` unless all are integers in a range not much longer than `total`.
    fn of_small_integers(sets: &[&[Label]], total: usize) -> Result<Option<Self>> {
        let integer = |label: &Label| if let Label::Integer(integer) = *label { Some(integer) } else { None };
        let range = || {
            let least = integer(sets.iter().filter_map(|set| set.first()).min()?)?;
            let span = integer(sets.iter().filter_map(|set| set.last()).max()?)?.checked_sub(least)?;
            Some((least, usize::try_from(span).ok().filter(|&span| span < 4 * total)?))
        };
        let Some((least, span)) = range() else { return Ok(None) };
        let (mut table, mut places) = (zeros::<u32>(span + 1, 1)?, Vec::with_capacity(sets.len()));
        let mut offset = |label| {
            let offset = (integer(label)? - least) as u32;
            *table.get_mut(offset as usize)? = 1;
            Some(offset)
        };
        for set in sets {
            let mut offsets = zeros::<u32>(set.len(), 1)?;
            if offsets
                .iter_mut()
                .zip(*set)
                .try_for_each(|(out, label)| offset(label).map(|offset| *out = offset))
                .is_none()
            {
                return Ok(None);
            }
            places.push(offsets);
        }
        let present = (0..).zip(&mut table).filter(|(_, place)| **place == 1);
        let numbered = present.zip(0..).map(|((offset, place), number)| {
            *place = number;
            Label::Integer(least + offset)
        });
        let labels = collected(total.min(span + 1), numbered)?;
        places.iter_mut().flatten().for_each(|place| *place = table[*place as usize]);
        Ok(Some(Self { labels, places }))
    }
}

/// Whether each of `sets` is `wanted`.
fn are_all(sets: &[&[Label]], wanted: &[Label]) -> Result<bool> {
    let mut are_equal = sets.iter().all(|set| set.len() == wanted.len());
    for set in sets.iter().filter(|set| !std::ptr::eq(**set, wanted)) {
        let parts = set.chunks(TASK_VALUES).zip(wanted.chunks(TASK_VALUES));
        walk(parts, TASK_VALUES, |(ours, theirs)| are_equal = are_equal && ours == theirs)?;
    }
    Ok(are_equal)
}

/// The leading bits of a label's order among those of its kind.
fn leading_bits(label: &Label, common_prefix: usize) -> u64 {
    match label {
        Label::Text(text) => {
            let (mut first, rest) = ([0; 8], text.as_bytes().get(common_prefix..).unwrap_or_default());
            first.iter_mut().zip(rest).for_each(|(out, byte)| *out = *byte);
            u64::from_be_bytes(first)
        }
        Label::Time(ticks) | Label::ZonedTime(ticks) | Label::Duration(ticks) => {
            crate::numeric::sort::key(*ticks as f64)
        }
        &Label::Integer(integer) if integer as i64 as i128 == integer => {
            crate::numeric::sort::key(integer as i64 as f64)
        }
        _ => crate::numeric::sort::key(label.real().unwrap_or(0.0)),
    }
}

/// Sorts `items`, whose labels are of one kind. Equal labels keep the order of their items' values.
pub fn sort_by_label<'a>(items: &mut [u32], label: impl Fn(u32) -> &'a Label) -> Result<()> {
    let by_label = |a: &u32, b: &u32| label(*a).cmp(label(*b)).then(a.cmp(b));
    if items.len() < 1 << 10 {
        items.sort_unstable_by(by_label);
        return Ok(());
    }
    // Integer keys sort by radix, on all threads. They leave few runs to be compared.
    let shared = |most: usize, &item: &u32| match (label(items[0]), label(item)) {
        (Label::Text(a), Label::Text(b)) => {
            a.bytes().zip(b.bytes()).take(most).take_while(|(a, b)| a == b).count()
        }
        _ => 0,
    };
    let mut common_prefix = usize::MAX;
    if label(items[0]).is_text() {
        walk(&*items, 1, |item| common_prefix = shared(common_prefix, item))?;
    }
    let low_bits = items.iter().max().map_or(0, |&most| (u64::from(most) + 1).next_power_of_two() - 1);
    let mut keys = zeros::<u64>(items.len(), 1)?;
    for (keys, items) in keys.chunks_mut(TASK_VALUES).zip(items.chunks(TASK_VALUES)) {
        checkpoint()?;
        keys.iter_mut().zip(items).for_each(|(key, &item)| *key = leading_bits(label(item), common_prefix));
    }
    let (least, most) =
        keys.iter().fold((u64::MAX, 0), |(least, most), &key| (least.min(key), most.max(key)));
    let shift = (most - least).leading_zeros().min(63);
    keys.iter_mut()
        .zip(&*items)
        .for_each(|(key, &item)| *key = (*key - least) << shift & !low_bits | u64::from(item));
    sort(&mut keys)?;
    let (mut rest, mut compared) = (items, 0);
    for run in keys.chunk_by(|a, b| a ^ b <= low_bits) {
        let items = rest.split_off_mut(..run.len()).unwrap_or_default();
        items.iter_mut().zip(run).for_each(|(item, key)| *item = (key & low_bits) as u32);
        if run.len() > 1 {
            sort_in_steps(items, &by_label)?;
            compared += run.len();
        }
        if compared > TASK_VALUES {
            compared = 0;
            checkpoint()?;
        }
    }
    Ok(())
}

/// Refuses two label sets of different kinds.
pub fn check_comparable(argument: &'static str, a: &[Label], b: &[Label]) -> Result<()> {
    let clash = a.first().zip(b.first()).and_then(|(a, b)| a.clash(b));
    clash.map_or(Ok(()), |clash| {
        Err(Error::input(argument, format!("{clash} with the labels that it is compared to")))
    })
}

/// Whether the labels strictly increase.
pub fn is_label_set(labels: &[Label]) -> bool {
    labels.is_sorted_by(|a, b| a < b)
}

/// The first few labels, for a message.
pub fn listed<T: ToString>(labels: impl IntoIterator<Item = T>) -> String {
    let mut labels = labels.into_iter();
    let shown: Vec<String> = labels.by_ref().take(8).map(|label| label.to_string()).collect();
    match labels.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_every_kind_sort_as_they_compare() {
        let mut random = fastrand::Rng::with_seed(0);
        let kinds: [fn(i64) -> Label; 6] = [
            |key| key.into(),
            |key| ((1 << 62) + key % 500).into(),
            |key| if key % 2 == 0 { (key % 900).into() } else { ((key % 900) as f64 / 2.0).into() },
            |key| Label::Text(format!("a long common prefix {}", key % 700)),
            |key| Label::Text(format!("{}, and a long middle, {key}", key % 3)),
            |key| Label::Time(i128::from(key) << 20),
        ];
        for kind in kinds {
            let labels: Vec<Label> = (0..3000).map(|_| kind(random.i64(..))).collect();
            let mut order: Vec<u32> = (0..3000).rev().collect();
            sort_by_label(&mut order, |at| &labels[at as usize]).unwrap();
            assert!(order.is_sorted_by_key(|&at| (&labels[at as usize], at)));
        }
    }
}
