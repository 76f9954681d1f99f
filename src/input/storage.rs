//! Numbers that are kept somewhere, and copies of chosen rows.

use ndarray::{Array, Array2, ArrayView2, Ix1, Ix2};

use super::element::{Buffer, with_view};
use super::values::{Layout, Storage, Stored};
use super::{Element, Values};
use crate::numeric::zeros;
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::Result;
use crate::runtime::for_each;

impl Storage for Values<'_> {
    fn values(&self) -> Values<'_> {
        *self
    }
}

impl<T: Element> Storage for Vec<T> {
    fn values(&self) -> Values<'_> {
        self.into()
    }
}

impl<T: Element> Storage for Array<T, Ix1> {
    fn values(&self) -> Values<'_> {
        self.into()
    }
}

impl<T: Element> Storage for Array<T, Ix2> {
    fn values(&self) -> Values<'_> {
        self.into()
    }
}

/// Numbers that were widened from a type of this precision.
pub struct Widened<'a> {
    pub numbers: Stored<'a>,
    pub epsilon: f64,
}

impl Storage for Widened<'_> {
    fn values(&self) -> Values<'_> {
        Values { epsilon: self.epsilon, ..self.numbers.values() }
    }
}

/// A matrix whose columns are kept apart, each in its own type. It has at least one, and all are equally long.
pub struct Frame<'a> {
    columns: Vec<Stored<'a>>,
    epsilon: f64,
}

impl<'a> Frame<'a> {
    pub fn new(columns: Vec<Stored<'a>>) -> Self {
        // As numpy would promote them: narrow integers do not widen a frame of float32.
        let sets_precision = |line: &Values<'_>| {
            line.is_float()
                || matches!(
                    line.only_column(),
                    Buffer::I64(_) | Buffer::U64(_) | Buffer::I32(_) | Buffer::U32(_)
                )
        };
        let precisions = columns.iter().map(Storage::values).filter(sets_precision).map(|line| line.epsilon);
        Self { epsilon: precisions.reduce(f64::min).unwrap_or(f64::EPSILON), columns }
    }
}

impl Storage for Frame<'_> {
    fn values(&self) -> Values<'_> {
        Values::of_columns(&self.columns, self.epsilon)
    }
}

/// One flat column, read row by row.
pub struct InRows<'a> {
    flat: Stored<'a>,
    width: usize,
}

impl<'a> InRows<'a> {
    pub fn new(flat: Stored<'a>, argument: &'static str, width: usize) -> Result<Self> {
        flat.values().with_width(argument, ("the length of a row", width))?;
        Ok(Self { flat, width })
    }
}

impl Storage for InRows<'_> {
    fn values(&self) -> Values<'_> {
        self.flat.values().with_width("", ("", self.width)).expect("checked when it was made")
    }
}

/// `items[row]` for each of `rows`.
pub fn gathered<T: Element>(items: ArrayView2<'_, T>, rows: &[u32]) -> Result<Vec<T>> {
    let width = items.ncols().max(1);
    let (mut out, step) = (zeros::<T>(rows.len(), items.ncols())?, TASK_VALUES.div_ceil(width));
    for_each(
        out.chunks_mut(step * width).zip(rows.chunks(step)),
        || (),
        |(), (out, rows)| {
            match items.to_slice() {
                Some(flat) if width == 1 => {
                    out.iter_mut().zip(rows).for_each(|(out, &row)| *out = flat[row as usize])
                }
                Some(flat) => (out.chunks_exact_mut(width).zip(rows))
                    .for_each(|(out, &row)| out.copy_from_slice(&flat[row as usize * width..][..width])),
                None => {
                    for (column, line) in items.columns().into_iter().enumerate() {
                        rows.iter()
                            .enumerate()
                            .for_each(|(at, &row)| out[at * width + column] = line[row as usize]);
                    }
                }
            }
            Ok(())
        },
    )?;
    Ok(out)
}

impl Values<'_> {
    /// A copy of the chosen rows, which may repeat, in their own type.
    pub(crate) fn select(&self, rows: &[u32]) -> Result<Stored<'static>> {
        fn shaped<T: Element>(values: Vec<T>, like: &Values<'_>, rows: usize) -> Stored<'static> {
            if like.is_vector {
                return Box::new(values);
            }
            Box::new(Array2::from_shape_vec((rows, like.columns()), values).expect("whole rows"))
        }
        let numbers = match self.layout {
            Layout::Strided(buffer) => {
                with_view!(buffer, view => shaped(gathered(view, rows)?, self, rows.len()))
            }
            Layout::Columns(_) => {
                let columns = (0..self.columns()).map(|column| self.column(column).select(rows));
                Box::new(Frame::new(columns.collect::<Result<_>>()?))
            }
        };
        let epsilon = self.epsilon;
        Ok(if numbers.values().epsilon == epsilon { numbers } else { Box::new(Widened { numbers, epsilon }) })
    }
}
