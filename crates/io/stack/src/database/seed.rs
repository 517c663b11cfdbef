//! Loading a fixture on top of what the database holds.

use super::load::{load, load_and_keep};
use super::postgres::Server;
use super::reconnect::reconnect;
use super::{Rows, template};
use crate::{Fixture, Result, RunningStack, record};

/// What came of loading a fixture.
#[derive(Debug)]
pub struct SeedOutcome {
    /// Empty where the counts cannot be known.
    pub rows: Rows,
    /// The services that were restarted, having lost their connections to the database.
    pub restarted: Vec<String>,
    /// Another fixture that was loaded before, and that a reset would not bring back.
    pub earlier_fixture: Option<String>,
}

pub(crate) async fn seed(running: &mut RunningStack<'_>, fixture: &Fixture) -> Result<SeedOutcome> {
    let records = running.locked.records();
    let is_pristine = is_pristine(running).await?;
    let earlier = records.loaded_fixtures().await?;
    let earlier_fixture = earlier.iter().rfind(|name| *name != fixture.name()).cloned();
    if fixture.sql().is_none() {
        // Unlike SQL, a command that fails may leave any part of its work behind.
        records.update(|stage, _| stage.fixture = None).await?;
    }

    let outcome = if is_pristine {
        // These are the states that a reset would have to make, so both are kept as templates.
        let base = template::base(running).await?;
        Server::find(running)?.keep(&base, &Rows::new(), &mut running.side_effects).await?;
        let rows = load_and_keep(running, &base, fixture).await;
        // The connections were cut even if the fixture failed.
        let restarted = reconnect(running).await;
        SeedOutcome { rows: rows?, restarted: restarted?, earlier_fixture }
    } else {
        SeedOutcome { rows: load(running, fixture).await?, restarted: Vec::new(), earlier_fixture }
    };
    records
        .update(|stage, record| record::note_seeded(stage, record, earlier, fixture.name()))
        .await?;
    Ok(outcome)
}

/// Whether the database is the run's own PostgreSQL, with nothing written since it was migrated,
/// and would be migrated no differently now.
async fn is_pristine(running: &RunningStack<'_>) -> Result<bool> {
    if !running.database().is_ok_and(|database| database.shared_storage.is_none()) {
        return Ok(false);
    }
    let Some(pristine) = running.locked.records().record().await?.pristine else {
        return Ok(false);
    };
    let is_unwritten = Server::find(running)?.mark().await? == Some(pristine.mark);
    Ok(is_unwritten && !template::was_edited_after(running, pristine.began).await?)
}
