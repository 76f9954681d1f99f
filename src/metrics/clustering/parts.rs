//! Results of parts of the work, as bytes that travel between machines.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::chunked::{ClusterShapes, ClusterSums, PredictedValues};
use super::{CentroidSums, PartialSilhouette};
use crate::numeric::check_room;
use crate::runtime::error::{Error, Result};
use crate::statistics::saved;

/// What one shard or chunk has found. Its bytes are for machines that run the same version, and not to store.
///
/// # Errors
/// Its methods fail if memory runs out, on bytes of anything else, and on parts that do not belong together.
pub trait PartialResult: Serialize + DeserializeOwned {
    /// Takes in the part that follows this one.
    fn join(&mut self, next: Self) -> Result<()>;

    /// The bytes to send.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![];
        saved::write(self, &mut bytes).map(|()| bytes)
    }

    /// The part that was sent.
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        check_room(bytes.len(), 8)?;
        saved::read(bytes).map(|(part, _)| part).map_err(|error| match error {
            Error::BadState { .. } => saved::refusal("workers run different versions of lodestar-metrics"),
            stopped => stopped,
        })
    }

    /// One or more parts that were sent, joined in order.
    fn from_parts(parts: &[impl AsRef<[u8]>]) -> Result<Self> {
        let mut parts = parts.iter().map(|part| Self::from_bytes(part.as_ref()));
        let mut whole = parts.next().ok_or(Error::Empty { argument: "parts" })??;
        parts.try_for_each(|part| whole.join(part?)).map(|()| whole)
    }
}

impl PartialResult for PartialSilhouette {
    fn join(&mut self, next: Self) -> Result<()> {
        self.merge(next)
    }
}

impl PartialResult for CentroidSums {
    fn join(&mut self, next: Self) -> Result<()> {
        self.add(next);
        Ok(())
    }
}

impl PartialResult for ClusterShapes {
    fn join(&mut self, next: Self) -> Result<()> {
        self.merge(&next)
    }
}

impl PartialResult for ClusterSums {
    fn join(&mut self, next: Self) -> Result<()> {
        self.merge(&next)
    }
}

impl PartialResult for PredictedValues {
    fn join(&mut self, next: Self) -> Result<()> {
        self.append(next)
    }
}
