//! Every route to a matrix of distances against the definitions.

use ndarray::{Array2, s};

use super::{Distance, DistanceMatrix, pairwise_distances};
use crate::input::{Matrix, SparseRows};

fn check(x: &Array2<f64>, matrices: (Matrix<'_>, Option<Matrix<'_>>), distance: Distance) {
    let norm = distance.parts(x.ncols()).unwrap().unwrap().0;
    let Ok(DistanceMatrix::F64(found)) = pairwise_distances(matrices.0, matrices.1, distance) else {
        panic!("no float64 result for {distance:?}");
    };
    for ((i, j), &found) in found.indexed_iter() {
        let naive = norm.naive(x.row(i).as_slice().unwrap(), x.row(j).as_slice().unwrap());
        let expected = if i == j && matrices.1.is_none() { 0.0 } else { naive };
        assert!(
            (found - expected).abs() <= 1e-11 * expected
                || found == expected
                || (found.is_nan() && expected.is_nan()),
            "{distance:?} of {:?} at {i}, {j}: {found} is not {expected}",
            x.dim()
        );
    }
    assert!(matrices.1.is_some() || found.mapv(f64::to_bits) == found.t().mapv(f64::to_bits));
}

/// Alone, and with its first rows on either side.
fn check_dense(x: &Array2<f64>, distance: Distance) {
    check(x, (x.into(), None), distance);
    for few in [x.nrows().min(3), x.nrows().min(19)] {
        let first = x.slice(s![..few, ..]);
        check(x, (first.into(), Some(x.into())), distance);
        check(x, (x.into(), Some(first.into())), distance);
    }
}

#[test]
fn dense_rows_equal_the_definition() {
    use Distance::*;
    let mut random = fastrand::Rng::with_seed(4);
    for shape in [(1, 1), (9, 2), (70, 3), (101, 13), (18, 64), (50, 97), (5, 2100), (20, 2100), (70, 2555)] {
        let reals = Array2::from_shape_simple_fn(shape, || {
            (random.f64() - 0.2).max(0.0) - 0.1 * f64::from(random.bool())
        });
        for distance in [Euclidean, Manhattan, Chebyshev, Minkowski(3.0), Canberra, BrayCurtis, Hamming] {
            check_dense(&reals, distance);
        }
        for levels in [3, 11, 40] {
            check_dense(&Array2::from_shape_simple_fn(shape, || f64::from(random.i32(-1..levels))), Hamming);
        }
        let flags = Array2::from_shape_fn(shape, |(row, _)| f64::from(random.usize(..4) < row % 5));
        for distance in [Hamming, Jaccard, Dice, RogersTanimoto, SokalSneath, Yule] {
            check_dense(&flags, distance);
        }
    }
}

#[test]
fn haversine_equals_the_definition_near_and_far() {
    let mut random = fastrand::Rng::with_seed(5);
    for spread in [1e-9, 1e-3, 1.0] {
        let place = |(_, axis): (usize, usize)| 0.01 + spread * (random.f64() - 0.5) * [3.0, 6.2][axis];
        check_dense(&Array2::from_shape_fn((70, 2), place), Distance::Haversine);
    }
}

#[test]
fn sparse_rows_with_dense_and_large_columns_equal_the_definition() {
    let mut random = fastrand::Rng::with_seed(6);
    let x = Array2::from_shape_fn((300, 40), |(row, column)| match column {
        7 => 2000.0 + f64::from(random.u8(..3)),
        20 if row % 9 == 0 => 1e6,
        _ => random.f64() * f64::from(random.u8(..10) == 0),
    });
    let (mut starts, mut indices, mut values) = (vec![0], vec![], vec![]);
    for row in x.rows() {
        for (column, &value) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
            indices.push(column);
            values.push(value);
        }
        starts.push(values.len());
    }
    let first = |rows: usize| Matrix::from(SparseRows::new(&starts[..=rows], &indices, &values, 40).unwrap());
    for distance in [Distance::Euclidean, Distance::Manhattan] {
        for matrices in [
            (first(300), None),
            (first(3), Some(first(300))),
            (first(300), Some(first(19))),
            (first(300), Some(first(70))),
        ] {
            check(&x, matrices, distance);
        }
    }
}
