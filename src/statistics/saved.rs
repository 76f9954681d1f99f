//! The bytes of a saved state: a magic, the format, a body in postcard, and a CRC-32 of all that.
//!
//! Postcard stores no field names. So a change to the fields of any [`Sums`], their order or meaning,
//! or the variants of an enum in them needs a new format, and a reader for the old.

use std::cell::Cell;
use std::convert::Infallible;
use std::marker::PhantomData;

use postcard::ser_flavors::Flavor;
use serde::de::{Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::statistic::Sums;
use crate::input::Label;
use crate::numeric::{check_room, reserve};
use crate::runtime::checkpoint;
use crate::runtime::chunks::TASK_VALUES;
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
    let size = postcard::serialized_size(value).expect("counting bytes");
    // With room for the checksum, which would otherwise double the allocation.
    reserve(out, size + 4)?;
    let next_checkpoint = out.len() + CHECKPOINT_BYTES;
    postcard::serialize_with_flavor(value, Appender { out, next_checkpoint }).map_err(|_| Error::Interrupted)
}

const CHECKPOINT_BYTES: usize = 1 << 20;

/// Fails only if it is interrupted.
struct Appender<'a> {
    out: &'a mut Vec<u8>,
    next_checkpoint: usize,
}

impl Flavor for Appender<'_> {
    type Output = ();
    type PushError = Error;
    type FinalizeError = Infallible;

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.extend_from_slice(bytes);
        if self.out.len() >= self.next_checkpoint {
            self.next_checkpoint = self.out.len() + CHECKPOINT_BYTES;
            checkpoint()?;
        }
        Ok(())
    }

    #[inline]
    fn try_push(&mut self, byte: u8) -> Result<()> {
        self.try_extend(&[byte])
    }

    fn finalize(self) -> std::result::Result<(), Infallible> {
        Ok(())
    }
}

thread_local! {
    /// Why [`long_list`] gave up, which postcard's errors cannot carry.
    static STOPPED_BY: Cell<Option<Error>> = const { Cell::new(None) };
}

/// For `deserialize_with`: reads a list in a way that can be interrupted, and fails if memory runs out.
pub fn long_list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    source: D,
) -> std::result::Result<Vec<T>, D::Error> {
    struct List<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<Vec<T>, A::Error> {
            let stop = |error| {
                STOPPED_BY.set(Some(error));
                A::Error::custom("stopped")
            };
            // Postcard gives no length that exceeds the bytes left.
            let mut list = vec![];
            reserve(&mut list, items.size_hint().unwrap_or(0)).map_err(stop)?;
            while let Some(item) = items.next_element()? {
                list.push(item);
                if list.len() % TASK_VALUES == 0 {
                    checkpoint().map_err(stop)?;
                }
            }
            Ok(list)
        }
    }

    source.deserialize_seq(List(PhantomData))
}

/// [`long_list`] for two lists.
pub fn long_lists<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    source: D,
) -> std::result::Result<[Vec<T>; 2], D::Error> {
    #[derive(Deserialize)]
    #[serde(bound = "T: Deserialize<'de>")]
    struct Long<T>(#[serde(deserialize_with = "long_list")] Vec<T>);

    <[Long<T>; 2]>::deserialize(source).map(|lists| lists.map(|list| list.0))
}

/// The value that `bytes` start with, and the rest of them.
pub fn read<'b, T: Deserialize<'b>>(bytes: &'b [u8]) -> Result<(T, &'b [u8])> {
    postcard::take_from_bytes(bytes).map_err(|_| STOPPED_BY.take().unwrap_or_else(inconsistent))
}

/// The names of the columns, which a plan saves before its sums and a single metric does not.
pub fn read_column_names(bytes: &[u8]) -> Result<([Vec<Label>; 3], &[u8])> {
    // Sums start with the length and the letters of their kind. After a length of names comes a label's variant.
    if let [1..0x80, b'a'..=b'z', ..] = bytes { Ok((Default::default(), bytes)) } else { read(bytes) }
}

pub fn read_sums<S: Sums>(bytes: &[u8], format: Format) -> Result<(S, &[u8])> {
    let (kind, fields) = read::<&str>(read_column_names(bytes)?.1)?;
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
