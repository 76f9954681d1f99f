//! Remarks on a result that was still returned.

/// Something that the caller should know about a result.
///
/// Warnings can be compared and counted. [`collect_warnings`](crate::collect_warnings) gives those of a call.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its variant and fields mean")]
pub enum Warning {
    #[error("the result is NaN, since {cause}")]
    NotANumber { cause: &'static str },
    #[error("{metric} needs at least two samples, so it is NaN")]
    TooFewSamples { metric: &'static str },
    #[error("{score} is 0 / 0{}{affected}, and counts as 0; zero_division sets another value", if affected.is_empty() { "" } else { " for " })]
    ZeroDivision { score: &'static str, affected: String },
    #[error("{score} divides by zero for this data, and is {replacement}; see replace_undefined_by")]
    Replaced { score: &'static str, replacement: String },
    #[error("{metric} needs two classes in y_true, and is NaN with one")]
    OneTrueClass { metric: &'static str },
    #[error("y_true has no {class} sample, so their rate is NaN")]
    UndefinedRate { class: &'static str },
    #[error("k = {k} covers every class, so every sample is a hit")]
    EveryClassInTopK { k: usize },
    #[error("some clusters have the same centroid; Davies-Bouldin skips those pairs")]
    CoincidentCentroids,
    #[error("some figures are missing or rest on a convention: {notes}")]
    IncompleteEvaluation { notes: String },
    #[error("y_true has no positive sample, so {consequence}")]
    NoPositives { consequence: &'static str },
    #[error("y_true has no sample of {classes}, which balanced accuracy leaves out")]
    OnlyPredicted { classes: String },
    #[error("there is only one class, so the confusion matrix is 1 x 1")]
    OneClass,
    #[error("some labels have fractions; each distinct value is taken as a cluster")]
    FractionalLabels,
    #[error("pos_label has no effect unless average is 'binary'; labels=[pos_label] scores one class")]
    PosLabelIgnored,
    #[error("target_names has {names} classes, but the report has {classes}")]
    TargetNameCount { names: usize, classes: usize },
    #[error("labels is not in increasing order, but the columns of {argument} are taken to be")]
    UnsortedLabels { argument: &'static str },
    #[error("some rows of {argument} do not sum to 1, as probabilities do")]
    Unnormalised { argument: &'static str },
}

impl Warning {
    /// Whether the formula has no value for the data, so that a convention stands in.
    /// The other warnings say that the data is probably not what the caller meant.
    pub fn is_undefined(&self) -> bool {
        matches!(
            self,
            Self::NotANumber { .. }
                | Self::TooFewSamples { .. }
                | Self::ZeroDivision { .. }
                | Self::Replaced { .. }
                | Self::OneTrueClass { .. }
                | Self::UndefinedRate { .. }
                | Self::EveryClassInTopK { .. }
                | Self::CoincidentCentroids
                | Self::IncompleteEvaluation { .. }
        )
    }
}
