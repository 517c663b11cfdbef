//! The commands that read a whole store.

use anyhow::Result;
use qarail_testkit::Programs;

use super::tracker::{file, finding, with_tickets};
use super::{Case, Cost};

pub(super) const CASES: &[Case] = &[
    ("`report`, as Markdown and HTML: tickets", 100, |programs, size| {
        tickets(programs, size, &["report", "report --format html"].repeat(2))
    }),
    ("`ticket list`, `ledger verify`, `state copy`: tickets", 100, |programs, size| {
        let list = "ticket list --limit 100000";
        tickets(programs, size, &[list, "ledger verify", "state copy .qarail ../copy"])
    }),
    ("`report`, `report --run`, `run list`: runs", 30, runs),
];

fn tickets(programs: &Programs, count: usize, commands: &[&str]) -> Result<Cost> {
    let (scratch, _server) = with_tickets(programs, count)?;
    Cost::of_commands(programs, &scratch, commands)
}

/// Each run files two tickets.
fn runs(programs: &Programs, count: usize) -> Result<Cost> {
    let (scratch, mut server) = with_tickets(programs, 0)?;
    for run in 0..count {
        Cost::of_command(programs, &scratch, &["run", "new", &format!("night{run}")])?;
        file(&mut server, finding(2 * run))?;
        file(&mut server, finding(2 * run + 1))?;
    }
    Cost::of_commands(programs, &scratch, &["report", "report --run night0", "run list"].repeat(3))
}
