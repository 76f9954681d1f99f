//! The totals of a statistic's terms in each pool. A resample is a weighted sum of them.

use fearless_simd::{f64x8, prelude::*};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::rows::BatchSlices;
use crate::input::Weights;
use crate::numeric::simd::{LANES, vectorised};
use crate::numeric::{reserve, zeros};
use crate::runtime::checkpoint;
use crate::runtime::error::{Error, Result};
use crate::statistics::draws::{BLOCK, Counts, Draws, POOLS, VECTORS};
use crate::statistics::terms::{Additive, Key, Origin, Origins, Setting, Shape, Sink, Terms, Totals};

/// The most numbers in a term: its count, its weight and four values.
const WIDEST: usize = 6;

/// The terms of one key in one slice. A few are listed, and many are added up by pool.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Cell {
    key: u32,
    /// The pool of each listed term.
    pools: Vec<u16>,
    /// The numbers of each listed term, or the totals of every pool.
    numbers: Vec<f64>,
    is_dense: bool,
}

impl Cell {
    #[inline(always)]
    fn add(&mut self, pool: u16, term: &[f64]) -> Result<()> {
        if !self.is_dense {
            return self.list(pool, term);
        }
        let totals = &mut self.numbers[usize::from(pool) * term.len()..][..term.len()];
        totals.iter_mut().zip(term).for_each(|(total, number)| *total += number);
        Ok(())
    }

    fn list(&mut self, pool: u16, term: &[f64]) -> Result<()> {
        reserve(&mut self.numbers, term.len()).and(reserve(&mut self.pools, 1))?;
        self.pools.push(pool);
        self.numbers.extend_from_slice(term);
        if self.pools.len() >= POOLS / 2 {
            let dense =
                Self { key: self.key, pools: vec![], numbers: zeros(POOLS, term.len())?, is_dense: true };
            let listed = std::mem::replace(self, dense);
            listed.terms(term.len()).try_for_each(|(pool, term)| self.add(pool, term))?;
        }
        Ok(())
    }

    fn terms(&self, width: usize) -> impl Iterator<Item = (u16, &[f64])> {
        let pool = |at: usize| if self.is_dense { at as u16 } else { self.pools[at] };
        self.numbers.chunks_exact(width).enumerate().map(move |(at, term)| (pool(at), term))
    }

