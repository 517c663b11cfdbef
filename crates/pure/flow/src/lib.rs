//! Tasks, and the one table of what each role may do to them.
//!
//! `TABLE` decides which verbs a role has, which calls are refused, and what an agent is told to
//! do next. A `Turn` holds the facts of one call, and applies the table to a `Task`.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_config::{Config, Variables};
//! use qarail_flow::{Draft, Member, Request, Status, Task, TaskId, Team, Turn, Verb};
//!
//! let config = Config::parse(b"agents: {DEV: {flow_role: developer}}", &Variables::default())?;
//! let team = Team::new(&config);
//! let now = jiff::Timestamp::UNIX_EPOCH;
//! let developer = Member::find(&config, &config.agent("DEV")?).unwrap();
//! let mut task = Task::new(TaskId::new(1), Draft::new("Charge tax"), "PAT".parse()?, now)?;
//!
//! let turn = Turn::new(&team, &developer, now);
//! let mut request = Request::default();
//! assert_eq!(turn.apply(&mut task, Verb::IWillWorkOn, &request).unwrap_err().missing, ["plan"]);
//!
//! request.plan = Some("Add 20% to the total".to_owned());
//! turn.apply(&mut task, Verb::IWillWorkOn, &request)?;
//! assert_eq!(task.status, Status::InProgress);
//! assert_eq!(turn.next(&task).verb, Verb::IAmDone);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod effect;
mod event;
mod gate;
mod hint;
mod loops;
mod names;
mod operator;
mod queue;
mod refusal;
mod request;
mod table;
mod task;
mod team;
mod turn;

pub use event::{Action, Event};
pub use hint::Hint;
pub use loops::Strike;
pub use names::{Notice, Status, TaskId, Verb};
pub use operator::Order;
pub use qarail_config::FlowRole as Role;
pub use queue::Queue;
pub use refusal::Refusal;
pub use request::{Request, Work};
pub use table::{Row, TABLE, To, Trigger};
pub use task::{Block, Draft, Proposal, Task, Ticket};
pub use team::{Member, Team};
pub use turn::{Outcome, Turn};
