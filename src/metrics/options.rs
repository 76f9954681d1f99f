//! Options by name: plain values, and how each type of option reads them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::input::{Label, check_comparable, listed};
use crate::runtime::error::{Error, Result};

/// The value of an option. Numbers compare by value, so `true`, `1` and `1.0` are equal, and so are two NaNs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Setting {
    /// Python's `None`.
    None,
    /// A flag, a number, a string or a label.
    One(Label),
    /// Labels, names or weights.
    List(Vec<Label>),
    /// Values by name.
    Map(Vec<(String, Label)>),
    /// The description of something that no option takes.
    Other(String),
    /// Weights, without the cost of a label for each.
    Numbers(Vec<f64>),
}

impl<T: Into<Label>> From<T> for Setting {
    fn from(value: T) -> Self {
        Self::One(value.into())
    }
}

impl<T: Into<Label>> From<Vec<T>> for Setting {
    fn from(values: Vec<T>) -> Self {
        Self::List(values.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |label: &Label| if label.is_text() { format!("'{label}'") } else { label.to_string() };
        match self {
            Self::None => f.write_str("None"),
            Self::One(label) => f.write_str(&quoted(label)),
            Self::List(labels) => write!(f, "[{}]", listed(labels.iter().map(quoted))),
            Self::Map(entries) => {
                write!(f, "{{{}}}", listed(entries.iter().map(|(key, value)| format!("'{key}': {value}"))))
            }
            Self::Numbers(numbers) => write!(f, "[{}]", listed(numbers)),
            Self::Other(description) => f.write_str(description),
        }
    }
}

impl Setting {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::One(Label::Text(text)) = self { Some(text) } else { None }
    }
}

/// A type that holds one option.
pub trait OptionType: Sized {
    /// Completes "must be ...".
    const EXPECTED: &str;

    fn parse(setting: &Setting) -> Option<Self>;
    /// The one spelling of its value.
    fn setting(&self) -> Setting;
}

/// A field of a metric: one option, or a group of them that several metrics share.
pub trait Field {
    /// Sets the option `name`, if this field, which is called `own_name`, holds it.
    fn set(&mut self, own_name: &'static str, name: &str, setting: &Setting) -> Result<bool>;
    fn list(&self, own_name: &'static str, settings: &mut Vec<(&'static str, Setting)>);
}

impl<T: OptionType> Field for T {
    #[inline]
    fn set(&mut self, own_name: &'static str, name: &str, setting: &Setting) -> Result<bool> {
        if name == own_name {
            *self = T::parse(setting).ok_or_else(|| Error::parameter(own_name, T::EXPECTED, setting))?;
        }
        Ok(name == own_name)
    }

    fn list(&self, own_name: &'static str, settings: &mut Vec<(&'static str, Setting)>) {
        settings.push((own_name, self.setting()));
    }
}

impl OptionType for bool {
    const EXPECTED: &str = "True or False";

    fn parse(setting: &Setting) -> Option<Self> {
        if let Setting::One(Label::Bool(flag)) = setting { Some(*flag) } else { None }
    }

    fn setting(&self) -> Setting {
        (*self).into()
    }
}

impl OptionType for f64 {
    const EXPECTED: &str = "a number";

    fn parse(setting: &Setting) -> Option<Self> {
        if let Setting::One(label) = setting { label.real() } else { None }
    }

    fn setting(&self) -> Setting {
        if self.is_nan() { f64::NAN } else { *self }.into()
    }
}

impl OptionType for usize {
    const EXPECTED: &str = "an integer that is not negative";

    fn parse(setting: &Setting) -> Option<Self> {
        match setting {
            Setting::One(label @ (Label::Integer(_) | Label::Bool(_))) => label.whole()?.try_into().ok(),
            _ => None,
        }
    }

    fn setting(&self) -> Setting {
        Label::Integer(*self as i128).into()
    }
}

impl OptionType for Label {
    const EXPECTED: &str = "a label";

    fn parse(setting: &Setting) -> Option<Self> {
        if let Setting::One(label) = setting {
            label.real().is_none_or(f64::is_finite).then(|| label.clone())
        } else {
            None
        }
    }

    fn setting(&self) -> Setting {
        self.clone().into()
    }
}

impl OptionType for Vec<Label> {
    const EXPECTED: &str = "a list of labels of one kind";

    fn parse(setting: &Setting) -> Option<Self> {
        let Setting::List(labels) = setting else { return None };
        labels
            .chunks(1)
            .all(|label| check_comparable("labels", label, labels).is_ok())
            .then(|| labels.clone())
    }

    fn setting(&self) -> Setting {
        self.clone().into()
    }
}

impl OptionType for Vec<String> {
    const EXPECTED: &str = "a list of names";

    fn parse(setting: &Setting) -> Option<Self> {
        if let Setting::List(names) = setting {
            Some(names.iter().map(Label::to_string).collect())
        } else {
            None
        }
    }

    fn setting(&self) -> Setting {
        Setting::List(self.iter().cloned().map(Label::Text).collect())
    }
}

impl<T: OptionType> OptionType for Option<T> {
    const EXPECTED: &str = T::EXPECTED;

    fn parse(setting: &Setting) -> Option<Self> {
        if matches!(setting, Setting::None) { Some(None) } else { T::parse(setting).map(Some) }
    }

    fn setting(&self) -> Setting {
        self.as_ref().map_or(Setting::None, T::setting)
    }
}

/// Makes an enum an option, whose variants are named by strings or by `None`.
macro_rules! choices {
    ($type:ty { $($text:literal => $variant:ident),* $(; None => $none:ident)? }) => {
        impl $crate::metrics::options::OptionType for $type {
            const EXPECTED: &str = concat!("one of" $(, " '", $text, "'")*);

            fn parse(setting: &$crate::metrics::options::Setting) -> Option<Self> {
                match setting.text() {
                    $(Some($text) => Some(Self::$variant),)*
                    $(None if matches!(setting, $crate::metrics::options::Setting::None) => Some(Self::$none),)?
                    _ => None,
                }
            }

            fn setting(&self) -> $crate::metrics::options::Setting {
                match self {
                    $(Self::$variant => $text.into(),)*
                    $(Self::$none => $crate::metrics::options::Setting::None,)?
                }
            }
        }
    };
}
pub(crate) use choices;

/// Refuses an option whose value is not `valid`.
pub fn require(
    valid: bool,
    name: &'static str,
    expected: &'static str,
    found: impl fmt::Display,
) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::parameter(name, expected, found)) }
}