    /// Sets each of `totals` to one of its numbers summed over a block of replicates.
    #[inline(always)]
    fn resample<S: Simd, const N: usize>(
        &self,
        simd: S,
        draws: &Draws,
        counts: &[Counts],
        totals: &mut [[f64; BLOCK]],
    ) {
        let mut sums = [[f64x8::splat(simd, 0.0); VECTORS]; N];
        for (at, term) in self.numbers.as_chunks::<N>().0.iter().enumerate() {
            let counts =
                &counts[usize::from(draws.place(if self.is_dense { at as u16 } else { self.pools[at] }))];
            for vector in 0..VECTORS {
                let counts = counts.vector(simd, vector);
                for number in 0..N {
                    sums[number][vector] = counts.mul_add(term[number], sums[number][vector]);
                }
            }
        }
        for number in 0..N {
            for vector in 0..VECTORS {
                sums[number][vector].store_slice(&mut totals[number][vector * LANES..][..LANES]);
            }
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Slice {
    origins: Vec<Origin>,
    cells: Vec<Cell>,
    /// Each key's cell, once there are too many to search.
    index: HashMap<u32, u32>,
}

impl Slice {
    #[inline(always)]
    fn cell(&mut self, key: u32) -> Result<&mut Cell> {
        let found = match self.cells.get(key as usize) {
            Some(cell) if cell.key == key => Some(key as usize),
            _ if self.index.is_empty() => self.cells.iter().position(|cell| cell.key == key),
            _ => self.index.get(&key).map(|&at| at as usize),
        };
        let at = found.map_or_else(|| self.new_cell(key), Ok)?;
        Ok(&mut self.cells[at])
    }

    #[cold]
    fn new_cell(&mut self, key: u32) -> Result<usize> {
        reserve(&mut self.cells, 1)?;
        self.cells.push(Cell { key, ..Cell::default() });
        if self.cells.len() > 8 {
            self.index
                .try_reserve(9)
                .map_err(|_| Error::OutOfMemory { bytes: 16 * self.cells.len() as u128 })?;
            let indexed = self.index.len();
            self.index.extend(self.cells.iter().zip(0..).skip(indexed).map(|(cell, at)| (cell.key, at)));
        }
        Ok(self.cells.len() - 1)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Pools {
    shape: Shape,
    keys: IndexSet<Key, RandomState>,
    slices: Vec<Slice>,
}

/// Adds one batch's terms.
struct Filler<'a> {
    pools: &'a mut Pools,
    slices: Option<&'a BatchSlices>,
    pool_of_row: &'a [u16],
    weights: Option<&'a [f64]>,
    unheard_rows: usize,
}

impl Filler<'_> {
    #[inline(always)]
    fn add_terms<const N: usize>(
        &mut self,
        count: usize,
        entry: impl Fn(usize) -> (usize, u32),
        values: &[&[f64]],
    ) -> Result<()> {
        let first = if self.weights.is_some() { 2 } else { 1 };
        for at in 0..count {
            let (row, key) = entry(at);
            let weight = self.weights.map_or(1.0, |weights| weights[row]);
            let term: [f64; N] = std::array::from_fn(|number| match number {
                0 => 1.0,
                _ if number < first || weight == 0.0 => weight,
                _ => weight * values[number - first][at],
            });
            let slice =
                self.slices.map_or(0, |slices| slices.numbers[slices.keyed.of_row[row] as usize] as usize);
            self.pools.slices[slice].cell(key)?.add(self.pool_of_row[row], &term)?;
        }
        Ok(())
    }
}

/// Evaluates `$body` with the constant `$N` bound to the width of a term.
macro_rules! with_width {
    ($width:expr, $N:ident => $body:expr) => {
        with_width!($width, $N => $body; 1 2 3 4 5)
    };
    ($width:expr, $N:ident => $body:expr; $($each:literal)*) => {
        match $width {
            $($each => { const $N: usize = $each; $body })*
            _ => { const $N: usize = WIDEST; $body }
        }
    };
}

impl Sink for Filler<'_> {
    fn key(&mut self, key: Key) -> u32 {
        self.pools.keys.insert_full(key).0 as u32
    }

    fn add(&mut self, terms: Terms<'_>) -> Result<()> {
        self.unheard_rows += with_width!(self.pools.shape.width(), N => match terms {
            Terms::Run { rows, key, values } => self.add_terms::<N>(rows.len(), |at| (rows.start + at, key), values).map(|()| rows.len()),
            Terms::Keyed { rows, keys, values } => self.add_terms::<N>(rows.len(), |at| (rows[at] as usize, keys[at]), &[values]).map(|()| rows.len()),
        })?;
        if self.unheard_rows > 1 << 16 {
            self.unheard_rows = 0;
            checkpoint()?;
        }
        Ok(())
    }
}

impl Pools {
    fn make_room(&mut self, shape: Shape, numbers: &[u32]) -> Result<()> {
        if !self.slices.is_empty() && shape != self.shape {
            return Err(Error::input(Weights::NAME, "must be given for every batch, or for none"));
        }
        let (had, count) = (self.slices.len(), numbers.iter().max().map_or(0, |&last| last as usize + 1));
        reserve(&mut self.slices, count.saturating_sub(had))?;
        self.slices.resize_with(count.max(had), Slice::default);
        self.shape = shape;
        Ok(())
    }

    /// Without `slices`, all rows are one.
    pub fn add_batch<S: Additive>(
        &mut self,
        statistic: &S,
        data: &S::Data<'_>,
        weights: Weights<'_>,
        slices: Option<&BatchSlices>,
        pool_of_row: &[u16],
    ) -> Result<()> {
        let (numbers, first_rows) =
            slices.map_or((&[0][..], &[0][..]), |slices| (&slices.numbers, slices.first_rows()));
        self.make_room(
            Shape { is_counted: true, is_weighted: weights.0.is_some(), values: S::VALUES },
            numbers,
        )?;
        let mut table = vec![];
        for (&number, &row) in numbers.iter().zip(first_rows) {
            let origins = &mut self.slices[number as usize].origins;
            if origins.is_empty() {
                statistic.origins(data, row as usize, origins);
            }
            table.extend_from_slice(origins);
        }
        let (origins, weights) = (
            Origins { slices: slices.map(|slices| &*slices.keyed.of_row), table: &table },
            weights.0.map(|weights| weights.to_vec()).transpose()?,
        );
        let mut filler =
            Filler { pools: self, slices, pool_of_row, weights: weights.as_deref(), unheard_rows: 0 };
        statistic.terms(data, 0..pool_of_row.len(), origins, &mut filler)
    }

    /// `numbers` has our number for each of `other`'s slices.
    pub fn merge<S: Additive>(&mut self, statistic: &S, other: Self, numbers: &[u32]) -> Result<()> {
        if other.slices.is_empty() {
            return Ok(());
        }
        self.make_room(other.shape, numbers)?;
        let (width, first_value) = (self.shape.width(), self.shape.first_value());
        for (theirs, &number) in other.slices.into_iter().zip(numbers) {
            checkpoint()?;
            let ours = &mut self.slices[number as usize];
            if ours.origins.is_empty() {
                ours.origins.clone_from(&theirs.origins);
            }
            for mut cell in theirs.cells {
                let key = &other.keys[cell.key as usize];
                if let &Key::Part(output) = key
                    && let Some((&from, &to)) = theirs
                        .origins
                        .get(output as usize)
                        .zip(ours.origins.get(output as usize))
                        .filter(|(from, to)| from != to)
                {
                    for term in cell.numbers.chunks_exact_mut(width) {
                        statistic.move_origin(term[first_value - 1], &mut term[first_value..], from, to);
                    }
                }
                let own = ours.cell(self.keys.insert_full(key.clone()).0 as u32)?;
                cell.terms(width)
                    .filter(|(_, term)| term[0] > 0.0)
                    .try_for_each(|(pool, term)| own.add(pool, term))?;
            }
        }
        Ok(())
    }

    pub fn size(&self) -> usize {
        self.slices.iter().flat_map(|slice| &slice.cells).map(|cell| cell.numbers.len()).sum()
    }

    /// The pool of each term of a slice.
    pub fn pools_of_slice(&self, slice: usize) -> impl Iterator<Item = u16> {
        let terms = self.slices[slice].cells.iter().flat_map(|cell| cell.terms(self.shape.width()));
        terms.filter(|(_, term)| term[0] > 0.0).map(|(pool, _)| pool)
    }

    pub fn of_slice(&self, slice: usize) -> SlicePools<'_> {
        let mut cells = Vec::from_iter(&self.slices[slice].cells);
        cells.sort_unstable_by_key(|cell| &self.keys[cell.key as usize]);
        SlicePools { pools: self, origins: &self.slices[slice].origins, cells }
    }
}

/// One slice's cells, in the order of their keys.
pub struct SlicePools<'a> {
    pools: &'a Pools,
    origins: &'a [Origin],
    cells: Vec<&'a Cell>,
}

