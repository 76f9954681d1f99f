//! Transposes squares, and copies a strided block of any numeric type into rows of float64.

use fearless_simd::{f64x8, prelude::*};
use ndarray::{ArrayView2, Axis};

use super::panels::{Float, PANEL};
use super::simd::{LANES, transposed, vectorised};
use super::strip::Square;

/// Lane `j` of line `i` becomes lane `i` of line `j`.
#[inline(always)]
pub fn transposed_square<S: Simd, T: Float>(simd: S, square: &Square<T>) -> Square<T> {
    let (width, mut out) = (<T::Native<S>>::LEN, *square);
    for part in 0..(PANEL / width).pow(2) {
        let (top, left) = (part / (PANEL / width) * width, part % (PANEL / width) * width);
        let mut vectors = [square[top].vector(simd, left); PANEL];
        for row in 1..width {
            vectors[row] = square[top + row].vector(simd, left);
        }
        for _ in 0..width.ilog2() {
            let before = vectors;
            for pair in 0..width / 2 {
                (vectors[2 * pair], vectors[2 * pair + 1]) =
                    before[pair].interleave(before[pair + width / 2]);
            }
        }
        for row in 0..width {
            out[left + row].set_vector::<S>(top, vectors[row]);
        }
    }
    out
}

/// Writes row `i` of `source` at `out[i * stride..]`.
pub fn copy_rows<T: Copy>(
    source: ArrayView2<'_, T>,
    read: impl Fn(T) -> f64,
    out: &mut [f64],
    stride: usize,
) {
    vectorised!(simd => copy_with(simd, source, &read, out, stride));
}

#[inline(always)]
fn convert<T: Copy>(source: &[T], read: &impl Fn(T) -> f64, out: &mut [f64]) {
    for (out, &value) in out.iter_mut().zip(source) {
        *out = read(value);
    }
}

#[inline(always)]
fn copy_with<S: Simd, T: Copy>(
    simd: S,
    source: ArrayView2<'_, T>,
    read: &impl Fn(T) -> f64,
    out: &mut [f64],
    stride: usize,
) {
    let (rows, columns) = source.dim();
    if let Some(flat) = source.as_slice().filter(|_| stride == columns) {
        return convert(flat, read, out);
    }
    if columns > 1 && source.strides()[1] == 1 {
        for row in 0..rows {
            convert(source.row(row).to_slice().unwrap_or_default(), read, &mut out[row * stride..]);
        }
        return;
    }
    let mut done = 0;
    while source.strides()[0] == 1 && rows >= LANES && columns >= LANES && done < columns {
        // The last tile of either axis overlaps its neighbour rather than being short.
        let left = done.min(columns - LANES);
        let mut lines: [&[T]; LANES] = [&[]; LANES];
        for lane in 0..LANES {
            lines[lane] =
                &source.index_axis_move(Axis(1), left + lane).to_slice().unwrap_or_default()[..rows];
        }
        for top in (0..rows).step_by(LANES) {
            let top = top.min(rows - LANES);
            let mut vectors = [f64x8::splat(simd, 0.0); LANES];
            for lane in 0..LANES {
                convert(&lines[lane][top..top + LANES], read, vectors[lane].as_mut_slice());
            }
            for (row, vector) in transposed(vectors).into_iter().enumerate() {
                vector.store_slice(&mut out[(top + row) * stride + left..][..LANES]);
            }
        }
        done = left + LANES;
    }
    for column in done..columns {
        let line = source.column(column);
        for row in 0..rows {
            out[row * stride + column] = read(line[row]);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    #[test]
    fn every_layout_is_copied_and_the_gaps_are_left_alone() {
        let whole = Array2::from_shape_fn((40, 40), |(row, column)| (row * 40 + column) as i32);
        let sizes = [1, 7, 8, 9, 19];
        for (rows, columns) in sizes.into_iter().flat_map(|rows| sizes.map(|columns| (rows, columns))) {
            let packed = whole.slice(s![..rows, ..columns]).to_owned();
            let layouts = [whole.view(), whole.t(), whole.slice(s![..;-1, ..;2]), packed.view()];
            for (layout, stride) in
                layouts.into_iter().flat_map(|view| [(view, columns), (view, columns + 3)])
            {
                let source = layout.slice_move(s![..rows, ..columns]);
                let (mut out, mut expected) = (vec![-1.0; rows * stride], vec![-1.0; rows * stride]);
                for ((row, column), &value) in source.indexed_iter() {
                    expected[row * stride + column] = value.into();
                }
                super::copy_rows(source, f64::from, &mut out, stride);
                assert_eq!(out, expected, "{rows} x {columns}, strides {:?}", source.strides());
            }
        }
    }
}
