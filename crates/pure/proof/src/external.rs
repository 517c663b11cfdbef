//! The old and the new runs of a check on an external target.
//!
//! qarail cannot start the old code there. So the red is what earlier replays saw, and the green is
//! what the replays since then have seen.

use qarail_checks::Outcome;

use crate::{Replay, Tally};

/// The runs of one check before a fix may have been deployed, and after.
#[derive(Debug, Clone)]
pub struct ExternalRuns {
    /// The red, or else all runs from the first failure to the last, if there was one.
    pub old: Tally,
    /// The passes since the last failure, or the latest replay if that failed.
    pub new: Tally,
}

impl ExternalRuns {
    /// Sorts what `replays`, oldest first, saw of the check at `uri`. It takes `runs` failures in a
    /// row to make a red.
    pub fn of(uri: &str, replays: &[Replay], runs: u32) -> Self {
        let mut red = None;
        let mut failing_streak = Tally::default();
        let mut so_far = Tally::default();
        let mut up_to_last_failure = Tally::default();
        let mut new = Tally::default();
        let external = replays.iter().filter(|replay| replay.is_external);
        for tally in external.flat_map(|replay| &replay.checks).filter(|tally| tally.uri == uri) {
            if tally.outcome() == Outcome::Fails {
                failing_streak.extend(tally);
                if failing_streak.runs >= runs {
                    red = Some(failing_streak.clone());
                }
            } else {
                failing_streak = Tally::default();
            }

            if tally.failures > 0 || so_far.failures > 0 {
                so_far.extend(tally);
            }
            if tally.failures > 0 {
                up_to_last_failure = so_far.clone();
            }
            if tally.failures > 0 || new.failures > 0 {
                new = Tally::default();
            }
            new.extend(tally);
        }
        Self { old: red.unwrap_or(up_to_last_failure), new }
    }
}
