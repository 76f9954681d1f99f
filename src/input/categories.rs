//! A column of another library's keys as an [`Argument`] of categories. Each distinct key is named once.

use super::{Argument, CategoryOrder, Dictionary, Label};
use crate::runtime::checkpoint;
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::{Error, Result};

/// A copy of `text`, or an error where memory runs out, as it can with millions of labels.
pub fn text_label(text: &str) -> Result<Label> {
    let mut copy = String::new();
    copy.try_reserve_exact(text.len()).map_err(|_| Error::OutOfMemory { bytes: text.len() as u128 })?;
    Ok(Label::Text(copy + text))
}

/// Stands for a key's name until [`categorical`] gives it one.
pub fn unnamed<K>(_: &K) -> Label {
    Label::Bool(false)
}

pub fn categorical<K>(
    Dictionary { known, codes, mut names, .. }: Dictionary<K>,
    order: CategoryOrder,
    name: impl Fn(K) -> Result<Label>,
) -> Result<Argument<'static>> {
    for (done, (key, code)) in known.into_iter().enumerate() {
        if done % TASK_VALUES == TASK_VALUES - 1 {
            checkpoint()?;
        }
        names[code as usize] = name(key)?;
    }
    Ok(Argument::of_categories(codes, names, order))
}
