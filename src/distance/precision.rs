//! The float type and the scale at which a norm neither overflows nor underflows.

use crate::numeric::tiles::Norm;
use crate::numeric::wide::scale_towards;

/// One way to compute a norm. Data whose values span too many orders of magnitude needs a later one.
#[derive(Debug, Clone, Copy)]
pub struct Precision {
    pub single: bool,
    pub norm: Norm,
    /// The largest value is scaled to just under `2^top`, from where nothing overflows.
    top: i32,
    /// Scaled distances below this may have lost digits to underflow.
    pub floor: f64,
}

impl Precision {
    /// The ways to compute `norm`, fastest first.
    pub fn ladder(norm: Norm, single: bool) -> impl Iterator<Item = Self> {
        let rung = |single, norm, top, floor| Some(Self { single, norm, top, floor });
        let (first, rest) = match norm {
            // Cluster bounds take sixth powers.
            Norm::Euclidean => {
                (1e-11, [rung(false, norm, 100, 1e-45), rung(false, Norm::Minkowski(2.0), 900, 0.0)])
            }
            Norm::Squared => (1e-22, [rung(false, norm, 470, 0.0), None]),
            Norm::Manhattan | Norm::Chebyshev => (1e-22, [rung(false, norm, 900, 0.0), None]),
            Norm::Product | Norm::Formula(_) => (0.0, [rung(false, norm, 470, 0.0), None]),
            Norm::Minkowski(power) => {
                (0.0, [rung(false, norm, if power < 1.0 { 0 } else { 900 }, 0.0), None])
            }
        };
        rung(true, norm, 40, first)
            .filter(|_| single && first > 0.0)
            .into_iter()
            .chain(rest.into_iter().flatten())
    }

    /// The factor for data whose largest magnitude is given.
    pub fn scale(&self, largest: f64) -> f64 {
        scale_towards(largest, self.top)
    }

    /// Whether even the closest distinct values of data with this smallest magnitude stay above the floor.
    pub fn resolves(&self, largest: f64, smallest: f64) -> bool {
        let gap =
            smallest * self.scale(largest) * if self.single { f32::EPSILON.into() } else { f64::EPSILON };
        (if self.norm == Norm::Squared { gap * gap } else { gap }) >= self.floor
    }
}
