//! The verbs, statuses and ids of the flow, as they are written in text and in JSON.

use std::fmt;
use std::str::FromStr;

use qarail_fault::Code;
use serde::{Deserialize, Serialize};

use crate::Refusal;

/// Declares an enum whose variants have the given names in text and in JSON.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// Every variant, in the order of declaration.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that it has in messages and in JSON.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The variant whose [`as_str`](Self::as_str) is exactly `name`.
            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.as_str() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use named;

named! {
    /// Something that an agent says to the task flow. Each is a tool.
    Verb {
        GiveMeWork = "give_me_work",
        Triage = "triage",
        TriageAll = "triage_all",
        IWillWorkOn = "i_will_work_on",
        OpenPr = "open_pr",
        IAmDone = "i_am_done",
        IAmBlocked = "i_am_blocked",
        ClaimReview = "claim_review",
        Pass = "pass",
        Fail = "fail",
        ClaimDocTask = "claim_doc_task",
        IDocumented = "i_documented",
        IWillPlan = "i_will_plan",
        Delegate = "delegate",
        SubmitUp = "submit_up",
        Complete = "complete",
        Unblock = "unblock",
        EscalateUp = "escalate_up",
        EscalateToCeo = "escalate_to_ceo",
        Unclaim = "unclaim",
        Resume = "resume",
        IAmIdle = "i_am_idle",
    }
}

impl Verb {
    /// Whether it only looks for a task.
    pub const fn is_lookup(self) -> bool {
        matches!(self, Self::GiveMeWork | Self::Triage | Self::TriageAll)
    }

    pub(crate) fn is_claim(self) -> bool {
        matches!(self, Self::IWillWorkOn | Self::IWillPlan | Self::ClaimReview | Self::ClaimDocTask)
    }
}

named! {
    /// Something that happens to a task by itself, without a verb or an order.
    Notice {
        New = "new",
        Lapse = "lapse",
        Alert = "alert",
        Halt = "halt",
    }
}

named! {
    /// Where a task stands.
    Status {
        Pending = "pending",
        InProgress = "in_progress",
        Paused = "paused",
        Blocked = "blocked",
        NeedsRevision = "needs_revision",
        AwaitingQa = "awaiting_qa",
        AwaitingDocumentation = "awaiting_documentation",
        AwaitingPmReview = "awaiting_pm_review",
        AwaitingCeoApproval = "awaiting_ceo_approval",
        Completed = "completed",
        Cancelled = "cancelled",
    }
}

impl Status {
    /// Whether the task can never change again.
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Completed | Self::Cancelled)
    }
}

/// A task's id, such as `T-12`. Parsing ignores case, and takes the bare number too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TaskId(u32);

impl TaskId {
    /// The id of task `number`.
    pub fn new(number: u32) -> Self {
        Self(number)
    }

    /// The number without its prefix: 12 for `T-12`.
    pub fn number(self) -> u32 {
        self.0
    }
}

impl FromStr for TaskId {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let id = text.trim().to_ascii_uppercase();
        let digits = id.strip_prefix("T-").unwrap_or(&id);
        let Ok(number) = digits.parse() else {
            let shown: String = text.escape_debug().take(64).collect();
            return Err(Refusal::new(Code::NotFound, format!("there is no task `{shown}`"))
                .with_remedy("give an id such as `T-12`"));
        };
        Ok(Self(number))
    }
}

impl TryFrom<String> for TaskId {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        text.parse()
    }
}

impl From<TaskId> for String {
    fn from(id: TaskId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("T-{}", self.0))
    }
}
