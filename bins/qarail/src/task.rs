//! `qarail task`: making, inspecting and overruling the tasks of the embedded flow.

use std::process::ExitCode;

use qarail_context::{Context, Options, ToolError};
use qarail_flow::{Order, Task, TaskId, Team};
use qarail_flow_tools::{NewTask, Operator};
use qarail_tracker::TicketKey;
use serde_json::{Value, json};

use crate::output::{print, warn};

/// How many tasks `list` reads from the store at a time.
const PAGE_SIZE: u32 = 1000;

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
    New(NewArguments),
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
    Cancel(OrderArguments),
    /// Complete a task that has been handed in
    Approve(OrderArguments),
    /// Return a task that has been handed in to its author; needs a reason
    SendBack(OrderArguments),
    /// Take a task from its holder, lift its block and clear its counters
    Release(OrderArguments),
}

#[derive(clap::Args)]
struct NewArguments {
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
struct OrderArguments {
    /// Such as T-12
    id: TaskId,
    /// Why, for the task's history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?;
        let tasks = Tasks {
            operator: Operator::new(&context).await?,
            team: Team::new(context.config()),
            context,
            as_json: self.json,
        };
        match self.command {
            Command::New(arguments) => tasks.create(arguments.into()).await?,
            Command::List { all } => tasks.list(all).await?,
            Command::Show { id } => tasks.show(id).await?,
            Command::Cancel(arguments) => tasks.order(Order::Cancel, arguments).await?,
            Command::Approve(arguments) => tasks.order(Order::Approve, arguments).await?,
            Command::SendBack(arguments) => tasks.order(Order::SendBack, arguments).await?,
            Command::Release(arguments) => tasks.order(Order::Release, arguments).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl From<NewArguments> for NewTask {
    fn from(new: NewArguments) -> Self {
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

/// The project's tasks, and how to print them.
struct Tasks {
    context: Context,
    operator: Operator,
    team: Team,
    as_json: bool,
}

impl Tasks {
    async fn create(&self, new: NewTask) -> Result<(), ToolError> {
        let task = self.operator.create(new).await?;
        if task.is_restricted() {
            warn("the ticket is restricted, but the whole team can read this task's text");
        }
        if self.as_json { print(self.operator.show(task.id).await?) } else { print(task.id) }
    }

    async fn list(&self, include_ended: bool) -> Result<(), ToolError> {
        let mut store = self.context.store().read().await?;
        let mut after = TaskId::default();
        loop {
            let page = store.tasks(after, PAGE_SIZE).await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.id;
            for task in &page {
                if task.status.is_terminal() && !include_ended {
                    continue;
                }
                if self.as_json {
                    print(self.json_line(task))?;
                } else {
                    print(self.text_line(task))?;
                }
            }
        }
    }

    async fn show(&self, id: TaskId) -> Result<(), ToolError> {
        let task = self.operator.show(id).await?;
        if self.as_json { print(task) } else { print_in_full(&task) }
    }

    async fn order(&self, order: Order, arguments: OrderArguments) -> Result<(), ToolError> {
        let reason = arguments.reason.unwrap_or_default();
        let outcome = self.operator.order(arguments.id, order, &reason).await?;
        let task = &outcome.task;
        if self.as_json {
            return print(
                json!({"id": task.id, "status": task.status, "warning": outcome.warning}),
            );
        }
        print(self.text_line(task))?;
        if let Some(warning) = outcome.warning {
            print(warning)?;
        }
        Ok(())
    }

    fn json_line(&self, task: &Task) -> Value {
        json!({
            "id": task.id,
            "title": task.draft.title,
            "status": task.status,
            "holder": task.holder,
            "priority": task.draft.priority,
            "parent_task_id": task.parent,
            "ticket": task.draft.ticket.as_ref().map(|ticket| &ticket.key),
            "needs_operator": self.team.needs_operator(task),
        })
    }

    fn text_line(&self, task: &Task) -> String {
        let Task { id, status, .. } = task;
        let mark = if self.team.needs_operator(task) { '!' } else { ' ' };
        let holder = task.holder.as_ref().map_or("-", |holder| holder.as_str());
        let title = without_control_characters(&task.draft.title);
        let waits: String = task.waits_for.iter().map(|id| format!(" (after {id})")).collect();
        format!("{mark} {id:<7} {status:<22} {holder:<12} {title}{waits}")
    }
}

/// Prints what [`Operator::show`] returned: the task's fields, its evidence, and then its history.
fn print_in_full(task: &Value) -> Result<(), ToolError> {
    for (key, value) in task.as_object().into_iter().flatten() {
        if key != "evidence" && key != "history" {
            print_field(key, value)?;
        }
    }
    for (key, value) in task["evidence"].as_object().into_iter().flatten() {
        // The pull request is long, and its number and address have keys of their own.
        if task.get(key).is_none() && key != "pull_request" {
            print_field(key, value)?;
        }
    }
    print("")?;
    for event in task["history"].as_array().into_iter().flatten() {
        print(one_line(event))?;
    }
    Ok(())
}

/// Prints a line for a value, or for each item of a list. An empty value gets none.
fn print_field(key: &str, value: &Value) -> Result<(), ToolError> {
    let items = match value {
        Value::Array(items) => items.as_slice(),
        single => std::slice::from_ref(single),
    };
    for item in items {
        let text = one_line(item);
        if !text.is_empty() {
            print(format_args!("{key:<20} {text}"))?;
        }
    }
    Ok(())
}

/// A value as text. An object gives its values without their keys.
fn one_line(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::String(text) => without_control_characters(text),
        Value::Object(members) => {
            let members = members.values().map(one_line).filter(|text| !text.is_empty());
            members.collect::<Vec<_>>().join("  ")
        }
        other => other.to_string(),
    }
}

/// Agents write this text, and must not be able to forge a line with it.
fn without_control_characters(text: &str) -> String {
    text.replace(char::is_control, " ")
}
