//! One argument after conversion: it can be read as numbers or as labels, and knows which entries are missing.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::labels::Source;
use super::sparse::{OwnedRows, SparseStorage};
use super::storage::{Frame, InRows};
use super::values::{Storage, Stored};
use super::{CategoryOrder, Codes, Label, Labels, Matrix, SparseRows, Values};
use crate::numeric::zeros;
use crate::runtime::chunks::pieces;
use crate::runtime::error::{Error, Position, Result};

enum Content<'a> {
    /// Numbers that outlive the argument. Unlike an owner, they need no allocation.
    Lent(Values<'a>),
    Numbers(Stored<'a>),
    Categorical {
        codes: Stored<'a>,
        categories: Arc<Vec<Label>>,
        order: CategoryOrder,
    },
    Sparse(Box<dyn SparseStorage + 'a>),
}

impl Content<'_> {
    #[inline(always)]
    fn numbers(&self) -> Option<Values<'_>> {
        match self {
            Self::Lent(values) => Some(*values),
            Self::Numbers(numbers) => Some(numbers.values()),
            _ => None,
        }
    }

    #[inline(always)]
    fn stored(&self) -> Matrix<'_> {
        match self {
            Self::Lent(values) => (*values).into(),
            Self::Numbers(numbers) | Self::Categorical { codes: numbers, .. } => numbers.values().into(),
            Self::Sparse(storage) => storage.rows().into(),
        }
    }
}

/// The entries that an argument lacks. Whatever is stored in their place means nothing.
#[derive(Debug, Clone)]
pub struct Missing {
    /// For each row, whether it lacks any.
    pub rows: Vec<bool>,
    pub first: Position,
}

impl Missing {
    /// `None` unless some row is marked.
    pub fn of(rows: Vec<bool>) -> Option<Box<Self>> {
        let first = Position::row(rows.iter().position(|&lacks| lacks)?);
        Some(Box::new(Self { rows, first }))
    }

    /// Adds those of another argument of as many rows, which may be a `column` of this one.
    fn with(mut self: Box<Self>, other: &Self, column: Option<usize>) -> Box<Self> {
        self.rows.iter_mut().zip(&other.rows).for_each(|(ours, theirs)| *ours |= theirs);
        let first = Position { column: column.or(other.first.column), ..other.first };
        self.first = if first.row < self.first.row { first } else { self.first };
        self
    }
}

/// The truth, a prediction, the weights or a key column of a [`Batch`](super::Batch).
///
/// Made with `into()` from whatever makes [`Labels`], which includes all numbers.
pub struct Argument<'a> {
    content: Content<'a>,
    /// Empty unless the argument is a frame.
    pub(crate) column_names: Vec<Label>,
    /// How many values are stored.
    size: usize,
    missing: Option<Box<Missing>>,
    /// The numbers that categories stand for, once they have been asked for.
    decoded: OnceLock<Box<Result<Stored<'static>>>>,
}

impl<'a, T: Into<Labels<'a>>> From<T> for Argument<'a> {
    fn from(labels: T) -> Self {
        match labels.into().0 {
            Source::Numbers(values) => Self::lent(values),
            Source::Categorical(codes, categories, order) => Self::of_categories(codes, categories, order),
            Source::Coded(codes, categories) => Self::of_categories(codes, categories, CategoryOrder::None),
            Source::Sparse(rows) => Self::of_sparse(rows),
        }
    }
}

impl<'a> Argument<'a> {
    #[inline(always)]
    fn new(content: Content<'a>) -> Self {
        let size = content.stored().size();
        Self { content, column_names: vec![], size, missing: None, decoded: OnceLock::new() }
    }

    #[inline(always)]
    pub(crate) fn lent(values: Values<'a>) -> Self {
        Self::new(Content::Lent(values))
    }

    /// Numbers that `storage` keeps.
    #[inline(always)]
    pub fn of_numbers(storage: impl Storage + 'a) -> Self {
        Self::new(Content::Numbers(Box::new(storage)))
    }

