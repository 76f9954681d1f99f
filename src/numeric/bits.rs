//! Rows of numbers as rows of bits.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::simd::{LANES, load, vectorised};

/// Bits in a word.
pub const WORD: usize = 64;

/// What [`pack_bits`] saw.
pub struct Packed {
    pub ones: usize,
    /// Whether every value was 0 or 1.
    pub is_exact: bool,
}

/// Sets a bit of `words` for each of `values` other than zero, and clears the others.
pub fn pack_bits(values: &[f64], words: &mut [u64]) -> Packed {
    vectorised!(simd => {
        let (mut ones, mut other) = (0, f64x8::splat(simd, 0.0).simd_ne(0.0));
        let (whole, rest) = values.as_chunks::<WORD>();
        for (index, word) in words.iter_mut().enumerate() {
            let bits = match whole.get(index) {
                Some(values) => word_of(simd, values, &mut other),
                None => word_of(simd, rest, &mut other),
            };
            *word = bits;
            ones += bits.count_ones() as usize;
        }
        Packed { ones, is_exact: !other.any_true() }
    })
}

/// The bits of up to a word of values. It marks in `other` the lanes that meet one other than 0 and 1.
#[inline(always)]
fn word_of<S: Simd>(simd: S, values: &[f64], other: &mut mask64x8<S>) -> u64 {
    let mut bits = 0;
    for byte in 0..values.len().div_ceil(LANES) {
        let vector = load(simd, &values[byte * LANES..]);
        bits |= vector.simd_ne(0.0).to_bitmask() << (byte * LANES);
        *other |= vector.simd_ne(0.0) & vector.simd_ne(1.0);
    }
    bits
}

/// How many bits are set in both.
#[inline]
pub fn common_ones(ours: &[u64], theirs: &[u64]) -> u64 {
    // Choosing the instruction set takes longer than counting one word.
    if let ([ours], [theirs]) = (ours, theirs) {
        return (ours & theirs).count_ones().into();
    }
    vectorised!(_ => {
        let mut ones = 0;
        for (ours, theirs) in ours.iter().zip(theirs) {
            ones += u64::from((ours & theirs).count_ones());
        }
        ones
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bit_is_its_value() {
        let mut random = fastrand::Rng::with_seed(3);
        for len in 0..200usize {
            let choices = [0.0, 1.0, -0.0, [1.0, 0.5, f64::NAN][len % 3]];
            let values: Vec<f64> = (0..len).map(|_| choices[random.usize(..4)]).collect();
            let (mut words, mut expected) = (vec![!0; len.div_ceil(WORD)], vec![0; len.div_ceil(WORD)]);
            (0..len).for_each(|at| expected[at / WORD] |= u64::from(values[at] != 0.0) << (at % WORD));
            let packed = pack_bits(&values, &mut words);
            assert_eq!(words, expected);
            assert_eq!(packed.ones, values.iter().filter(|&&value| value != 0.0).count());
            assert_eq!(common_ones(&words, &[!0; 4]), packed.ones as u64);
            assert_eq!(packed.is_exact, values.iter().all(|&value| value == 0.0 || value == 1.0));
        }
    }
}
