//! A metric over data that comes in batches.

use crate::input::{Label, listed};
use crate::metrics::metric::{Identity, Metric};
use crate::metrics::options::Setting;
use crate::numeric::check_room;
use crate::runtime::error::{Error, Result};
use crate::statistics::Summary;
use crate::statistics::saved::{self, Format, inconsistent, refusal};

/// Gives a metric of all batches together, which the mean of their separate scores is not.
///
/// With a [`Plan`](crate::Plan) as its metric it gives several.
///
/// ```
/// use lodestar_metrics::Accumulator;
/// use lodestar_metrics::regression::{R2Score, Targets};
///
/// let mut r2 = Accumulator::new(R2Score::default());
/// r2.update(&Targets::new(&[1.0, 2.0], &[1.0, 2.0]))?;
/// let mut restored = Accumulator::from_bytes(R2Score::default(), &r2.to_bytes())?;
/// restored.update(&Targets::new(&[3.0], &[4.0]))?;
/// assert!((restored.compute()?.values()[0] - 0.5).abs() < 1e-15);
/// # Ok::<(), lodestar_metrics::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Accumulator<M: Metric> {
    metric: M,
    summary: M::Summary,
    history: History,
}

/// How many rows an [`Accumulator`] has seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowsSeen {
    /// The rows that were counted.
    pub count: u64,
    /// Whether that is all of them: a state of format 1 does not say how many it holds.
    pub is_exact: bool,
}

/// What is known of the batches beyond their summary. It is a saved format.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
struct History {
    rows: u64,
    /// Format 1 did not count rows.
    has_uncounted_rows: bool,
    /// Format 1 kept times as nanoseconds or as text. Only the next labels can tell whether these are such.
    may_have_untyped_times: bool,
}

impl<M: Metric> Accumulator<M> {
    /// One that has seen no rows. A [`Plan`](crate::Plan) has checked its options; a single metric's are checked
    /// by the first update.
    pub fn new(metric: M) -> Self {
        Self { summary: metric.empty_summary(), metric, history: History::default() }
    }

    /// The metric.
    pub fn metric(&self) -> &M {
        &self.metric
    }

    /// What is kept of the rows.
    pub fn summary(&self) -> &M::Summary {
        &self.summary
    }

    /// The rows seen.
    pub fn rows(&self) -> RowsSeen {
        RowsSeen { count: self.history.rows, is_exact: !self.history.has_uncounted_rows }
    }

    /// Adds a batch, which may be empty, hold one class or bring new labels.
    ///
    /// # Errors
    /// If the batch is invalid, does not fit the earlier ones, or could never be scored. Nothing changes then.
    pub fn update(&mut self, batch: &M::Data<'_>) -> Result<()> {
        // Until a batch has shown what the labels of format 1 are, they say nothing about it.
        if self.history.may_have_untyped_times {
            return self.add(self.metric.summarise(batch)?, batch);
        }
        match self.metric.summarise_for(&mut self.summary, batch)? {
            Some(summary) => self.add(summary, batch)?,
            None => self.history.rows = self.history.rows.saturating_add(M::count_rows(batch) as u64),
        }
        Ok(())
    }

    /// [`update`](Self::update) with a `summary` of the batch that was made elsewhere.
    pub(crate) fn add(&mut self, summary: M::Summary, batch: &M::Data<'_>) -> Result<()> {
        let history = History { rows: M::count_rows(batch) as u64, ..History::default() };
        self.join(summary, history).map_err(|error| M::located(batch, error))
    }

