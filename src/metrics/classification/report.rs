//! The table of precision, recall and F1 by class.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::averaging::{Averaging, Ratio, Side, ZeroDivision};
use crate::input::{Label, WeightKind};
use crate::metrics::metric::metric;
use crate::metrics::options::require;
use crate::metrics::score::Average;
use crate::numeric::{check_room, collected};
use crate::runtime::checkpoint;
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::{Warning, warn};
use crate::statistics::Sums;
use crate::statistics::tallies::{ClassTallies, Tallies};

metric! {
    /// Each class's precision, recall, F1 and support, and their averages.
    ClassificationReport {
        /// The classes to show, in order; for multilabel data, column numbers. By default, all, sorted.
        labels: Option<Vec<Label>> = None,
        /// A name for each of them.
        target_names: Option<Vec<String>> = None,
        /// Decimals that the table shows; at most 1000.
        digits: usize = 2,
        /// What 0 / 0 gives.
        zero_division: ZeroDivision = ZeroDivision::Warn,
    }: "classification_report" -> Report;
    statistic: Tallies = |metric| Tallies::Histogram(metric.labels.clone());
    of_sums: Self::report;

    fn check(&self) -> Result<()> {
        require(self.digits <= 1000, "digits", "at most 1000", self.digits)
    }

    fn admit(&self, earlier: &ClassTallies, batch: &ClassTallies) -> Result<()> {
        if let (Some(names), None) = (&self.target_names, &self.labels) {
            let classes = earlier.labels.len() + earlier.new_classes(batch);
            // Later batches may bring more classes, but no more columns.
            if classes > names.len() || batch.multilabel {
                same_size("classes", ("target_names", names.len()), ("the report", classes))?;
            }
        }
        batch.check_selection(self.labels.as_deref(), false)
    }

    fn limits_classes(&self) -> bool {
        self.target_names.is_some() && self.labels.is_none()
    }
}

/// One class or one average.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ReportRow {
    /// The name of the class or the average.
    pub name: String,
    /// Its precision.
    pub precision: f64,
    /// Its recall.
    pub recall: f64,
    /// Its F1 score.
    pub f1_score: f64,
    /// The weight in the truth.
    pub support: f64,
}

impl ReportRow {
    /// The heading of each of [`figures`](Self::figures).
    pub const HEADINGS: [&str; 4] = ["precision", "recall", "f1-score", "support"];

    /// Its numbers, in the order of the table's columns.
    pub fn figures(&self) -> [f64; 4] {
        [self.precision, self.recall, self.f1_score, self.support]
    }

    fn new(name: String, [precision, recall, f1_score]: [f64; 3], support: f64) -> Self {
        Self { name, precision, recall, f1_score, support }
    }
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
            check_room(labels.len(), size_of::<(String, ReportRow)>() + Label::typical_bytes(labels))?;
            return collected(labels.len(), labels.iter().map(Label::to_string));
        };
        match same_size("classes", ("target_names", names.len()), ("the report", labels.len())) {
            Err(_) if self.labels.is_some() => {
                warn(Warning::TargetNameCount { names: names.len(), classes: labels.len() })
            }
            checked => checked?,
        }
        Ok(names.clone())
    }

    fn report(&self, tallies: &ClassTallies) -> Result<Report> {
        let mut options = Averaging {
            labels: self.labels.clone(),
            zero_division: self.zero_division,
            ..Average::None.into()
        };
        let (groups, ratios) =
            (options.groups(tallies, Side::Positive)?, [Ratio::PRECISION, Ratio::RECALL, Ratio::F1]);
        let (each, support) = (ratios.map(|ratio| groups.score(ratio, true)), groups.supports().sum());
        let row = |(class, (name, support))| {
            ReportRow::new(name, each.each_ref().map(|scores| scores.values()[class]), support)
        };
        let rows = self.names(tallies)?.into_iter().zip(groups.supports()).enumerate().map(row);
        let classes = collected(rows.len(), rows)?;
        let kinds = [
            ("micro avg", Average::Micro),
            ("macro avg", Average::Macro),
            ("weighted avg", Average::Weighted),
            ("samples avg", Average::Samples),
        ];
        drop(groups);
        let mut averages = vec![];
        for (name, average) in kinds.into_iter().take(3 + usize::from(tallies.multilabel)) {
            options.average = average;
            tallies.check_room_to_score().and_then(|()| checkpoint())?;
            let groups = options.groups(tallies, Side::Positive)?;
            let scores = ratios.map(|ratio| groups.score(ratio, average == Average::Samples).values()[0]);
            averages.push(ReportRow::new(name.into(), scores, support));
        }
        let shown: Option<BTreeSet<&Label>> = self.labels.as_ref().map(|labels| labels.iter().collect());
        let shows_all = shown.is_none_or(|shown| tallies.labels.iter().all(|label| shown.contains(label)));
        let accuracy = (shows_all && !tallies.multilabel).then(|| averages.remove(0).precision);
        Ok(Report {
            classes,
            accuracy,
            averages,
            digits: self.digits,
            weighted: tallies.kind != WeightKind::Unit,
        })
    }
}

/// Text whose writing can be interrupted.
struct InterruptibleText(String);

impl Write for InterruptibleText {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        if self.0.len() >> 16 != (self.0.len() + part.len()) >> 16 {
            checkpoint().map_err(|_| fmt::Error)?;
        }
        self.0.write_str(part)
    }
}

impl Report {
    /// The table as `to_string` gives it, for a report that may have millions of classes.
    ///
    /// # Errors
    /// If it does not fit in memory, or the [`Host`](crate::Host) interrupts.
    pub fn try_to_string(&self) -> Result<String> {
        // The text doubles as it grows, and the caller may copy it.
        let widest = self.classes.iter().map(|row| row.name.len()).max().unwrap_or(0);
        check_room(self.classes.len(), 3 * (widest + 64))?;
        let mut text = InterruptibleText(String::new());
        write!(text, "{self}").map(|()| text.0).map_err(|_| Error::Interrupted)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.classes.iter().chain(&self.averages).map(|row| row.name.chars().count());
        let (width, digits) = (names.fold(self.digits, usize::max), self.digits);
        let spaces = " ".repeat(width.max(10));
        let line = |f: &mut fmt::Formatter<'_>, name: &str, scores: [String; 3], support: String| {
            write!(f, "{}{name} ", &spaces[..width - name.chars().count()])?;
            // Padding by a format's width writes its spaces one at a time.
            for cell in scores.iter().chain([&support]) {
                f.write_str(&spaces[cell.len().min(9)..10]).and(f.write_str(cell))?;
            }
            f.write_str("\n")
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
            rows.iter().try_for_each(|row| {
                line(f, &row.name, [row.precision, row.recall, row.f1_score].map(score), support(row))
            })
        };
        let [headings @ .., last] = ReportRow::HEADINGS.map(String::from);
        line(f, "", headings, last)?;
        writeln!(f)?;
        rows(f, &self.classes)?;
        writeln!(f)?;
        if let Some(accuracy) = self.accuracy {
            line(f, "accuracy", [String::new(), String::new(), score(accuracy)], support(&self.averages[0]))?;
        }
        rows(f, &self.averages)
    }
}