    /// Row `i` has the label `categories[codes[i]]`. A code that is out of range marks a missing entry.
    pub fn of_categories(
        codes: impl Storage + 'a,
        categories: impl Into<Vec<Label>>,
        order: CategoryOrder,
    ) -> Self {
        Self::new(Content::Categorical {
            codes: Box::new(codes),
            categories: Arc::new(categories.into()),
            order,
        })
    }

    /// Sparse rows that `storage` keeps.
    pub fn of_sparse(storage: impl SparseStorage + 'a) -> Self {
        Self::new(Content::Sparse(Box::new(storage)))
    }

    /// A matrix that reads each of its columns where it is kept. A single column keeps its categories.
    ///
    /// # Errors
    /// If there is no column, their lengths differ, or one of several does not hold numbers.
    pub fn of_columns(argument: &'static str, mut columns: Vec<Self>) -> Result<Self> {
        let rows = columns.first().map_or(0, Self::rows);
        if columns.len() == 1 && (columns[0].column_count() > 1 || columns[0].content.numbers().is_none()) {
            return Ok(columns.remove(0));
        }
        if columns.is_empty() {
            return Err(Error::Empty { argument });
        }
        let (width, mut missing) = (columns.len(), None::<Box<Missing>>);
        let mut stored = Vec::with_capacity(width);
        for (column, part) in columns.into_iter().enumerate() {
            if part.rows() != rows || part.column_count() != 1 {
                return Err(Error::input(
                    argument,
                    "must have columns of one length, with one number in each cell",
                ));
            }
            let column = (width > 1).then_some(column);
            if let Some(theirs) = &part.missing {
                let none = || Box::new(Missing { rows: vec![false; rows], first: Position::row(rows) });
                missing = Some(missing.unwrap_or_else(none).with(theirs, column));
            }
            stored.push(
                part.into_numbers(argument).map_err(|error| error.moved(|at| Position { column, ..at }))?,
            );
        }
        Ok(Self { missing, ..Self::of_numbers(Frame::new(stored)) })
    }

    /// Reads one flat column of numbers as rows of `width`.
    ///
    /// # Errors
    /// If it holds no numbers, or no whole number of rows.
    pub fn into_rows(self, argument: &'static str, width: usize) -> Result<Self> {
        let in_rows =
            |at: Position| Position { row: at.row / width.max(1), column: Some(at.row % width.max(1)) };
        let missing = self.missing.as_ref().map(|flat| {
            Box::new(Missing {
                rows: flat.rows.chunks(width.max(1)).map(|row| row.contains(&true)).collect(),
                first: in_rows(flat.first),
            })
        });
        let flat = self.into_numbers(argument).map_err(|error| error.moved(in_rows))?;
        Ok(Self { missing, ..Self::of_numbers(InRows::new(flat, argument, width)?) })
    }

    fn into_numbers(self, argument: &'static str) -> Result<Stored<'a>> {
        match self.content {
            Content::Lent(values) => Ok(Box::new(values)),
            Content::Numbers(numbers) => Ok(numbers),
            _ => self.decode(argument),
        }
    }

    /// Names its columns, so that columns in an unexpected order are refused.
    pub fn with_column_names(self, column_names: Vec<Label>) -> Self {
        Self { column_names, ..self }
    }

    /// Marks the rows that have no value.
    ///
    /// # Errors
    /// Unless there is a mark for each row.
    pub fn with_missing(self, rows: Vec<bool>) -> Result<Self> {
        crate::runtime::error::same_size("rows", ("the mask", rows.len()), ("its data", self.rows()))?;
        let missing = match (Missing::of(rows), self.missing) {
            (Some(ours), Some(theirs)) => Some(ours.with(&theirs, None)),
            (ours, theirs) => ours.or(theirs),
        };
        Ok(Self { missing, ..self })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.content.stored().shape().0
    }

    fn column_count(&self) -> usize {
        self.content.stored().shape().1
    }

    /// How many values are stored.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    fn check_complete(&self, argument: &'static str) -> Result<()> {
        let Some(&Missing { first: position, .. }) = self.missing.as_deref() else { return Ok(()) };
        // A NaN that stands before it is the first bad value.
        if let Some(numbers) = self.content.numbers() {
            numbers.of_rows(0..position.row).check_finite(argument)?;
        }
        Err(Error::Missing { argument, position })
    }

