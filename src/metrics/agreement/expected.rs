//! The conditional entropy that two clusterings of given sizes have by chance.

use crate::numeric::collected;
use crate::numeric::sort::sort;
use crate::runtime::chunks::reduce;
use crate::runtime::error::Result;

/// Terms this much less likely than the mode cannot change a float64.
const NEGLIGIBLE: f64 = 1e-20;

/// `part ln(whole / part)`.
pub(super) fn surprise(part: f64, whole: f64) -> f64 {
    if part == 0.0 || part == whole { 0.0 } else { part * ((whole - part) / part).ln_1p() }
}

/// Each distinct size, and how many clusters have it.
fn distinct(sizes: &[f64]) -> Result<Vec<(f64, f64)>> {
    let mut sizes = collected(sizes.len(), sizes.iter().map(|&size| size as u64))?;
    sort(&mut sizes)?;
    Ok(sizes.chunk_by(u64::eq).map(|run| (run[0] as f64, run.len() as f64)).collect())
}

/// `n E[H(U | V)]` when the samples are shuffled.
pub fn conditional_entropy(u: &[f64], v: &[f64], samples: f64) -> Result<f64> {
    let (u, v) = (distinct(u)?, distinct(v)?);
    let term = |pair: usize| {
        let ((a, a_copies), (b, b_copies)) = (u[pair / v.len()], v[pair % v.len()]);
        a_copies * b_copies * expected_surprise(a, b, samples)
    };
    let terms_a_pair = 16 + (samples / (u.len() * v.len()) as f64).sqrt() as usize * 16;
    reduce(u.len() * v.len(), (1 << 13) / terms_a_pair + 1, |pairs| Ok(pairs.map(term).sum()), |a, b| *a += b)
}

/// `E[x ln(b / x)]` for the hypergeometric overlap `x` of clusters of `a` and `b` samples.
///
/// Probabilities are ratios to that of the mode, normalised by their own sum, so no factorial is needed.
fn expected_surprise(a: f64, b: f64, samples: f64) -> f64 {
    let (outside, mode) = (samples - a - b, ((a + 1.0) * (b + 1.0) / (samples + 2.0)).floor());
    let mode = mode.min(a.min(b)).max(-outside);
    let (mut mass, mut sum) = (1.0, surprise(mode, b));
    for step in [1.0, -1.0] {
        let (mut x, mut chance) = (mode, 1.0);
        while chance > NEGLIGIBLE {
            // Both ratios reach zero at the end of the support.
            chance *= if step > 0.0 {
                (a - x) * (b - x) / ((x + 1.0) * (outside + x + 1.0))
            } else {
                x * (outside + x) / ((a - x + 1.0) * (b - x + 1.0))
            };
            x += step;
            if chance > 0.0 {
                mass += chance;
                sum += chance * surprise(x, b);
            }
        }
    }
    sum / mass
}
