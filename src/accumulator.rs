//! A metric over data that comes in batches, and the bytes that save it.

use std::fmt::Debug;

use crate::error::{Error, Result};
use crate::summary::{Metric, Summary};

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

    /// The state, without the metric, in a format that later versions read.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&self.summary)
    }

    /// Continues from a saved state. `metric` must be the one that saved it.
    ///
    /// # Errors
    /// If the bytes are damaged, hold another kind of summary, or come from a newer format.
    pub fn from_bytes(metric: M, bytes: &[u8]) -> Result<Self> {
        Ok(Self { metric, summary: decode(bytes)? })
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
/// Any change to the fields of a summary needs a new version, and a way to read the old ones.
const VERSION: u8 = 1;

/// The magic, the version, the summary's kind and fields in postcard, and a CRC-32 of all that.
pub(crate) fn encode<S: Summary>(summary: &S) -> Vec<u8> {
    let mut bytes =
        postcard::to_extend(&(S::KIND, summary), [MAGIC, &[VERSION]].concat()).expect("writing to memory");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(crate) fn decode<S: Summary>(bytes: &[u8]) -> Result<S> {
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
    let (kind, fields) = postcard::take_from_bytes::<&str>(body).map_err(|_| inconsistent())?;
    if kind != S::KIND {
        return Err(refuse(&format!("it holds {kind}, but this metric keeps {}", S::KIND)));
    }
    match postcard::take_from_bytes::<S>(fields) {
        Ok((summary, [])) if summary.is_consistent() => Ok(summary),
        _ => Err(inconsistent()),
    }
}
