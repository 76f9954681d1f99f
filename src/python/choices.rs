//! The options that are particular to some metrics.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::metrics::agreement::AverageMethod;
use crate::metrics::classification::{
    Average, Averaging, KappaWeights, Normalize, PrecisionRecallFscoreSupport, ZeroDivision,
};
use crate::metrics::curves::{BinStrategy, MultiClass};
use crate::metrics::regression::Multioutput;
use crate::python::input::arrays::Numbers;
use crate::python::options::{Options, flag, invalid, real, text};
use crate::runtime::error::Error;

/// A method that reads one of some strings, or `None`, as a value.
macro_rules! choice {
    ($name:ident as $argument:literal -> $type:ty { $($text:literal => $value:expr),* $(; None => $none:expr)? }) => {
        pub fn $name(&mut self) -> PyResult<$type> {
            let value = self.take()?;
            match text(&value) {
                $(Some($text) => Ok($value),)*
                $(None if value.is_none() => Ok($none),)?
                _ => Err(invalid($argument, concat!("one of" $(, " '", $text, "'")*), &value)),
            }
        }
    };
}

impl Options<'_, '_> {
    choice!(average as "average" -> Average {
        "binary" => Average::Binary, "micro" => Average::Micro, "macro" => Average::Macro,
        "weighted" => Average::Weighted, "samples" => Average::Samples; None => Average::None
    });
    choice!(average_method as "average_method" -> AverageMethod {
        "min" => AverageMethod::Min, "geometric" => AverageMethod::Geometric,
        "arithmetic" => AverageMethod::Arithmetic, "max" => AverageMethod::Max
    });
    choice!(normalize as "normalize" -> Option<Normalize> {
        "true" => Some(Normalize::True), "pred" => Some(Normalize::Predicted),
        "all" => Some(Normalize::All); None => None
    });
    choice!(kappa_weights as "weights" -> KappaWeights {
        "linear" => KappaWeights::Linear, "quadratic" => KappaWeights::Quadratic; None => KappaWeights::Equal
    });
    choice!(multi_class as "multi_class" -> MultiClass {
        "raise" => MultiClass::Raise, "ovr" => MultiClass::OneVsRest, "ovo" => MultiClass::OneVsOne
    });
    choice!(strategy as "strategy" -> BinStrategy {
        "uniform" => BinStrategy::Uniform, "quantile" => BinStrategy::Quantile
    });

    pub fn multioutput(&mut self) -> PyResult<Multioutput> {
        let value = self.take()?;
        Ok(match text(&value) {
            Some("uniform_average") => Multioutput::UniformAverage,
            Some("raw_values") => Multioutput::RawValues,
            Some("variance_weighted") => Multioutput::VarianceWeighted,
            None if value.is_none() => Multioutput::UniformAverage,
            None if value.len().is_ok() => {
                Multioutput::Weights(Numbers::new(&value, "multioutput")?.to_vec("multioutput")?)
            }
            _ => {
                return Err(invalid(
                    "multioutput",
                    "the name of an average, 'raw_values', or weights",
                    &value,
                ));
            }
        })
    }

    pub fn zero_division(&mut self) -> PyResult<ZeroDivision> {
        let value = self.take()?;
        if text(&value) == Some("warn") {
            return Ok(ZeroDivision::Warn);
        }
        match value.extract::<f64>() {
            Ok(0.0) => Ok(ZeroDivision::Zero),
            Ok(1.0) => Ok(ZeroDivision::One),
            Ok(other) if other.is_nan() => Ok(ZeroDivision::Nan),
            _ => Err(invalid("zero_division", "'warn', 0, 1 or NaN", &value)),
        }
    }

    pub fn averaging(&mut self) -> PyResult<Averaging> {
        Ok(Averaging {
            labels: self.labels()?,
            pos_label: self.pos_label()?,
            average: self.average()?,
            zero_division: self.zero_division()?,
        })
    }

    pub fn precision_recall_fscore_support(&mut self) -> PyResult<PrecisionRecallFscoreSupport> {
        let (beta, labels, pos_label, average) =
            (self.real("beta")?, self.labels()?, self.pos_label()?, self.average()?);
        let (names, mut warn_for) = (self.take()?, [false; 3]);
        let refusal = || invalid("warn_for", "a collection of names", &names);
        for name in
            names.try_iter().ok().filter(|_| !names.is_instance_of::<PyString>()).ok_or_else(refusal)?
        {
            let name = name?;
            for (flag, known) in warn_for.iter_mut().zip(["precision", "recall", "f-score"]) {
                *flag |= text(&name) == Some(known);
            }
        }
        let averaging = Averaging { labels, pos_label, average, zero_division: self.zero_division()? };
        Ok(PrecisionRecallFscoreSupport { beta, averaging, warn_for })
    }

    pub fn likelihood_replacements(&mut self) -> PyResult<[f64; 2]> {
        const NAME: &str = "replace_undefined_by";
        let value = self.take()?;
        let refusal = || invalid(NAME, "NaN, 1.0, or a dict with the keys 'LR+' and 'LR-'", &value);
        if let Ok(dict) = value.cast::<PyDict>() {
            let entry = |key| real(NAME, &dict.get_item(key)?.ok_or_else(refusal)?);
            return Ok([entry("LR+")?, entry("LR-")?]);
        }
        value
            .extract()
            .ok()
            .filter(|both: &f64| both.is_nan() || *both == 1.0)
            .map(|both| [both; 2])
            .ok_or_else(refusal)
    }

    pub fn scale_by_half(&mut self) -> PyResult<Option<bool>> {
        let value = self.take()?;
        (text(&value) != Some("auto")).then(|| flag("scale_by_half", &value)).transpose()
    }

    pub fn digits(&mut self) -> PyResult<usize> {
        let value = self.take()?;
        value.extract().map_err(|_| invalid("digits", "an integer of at least 0", &value))
    }

    pub fn names(&mut self) -> PyResult<Vec<String>> {
        let value = self.take()?;
        if value.is_instance_of::<PyString>() || value.len().is_err() {
            return Err(Error::parameter("target_names", "a list of names", value.repr()?).into());
        }
        value.try_iter()?.map(|name| Ok(name?.str()?.to_string())).collect()
    }
}