impl<'a> SlicePools<'a> {
    pub fn setting<S>(&self, slice: &'a S, whole: &'a S) -> Setting<'a, S> {
        Setting {
            keys: self.cells.iter().map(|cell| &self.pools.keys[cell.key as usize]).collect(),
            origins: self.origins,
            slice,
            whole,
        }
    }

    /// Calls `call` with totals in which each row has a weight of one and no values.
    pub fn with_row_counts<T>(&self, call: impl FnOnce(&Totals<'_>) -> T) -> Result<T> {
        let shape = self.pools.shape;
        let mut numbers = zeros::<f64>(self.cells.len(), shape.width())?;
        for (cell, totals) in self.cells.iter().zip(numbers.chunks_mut(shape.width())) {
            totals[..shape.first_value()].fill(cell.terms(shape.width()).map(|(_, term)| term[0]).sum());
        }
        Ok(call(&Totals { numbers: &numbers, step: 1, shape, rows: 0.0 }))
    }

    /// Hands `visit` the totals of each replicate of a block that drew any row.
    pub fn for_each_replicate(
        &self,
        draws: &Draws,
        block: usize,
        visit: &mut dyn FnMut(usize, &Totals<'_>) -> Result<()>,
    ) -> Result<()> {
        let (shape, counts) = (self.pools.shape, draws.block(block));
        let mut totals = zeros::<[f64; BLOCK]>(self.cells.len(), shape.width())?;
        for (cells, totals) in self.cells.chunks(1 << 10).zip(totals.chunks_mut(shape.width() << 10)) {
            checkpoint()?;
            with_width!(shape.width(), N => vectorised!(simd => for (cell, totals) in cells.iter().zip(totals.chunks_mut(N)) {
                cell.resample::<_, N>(simd, draws, counts, totals);
            }));
        }
        for lane in 0..draws.lanes(block) {
            let totals = Totals { numbers: &totals.as_flattened()[lane..], step: BLOCK, shape, rows: 0.0 };
            if (0..self.cells.len()).any(|key| totals.count(key) > 0.0) {
                visit(block * BLOCK + lane, &totals)?;
            }
            if self.cells.len() > 1 << 12 {
                checkpoint()?;
            }
        }
        Ok(())
    }
}
