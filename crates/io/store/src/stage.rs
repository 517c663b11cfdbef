//! The record of where the application is, and of the state that it is in.

use std::collections::BTreeMap;

use qarail_proof::Conditions;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Record;

/// The state of the application for one checkout and run. The env tools write it; it is how the
/// other tools find the application and say what a check ran under.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Stage {
    /// Where its API answers, while it is up.
    pub api_url: Option<String>,
    /// The branch that it was built from.
    pub branch: Option<String>,
    /// The fixture that was last loaded.
    pub fixture: Option<String>,
    /// The digests of that fixture's files, as they were when it was loaded.
    pub fixture_pins: BTreeMap<String, String>,
    /// The flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The time that its clock was set to.
    pub clock: Option<String>,
}

impl Stage {
    /// What a check that runs now runs under, with `commit` checked out.
    pub fn into_conditions(self, commit: Option<String>) -> Conditions {
        let mut conditions = Conditions::default();
        conditions.commit = commit;
        conditions.branch = self.branch;
        conditions.flags = self.flags;
        conditions.clock = self.clock;
        if self.fixture.is_some() {
            conditions.fixture = self.fixture;
            conditions.pins = self.fixture_pins;
        }
        conditions
    }
}

impl Record for Stage {
    const KIND: &'static str = "stage";
}
