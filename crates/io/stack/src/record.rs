//! What the store holds of a stack: its [`Stage`], which other crates read, and a record of its own.

use std::path::Path;
use std::time::SystemTime;

use qarail_compose::Project;
use qarail_store::{Record, Stage, Store};
use serde::{Deserialize, Serialize};

use crate::{Result, Settings};

/// What only this crate needs to remember of a stack.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StackRecord {
    /// The stack's [`identity`]. A leftover's record is found by this, since its key is not known.
    #[serde(rename = "stack")]
    identity: String,
    /// The name of the job that began work on the stack and has not ended.
    pub(crate) working: Option<String>,
    /// The fixture that a reset goes back to. Unlike the stage's, it outlasts a failed reset.
    pub(crate) last_fixture: Option<String>,
    pub(crate) pristine: Option<Pristine>,
    /// The version of the API's container that was seen to reconnect to the database by itself.
    pub(crate) reconnects: Option<String>,
    /// The version of the code that the services are known to run.
    pub(crate) built: Option<String>,
}

impl Record for StackRecord {
    const KIND: &'static str = "stack";
}

/// How things stood when the database was new and just migrated.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pristine {
    /// Text from PostgreSQL that changes as soon as anything is written.
    pub(crate) mark: String,
    /// When the start began. A mounted file that is newer may not be the one that migrated it.
    pub(crate) began: SystemTime,
}

/// Reads and writes one stack's stage and record.
#[derive(Debug)]
pub(crate) struct Records<'a> {
    store: &'a Store,
    root: &'a Path,
    run: &'a str,
    project: Project,
}

impl<'a> Records<'a> {
    pub(crate) fn new(store: &'a Store, settings: &Settings<'a>) -> Self {
        Self { store, root: settings.root, run: settings.run, project: settings.project() }
    }

    /// Asked for only when needed: on a shared store, it writes this machine's id to a file.
    fn key(&self) -> Result<String> {
        Ok(self.store.stage_key(self.run, self.root)?)
    }

    pub(crate) async fn stage(&self) -> Result<Stage> {
        Ok(self.store.read().await?.record(&self.key()?).await?.unwrap_or_default())
    }

    pub(crate) async fn record(&self) -> Result<StackRecord> {
        Ok(self.store.read().await?.record(&self.key()?).await?.unwrap_or_default())
    }

    /// The names of the fixtures that are loaded, in the order that they were.
    pub(crate) async fn loaded_fixtures(&self) -> Result<Vec<String>> {
        Ok(self.stage().await?.into_conditions().fixtures().map(str::to_owned).collect())
    }

    /// Changes the stage and the record in one transaction.
    pub(crate) async fn update(
        &self,
        change: impl FnOnce(&mut Stage, &mut StackRecord),
    ) -> Result<()> {
        let key = self.key()?;
        let mut transaction = self.store.write().await?;
        let mut stage = transaction.record(&key).await?.unwrap_or_default();
        let mut record: StackRecord = transaction.record(&key).await?.unwrap_or_default();
        record.identity = identity(self.store, &self.project)?;
        change(&mut stage, &mut record);
        transaction.put_record(&key, &stage).await?;
        transaction.put_record(&key, &record).await?;
        Ok(transaction.commit().await?)
    }
}

/// Notes that the database now holds only `fixture`.
pub(crate) fn note_reset(stage: &mut Stage, record: &mut StackRecord, fixture: Option<&str>) {
    stage.fixture = fixture.map(str::to_owned);
    stage.earlier_fixtures.clear();
    stage.wipes += 1;
    record.last_fixture = stage.fixture.clone();
    record.pristine = None;
}

/// Notes that `fixture` was loaded on top of the `earlier` ones.
pub(crate) fn note_seeded(
    stage: &mut Stage,
    record: &mut StackRecord,
    earlier: Vec<String>,
    fixture: &str,
) {
    note_reset(stage, record, Some(fixture));
    stage.earlier_fixtures = earlier;
}

/// Notes that the stack is gone. The flags and the clock belong to the run, and stay.
pub(crate) fn note_removed(stage: &mut Stage, record: &mut StackRecord) {
    stage.api_url = None;
    stage.branch = None;
    stage.commit = None;
    stage.wipes += 1;
    stage.fixture = None;
    record.last_fixture = None;
    record.pristine = None;
    record.built = None;
}

/// Deletes the record of a removed `project`, whichever checkout and run it belonged to.
pub(crate) async fn delete(store: &Store, project: &Project) -> Result<()> {
    let identity = identity(store, project)?;
    let mut transaction = store.write().await?;
    for (key, mut record) in transaction.records::<StackRecord>().await? {
        if record.identity != identity {
            continue;
        }
        let mut stage: Stage = transaction.record(&key).await?.unwrap_or_default();
        note_removed(&mut stage, &mut record);
        transaction.put_record(&key, &stage).await?;
        transaction.remove_record::<StackRecord>(&key).await?;
    }
    Ok(transaction.commit().await?)
}

/// Names a stack in the store. Machines that share one may each have a project of the same name.
fn identity(store: &Store, project: &Project) -> Result<String> {
    Ok(format!("{}{}", store.machine()?, project.name()))
}

#[cfg(test)]
mod tests {
    use qarail_testkit::{FrozenStore, Release};

    #[tokio::test]
    async fn what_each_release_stored_is_read_whole() {
        FrozenStore::check_records::<super::StackRecord>(Release::First).await.unwrap();
    }
}
