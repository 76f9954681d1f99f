//! From a normal deviate to Student's t of the same level, and back.
//! Wallace's (1959) approximation has a closed form both ways.

/// Kurtosis leaves about four degrees of freedom at least, or one outlier would make an interval useless.
const MOST_KURTOSIS_COST: f64 = 0.25;

pub struct Student {
    freedom: f64,
}

impl Student {
    /// A spread that rests on a few of the units is uncertain. As in Satterthwaite's approximation, their
    /// `kurtosis_cost` adds to the reciprocal of the degrees of freedom.
    pub fn new(units: usize, kurtosis_cost: f64) -> Self {
        Self { freedom: ((units as f64 - 1.0).recip() + kurtosis_cost.min(MOST_KURTOSIS_COST)).recip() }
    }

    fn wallace(&self) -> f64 {
        (8.0 * self.freedom + 3.0) / (8.0 * self.freedom + 1.0)
    }

    pub fn widened(&self, z: f64) -> f64 {
        (self.freedom * libm::expm1((z * self.wallace()).powi(2) / self.freedom)).sqrt()
    }

    pub fn narrowed(&self, reach: f64) -> f64 {
        (self.freedom * libm::log1p(reach * reach / self.freedom)).sqrt() / self.wallace()
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

    use super::*;

    #[test]
    fn widening_is_students_t_and_has_an_inverse() {
        for (units, level) in [(10, 0.975), (10, 0.995), (20, 0.75), (200, 0.975)] {
            let (student, z) = (Student::new(units, 0.0), Normal::standard().inverse_cdf(level));
            let exact = StudentsT::new(0.0, 1.0, units as f64 - 1.0).unwrap().inverse_cdf(level);
            assert!((student.widened(z) / exact - 1.0).abs() < 0.005);
            assert!((student.narrowed(student.widened(z)) - z).abs() < 1e-12);
        }
    }
}
