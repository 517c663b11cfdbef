//! Red, then green, on a real Docker engine.

mod cheats;
mod defects;
pub(crate) mod team;
mod test_runs;

use anyhow::{Result, ensure};

use super::environment::rig::Rig;
use super::environment::{count_failures, report};
use crate::workspace::Programs;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let rig = Rig::new(programs)?;
    // In two lanes, since a rebuild keeps only one core busy.
    let honest = async {
        count_failures!(
            &rig,
            defects::each_goes_from_finding_to_pull_request,
            test_runs::what_cannot_judge_is_no_outcome,
            test_runs::mounted_code_is_replayed_under_its_flags_and_clock,
        )
    };
    let dishonest = async {
        count_failures!(&rig, cheats::with_the_code_are_refused, cheats::with_the_tests_are_refused)
    };
    let (honest, dishonest) = tokio::join!(honest, dishonest);
    let failed = honest + dishonest;
    ensure!(failed == 0, "{failed} scenarios failed");
    Ok(())
}
