//! The record of where the application is, and of the state that it is in.

use std::collections::BTreeMap;
use std::path::PathBuf;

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
    /// The commit that was checked out when it was built.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The working tree that it was built from, unless that is the server's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<PathBuf>,
    /// The fixture that was last loaded.
    pub fixture: Option<String>,
    /// The fixtures that lie under that one, in the order that they were loaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_fixtures: Vec<String>,
    /// How often its data has been wiped or seeded.
    pub wipes: u64,
    /// The digests of that fixture's files. Only release 1 wrote them.
    pub fixture_pins: BTreeMap<String, String>,
    /// The flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The time that its clock was set to.
    pub clock: Option<String>,
}

impl Stage {
    /// What a check that runs now runs under.
    pub fn into_conditions(self) -> Conditions {
        let mut conditions = Conditions::default();
        conditions.commit = self.commit;
        conditions.branch = self.branch;
        conditions.flags = self.flags;
        conditions.clock = self.clock;
        if self.fixture.is_some() {
            conditions.fixture = self.fixture;
            conditions.earlier_fixtures = self.earlier_fixtures;
        }
        conditions
    }
}

impl Record for Stage {
    const KIND: &'static str = "stage";
}
