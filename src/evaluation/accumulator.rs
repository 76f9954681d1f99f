//! A metric over data that comes in batches, and the bytes that save it.

use std::fmt::Debug;

use crate::runtime::error::{Error, Result};
use crate::statistics::summary::{Metric, Summary};

/// Gives a metric of all batches together, which the mean of their separate scores is not.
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
}

impl<M: Metric + Debug> Accumulator<M> {
    /// One that has seen no rows.
    pub fn new(metric: M) -> Self {
        Self { metric, summary: M::Summary::default() }
    }

    /// Adds a batch, which may be empty, hold one class or bring new labels.
    ///
    /// # Errors
    /// If the batch is invalid or does not fit the earlier ones. Nothing changes then.
    pub fn update(&mut self, batch: &M::Data<'_>) -> Result<()> {
        self.summary.merge(self.metric.summarise(batch)?)
    }

    /// Adds the rows that `other` has seen.
    ///
    /// # Errors
    /// If its options differ, or its data does not fit. Nothing changes then.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        check_same_metric(&self.metric, &other.metric)?;
        self.summary.merge(other.summary)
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
        self.summary = M::Summary::default();
    }

    /// The state and the metric's name, but not its options, in a format that later versions read.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&self.metric, &self.summary)
    }

    /// Continues from a saved state. `metric` must have the options that it was saved with.
    ///
    /// # Errors
    /// If the bytes are damaged, belong to another metric, or come from a newer format.
    pub fn from_bytes(metric: M, bytes: &[u8]) -> Result<Self> {
        Ok(Self { summary: decode(&metric, bytes)?, metric })
    }
}

/// Compares descriptions, in which an option of NaN equals itself.
pub(crate) fn check_same_metric(ours: &dyn Debug, theirs: &dyn Debug) -> Result<()> {
    let (ours, theirs) = (format!("{ours:?}"), format!("{theirs:?}"));
    if ours == theirs {
        Ok(())
    } else {
        Err(Error::input("other", format!("accumulates {theirs}, not {ours}")))
    }
}

const MAGIC: &[u8] = b"LDSM";
/// Postcard stores no field names. So a change to a summary's fields, their order or meaning, the
/// variants of an enum in it, its kind or a metric's name needs a new version, and a reader for the old.
const VERSION: u8 = 1;

/// The type's name. Many metrics keep the same kind of summary, with different sums in it.
fn name(metric: &dyn Debug) -> String {
    format!("{metric:?}").chars().take_while(|letter| letter.is_alphanumeric()).collect()
}

/// The magic, the version, in postcard the metric's name and the summary's kind and fields, and a CRC-32.
pub(crate) fn encode<M: Metric + Debug>(metric: &M, summary: &M::Summary) -> Vec<u8> {
    let body = (name(metric), M::Summary::KIND, summary);
    let mut bytes = postcard::to_extend(&body, [MAGIC, &[VERSION]].concat()).expect("writing to memory");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(crate) fn decode<M: Metric + Debug>(metric: &M, bytes: &[u8]) -> Result<M::Summary> {
    let refuse = |reason: &str| Error::BadState { reason: reason.into() };
    let (&version, rest) = bytes
        .strip_prefix(MAGIC)
        .and_then(<[u8]>::split_first)
        .ok_or_else(|| refuse("it is truncated, or is no such state"))?;
    if version > VERSION {
        return Err(refuse(&format!(
            "its format {version} is newer than {VERSION}; upgrade lodestar-metrics"
        )));
    }
    let is_intact = |(_, checksum): &(&[u8], &[u8; 4])| {
        crc32fast::hash(&bytes[..bytes.len() - 4]).to_le_bytes() == **checksum
    };
    let (body, _) =
        rest.split_last_chunk().filter(is_intact).ok_or_else(|| refuse("it is truncated or damaged"))?;
    let inconsistent = || refuse("its parts are inconsistent");
    let ((owner, kind), fields) =
        postcard::take_from_bytes::<(&str, &str)>(body).map_err(|_| inconsistent())?;
    let (our_name, our_kind) = (name(metric), M::Summary::KIND);
    if owner != our_name || kind != our_kind {
        return Err(refuse(&format!("it holds {kind} of {owner}, not {our_kind} of {our_name}")));
    }
    match postcard::take_from_bytes::<M::Summary>(fields) {
        Ok((summary, [])) if version == VERSION && summary.is_consistent() && metric.can_finish(&summary) => {
            Ok(summary)
        }
        _ => Err(inconsistent()),
    }
}
