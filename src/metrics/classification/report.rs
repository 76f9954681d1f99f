//! The table of precision, recall and F1 by class.

use std::collections::BTreeSet;
use std::fmt;

use super::precision::{Averaging, Ratio, ZeroDivision};
use super::tallies::{ClassTallies, Detail};
use crate::input::{Label, WeightKind};
use crate::metrics::score::Average;
use crate::runtime::error::{Error, Result, Warning, same_size};
use crate::runtime::warn;

/// Each class's precision, recall, F1 and support, and their averages.
#[derive(Debug, Clone)]
pub struct ClassificationReport {
    /// The classes to show, in order; for multilabel data, column numbers. By default, all, sorted.
    pub labels: Option<Vec<Label>>,
    /// A name for each of them.
    pub target_names: Option<Vec<String>>,
    /// Decimals that the table shows; at most 1000.
    pub digits: usize,
    /// What 0 / 0 gives.
    pub zero_division: ZeroDivision,
}

/// One class or one average.
#[derive(Debug, Clone, PartialEq)]
pub struct ReportRow {
    /// The name of the class or the average.
    pub name: String,
    /// Precision, recall and F1.
    pub scores: [f64; 3],
    /// The weight in the truth.
    pub support: f64,
}

/// The result of [`ClassificationReport`]. It displays as a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    /// A row for each class.
    pub classes: Vec<ReportRow>,
    /// The accuracy, which stands in for the micro average where the two are equal.
    pub accuracy: Option<f64>,
    /// A row for each average.
    pub averages: Vec<ReportRow>,
    digits: usize,
    weighted: bool,
}

impl ClassificationReport {
    fn names(&self, tallies: &ClassTallies) -> Result<Vec<String>> {
        let labels = self.labels.as_deref().unwrap_or(&tallies.labels);
        let Some(names) = &self.target_names else {
            return Ok(labels.iter().map(Label::to_string).collect());
        };
        match same_size("classes", ("target_names", names.len()), ("the report", labels.len())) {
            Err(error) if self.labels.is_some() => warn(Warning::Suspicious(error.to_string())),
            checked => checked?,
        }
        Ok(names.clone())
    }

    fn report(&self, tallies: &ClassTallies) -> Result<Report> {
        if self.digits > 1000 {
            return Err(Error::parameter("digits", "at most 1000", self.digits));
        }
        let mut options = Averaging {
            labels: self.labels.clone(),
            zero_division: self.zero_division,
            ..Average::None.into()
        };
        let (groups, ratios) = (options.groups(tallies)?, [Ratio::PRECISION, Ratio::RECALL, Ratio::F1]);
        let (each, support) = (ratios.map(|ratio| groups.score(ratio, true)), groups.supports().sum());
        let row = |(class, (name, support))| ReportRow {
            name,
            scores: each.each_ref().map(|scores| scores.values()[class]),
            support,
        };
        let classes = self.names(tallies)?.into_iter().zip(groups.supports()).enumerate().map(row).collect();
        let kinds = [
            ("micro avg", Average::Micro),
            ("macro avg", Average::Macro),
            ("weighted avg", Average::Weighted),
            ("samples avg", Average::Samples),
        ];
        let mut averages = vec![];
        for (name, average) in kinds.into_iter().take(3 + usize::from(tallies.multilabel)) {
            options.average = average;
            let groups = options.groups(tallies)?;
            let scores = ratios.map(|ratio| groups.score(ratio, average == Average::Samples).values()[0]);
            averages.push(ReportRow { name: name.into(), scores, support });
        }
        let shown: Option<BTreeSet<&Label>> = self.labels.as_ref().map(|labels| labels.iter().collect());
        let shows_all = shown.is_none_or(|shown| tallies.labels.iter().all(|label| shown.contains(label)));
        let accuracy = (shows_all && !tallies.multilabel).then(|| averages.remove(0).scores[0]);
        Ok(Report {
            classes,
            accuracy,
            averages,
            digits: self.digits,
            weighted: tallies.kind != WeightKind::Unit,
        })
    }
}

from_tallies!(ClassificationReport => Report, |metric| Detail::Histogram(metric.labels.as_deref()), Self::report);

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.classes.iter().chain(&self.averages).map(|row| row.name.chars().count());
        let (width, digits) = (names.fold(self.digits, usize::max), self.digits);
        let line = |f: &mut fmt::Formatter<'_>, name: &str, [a, b, c]: [String; 3], support: String| {
            let indent = " ".repeat(width - name.chars().count());
            writeln!(f, "{indent}{name}  {a:>9} {b:>9} {c:>9} {support:>9}")
        };
        let score = |score: f64| if score.is_nan() { "nan".into() } else { format!("{score:.digits$}") };
        let support = |row: &ReportRow| {
            if self.weighted {
                Label::Real(row.support).to_string()
            } else {
                (row.support as u64).to_string()
            }
        };
        let rows = |f: &mut fmt::Formatter<'_>, rows: &[ReportRow]| {
            rows.iter().try_for_each(|row| line(f, &row.name, row.scores.map(score), support(row)))
        };
        line(f, "", ["precision", "recall", "f1-score"].map(String::from), "support".into())?;
        writeln!(f)?;
        rows(f, &self.classes)?;
        writeln!(f)?;
        if let Some(accuracy) = self.accuracy {
            line(f, "accuracy", [String::new(), String::new(), score(accuracy)], support(&self.averages[0]))?;
        }
        rows(f, &self.averages)
    }
}
