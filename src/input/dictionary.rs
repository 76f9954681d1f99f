//! Numbers the distinct keys of a column in order of appearance.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;

use super::{BLOCK_VALUES, Label};
use crate::numeric::{UNCHECKED_BYTES, check_room, reserve};
use crate::runtime::chunks::{TASK_VALUES, pieces, walk};
use crate::runtime::error::{Error, Result};
use crate::runtime::{self, checkpoint};

/// A key takes as long to look up as several numbers take to read.
const TASK_ROWS: usize = TASK_VALUES / 4;

pub struct Dictionary<K> {
    pub known: HashMap<K, u32>,
    /// `u32::MAX` for a row without a key.
    pub codes: Vec<u32>,
    pub names: Vec<Label>,
    /// The count of names at which to check again that memory is left for their text.
    pub(super) next_check: usize,
}

impl<K> Default for Dictionary<K> {
    fn default() -> Self {
        Self { known: HashMap::default(), codes: vec![], names: vec![], next_check: 1 << 12 }
    }
}

fn reserve_keys<K: Hash + Eq>(known: &mut HashMap<K, u32>, more: usize) -> Result<()> {
    let bytes = (known.len() + more) as u128 * size_of::<(K, u32)>() as u128;
    let lacking = |_| Error::OutOfMemory { bytes };
    if known.len() < 4 * TASK_VALUES || known.capacity() - known.len() >= more {
        return known.try_reserve(more).map_err(lacking);
    }
    // A table that grows by itself cannot be interrupted.
    let mut larger = HashMap::with_hasher(known.hasher().clone());
    larger.try_reserve(known.len() + more.max(known.len() / 2)).map_err(lacking)?;
    walk(std::mem::replace(known, larger), 1, |(key, code)| _ = known.insert(key, code))
}

impl<K: Hash + Eq + Sync> Dictionary<K> {
    /// Of the `key` of each of so many `rows`. `name` is asked only for a new key.
    pub fn of(
        rows: usize,
        key: impl Fn(usize) -> Option<K> + Sync,
        name: impl Fn(&K) -> Label,
    ) -> Result<Self> {
        let mut dictionary = Self::default();
        dictionary.extend(rows, key, name).map(|()| dictionary)
    }

    /// Adds rows, as [`of`](Self::of) takes them.
    pub fn extend(
        &mut self,
        rows: usize,
        key: impl Fn(usize) -> Option<K> + Sync,
        name: impl Fn(&K) -> Label,
    ) -> Result<()> {
        self.extend_by_blocks(rows, |_| &key, name)
    }

    /// Adds rows, where `keys` prepares the keys of a block of them.
    ///
    /// In rounds of growing length, tasks look up rows until they meet a new key. This thread then reads what
    /// they left, in order, so the codes do not depend on the threads.
    pub fn extend_by_blocks<F: Fn(usize) -> Option<K>>(
        &mut self,
        rows: usize,
        keys: impl Fn(Range<usize>) -> F + Sync,
        name: impl Fn(&K) -> Label,
    ) -> Result<()> {
        let (start, mut done) = (self.codes.len(), 0);
        reserve(&mut self.codes, rows)?;
        while done < rows {
            let round = done..rows.min(done + (64 * (start + done)).clamp(BLOCK_VALUES, 64 * TASK_ROWS));
            self.codes.resize(start + round.end, u32::MAX);
            if self.known.is_empty() {
                self.learn(round.clone(), start, &keys, &name)?;
            } else {
                checkpoint()?;
                let tasks =
                    pieces(round.clone(), TASK_ROWS).zip(self.codes[start + done..].chunks_mut(TASK_ROWS));
                let task = |_: &mut (), (rows, codes)| Ok(look_up(&self.known, rows, &keys, codes));
                for rows in runtime::map(tasks, || (), task)? {
                    self.learn(rows, start, &keys, &name)?;
                }
            }
            done = round.end;
        }
        Ok(())
    }

    /// Writes the codes of `rows`, whose keys may be new. That of row 0 is at `start`.
    fn learn<F: Fn(usize) -> Option<K>>(
        &mut self,
        rows: Range<usize>,
        start: usize,
        keys: impl Fn(Range<usize>) -> F,
        name: impl Fn(&K) -> Label,
    ) -> Result<()> {
        for rows in pieces(rows, BLOCK_VALUES) {
            // A short column has few keys, and room for one in each row would take longer than reading it.
            if self.known.len() + self.codes.len() >= BLOCK_VALUES {
                checkpoint().and_then(|()| self.make_room(rows.len()))?;
            }
            let key = keys(rows.clone());
            for row in rows {
                self.codes[start + row] = key(row).map_or(u32::MAX, |key| self.code(key, &name));
            }
        }
        Ok(())
    }

    /// Makes room for `more` new keys. After an error the dictionary is of no use.
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        reserve_keys(&mut self.known, more)?;
        // The text of the new names is allocated one by one.
        if self.names.len() >= self.next_check {
            self.next_check = self.names.len() + TASK_VALUES;
            check_room(1, UNCHECKED_BYTES)?;
        }
        reserve(&mut self.names, more)
    }

    /// Adds a row; `name` is asked only for a new key.
    #[inline]
    pub fn push(&mut self, key: K, name: impl FnOnce(&K) -> Label) {
        let code = self.code(key, name);
        self.codes.push(code);
    }

    #[inline]
    fn code(&mut self, key: K, name: impl FnOnce(&K) -> Label) -> u32 {
        self.known.get(&key).copied().unwrap_or_else(|| {
            let code = self.names.len() as u32;
            self.names.push(name(&key));
            self.known.insert(key, code);
            code
        })
    }
}

/// Writes the `codes` of `rows` up to the first new key, and returns the rows from there on.
fn look_up<K: Hash + Eq, F: Fn(usize) -> Option<K>>(
    known: &HashMap<K, u32>,
    rows: Range<usize>,
    keys: impl Fn(Range<usize>) -> F,
    codes: &mut [u32],
) -> Range<usize> {
    for (block, codes) in pieces(rows.clone(), BLOCK_VALUES).zip(codes.chunks_mut(BLOCK_VALUES)) {
        let key = keys(block.clone());
        for (row, code) in block.zip(codes) {
            match key(row).map_or(Some(u32::MAX), |key| known.get(&key).copied()) {
                Some(found) => *code = found,
                None => return row..rows.end,
            }
        }
    }
    rows.end..rows.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_numbered_in_order_of_appearance_wherever_they_first_come() {
        let mut random = fastrand::Rng::with_seed(4);
        for (rows, rarity) in [(5, 2), (BLOCK_VALUES + 1, 9), (40_000, 1), (1_300_000, 50_000)] {
            let draw = |_| match random.usize(..rarity) {
                0 => Some(random.u32(..)),
                _ => Some(random.u32(..6)).filter(|&key| key > 0),
            };
            let (keys, mut seen) = (Vec::from_iter((0..rows).map(draw)), HashMap::default());
            let mut code = |key| {
                let next = seen.len() as u32;
                *seen.entry(key).or_insert(next)
            };
            let expected = Vec::from_iter(keys.iter().map(|key| key.map_or(u32::MAX, &mut code)));
            let mut dictionary = Dictionary::default();
            for chunk in [&keys[..rows / 9], &keys[rows / 9..]] {
                dictionary.extend(chunk.len(), |row| chunk[row], |&key| Label::Integer(key.into())).unwrap();
            }
            assert!(dictionary.codes == expected && dictionary.known == seen);
            assert!(
                seen.iter()
                    .all(|(&key, &code)| dictionary.names[code as usize] == Label::Integer(key.into()))
            );
        }
    }
}
