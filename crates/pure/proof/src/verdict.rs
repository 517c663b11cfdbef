//! The one answer to "does this change fix something?", and the reasons for it.

use std::fmt;

use qarail_runners::LoadError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an experiment showed.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// A test fails on the old code and passes on the new, repeatably, and all that passed still does.
    Proven,
    /// That holds, but a person has to look.
    Review,
    /// It does not hold.
    NotProven,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a change is not simply proven. The worst come first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ReasonKind {
    /// Something that passed no longer does.
    Regression,
    /// A test of the change fails on the new code too.
    StillFails,
    /// A test that decides the verdict gives different results on the same code.
    Flaky,
    /// No test fails on the old code and passes on the new.
    NoRed,
    /// A test that the change rewrote, skipped or removed would now fail.
    OldTestFails,
    /// The tests are red only because the old code lacks a name that they use.
    RedDidNotLoad,
    /// The change alters how tests are run.
    SettingsChanged,
    /// A check that the ticket cited was replaced.
    CheckReplaced,
    /// The change breaks the API's description, and no waiver accepts that.
    ContractBroken,
    /// The checks ran on an external target, whose code qarail cannot know.
    DeploymentNotVerified,
}

impl ReasonKind {
    /// The best verdict that a change with this reason can get.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Regression | Self::StillFails | Self::Flaky | Self::NoRed => Verdict::NotProven,
            Self::OldTestFails
            | Self::RedDidNotLoad
            | Self::SettingsChanged
            | Self::CheckReplaced
            | Self::ContractBroken
            | Self::DeploymentNotVerified => Verdict::Review,
        }
    }

    fn next_step(self) -> &'static str {
        match self {
            Self::Regression => "mend the code so that this passes again",
            Self::StillFails => "finish the fix, or correct the test if it expects the wrong thing",
            Self::Flaky => "make the test independent of time, order and chance, then prove again",
            Self::NoRed => {
                "add a test that fails without the fix; for a change that fixes nothing, such as a \
                 refactoring or documents, use `--no-regression`"
            }
            Self::OldTestFails => {
                "have a person decide whether the old behaviour was meant to change; if so, use \
                 `--accept-review`"
            }
            Self::RedDidNotLoad => {
                "for a fix, add a test that fails on the old code by an assertion; for a new \
                 feature, have a person look, and use `--accept-review`"
            }
            Self::SettingsChanged => {
                "undo that; or have a person check that no test is wrongly switched off or \
                 loosened, and use `--accept-review`"
            }
            Self::CheckReplaced => "have a person decide whether the ticket's own check was wrong",
            Self::ContractBroken => {
                "keep to what clients rely on; or have a person add a waiver under `contract.waivers`, \
                 or use `--accept-review`"
            }
            Self::DeploymentNotVerified => {
                "have a person confirm that this change is what is deployed"
            }
        }
    }

    /// The next step for an agent at work on a ticket, where that differs: it has no command line.
    pub(crate) fn next_step_for_ticket(self) -> Option<&'static str> {
        match self {
            Self::NoRed => Some(
                "commit a fix, with a test that fails without it; if the ticket's check is wrong, \
                 give `prove` other `checks`",
            ),
            Self::OldTestFails => {
                Some("have a person decide whether the old behaviour was meant to change")
            }
            Self::RedDidNotLoad => Some(
                "for a fix, add a test that fails on the old code by an assertion; for a new \
                 feature, have a person look",
            ),
            Self::SettingsChanged => {
                Some("undo that, or have a person check that no test is wrongly loosened")
            }
            Self::ContractBroken => Some(
                "keep to what clients rely on, or have a person accept the break or commit a waiver for it",
            ),
            Self::Regression
            | Self::StillFails
            | Self::Flaky
            | Self::CheckReplaced
            | Self::DeploymentNotVerified => None,
        }
    }
}

impl fmt::Display for ReasonKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One thing that stands between a change and `proven`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    /// What kind of thing it is.
    pub kind: ReasonKind,
    /// The test or the file that it is about, if it is about one.
    pub test: Option<String>,
    /// What was seen, in qarail's words.
    pub detail: String,
    /// What the runner said. It may be empty.
    pub message: String,
    /// What to do about it.
    pub next: String,
}

impl Reason {
    /// A reason about the change as a whole.
    pub fn new(kind: ReasonKind, detail: &'static str) -> Self {
        Self {
            kind,
            test: None,
            detail: detail.to_owned(),
            message: String::new(),
            next: kind.next_step().to_owned(),
        }
    }

    /// Names the test or the file that it is about.
    #[must_use]
    pub fn about(self, test: &str) -> Self {
        Self { test: Some(test.to_owned()), ..self }
    }

    /// Replaces the next step that its kind would have.
    #[must_use]
    pub fn with_next(self, next: &'static str) -> Self {
        Self { next: next.to_owned(), ..self }
    }

    /// Makes it about the tests that `error` kept from loading.
    pub(crate) fn about_load_error(self, error: &LoadError) -> Self {
        Self { test: error.unit.clone(), message: error.message.clone(), ..self }
    }

    /// Gives it the words of the runner, or of the application.
    #[must_use]
    pub fn with_message(self, message: &str) -> Self {
        Self { message: message.to_owned(), ..self }
    }
}
