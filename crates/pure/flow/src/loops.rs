//! Detects an agent that keeps being refused, and a task that keeps coming back with no new work.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use qarail_policy::AgentName;
use serde::{Deserialize, Serialize};

use crate::{Action, Block, Notice, Row, Task, Trigger, Turn, Verb, Work};

const ALERT_AT_ROUND: u32 = 3;
const LAST_ROUND: u32 = 5;
const WINDOW: SignedDuration = SignedDuration::from_secs(60);

/// The counters that a task keeps. The operator's `release` clears them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Loops {
    /// Blocks and failed reviews since the last new work.
    rounds: u32,
    /// The commit that last counted as new work.
    head: Option<String>,
    /// The commit that last failed its review.
    rejected: Option<String>,
    /// Whether that commit may come back, since its issues needed no code.
    is_excused: bool,
    /// When each agent was refused each verb, since it last succeeded with it.
    refusals: BTreeMap<AgentName, BTreeMap<Verb, Vec<Timestamp>>>,
}

/// How often an agent may be refused one verb on one task.
struct RefusalLimits {
    per_window: usize,
    total: usize,
}

impl RefusalLimits {
    fn of(verb: Verb) -> Self {
        match verb {
            Verb::OpenPr => Self { per_window: 5, total: 15 },
            _ => Self { per_window: 3, total: 9 },
        }
    }
}

/// The consequence of a refusal, given the ones before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strike {
    /// The agent is within the limits.
    Tolerated,
    /// The agent has tried too often, and has to be told to stop.
    TooMany,
    /// The agent has tried too often, and the task has been taken from it for the operator.
    Halted,
}

impl Loops {
    pub(crate) fn record_work(&mut self, work: Option<&Work>) {
        if let Some(work) = work
            && self.head.as_ref() != Some(&work.head)
        {
            self.head = Some(work.head.clone());
            self.reset_rounds();
        }
    }

    pub(crate) fn reset_rounds(&mut self) {
        self.rounds = 0;
    }

    /// Records a failed review. If its issues need no code, the same commit may come back once.
    pub(crate) fn reject(&mut self, work: Option<&Work>, needs_code: bool) {
        let head = work.map(|work| work.head.clone());
        self.is_excused = !needs_code && self.rejected != head;
        self.rejected = head;
    }

    pub(crate) fn is_rejected(&self, head: &str) -> bool {
        !self.is_excused && self.rejected.as_deref() == Some(head)
    }

    pub(crate) fn clear_refusals(&mut self, agent: &AgentName, verb: Verb) {
        self.refusals.entry(agent.clone()).or_default().remove(&verb);
        self.refusals.retain(|_, verbs| !verbs.is_empty());
    }
}

impl Turn<'_> {
    /// Counts a refusal of `verb`. A holder who passes the total limit loses the task to the
    /// operator.
    pub fn strike(&self, task: &mut Task, verb: Verb) -> Strike {
        let is_exempt = verb.is_claim() || matches!(verb, Verb::Unclaim | Verb::Resume);
        if is_exempt || task.status.is_terminal() {
            return Strike::Tolerated;
        }
        let RefusalLimits { per_window, total } = RefusalLimits::of(verb);
        let me = &self.member.name;
        let times = task.loops.refusals.entry(me.clone()).or_default().entry(verb).or_default();
        if times.len() < total {
            let recent = times.iter().filter(|at| self.now.duration_since(**at) < WINDOW).count();
            times.push(self.now);
            return if recent < per_window { Strike::Tolerated } else { Strike::TooMany };
        }
        if !task.is_claimed() || !task.is_held_by(me) {
            return Strike::TooMany;
        }
        self.halt(task, format!("`{me}` was refused `{verb}` more than {total} times"));
        if task.is_held_by(me) { Strike::TooMany } else { Strike::Halted }
    }

    pub(crate) fn count_round(&self, task: &mut Task) {
        task.loops.rounds += 1;
        let rounds = task.loops.rounds;
        let cause = format!("{rounds} blocks or failed reviews with no new work between them");
        if rounds == ALERT_AT_ROUND {
            task.log(&self.member.name, Action::Notice(Notice::Alert), &cause, self.now);
        } else if rounds > LAST_ROUND {
            self.halt(task, cause);
        }
    }

    /// Stops the task for a person, and frees its holder for other work.
    fn halt(&self, task: &mut Task, cause: String) {
        let Some(row) = Row::without_agent(Trigger::Halt, task.status) else { return };
        let (from, reason) = match task.block.take() {
            Some(block) => (block.from, format!("{cause}; the last: {}", block.reason)),
            None => (task.status, cause),
        };
        task.move_to(row.to);
        task.holder = None;
        task.log(&self.member.name, Action::Notice(Notice::Halt), &reason, self.now);
        task.block =
            Some(Block { reason, from, raised_by: self.member.role, needs_operator: true });
    }
}
