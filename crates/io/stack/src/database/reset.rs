//! Wiping the database, and putting the application into a named state.

use std::collections::BTreeMap;

use qarail_compose::Database;
use qarail_compose::postgres::Template;
use qarail_fault::quoted_list;
use serde_json::Value;

use super::load::{load, load_and_keep};
use super::postgres::Server;
use super::reconnect::reconnect;
use super::recreate::recreate;
use super::{Rows, template};
use crate::{Change, Fixture, Result, RunningStack, StackError, record};

/// The state that a reset put the application into.
#[derive(Debug)]
pub struct ResetOutcome {
    /// Empty where the fixture's counts cannot be known.
    pub rows: Rows,
    /// The services that were restarted, beside the database.
    pub restarted: Vec<String>,
    /// Whether a template was cloned. Otherwise the database's container was made anew.
    pub cloned: bool,
    /// All the flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The time that the clock was set to, unless it is the real one.
    pub clock: Option<String>,
    /// What was not wiped.
    pub warnings: Vec<String>,
}

/// A database that holds only the wanted fixture.
struct Replaced {
    rows: Rows,
    cloned: bool,
}

pub(crate) async fn reset(
    running: &mut RunningStack<'_>,
    fixture: Option<&Fixture>,
    change: Change,
) -> Result<ResetOutcome> {
    let locked = running.locked;
    let database = running.database()?;
    if let Some(storage) = database.shared_storage {
        return Err(StackError::SharedData { service: database.service, storage });
    }
    if database.postgres.is_none() && fixture.and_then(Fixture::sql).is_some() {
        return Err(StackError::NotPostgres(database.service));
    }
    let stage = locked.switch(change).await?;

    // Until the reset has succeeded, the database holds no known fixture.
    locked
        .records()
        .update(|stage, record| {
            stage.fixture = None;
            record.pristine = None;
        })
        .await?;
    running.side_effects.disconnected.clear();
    let replaced = replace(running, &database, fixture).await;
    // The services are seen to even after a failure, which may have cut their connections too.
    let restarted = reconnect(running).await;
    if let Ok(server) = Server::find(running) {
        server.drop_replaced();
    }
    let Replaced { rows, cloned } =
        replaced.map_err(|cause| StackError::ResetStopped(Box::new(cause)))?;

    // The fixture is recorded before a failed restart is reported, since it is loaded all the same.
    let api = locked.compose().endpoint(&running.model, &running.containers);
    locked
        .records()
        .update(|stage, record| {
            stage.api_url = api.map(|api| api.url);
            record::note_reset(stage, record, fixture.map(Fixture::name));
        })
        .await?;
    Ok(ResetOutcome {
        rows,
        restarted: restarted?,
        cloned,
        flags: stage.flags,
        clock: stage.clock,
        warnings: warnings(running, cloned),
    })
}

/// Gets to a database that holds only `fixture`, from the nearest template that there is.
async fn replace(
    running: &mut RunningStack<'_>,
    database: &Database,
    fixture: Option<&Fixture>,
) -> Result<Replaced> {
    if let Ok(server) = Server::find(running) {
        let base = template::base(running).await?;
        if let Some(fixture) = fixture {
            let loaded = template::with_fixture(running, &base, fixture).await?;
            if let Some(rows) = server.restore(&loaded, &mut running.side_effects).await?
                && !may_use_other_database(running)
            {
                return Ok(Replaced { rows, cloned: true });
            }
        }
        if server.restore(&base, &mut running.side_effects).await?.is_some()
            && !may_use_other_database(running)
        {
            let rows = load_onto(running, Some(&base), fixture).await?;
            return Ok(Replaced { rows, cloned: true });
        }
    }

    recreate(running, &database.service).await?;
    let mut base = None;
    if database.postgres.is_some() {
        let new = template::base(running).await?;
        Server::find(running)?.keep(&new, &Rows::new(), &mut running.side_effects).await?;
        base = Some(new);
    }
    let rows = load_onto(running, base.as_ref(), fixture).await?;
    Ok(Replaced { rows, cloned: false })
}

/// Whether the application's data may be in another database of the server than the one that was
/// cloned. Only a new server is then sure to be empty.
fn may_use_other_database(running: &RunningStack<'_>) -> bool {
    let is_named = running.locked.compose().environment.db_name.is_some();
    !is_named && !running.side_effects.other_databases.is_empty()
}

/// Loads `fixture` into a database that was just migrated. Only PostgreSQL has a `base`.
async fn load_onto(
    running: &mut RunningStack<'_>,
    base: Option<&Template>,
    fixture: Option<&Fixture>,
) -> Result<Rows> {
    let Some(fixture) = fixture else { return Ok(Rows::new()) };
    match base {
        Some(base) => load_and_keep(running, base, fixture).await,
        None => load(running, fixture).await,
    }
}

fn warnings(running: &RunningStack<'_>, cloned: bool) -> Vec<String> {
    let mut warnings = running.model.shared();
    let others = &running.side_effects.other_databases;
    if cloned && !others.is_empty() {
        warnings.push(format!("only `db_name` was wiped, and not {}", quoted_list(others)));
    }
    warnings
}
