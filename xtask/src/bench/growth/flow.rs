//! The task verbs and commands on many tasks, and on one task with a long history.

use anyhow::Result;
use qarail_flow::TaskId;
use qarail_testkit::{Programs, Scratch};
use serde_json::json;
use tokio::runtime::Handle;

use super::tracker::tracker;
use super::{Case, Cost, call};
use crate::bench::flow::{TEAM, Team, fill};

pub(super) const CASES: &[Case] = &[
    ("task verbs: open tasks", 2_000, |programs, size| verbs(programs, size, 5)),
    ("task verbs: tasks taken to the end", 10, |programs, size| verbs(programs, size, size)),
    ("task verbs: moves of one task", 100, history),
    ("`task list`, `task new`, `task show`, `task cancel`: tasks", 2_000, commands),
];

fn with_tasks(count: usize) -> Result<Scratch> {
    let scratch = Scratch::with_config(TEAM)?;
    scratch.publish()?;
    Handle::current().block_on(fill(&scratch, count.try_into()?))?;
    Ok(scratch)
}

fn verbs(programs: &Programs, tasks: usize, taken: usize) -> Result<Cost> {
    let scratch = with_tasks(tasks)?;
    let mut team = Team::start(&scratch, programs)?;
    Cost::of_servers(&team.process_ids(), || {
        for number in 1..=u32::try_from(taken)? {
            team.take_to_the_top(&TaskId::new(number).to_string())?;
        }
        Ok(())
    })
}

/// Pausing is one of the few moves that a task can make any number of times.
fn history(programs: &Programs, moves: usize) -> Result<Cost> {
    let scratch = with_tasks(1)?;
    let mut server = tracker(programs, &scratch)?;
    call(&mut server, "i_will_work_on", json!({"task_id": "T-1", "plan": "Plan"}))?;
    Cost::of_calls(&mut server, |server| {
        for _ in 0..moves / 2 {
            call(server, "i_am_idle", json!({}))?;
            call(server, "resume", json!({"task_id": "T-1"}))?;
        }
        Ok(())
    })
}

fn commands(programs: &Programs, tasks: usize) -> Result<Cost> {
    let commands =
        ["task list", "task list --json", "task new Mend", "task show T-1", "task cancel T-1"];
    Cost::of_commands(programs, &with_tasks(tasks)?, &commands)
}
