//! The bytes of a saved state: a magic, the format, a body in postcard, and a CRC-32 of all that.
//!
//! Postcard stores no field names. So a change to the fields of any [`Sums`], their order or meaning,
//! or the variants of an enum in them needs a new format, and a reader for the old.

use serde::{Deserialize, Serialize};

use super::statistic::Sums;
use crate::numeric::{check_room, reserve};
use crate::runtime::error::{Error, Result};

const MAGIC: &[u8] = b"LDSM";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    V1 = 1,
    V2 = 2,
}

const CURRENT: Format = Format::V2;

pub fn refusal(reason: impl Into<String>) -> Error {
    Error::BadState { reason: reason.into() }
}

pub fn inconsistent() -> Error {
    refusal("its parts are inconsistent")
}

/// Appends a value.
pub fn write(value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    let size: usize = postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default())
        .expect("counting bytes");
    // With room for the checksum, which would otherwise double the allocation.
    reserve(out, size + 4)?;
    *out = postcard::to_extend(value, std::mem::take(out)).expect("writing to memory");
    Ok(())
}

/// The value that `bytes` start with, and the rest of them.
pub fn read<'b, T: Deserialize<'b>>(bytes: &'b [u8]) -> Result<(T, &'b [u8])> {
    postcard::take_from_bytes(bytes).map_err(|_| inconsistent())
}

pub fn read_sums<S: Sums>(bytes: &[u8], format: Format) -> Result<(S, &[u8])> {
    let (kind, fields) = read::<&str>(bytes)?;
    if kind != S::KIND {
        return Err(refusal(format!("it holds {kind}, not {}", S::KIND)));
    }
    // Small numbers take one byte here, and lists double as they are read.
    check_room(fields.len(), 4)?;
    if format == Format::V1 && S::ENDS_WITH_NEW_LIST {
        // Format 1 holds one summary, so its fields end with the body. An empty list is one zero byte.
        return match read(&[fields, &[0]].concat())? {
            (sums, []) => Ok((sums, &[])),
            _ => Err(inconsistent()),
        };
    }
    read(fields)
}

/// A state whose body `fill` appends.
pub fn seal(fill: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<Vec<u8>> {
    let mut bytes = [MAGIC, &[CURRENT as u8]].concat();
    fill(&mut bytes)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

/// The format and the body of an intact state.
pub fn open(bytes: &[u8]) -> Result<(Format, &[u8])> {
    let (&version, rest) = (bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first))
        .ok_or_else(|| refusal("it is truncated, or is no such state"))?;
    if version > CURRENT as u8 {
        return Err(refusal(format!(
            "its format {version} is newer than {}; upgrade lodestar-metrics",
            CURRENT as u8
        )));
    }
    let (body, _) = (rest.split_last_chunk())
        .filter(|(_, checksum)| crc32fast::hash(&bytes[..bytes.len() - 4]).to_le_bytes() == **checksum)
        .ok_or_else(|| refusal("it is truncated or damaged"))?;
    let format = [Format::V1, Format::V2].into_iter().find(|&format| format as u8 == version);
    Ok((format.ok_or_else(inconsistent)?, body))
}