    /// Adds the rows that `other` has seen.
    ///
    /// # Errors
    /// If its options differ, or its data does not fit. Nothing changes then.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        let (ours, theirs) = (self.metric.identities(), other.metric.identities());
        if ours != theirs {
            return Err(Error::input(
                "other",
                format!("accumulates {}, not {}", listed(theirs), listed(ours)),
            ));
        }
        self.join(other.summary, other.history)
    }

    fn join(&mut self, mut summary: M::Summary, history: History) -> Result<()> {
        if history.rows == 0 && !history.has_uncounted_rows {
            return Ok(());
        }
        // Ours too, since a label keeps the type in which it first came.
        self.summary.sum_backlog().and(summary.sum_backlog())?;
        let (mut retyped, mut untyped) = (None, false);
        if self.history.may_have_untyped_times || history.may_have_untyped_times {
            let (ours, theirs) = (any_label(&mut self.summary)?, any_label(&mut summary)?);
            let is_open =
                |label: &Option<Label>, history: History| label.is_none() || history.may_have_untyped_times;
            untyped = is_open(&ours, self.history) && is_open(&theirs, history);
            if let Some(time) = ours.filter(is_time).filter(|_| history.may_have_untyped_times) {
                type_times(&mut summary, &time)?;
            } else if let Some(time) = theirs.filter(is_time).filter(|_| self.history.may_have_untyped_times)
            {
                check_room(self.summary.size(), size_of::<f64>())?;
                type_times(retyped.insert(self.summary.clone()), &time)?;
            }
        }
        let ours = retyped.as_mut().unwrap_or(&mut self.summary);
        ours.admit(&summary)?;
        self.metric.check_batch(ours, &summary)?;
        ours.absorb(summary);
        retyped.into_iter().for_each(|summary| self.summary = summary);
        self.history = History {
            rows: self.history.rows.saturating_add(history.rows),
            has_uncounted_rows: self.history.has_uncounted_rows || history.has_uncounted_rows,
            may_have_untyped_times: untyped,
        };
        Ok(())
    }

    /// The metric of all rows so far.
    ///
    /// # Errors
    /// Those of [`Metric::finish`].
    pub fn compute(&self) -> Result<M::Output> {
        self.metric.finish(&self.summary)
    }

    /// Forgets all rows.
    pub fn reset(&mut self) {
        (self.summary, self.history) = (self.metric.empty_summary(), History::default());
    }

    /// The state, with the metric's name and options, in a format that later versions read.
    ///
    /// # Panics
    /// Where [`try_to_bytes`](Self::try_to_bytes) fails.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.try_to_bytes().expect("room for the saved state")
    }

    /// [`to_bytes`](Self::to_bytes), for a state that may be too large to copy.
    ///
    /// # Errors
    /// If memory runs out, or the host stops the call.
    pub fn try_to_bytes(&self) -> Result<Vec<u8>> {
        saved::seal(|out| {
            saved::write(&(self.metric.identities(), self.history), out)
                .and_then(|()| self.summary.write(out))
        })
    }

    /// Continues from a saved state.
    ///
    /// # Errors
    /// If the bytes are damaged, come from a newer format, or were saved under another metric or other
    /// options. Format 1 has no options to check.
    pub fn from_bytes(metric: M, bytes: &[u8]) -> Result<Self> {
        let ((format, body), ours) = (saved::open(bytes)?, metric.identities());
        let (history, fields) =
            if format == Format::V1 { read_format_1(body, &ours)? } else { read_header(body, &ours)? };
        let mut summary = metric.empty_summary();
        if !summary.read(fields, format)?.is_empty() {
            return Err(inconsistent());
        }
        if let Some(time) = named_labels(&ours).find(|label| history.may_have_untyped_times && is_time(label))
        {
            type_times(&mut summary, time)?;
        }
        Ok(Self { metric, summary, history })
    }
}

fn read_header<'b>(body: &'b [u8], ours: &[Identity]) -> Result<(History, &'b [u8])> {
    let ((theirs, history), fields) = saved::read::<(Vec<Identity>, History)>(body)?;
    if theirs != ours {
        return Err(refusal(format!("it is of {}, not of {}", listed(theirs), listed(ours))));
    }
    Ok((history, fields))
}

/// Format 1 names its one metric as the Rust struct is named, which is its name in camel case.
fn read_format_1<'b>(body: &'b [u8], ours: &[Identity]) -> Result<(History, &'b [u8])> {
    let (theirs, fields) = saved::read::<&str>(body)?;
    if !matches!(ours, [only] if only.name.replace('_', "").eq_ignore_ascii_case(theirs)) {
        return Err(refusal(format!("it is of {theirs}, not of {}", listed(ours))));
    }
    Ok((History { rows: 0, has_uncounted_rows: true, may_have_untyped_times: true }, fields))
}

fn named_labels(identities: &[Identity]) -> impl Iterator<Item = &Label> {
    identities.iter().flat_map(|identity| &identity.options).filter_map(|(_, setting)| match setting {
        Setting::One(label) => Some(label),
        Setting::List(labels) => labels.first(),
        _ => None,
    })
}

fn is_time(label: &Label) -> bool {
    matches!(label, Label::Time(_) | Label::ZonedTime(_) | Label::Duration(_))
}

/// A time among the summary's labels, or else any of them.
fn any_label(summary: &mut impl Summary) -> Result<Option<Label>> {
    let mut found = None::<Label>;
    summary.visit_labels(&mut |label| {
        if found.as_ref().is_none_or(|found| is_time(label) && !is_time(found)) {
            found = Some(label.clone());
        }
    })?;
    Ok(found)
}

/// Reads the labels that format 1 made of times as times of the kind of `like`.
fn type_times(summary: &mut impl Summary, like: &Label) -> Result<()> {
    summary.visit_labels(&mut |label| {
        let typed = match (&*label, like) {
            (Label::Text(text), _) => Label::parse_time(text),
            // Smaller integers would be the first microsecond of 1970, and are surely clusters of their own.
            (&Label::Integer(ticks), Label::Time(_) | Label::ZonedTime(_))
                if (1..1000).contains(&ticks.abs()) =>
            {
                None
            }
            (&Label::Integer(ticks), Label::Time(_)) => Some(Label::Time(ticks)),
            (&Label::Integer(ticks), Label::ZonedTime(_)) => Some(Label::ZonedTime(ticks)),
            (&Label::Integer(ticks), _) => Some(Label::Duration(ticks)),
            _ => None,
        };
        typed.into_iter().for_each(|typed| *label = typed);
    })
}
