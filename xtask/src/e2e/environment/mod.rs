//! The env tools on a real Docker engine.

mod data;
mod isolation;
mod on_shop;
pub(crate) mod rig;
mod services;
mod switches;

use std::time::Instant;

use anyhow::{Result, ensure};

use self::rig::Rig;
use crate::workspace::Programs;

/// Runs each scenario, whether or not those before it pass, and counts the failures.
macro_rules! count_failures {
    ($rig:expr, $($scenario:path),+ $(,)?) => {
        0 $(+ report(stringify!($scenario), $scenario($rig)).await)+
    };
}
pub(super) use count_failures;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let rig = Rig::new(programs)?;
    let failed = count_failures!(
        &rig,
        on_shop::runs_stand_beside_the_developers_stack,
        on_shop::a_killed_start_is_recovered,
        on_shop::an_external_shop_is_left_alone,
        isolation::the_project_is_what_compose_says,
        isolation::a_kept_port_that_is_taken_is_named,
        services::jobs_are_waited_for_each_time,
        services::a_failure_is_named_without_its_passwords,
        services::a_slow_start_is_joined,
        services::a_hung_service_ends_at_the_deadline,
        data::fixtures_load_whole_or_not_at_all,
        data::any_database_is_wiped,
        data::shared_data_is_never_wiped,
        switches::flags_and_the_clock_reach_a_running_process,
    );
    ensure!(failed == 0, "{failed} scenarios failed");
    Ok(())
}

pub(super) async fn report(name: &str, scenario: impl Future<Output = Result<()>>) -> usize {
    let started = Instant::now();
    let outcome = Box::pin(scenario).await;
    match &outcome {
        Ok(()) => println!("ok      {name} ({:.0?})", started.elapsed()),
        Err(error) => println!("FAILED  {name}: {error:?}"),
    }
    usize::from(outcome.is_err())
}
