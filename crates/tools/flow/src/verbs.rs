//! The verbs as tools. A verb's fields, serialised, are the body that an orchestrator is sent.

#![expect(missing_debug_implementations, reason = "builders made in a macro count as written here")]

use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Code, Context, Effect, Tool, ToolError, Toolset};
use qarail_flow::Verb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Reply, backend};

/// This is long so that it never cuts short a request or a run of git, which have their own deadlines.
const VERB_DEADLINE: Duration = Duration::from_secs(2 * 3600);

/// Declares each struct as the tool for the [`Verb`] of the same name.
macro_rules! verbs {
    ($($(#[$attribute:meta])* struct $name:ident $fields:tt)*) => {
        $(
            #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, Builder)]
            #[serde(deny_unknown_fields)]
            #[builder(on(String, into))]
            #[non_exhaustive]
            $(#[$attribute])*
            pub struct $name $fields

            impl Tool for $name {
                const NAME: &str = Verb::$name.as_str();
                const EFFECT: Effect = if Verb::$name.is_lookup() { Effect::Reads } else { Effect::Adds };
                const IDEMPOTENT: bool = true;
                const OPEN_WORLD: bool = true;
                const MORE: &str = "read the change with the vcs server's `diff`";
                const UNTRUSTED: &[&str] = &["evidence"];
                type Output = Reply;

                fn admit_in(context: &Context) -> Result<(), ToolError> {
                    backend::admit(context, Verb::$name)
                }

                fn deadline(&self) -> Duration {
                    VERB_DEADLINE
                }

                async fn run(self, call: &Call) -> Result<Reply, ToolError> {
                    backend::answer(call, Verb::$name, request_body(json!(self))?).await
                }
            }
        )*

        pub(crate) fn add_to(tools: Toolset) -> Toolset {
            tools$(.with::<$name>())*
        }
    };
}

verbs! {
    /// Find the one task that most needs you, and the call to make on it. It claims nothing.
    #[derive(Default)]
    struct GiveMeWork {}

    /// Find a task that is stuck or awaits your decision.
    #[derive(Default)]
    struct Triage {}

    /// Find a task of any team that is blocked or awaits approval.
    #[derive(Default)]
    struct TriageAll {}

    /// Claim a task and start on it, or take up one that came back. You hold one at a time.
    struct IWillWorkOn {
        /// The task.
        pub task_id: String,
        /// How you will do it. Required unless the task has a plan already.
        pub plan: Option<String>,
    }

    /// Publish your task's committed branch as a pull request. A repeat opens no second one.
    struct OpenPr {
        /// Your task.
        pub task_id: String,
    }

    /// Hand your finished task in for review.
    struct IAmDone {
        /// Your task.
        pub task_id: String,
        /// What you changed and how you checked it, for the reviewer.
        #[serde(default)]
        #[builder(default)]
        pub notes: String,
    }

    /// Report that you cannot go on with your task. A manager takes it up.
    struct IAmBlocked {
        /// Your task.
        pub task_id: String,
        /// What stands in the way, and what would remove it.
        pub reason: String,
    }

    /// Claim a task's review, and get its evidence. Do this before `pass` or `fail`.
    struct ClaimReview {
        /// A task that awaits review.
        pub task_id: String,
    }

    /// Accept the work whose review you claimed.
    struct Pass {
        /// The task.
        pub task_id: String,
        /// What you checked, and what you saw.
        pub notes: String,
    }

    /// Send work that awaits your verdict back to its author.
    struct Fail {
        /// The task.
        pub task_id: String,
        /// One entry for each thing to mend, exact enough to act on.
        pub issues: Vec<String>,
        /// False if no issue needs a new commit. An orchestrator is not told this.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub needs_code: Option<bool>,
    }

    /// Claim the documenting of a task that passed review, and get its evidence.
    struct ClaimDocTask {
        /// A task that awaits documentation.
        pub task_id: String,
    }

    /// Hand in the documentation that you claimed.
    struct IDocumented {
        /// The task.
        pub task_id: String,
        /// What you documented.
        pub notes: String,
        /// The paths that you wrote.
        pub files: Vec<String>,
    }

    /// Claim a task in order to split it up with `delegate`.
    struct IWillPlan {
        /// The task.
        pub task_id: String,
        /// Its parts, and who should do them.
        pub plan: String,
    }

    /// Make a subtask of a task that you are planning, for someone you manage. At most 12 each.
    struct Delegate {
        /// Your task.
        pub parent_task_id: String,
        /// The subtask in one line.
        pub title: String,
        /// All that its holder needs to know.
        pub description: String,
        /// Whose it is, and of what kind.
        pub body: Assignment,
    }

    /// Hand in your task for approval, once its subtasks have ended.
    struct SubmitUp {
        /// Your task.
        pub task_id: String,
        /// What was achieved.
        pub notes: String,
    }

    /// Approve a task that awaits a manager. Its subtasks must have ended.
    struct Complete {
        /// The task.
        pub task_id: String,
        /// Why it is acceptable.
        pub notes: String,
    }

    /// Lift a task's block, and return it to its holder.
    struct Unblock {
        /// A blocked task.
        pub task_id: String,
        /// True returns it to the status that it had; false puts it back to work.
        #[serde(default = "yes")]
        #[builder(default = true)]
        pub restore: bool,
        /// Your answer, for its holder. An orchestrator is not told this.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub notes: Option<String>,
    }

    /// Block a task, and pass it to whoever is above you.
    struct EscalateUp {
        /// The task.
        pub task_id: String,
        /// What they have to decide or provide.
        pub reason: String,
    }

    /// Pass a top-level task to a person for the last word.
    struct EscalateToCeo {
        /// The task.
        pub task_id: String,
        /// What the person has to decide.
        pub reason: String,
    }

    /// Give up a task that is yours, so that another agent can take it.
    struct Unclaim {
        /// Your task.
        pub task_id: String,
    }

    /// Take up a task of yours again after `i_am_idle`.
    struct Resume {
        /// Your task.
        pub task_id: String,
    }

    /// Say that you are stopping. Your tasks in progress are paused, and stay yours.
    #[derive(Default)]
    struct IAmIdle {}
}

/// The `body` of [`Delegate`]. An orchestrator needs the first three; the engine needs none.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Assignment {
    /// The name of the agent who is to do it.
    #[schemars(required, !skip_serializing_if)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assigned_to: Option<String>,
    /// Such as `backend` or `frontend`.
    #[schemars(required, !skip_serializing_if)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// `code`, `documentation`, `research`, `planning`, `design` or `administrative`.
    #[schemars(required, !skip_serializing_if)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_type: Option<String>,
    /// What must be true when it is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acceptance_criteria: Option<Vec<String>>,
    /// `low`, `medium` or `high`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_complexity: Option<String>,
    /// Earlier subtasks that must end before it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependency_ids: Option<Vec<String>>,
    /// Keys that only some orchestrators know.
    #[serde(flatten)]
    #[builder(default)]
    pub more: Map<String, Value>,
}

fn yes() -> bool {
    true
}

/// A verb's arguments as an orchestrator takes them: the keys of `delegate`'s `body` move up beside
/// the other arguments. A key that would overwrite one of those is refused.
fn request_body(arguments: Value) -> Result<Map<String, Value>, ToolError> {
    let mut arguments: Map<_, _> =
        serde_json::from_value(arguments).map_err(ToolError::internal)?;
    let Some(Value::Object(body)) = arguments.shift_remove("body") else { return Ok(arguments) };
    if let Some(key) = body.keys().find(|key| arguments.contains_key(*key)) {
        let remedy = format!("call `delegate` again, with `{key}` only beside `body`");
        return Err(ToolError::new(Code::InvalidArgument, format!("`body` holds `{key}`"), remedy));
    }
    arguments.extend(body);
    Ok(arguments)
}
