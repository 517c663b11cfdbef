//! Times, as the store keeps them.

use jiff::{Timestamp, Unit};

/// The present time, as precisely as stored times are kept.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    now.round(Unit::Microsecond).unwrap_or(now)
}

/// Formats `time` with a fixed width, so that times sort as text.
pub(crate) fn text(time: Timestamp) -> String {
    format!("{time:.6}")
}
