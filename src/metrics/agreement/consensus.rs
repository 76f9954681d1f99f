//! The agreement of two sets of biclusters.

use ndarray::{Array1, Array2, Axis};
use pathfinding::prelude::{Matrix, kuhn_munkres};

use crate::input::Values;
use crate::numeric::check_room;
use crate::runtime::error::{Error, Result, same_size};

/// Biclusters, one a row of each matrix: which rows of the data it holds, and which columns.
#[derive(Debug, Clone, Copy)]
pub struct Biclusters<'a> {
    /// 1 where a bicluster holds a row.
    pub rows: Values<'a>,
    /// 1 where a bicluster holds a column.
    pub columns: Values<'a>,
}

impl Biclusters<'_> {
    fn indicators(&self, argument: &'static str) -> Result<[Array2<f64>; 2]> {
        same_size("biclusters", (argument, self.columns.rows()), ("its row indicator", self.rows.rows()))?;
        let [rows, columns] = [self.rows, self.columns].map(|values| {
            values.check_matrix(argument)?;
            values.check_not_empty(argument)?;
            values.is_float().then(|| values.largest_magnitude(argument)).transpose()?;
            Ok::<_, Error>(
                Array2::from_shape_vec(values.shape(), values.to_vec()?).expect("allocated for this shape"),
            )
        });
        Ok([rows?, columns?])
    }
}

/// The Jaccard similarity of the best one-to-one matching, averaged over the larger set. In [0, 1].
///
/// # Errors
/// Empty or non-finite input, sizes that disagree, or an empty bicluster in both sets.
pub fn consensus_score(a: Biclusters<'_>, b: Biclusters<'_>) -> Result<f64> {
    let (a, b) = (a.indicators("a")?, b.indicators("b")?);
    (0..2).try_for_each(|axis| same_size("columns", ("b", b[axis].ncols()), ("a", a[axis].ncols())))?;
    // Two matrices of floats, and the solver's of 128-bit integers.
    check_room(a[0].nrows().saturating_mul(b[0].nrows()), 32)?;
    let area =
        |set: &[Array2<f64>; 2]| -> Array1<f64> { set[0].sum_axis(Axis(1)) * set[1].sum_axis(Axis(1)) };
    let shared = a[0].dot(&b[0].t()) * a[1].dot(&b[1].t());
    let union = area(&a).insert_axis(Axis(1)) + area(&b) - &shared;
    consensus_from_similarities(&(shared / union))
}

/// [`consensus_score`] from the similarity of each bicluster of one set to each of the other.
///
/// # Errors
/// If the matrix is empty or a similarity is not finite.
pub fn consensus_from_similarities<'a>(similarities: impl Into<Values<'a>>) -> Result<f64> {
    const NAME: &str = "the similarity of the biclusters";
    let values = similarities.into();
    values.check_not_empty(NAME)?;
    let values = if values.rows() > values.columns() { values.transposed() } else { values };
    check_room(values.rows() * values.columns(), size_of::<i128>())?;
    // The solver needs an ordered type; 62 bits lose nothing that a float64 sum would keep.
    let scale = crate::numeric::wide::scale_towards(values.largest_magnitude(NAME)?, 62);
    let weights = Matrix::from_fn(values.rows(), values.columns(), |(row, column)| {
        (values.get(row, column) * scale) as i128
    });
    let matched =
        kuhn_munkres(&weights).1.into_iter().enumerate().map(|(row, column)| values.get(row, column));
    Ok(matched.sum::<f64>() / values.columns() as f64)
}
