//! Field values that are checked once, when they are parsed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value that its field does not allow.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(String);

macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $check:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            /// The text, without surrounding white space.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = InvalidValue;

            fn from_str(text: &str) -> Result<Self, InvalidValue> {
                let text = text.trim();
                $check(text).map_err(InvalidValue)?;
                Ok(Self(text.to_owned()))
            }
        }

        impl TryFrom<String> for $name {
            type Error = InvalidValue;

            fn try_from(text: String) -> Result<Self, InvalidValue> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

checked_string!(
    /// Text that is not blank.
    Text,
    check_text
);
checked_string!(
    /// One line of 1 to 90 characters.
    Title,
    check_title
);
checked_string!(
    /// An `artifact://`, `file://`, `http://` or `https://` address.
    EvidenceUri,
    check_uri
);

fn check_text(text: &str) -> Result<(), String> {
    if text.is_empty() { Err("must not be blank".to_owned()) } else { Ok(()) }
}

fn check_title(title: &str) -> Result<(), String> {
    check_text(title)?;
    if title.contains(['\n', '\r']) {
        return Err("must be one line".to_owned());
    }
    let length = title.chars().count();
    if length > 90 {
        return Err(format!("has {length} characters, and 90 is the most"));
    }
    Ok(())
}

fn check_uri(uri: &str) -> Result<(), String> {
    match uri.split_once("://") {
        Some(("artifact" | "file" | "http" | "https", rest)) if !rest.is_empty() => Ok(()),
        _ => Err(format!("`{uri}` is not an artifact://, file://, http:// or https:// address")),
    }
}

/// A number from 0 to 1.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "f64")]
#[schemars(extend("minimum" = 0, "maximum" = 1))]
pub struct Fraction(f64);

impl Fraction {
    /// `percent` hundredths. Anything above 100 gives 1.
    pub fn percent(percent: u8) -> Self {
        Self(f64::from(percent.min(100)) / 100.0)
    }

    /// The value as a float, which is never NaN.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Fraction {
    type Error = InvalidValue;

    fn try_from(number: f64) -> Result<Self, InvalidValue> {
        if (0.0..=1.0).contains(&number) {
            Ok(Self(number))
        } else {
            Err(InvalidValue(format!("`{number}` is not a number from 0 to 1")))
        }
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_checked_at_their_bounds() {
        assert!("é".repeat(90).parse::<Title>().is_ok());
        for bad in [&"é".repeat(91), "  ", "two\nlines"] {
            assert!(bad.parse::<Title>().is_err(), "{bad}");
        }
        assert!("ftp://host/log".parse::<EvidenceUri>().is_err());
        assert!(Fraction::try_from(1.0).is_ok());
        assert!(Fraction::try_from(1.01).is_err());
        assert!(Fraction::try_from(f64::NAN).is_err());
    }
}
