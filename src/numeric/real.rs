//! One vocabulary for formulas, which run on vectors and, when those leave float64's range, on [`Wide`].

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{f64x8, prelude::*, u64x8};

use super::wide::Wide;

/// Vector versions give NaN where they would be inaccurate, which sends the caller to [`Wide`].
pub trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// `value` in the type of `self`.
    fn constant(self, value: f64) -> Self;
    fn magnitude(self) -> Self;
    fn root(self) -> Self;
    /// `self * factor + addend`.
    fn times_plus(self, factor: Self, addend: Self) -> Self;
    /// `then` where `self < limit`, else (NaN included) `otherwise`.
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self;
    /// `ln(self / base)`, NaN unless both are positive. `difference` is `self - base`, which
    /// the caller may know better than the rounded operands do.
    fn ln_ratio(self, base: Self, difference: Self) -> Self;
    /// `exp(self)` and `exp(self) - 1`.
    fn exponential(self) -> (Self, Self);

    #[inline(always)]
    fn ln(self) -> Self {
        self.ln_ratio(self.constant(1.0), self - 1.0)
    }

    /// `self`, raised to `floor` where it is below it. NaN stays.
    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        self.if_below(self.constant(floor), self.constant(floor), self)
    }

    /// The polynomial with these coefficients, lowest power first.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        let mut value = self.constant(coefficients[N - 1]);
        for power in (0..N - 1).rev() {
            value = value.times_plus(self, self.constant(coefficients[power]));
        }
        value
    }
}

/// `2 atanh(s) / s` as a series in `s^2`; `|s| <= 0.201` leaves an error under 2e-17.
const ATANH: [f64; 11] = {
    let (mut series, mut term) = ([0.0; 11], 0);
    while term < series.len() {
        series[term] = 2.0 / (2 * term + 1) as f64;
        term += 1;
    }
    series
};

/// `(exp(r) - 1) / r`; `|r| <= ln(2) / 2` leaves an error under 2e-17.
const EXP: [f64; 13] = {
    let (mut series, mut term) = ([1.0; 13], 1);
    while term < series.len() {
        series[term] = series[term - 1] / (term + 1) as f64;
        term += 1;
    }
    series
};

/// Adding this leaves a small integer in the low bits: a conversion that every level can do.
pub const INTEGER_IN_LOW_BITS: f64 = (3u64 << 51) as f64;
/// ln 2 in two parts, of which the first multiplies exactly by an exponent.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;

impl<S: Simd> Real for f64x8<S> {
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(limit).select(then, otherwise)
    }

    /// `ln(a / b) = k ln 2 + 2 atanh((a - b 2^k) / (a + b 2^k))`, with one division. The difference
    /// of two floats' bits is the logarithm of their ratio to within 0.09, which gives `k`.
    #[inline(always)]
    fn ln_ratio(self, base: Self, difference: Self) -> Self {
        let biased: u64x8<S> = (self.to_bits() - base.to_bits() + ((1 << 63) + (1 << 51))) >> 52;
        let octaves =
            Self::from_bits(biased + INTEGER_IN_LOW_BITS.to_bits()) - (INTEGER_IN_LOW_BITS + 2048.0);
        let near = Self::from_bits(base.to_bits() + ((biased - 2048) << 52));
        let s = octaves.simd_eq(0.0).select(difference, self - near) / (self + near);
        let logarithm = s.mul_add((s * s).polynomial(&ATANH), octaves * LN_2);
        let in_range = self.min(base).simd_gt(1e-300) & (self + base).simd_lt(1e300);
        in_range.select(logarithm, self.constant(f64::NAN))
    }

    #[inline(always)]
    fn exponential(self) -> (Self, Self) {
        let shifted = self.mul_add(LOG2_E, INTEGER_IN_LOW_BITS);
        let octaves = shifted - INTEGER_IN_LOW_BITS;
        let rest = octaves.mul_add(-LN_2_LOW, octaves.mul_add(-LN_2_HIGH, self));
        let power = Self::from_bits((shifted.to_bits() + 1023) << 52);
        let power = self.abs().simd_lt(700.0).select(power, self.constant(f64::NAN));
        let excess = rest * rest.polynomial(&EXP);
        (power.mul_add(excess, power), power.mul_add(excess, power - 1.0))
    }
}

impl Real for Wide {
    fn root(self) -> Self {
        self.sqrt()
    }

    fn constant(self, value: f64) -> Self {
        value.into()
    }

    fn magnitude(self) -> Self {
        self.abs()
    }

    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self < limit { then } else { otherwise }
    }

    fn ln_ratio(self, base: Self, difference: Self) -> Self {
        if !(self > Self::ZERO && base > Self::ZERO) {
            return f64::NAN.into();
        }
        let excess = difference / base;
        match excess.value().abs() {
            ..1e-20 => excess,
            1e-20..0.5 => excess.value().ln_1p().into(),
            _ => {
                let (mantissa, exponent) = (self / base).parts();
                (mantissa.ln() + f64::from(exponent) * LN_2).into()
            }
        }
    }

    fn exponential(self) -> (Self, Self) {
        let x = self.value().clamp(-1e8, 1e8);
        let octaves = (x * LOG2_E).round();
        let power = Self::new(((x - octaves * LN_2_HIGH) - octaves * LN_2_LOW).exp(), octaves as i32);
        (power, if octaves == 0.0 { x.exp_m1().into() } else { power - 1.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::simd::levels;

    fn assert_close(found: f64, expected: f64) {
        assert!((found - expected).abs() <= 1e-15 * expected.abs(), "{found:e} is not {expected:e}");
    }

    #[test]
    fn logarithm_and_exponential_are_good_to_a_few_ulps() {
        let mut random = fastrand::Rng::with_seed(1);
        for (_, level) in levels() {
            for _ in 0..20_000 {
                let x = (random.f64() - 0.5) * 1300.0 * 0.5f64.powi(random.i32(0..60));
                let y = x.exp();
                let [exp, exp_m1, ln] = fearless_simd::dispatch!(level, simd => {
                    let (exp, exp_m1) = f64x8::splat(simd, x).exponential();
                    [exp[0], exp_m1[0], f64x8::splat(simd, y).ln()[0]]
                });
                assert_close(exp, y);
                assert_close(exp_m1, x.exp_m1());
                assert_close(ln, y.ln());
                assert_close(Wide::from(x).exponential().1.value(), x.exp_m1());
                assert_close(Wide::from(y).ln().value(), y.ln());
            }
        }
    }
}