    /// The argument as labels.
    ///
    /// # Errors
    /// If an entry is missing.
    #[inline(always)]
    pub fn labels(&self, argument: &'static str) -> Result<Labels<'_>> {
        match (self.content.numbers(), &self.missing) {
            (Some(numbers), None) => Ok(numbers.into()),
            _ => self.checked_labels(argument),
        }
    }

    fn checked_labels(&self, argument: &'static str) -> Result<Labels<'_>> {
        if matches!(self.content, Content::Categorical { .. }) && self.column_count() > 1 {
            return self.numbers(argument).map(Labels::from);
        }
        self.check_complete(argument).map(|()| self.unchecked_labels())
    }

    /// The labels, with whatever stands in the place of missing ones.
    pub(crate) fn unchecked_labels(&self) -> Labels<'_> {
        Labels(match &self.content {
            Content::Lent(values) => Source::Numbers(*values),
            Content::Numbers(numbers) => Source::Numbers(numbers.values()),
            Content::Categorical { codes, categories, order } => {
                Source::Categorical(codes.values(), categories[..].into(), *order)
            }
            Content::Sparse(storage) => Source::Sparse(storage.rows()),
        })
    }

    /// The argument as dense or sparse numbers.
    ///
    /// # Errors
    /// If an entry is missing or is no number.
    pub fn matrix(&self, argument: &'static str) -> Result<Matrix<'_>> {
        self.check_complete(argument)?;
        match self.content {
            Content::Categorical { .. } => {
                let decoded = self.decoded.get_or_init(|| Box::new(self.decode(argument)));
                decoded.as_ref().as_ref().map(|numbers| numbers.values().into()).map_err(Error::clone)
            }
            _ => Ok(self.content.stored()),
        }
    }

    /// The argument as dense numbers.
    ///
    /// # Errors
    /// As for [`matrix`](Self::matrix), or if it is sparse.
    #[inline(always)]
    pub fn numbers(&self, argument: &'static str) -> Result<Values<'_>> {
        if let (Some(numbers), None) = (self.content.numbers(), &self.missing) {
            return Ok(numbers);
        }
        match self.matrix(argument)? {
            Matrix::Dense(values) => Ok(values),
            Matrix::Sparse(_) => Err(Error::parameter(argument, "dense for this metric", "a sparse matrix")),
        }
    }

    /// The number that each row's category is or, in a column that is all text, spells. NaN where it is missing.
    fn decode(&self, argument: &'static str) -> Result<Stored<'static>> {
        let Content::Categorical { codes, categories, .. } = &self.content else {
            return Err(Error::input(argument, "cannot have a sparse matrix as a column"));
        };
        let (codes, is_all_text) = (codes.values(), categories.iter().all(Label::is_text));
        let number = |category: &Label| match category {
            Label::Text(text) if is_all_text => (text.trim().parse().map(Label::Integer))
                .or_else(|_| text.trim().parse().map(Label::Real))
                .ok(),
            _ => category.real().map(|_| category.clone()),
        };
        let slot = |code: f64| (code >= 0.0 && code < categories.len() as f64).then_some(code as usize);
        let numbers: Vec<Option<Label>> = categories.iter().map(number).collect();
        if numbers.contains(&None)
            && let Some((position, code)) =
                codes.find(|code| slot(code).is_some_and(|at| numbers[at].is_none()))
        {
            let found = &categories[code as usize];
            let reason = format!("must hold numbers, not {}, but has '{found}'", found.kind());
            return Err(Error::InvalidValue { argument, reason, position });
        }
        let is_complete = || codes.find(|code| slot(code).is_none()).is_none();
        if let Some(integers) = all_whole::<i64>(&numbers).filter(|_| is_complete()) {
            return looked_up(&codes, &integers, 0);
        }
        if let Some(integers) = all_whole::<u64>(&numbers).filter(|_| is_complete()) {
            return looked_up(&codes, &integers, 0);
        }
        let real = |number: &Option<Label>| number.as_ref().and_then(Label::real).unwrap_or(0.0);
        looked_up(&codes, &numbers.iter().map(real).collect::<Vec<_>>(), f64::NAN)
    }

    /// Marks each row that has a missing entry, a NaN or a code without a category.
    pub(crate) fn mark_missing(&self, marks: &mut [bool]) {
        for (mark, lacks) in marks.iter_mut().zip(self.missing.iter().flat_map(|missing| &missing.rows)) {
            *mark |= lacks;
        }
        let (Matrix::Dense(values), mut scratch) = (self.content.stored(), vec![]) else { return };
        let known = match &self.content {
            Content::Categorical { categories, .. } => 0.0..=categories.len() as f64 - 1.0,
            _ if values.is_float() && values.columns() > 0 => f64::NEG_INFINITY..=f64::INFINITY,
            _ => return,
        };
        for rows in pieces(0..values.rows(), values.block_rows()) {
            let block = values.lend_rows(rows.clone(), &mut scratch);
            if !crate::numeric::simd::vectorised!(_ => crate::numeric::simd::all_within(block, *known.start(), *known.end()))
            {
                for (mark, row) in marks[rows].iter_mut().zip(block.chunks(values.columns())) {
                    *mark |= !row.iter().all(|value| known.contains(value));
                }
            }
        }
    }

    /// A copy of the chosen rows, which may repeat.
    pub(crate) fn select(&self, rows: &[u32]) -> Result<Argument<'static>> {
        let content = match &self.content {
            Content::Lent(values) => Content::Numbers(values.select(rows)?),
            Content::Numbers(numbers) => Content::Numbers(numbers.values().select(rows)?),
            Content::Categorical { codes, categories, order } => Content::Categorical {
                codes: codes.values().select(rows)?,
                categories: categories.clone(),
                order: *order,
            },
            Content::Sparse(storage) => Content::Sparse(Box::new(OwnedRows::select(&storage.rows(), rows)?)),
        };
        let missing = self
            .missing
            .as_ref()
            .and_then(|all| Missing::of(rows.iter().map(|&row| all.rows[row as usize]).collect()));
        Ok(Argument { column_names: self.column_names.clone(), missing, ..Argument::new(content) })
    }

    /// Each row's label, for a short list such as an option.
    ///
    /// # Errors
    /// If one is missing, or they are of several kinds.
    pub fn to_labels(&self, argument: &'static str) -> Result<Vec<Label>> {
        let labels = self.labels(argument)?;
        let codes = Codes::new(&labels, argument)?;
        Ok(codes.lend(0..codes.len, &mut vec![]).iter().map(|&slot| codes.label(slot as usize)).collect())
    }
}

impl SparseStorage for SparseRows<'_> {
    fn rows(&self) -> SparseRows<'_> {
        *self
    }
}

/// The numbers as integers, if they all are such and fit. 0 stands for an unused category that is no number.
fn all_whole<T: TryFrom<i128>>(numbers: &[Option<Label>]) -> Option<Vec<T>> {
    let integer = |number: &Option<Label>| match number {
        Some(Label::Real(_)) => None,
        _ => number.as_ref().map_or(Some(0), Label::whole)?.try_into().ok(),
    };
    numbers.iter().map(integer).collect()
}

/// `table[code]` for each of `codes`, and `absent` for a code that is out of range.
fn looked_up<T: super::Element>(codes: &Values<'_>, table: &[T], absent: T) -> Result<Stored<'static>> {
    let ((rows, columns), mut scratch) = (codes.shape(), vec![]);
    let mut out = zeros::<T>(rows, columns)?;
    for Range { start, end } in pieces(0..rows, codes.block_rows()) {
        for (out, &code) in out[start * columns..].iter_mut().zip(codes.lend_rows(start..end, &mut scratch)) {
            *out = table.get(code as usize).filter(|_| code >= 0.0).copied().unwrap_or(absent);
        }
    }
    if codes.is_vector {
        return Ok(Box::new(out));
    }
    Ok(Box::new(ndarray::Array2::from_shape_vec((rows, columns), out).expect("allocated for this shape")))
}
