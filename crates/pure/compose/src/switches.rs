//! The files that set a running application's flags and clock.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use qarail_fault::{Code, Fault};
use serde_json::{Map, Value, json};

/// The flags and the clock, as the files that containers read.
#[derive(Debug, Clone, Copy)]
pub struct SwitchFiles<'a> {
    flags: &'a BTreeMap<String, Value>,
    clock: Clock,
}

impl<'a> SwitchFiles<'a> {
    /// The file that holds `{"flags": {...}, "clock": ...}`.
    pub const FLAGS_FILE: &'static str = "flags.json";
    /// The file that holds the flags for flagd.
    pub const FLAGD_FILE: &'static str = "flagd.json";
    pub(crate) const FAKETIME_FILE: &'static str = "faketime";

    /// Pairs the feature flags, by name, with the clock that the application is to see.
    pub fn new(flags: &'a BTreeMap<String, Value>, clock: Clock) -> Self {
        Self { flags, clock }
    }

    /// The name and content of each file that holds flags.
    pub fn flag_files(&self) -> [(&'static str, String); 2] {
        let plain =
            json!({"flags": self.flags, "clock": self.clock.fixed().map(|at| at.to_string())});
        let mut flags = Map::new();
        for (key, value) in self.flags {
            if Self::suits_flagd(value) {
                flags.insert(key.clone(), flagd_definition(value));
            }
        }
        let flagd = json!({"$schema": "https://flagd.dev/schema/v0/flags.json", "flags": flags});
        [(Self::FLAGS_FILE, format!("{plain:#}\n")), (Self::FLAGD_FILE, format!("{flagd:#}\n"))]
    }

    /// The name and content of libfaketime's file, which makes the clock read its value at `now`.
    ///
    /// The file holds an offset. A start date would be read in each process's own time zone and
    /// would start again in each new process, and a frozen clock hangs event loops.
    pub fn clock_file(&self, now: Timestamp) -> (&'static str, String) {
        let offset = self.clock.fixed().map_or(0, |at| at.as_second() - now.as_second());
        (Self::FAKETIME_FILE, format!("{offset:+}\n"))
    }

    /// Whether flagd's format has a type for `value`.
    pub fn suits_flagd(value: &Value) -> bool {
        !value.is_null() && !value.is_array()
    }
}

// A disabled flag would yield the caller's default, so "off" is a variant like any other.
fn flagd_definition(value: &Value) -> Value {
    let (variants, chosen) = match value {
        Value::Bool(on) => (json!({"on": true, "off": false}), if *on { "on" } else { "off" }),
        value => (json!({"set": value}), "set"),
    };
    json!({"state": "ENABLED", "variants": variants, "defaultVariant": chosen})
}

/// What time the application is told that it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Clock {
    /// The true time.
    #[default]
    Real,
    /// A time chosen by the caller.
    At(Timestamp),
}

impl Clock {
    /// The time, unless it is the true one.
    pub fn fixed(self) -> Option<Timestamp> {
        match self {
            Self::Real => None,
            Self::At(at) => Some(at),
        }
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real => f.write_str("real"),
            Self::At(at) => at.fmt(f),
        }
    }
}

/// Reads `real`, or an ISO 8601 date or time. One without an offset is in UTC.
impl FromStr for Clock {
    type Err = ClockError;

    fn from_str(text: &str) -> Result<Self, ClockError> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("real") {
            return Ok(Self::Real);
        }
        let parsed = text
            .parse::<Timestamp>()
            .or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?));
        match parsed {
            Ok(at) if at >= Timestamp::UNIX_EPOCH => Ok(Self::At(at)),
            _ => Err(ClockError(text.to_owned())),
        }
    }
}

/// Text that is not a time.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an ISO 8601 time from 1970 on")]
pub struct ClockError(String);

impl Fault for ClockError {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        "give a time such as `2030-06-01T09:00:00Z`, or `real`".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_becomes_utc() {
        for text in
            ["2030-06-01", " 2030-06-01 00:00 ", "2030-06-01T02:00:00+02:00", "20300601T000000Z"]
        {
            assert_eq!(text.parse::<Clock>().unwrap().to_string(), "2030-06-01T00:00:00Z");
        }
        for text in ["", "tomorrow", "2030-02-30", "1969-12-31", "1900000000"] {
            assert!(text.parse::<Clock>().is_err(), "{text}");
        }
    }

    #[test]
    fn libfaketime_is_given_an_offset() {
        let flags = BTreeMap::new();
        let now = "2030-06-02T00:00:00Z".parse().unwrap();
        let offset =
            |clock: &str| SwitchFiles::new(&flags, clock.parse().unwrap()).clock_file(now).1;
        assert_eq!(
            ["real", "2030-06-01", "2030-06-03"].map(offset),
            ["+0\n", "-86400\n", "+86400\n"]
        );
    }

    #[test]
    fn flagd_gets_the_flags_that_it_has_types_for() {
        let flags = serde_json::from_value(json!({"off": false, "size": 3, "list": [1]})).unwrap();
        let files = SwitchFiles::new(&flags, Clock::Real).flag_files();
        let [plain, flagd] = files.map(|(_, text)| serde_json::from_str::<Value>(&text).unwrap());
        assert_eq!(plain, json!({"flags": flags, "clock": null}));
        assert_eq!(
            flagd["flags"],
            json!({
                "off": {"state": "ENABLED", "variants": {"on": true, "off": false}, "defaultVariant": "off"},
                "size": {"state": "ENABLED", "variants": {"set": 3}, "defaultVariant": "set"},
            })
        );
    }
}
