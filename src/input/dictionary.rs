//! Numbers the distinct keys of a column in order of appearance.

use std::hash::Hash;

use foldhash::HashMap;

use super::{BLOCK_VALUES, Label};
use crate::numeric::{UNCHECKED_BYTES, check_room, reserve};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{TASK_VALUES, pieces, walk};
use crate::runtime::error::{Error, Result};

pub struct Dictionary<K> {
    pub known: HashMap<K, u32>,
    /// `u32::MAX` for a row without a key.
    pub codes: Vec<u32>,
    pub names: Vec<Label>,
}

impl<K> Default for Dictionary<K> {
    fn default() -> Self {
        Self { known: HashMap::default(), codes: vec![], names: vec![] }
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

impl<K: Hash + Eq> Dictionary<K> {
    /// Of the `key` of each of so many `rows`. `name` is asked only for a new key.
    pub fn of(rows: usize, key: impl Fn(usize) -> Option<K>, name: impl Fn(&K) -> Label) -> Result<Self> {
        let mut dictionary = Self::default();
        dictionary.extend(rows, key, name).map(|()| dictionary)
    }

    /// Adds rows, as [`of`](Self::of) takes them.
    pub fn extend(
        &mut self,
        rows: usize,
        key: impl Fn(usize) -> Option<K>,
        name: impl Fn(&K) -> Label,
    ) -> Result<()> {
        reserve(&mut self.codes, rows)?;
        for rows in pieces(0..rows, BLOCK_VALUES) {
            // A short column has few keys, and room for one in each row would take longer than reading it.
            if self.known.len() + self.codes.len() + rows.len() >= BLOCK_VALUES {
                checkpoint().and_then(|()| self.reserve(rows.len()))?;
            }
            for row in rows {
                match key(row) {
                    Some(key) => self.push(key, &name),
                    None => self.codes.push(u32::MAX),
                }
            }
        }
        Ok(())
    }

    /// Makes room for `rows` more rows, each of which may bring a new key. After an error it is of no use.
    pub fn reserve(&mut self, rows: usize) -> Result<()> {
        reserve_keys(&mut self.known, rows)?;
        // The text of the new names is allocated one by one.
        check_room(
            usize::from(self.known.len() >= 1 << 12 && self.codes.len() % TASK_VALUES < rows),
            UNCHECKED_BYTES,
        )?;
        reserve(&mut self.names, rows).and(reserve(&mut self.codes, rows))
    }

    /// Adds a row; `name` is asked only for a new key.
    #[inline]
    pub fn push(&mut self, key: K, name: impl FnOnce(&K) -> Label) {
        let code = self.known.get(&key).copied().unwrap_or_else(|| {
            let code = self.names.len() as u32;
            self.names.push(name(&key));
            self.known.insert(key, code);
            code
        });
        self.codes.push(code);
    }
}
