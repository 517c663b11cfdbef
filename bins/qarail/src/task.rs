//! `qarail task`

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};
use qarail_flow::{Order, Task, TaskId, Team};
use qarail_flow_tools::{NewTask, Operator};
use qarail_tracker::TicketKey;
use serde_json::{Value, json};

use crate::output::{print, warn};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print JSON; one line for each task
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a task that any developer or manager can take, and print its id
    New(New),
    /// List the open tasks, oldest first; `!` marks those that wait for you
    List {
        /// The completed and cancelled ones too
        #[arg(long)]
        all: bool,
    },
    /// Show a task with its evidence and history
    Show {
        /// Such as T-12
        id: TaskId,
    },
    /// Cancel a task and its open subtasks
    Cancel(Ruling),
    /// Complete a task that has been handed in
    Approve(Ruling),
    /// Return a task that has been handed in to its author; needs a reason
    SendBack(Ruling),
    /// Take a task from its holder, lift its block and clear its counters
    Release(Ruling),
}

#[derive(clap::Args)]
struct New {
    /// The work in one line
    title: String,
    /// The ticket that it answers, which then follows its status
    #[arg(long, value_name = "KEY")]
    ticket: Option<TicketKey>,
    /// The work in full
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Something that must be true when it is done; may be repeated
    #[arg(long, value_name = "TEXT")]
    criterion: Vec<String>,
    /// From 0, the most urgent, to 3 [default: 2]
    #[arg(long, value_name = "N")]
    priority: Option<u8>,
    /// A task that must end first; may be repeated
    #[arg(long, value_name = "ID")]
    after: Vec<TaskId>,
}

#[derive(clap::Args)]
struct Ruling {
    /// Such as T-12
    id: TaskId,
    /// Why, for the task's history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?;
        let (operator, as_json) = (Operator::new(&context).await?, self.json);
        let team = Team::new(context.config());
        let rule = async |order, ruling: Ruling| {
            let ordered =
                operator.order(ruling.id, order, &ruling.reason.unwrap_or_default()).await?;
            match as_json {
                true => print(
                    json!({"id": ruling.id, "status": ordered.task.status, "warning": ordered.warning}),
                ),
                false => print(line(&team, &ordered.task))
                    .and_then(|()| ordered.warning.map_or(Ok(()), print)),
            }
        };
        match self.command {
            Command::New(new) => {
                let task = operator.create(new.into()).await?;
                if task.is_restricted() {
                    warn("the ticket is restricted, but the whole team can read this task's text");
                }
                let id = task.id;
                if as_json { print(operator.show(id).await?)? } else { print(id)? }
            }
            Command::List { all } => list(&context, &team, all, as_json).await?,
            Command::Show { id } if as_json => print(operator.show(id).await?)?,
            Command::Show { id } => show(&operator.show(id).await?)?,
            Command::Cancel(ruling) => rule(Order::Cancel, ruling).await?,
            Command::Approve(ruling) => rule(Order::Approve, ruling).await?,
            Command::SendBack(ruling) => rule(Order::SendBack, ruling).await?,
            Command::Release(ruling) => rule(Order::Release, ruling).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl From<New> for NewTask {
    fn from(new: New) -> Self {
        Self::builder()
            .title(new.title)
            .maybe_description(new.description)
            .acceptance_criteria(new.criterion)
            .maybe_priority(new.priority)
            .maybe_ticket(new.ticket)
            .after(new.after)
            .build()
    }
}

async fn list(context: &Context, team: &Team, all: bool, as_json: bool) -> Result<(), ToolError> {
    let (mut store, mut after) = (context.store().read().await?, TaskId::default());
    loop {
        let tasks = store.tasks(after, 1000).await?;
        let Some(last) = tasks.last() else { return Ok(()) };
        after = last.id;
        for task in tasks.iter().filter(|task| all || !task.status.is_terminal()) {
            if as_json { print(brief(team, task))? } else { print(line(team, task))? }
        }
    }
}

fn brief(team: &Team, task: &Task) -> Value {
    json!({
        "id": task.id, "title": task.draft.title, "status": task.status, "holder": task.holder,
        "priority": task.draft.priority, "parent_task_id": task.parent,
        "ticket": task.draft.ticket.as_ref().map(|ticket| &ticket.key),
        "needs_operator": team.needs_operator(task),
    })
}

fn line(team: &Team, task: &Task) -> String {
    let mark = if team.needs_operator(task) { '!' } else { ' ' };
    let holder = task.holder.as_ref().map_or("-", |holder| holder.as_str());
    let waits: String = task.waits_for.iter().map(|id| format!(" (after {id})")).collect();
    let (id, status, title) = (task.id, task.status, plain(&task.draft.title));
    format!("{mark} {id:<7} {status:<22} {holder:<12} {title}{waits}")
}

fn show(task: &Value) -> Result<(), ToolError> {
    let evidence = task["evidence"].as_object().into_iter().flatten();
    let evidence = evidence.filter(|(key, _)| task.get(key).is_none());
    for (key, value) in task.as_object().into_iter().flatten().chain(evidence) {
        let values = match value {
            _ if matches!(key.as_str(), "evidence" | "history" | "pull_request") => &[],
            Value::Array(items) => items.as_slice(),
            one => std::slice::from_ref(one),
        };
        for text in values.iter().map(words).filter(|text| !text.is_empty()) {
            print(format_args!("{key:<20} {text}"))?;
        }
    }
    print("")?;
    task["history"].as_array().into_iter().flatten().try_for_each(|event| print(words(event)))
}

/// A value on one line. Of an object it gives the values alone.
fn words(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::String(text) => plain(text),
        Value::Object(members) => {
            let members = members.values().map(words).filter(|text| !text.is_empty());
            members.collect::<Vec<_>>().join("  ")
        }
        other => other.to_string(),
    }
}

/// Agents' text must not steer the terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}
