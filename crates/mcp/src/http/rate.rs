//! The limit on how fast one token may send requests.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

/// Allows so many requests a second, and a burst of one second's worth.
pub(super) struct Rate {
    interval: Duration,
    /// When the requests allowed so far would have been done, had they come evenly.
    caught_up: Instant,
}

impl Rate {
    pub(super) fn per_second(requests: NonZeroU32, now: Instant) -> Self {
        Self { interval: Duration::from_secs(1) / requests.get(), caught_up: now }
    }

    /// A refused request does not count against the rate.
    pub(super) fn allows(&mut self, now: Instant) -> bool {
        let next = self.caught_up.max(now) + self.interval;
        if next > now + Duration::from_secs(1) {
            return false;
        }
        self.caught_up = next;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_the_steady_rate() {
        let start = Instant::now();
        let mut rate = Rate::per_second(NonZeroU32::new(10).unwrap(), start);
        let mut allowed_at = |milliseconds| {
            (0..100).filter(|_| rate.allows(start + Duration::from_millis(milliseconds))).count()
        };
        assert_eq!([0, 50, 300, 60_000].map(&mut allowed_at), [10, 0, 3, 10]);
    }
}
