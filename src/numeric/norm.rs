//! What a kernel computes between two points, and the term that each coordinate adds.

use fearless_simd::prelude::*;

use super::panels::Float;

/// What a tile computes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Norm {
    Euclidean,
    Squared,
    Manhattan,
    Chebyshev,
    /// Slow, but scaled pair by pair, so that no power overflows or underflows.
    Minkowski(f64),
    /// The dot product.
    Product,
    /// Needs panels of float64.
    Formula(Formula),
}

/// A distance that is no norm of the difference.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Formula {
    Canberra,
    BrayCurtis,
    /// Between points of half a latitude, half a longitude and the cosine of the latitude.
    Haversine,
    /// Of this many columns. Points with fewer coordinates than that are bits, as for `Boolean`,
    /// or else words of several fields.
    Hamming(usize),
    /// Of this many columns, between points that are words of bits and then their number of ones.
    Boolean(Boolean, usize),
}

/// A function of how many bits two points share.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Boolean {
    Hamming,
    Jaccard,
    Dice,
    RogersTanimoto,
    SokalSneath,
    Yule,
}

impl Norm {
    /// Whether the results for some coordinates and for the rest, before any root, give that for all.
    pub fn splits_by_coordinates(self) -> bool {
        !matches!(self, Self::Minkowski(_) | Self::Formula(_))
    }
}

pub const PRODUCT: u8 = 0;
pub const SQUARE: u8 = 1;
pub const ABSOLUTE: u8 = 2;
pub const LARGEST: u8 = 3;
pub const ABSOLUTE_SUM: u8 = 4;
pub const RELATIVE: u8 = 5;
pub const UNEQUAL: u8 = 6;
/// Counts in the low bits of the sum.
pub const COMMON_BITS: u8 = 7;

/// `sum` with one more coordinate. Two zeros leave it as it is.
#[inline(always)]
pub fn step<S: Simd, V: SimdFloat<S, Element: Float>, const STEP: u8>(sum: V, ours: V, theirs: V) -> V {
    let one = V::splat(sum.token(), V::Element::rounded(1.0));
    match STEP {
        PRODUCT => ours.mul_add(theirs, sum),
        SQUARE => (ours - theirs).mul_add(ours - theirs, sum),
        ABSOLUTE => sum + (ours - theirs).abs(),
        LARGEST => sum.max((ours - theirs).abs()),
        ABSOLUTE_SUM => sum + (ours + theirs).abs(),
        RELATIVE => sum + (ours - theirs).abs() / ours.simd_eq(theirs).select(one, ours.abs() + theirs.abs()),
        UNEQUAL => ours.simd_eq(theirs).select(sum, sum + one),
        _ => V::from_bits(sum.to_bits() + (ours.to_bits() & theirs.to_bits()).count_ones()),
    }
}

#[cfg(test)]
impl Norm {
    /// The definition on plain rows, for every test of a kernel.
    pub fn naive(self, x: &[f64], y: &[f64]) -> f64 {
        let pairs = x.iter().copied().zip(y.iter().copied());
        let gaps = pairs.clone().map(|(x, y)| (x - y).abs());
        let count = |kind| pairs.clone().filter(|&(x, y)| (x != 0.0, y != 0.0) == kind).count() as f64;
        match self {
            Self::Euclidean => Self::Squared.naive(x, y).sqrt(),
            Self::Squared => gaps.map(|gap| gap * gap).sum(),
            Self::Manhattan => gaps.sum(),
            Self::Chebyshev => gaps.fold(0.0, f64::max),
            Self::Minkowski(power) => gaps.map(|gap| gap.powf(power)).sum::<f64>().powf(1.0 / power),
            Self::Product => pairs.map(|(x, y)| x * y).sum(),
            Self::Formula(Formula::Canberra) => {
                pairs.filter(|(x, y)| x != y).map(|(x, y)| (x - y).abs() / (x.abs() + y.abs())).sum()
            }
            Self::Formula(Formula::BrayCurtis) => {
                gaps.sum::<f64>() / pairs.map(|(x, y)| (x + y).abs()).sum::<f64>()
            }
            Self::Formula(Formula::Haversine) => {
                let haversine = |axis: usize| ((x[axis] - y[axis]) / 2.0).sin().powi(2);
                2.0 * (haversine(0) + x[0].cos() * y[0].cos() * haversine(1)).sqrt().asin()
            }
            Self::Formula(Formula::Hamming(_)) => {
                gaps.filter(|&gap| gap != 0.0).count() as f64 / x.len() as f64
            }
            Self::Formula(Formula::Boolean(kind, _)) => {
                let [both, first, second, neither] =
                    [(true, true), (true, false), (false, true), (false, false)].map(count);
                let unequal = first + second;
                match kind {
                    Boolean::Hamming => unequal / x.len() as f64,
                    Boolean::Jaccard => unequal / (both + unequal).max(1.0),
                    Boolean::Dice => unequal / (2.0 * both + unequal),
                    Boolean::RogersTanimoto => 2.0 * unequal / (both + neither + 2.0 * unequal),
                    Boolean::SokalSneath => 2.0 * unequal / (both + 2.0 * unequal),
                    Boolean::Yule => 2.0 * first * second / (both * neither + first * second).max(1.0),
                }
            }
        }
    }
}
