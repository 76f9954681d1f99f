//! A float64 times a power of two, for sums and products that would overflow or underflow.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

/// `mantissa * 2^exponent`. Ordinary values keep exponent 0 and cost little more than a float.
#[derive(Debug, Clone, Copy, Default, bytemuck::Zeroable, Serialize, Deserialize)]
pub struct Wide {
    /// Zero, not finite, or small enough either way that two of them multiply safely.
    mantissa: f64,
    exponent: i32,
}

const LARGE: f64 = 1e150;
const SMALL: f64 = 1e-150;

/// A float64 sum of products below this may have lost terms to underflow.
pub const UNDERFLOW_RISK: f64 = 1e-250;
/// Values that are zero or at least this large cannot underflow in a weighted squared difference.
pub const SAFE_FACTOR: f64 = 1e-70;

impl Wide {
    pub const ZERO: Self = Self { mantissa: 0.0, exponent: 0 };
    pub const ONE: Self = Self { mantissa: 1.0, exponent: 0 };

    #[inline]
    pub fn new(mantissa: f64, exponent: i32) -> Self {
        if (SMALL..=LARGE).contains(&mantissa.abs()) {
            Self { mantissa, exponent }
        } else if mantissa == 0.0 {
            Self::ZERO
        } else {
            Self { mantissa, exponent }.normalised()
        }
    }

    #[cold]
    fn normalised(self) -> Self {
        let (mantissa, exponent) = self.parts();
        Self { mantissa, exponent }
    }

    /// A mantissa of magnitude in [1/2, 1), and its exponent.
    pub fn parts(self) -> (f64, i32) {
        let (mantissa, shift) = libm::frexp(self.mantissa);
        (mantissa, self.exponent.saturating_add(shift))
    }

    /// The nearest float64, which may be zero or infinite.
    #[inline]
    pub fn value(self) -> f64 {
        if self.exponent == 0 { self.mantissa } else { libm::scalbn(self.mantissa, self.exponent) }
    }

    /// Without a check of the range, so the value must be [`moderate`](Self::moderate) before any arithmetic.
    #[inline]
    pub fn unchecked(mantissa: f64) -> Self {
        Self { mantissa, exponent: 0 }
    }

    /// The value, if it is zero or so far from the ends of the range that four such multiply safely.
    #[inline(always)]
    pub fn moderate(self) -> Option<f64> {
        let size = self.mantissa.abs();
        ((self.exponent == 0) & (size < 1e70) & ((size > 1e-70) | (size == 0.0))).then_some(self.mantissa)
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    #[inline]
    pub fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), ..self }
    }

    #[inline]
    pub fn sqrt(self) -> Self {
        let odd = self.exponent & 1;
        Self::new((self.mantissa * f64::from(1 + odd)).sqrt(), self.exponent >> 1)
    }

    #[cold]
    fn add_unaligned(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let ((a, a_exponent), (b, b_exponent)) = (self.parts(), other.parts());
        let exponent = a_exponent.max(b_exponent);
        let aligned = |mantissa, own: i32| libm::scalbn(mantissa, own.saturating_sub(exponent));
        Self::new(aligned(a, a_exponent) + aligned(b, b_exponent), exponent)
    }
}

impl From<f64> for Wide {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl<T: Into<Wide>> Add<T> for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: T) -> Self {
        let other = other.into();
        if self.exponent == other.exponent {
            Self::new(self.mantissa + other.mantissa, self.exponent)
        } else {
            self.add_unaligned(other)
        }
    }
}

impl<T: Into<Wide>> AddAssign<T> for Wide {
    #[inline]
    fn add_assign(&mut self, other: T) {
        *self = *self + other;
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl<T: Into<Wide>> Sub<T> for Wide {
    type Output = Self;

    #[inline]
    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl<T: Into<Wide>> Mul<T> for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: T) -> Self {
        let other = other.into();
        Self::new(self.mantissa * other.mantissa, self.exponent.saturating_add(other.exponent))
    }
}

impl<T: Into<Wide>> Div<T> for Wide {
    type Output = Self;

    #[inline]
    fn div(self, other: T) -> Self {
        let other = other.into();
        Self::new(self.mantissa / other.mantissa, self.exponent.saturating_sub(other.exponent))
    }
}

impl Sum for Wide {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl PartialEq for Wide {
    fn eq(&self, other: &Self) -> bool {
        (*self - *other).is_zero()
    }
}

impl PartialOrd for Wide {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (*self - *other).mantissa.partial_cmp(&0.0)
    }
}

/// The power of two that brings `magnitude` just under `2^exponent`, as far as a float64 reaches.
pub fn scale_towards(magnitude: f64, exponent: i32) -> f64 {
    libm::scalbn(1.0, (exponent - libm::frexp(magnitude).1).clamp(-1022, 1023))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_survives_both_ends_of_the_range() {
        for scale in [1e-300, 1e-160, 1.0, 1e160, 1e300] {
            let (a, b) = (Wide::from(3.0 * scale), Wide::from(4.0 * scale));
            let hypotenuse = (a * a + b * b).sqrt().value();
            assert!((hypotenuse / scale - 5.0).abs() < 1e-14);
            assert!(a < b && -b < a && a * a > Wide::ZERO);
            assert_eq!((a * a + Wide::ZERO) / a, a * a / a);
        }
    }
}
