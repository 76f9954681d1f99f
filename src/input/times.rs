//! Dates and durations as text.

use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveDateTime};

const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;

fn civil(ticks: i128) -> Option<NaiveDateTime> {
    let seconds = ticks.div_euclid(SECOND).try_into().ok()?;
    DateTime::from_timestamp(seconds, ticks.rem_euclid(SECOND) as u32).map(|time| time.naive_utc())
}

/// Midnight without a time zone is written as its date alone.
pub(super) fn write_time(f: &mut fmt::Formatter<'_>, ticks: i128, is_zoned: bool) -> fmt::Result {
    match civil(ticks) {
        Some(time) if is_zoned => write!(f, "{time}+00:00"),
        Some(time) if ticks % DAY == 0 => write!(f, "{}", time.date()),
        Some(time) => write!(f, "{time}"),
        None => write!(f, "{ticks} ns from 1970"),
    }
}

pub(super) fn write_duration(f: &mut fmt::Formatter<'_>, ticks: i128) -> fmt::Result {
    write!(f, "{} days", ticks.div_euclid(DAY))?;
    civil(ticks.rem_euclid(DAY))
        .filter(|_| ticks % DAY != 0)
        .map_or(Ok(()), |rest| write!(f, " {}", rest.time()))
}

/// The ticks of the time that Python's `str` wrote as `text`, and whether it has a zone.
pub(super) fn parse_time(text: &str) -> Option<(i128, bool)> {
    let local = text.strip_suffix("+00:00");
    let time = NaiveDateTime::parse_from_str(local.unwrap_or(text), "%Y-%m-%d %H:%M:%S%.f")
        .or_else(|_| text.parse::<NaiveDate>().map(NaiveDateTime::from))
        .ok()?
        .and_utc();
    let ticks = i128::from(time.timestamp()) * SECOND + i128::from(time.timestamp_subsec_nanos());
    Some((ticks, local.is_some()))
}
