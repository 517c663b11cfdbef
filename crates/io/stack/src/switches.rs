//! A run's flags and clock, which are kept in the store and in files that its services read.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use qarail_compose::{Clock, SwitchFiles};
use qarail_exec::{FileLock, write_atomically};
use qarail_policy::{ControlEnvironment, Permit};
use qarail_proof::Conditions;
use qarail_store::{Stage, Store, Transaction};
use serde_json::{Value, json};

use crate::folder::{Lock, StackFolder};
use crate::text::is_plain_name;
use crate::{Result, Settings, StackError};

const LOCK_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_KEY_LENGTH: usize = 64;
/// Small enough for every reply that lists the flags.
const MAX_FLAGS_KIBIBYTES: usize = 16;

/// The flags and the clock of one run. They outlast its stack, and need none.
#[derive(Debug)]
pub struct Switches<'a> {
    store: &'a Store,
    root: &'a Path,
    run: &'a str,
    folder: StackFolder,
}

/// A change to the flags and the clock. The default changes neither.
#[derive(Debug, Default)]
pub struct Change {
    /// What becomes of the flags.
    pub flags: FlagChange,
    /// The time that it is to be from this moment. With none, the clock runs on.
    pub clock: Option<Clock>,
}

impl Change {
    /// The change that gives a run the flags and the clock of `conditions`.
    pub fn to_conditions(conditions: &Conditions) -> Result<Self> {
        Ok(Self {
            flags: FlagChange::ReplaceAll(conditions.flags.clone()),
            clock: Some(parse_clock(conditions.clock.as_deref())?),
        })
    }
}

/// A change to the flags.
#[derive(Debug, Default)]
pub enum FlagChange {
    /// All stay as they are.
    #[default]
    Keep,
    /// These are set, and the others stay.
    Set(BTreeMap<String, Value>),
    /// These are set, and the others are removed.
    ReplaceAll(BTreeMap<String, Value>),
}

impl<'a> Switches<'a> {
    /// The switches of the run that `settings` names.
    pub fn new(store: &'a Store, settings: &Settings<'a>) -> Self {
        let folder = StackFolder::new(store, &settings.project());
        Self { store, root: settings.root, run: settings.run, folder }
    }

    /// Where `flags.json` is on this machine.
    pub fn flags_path(&self) -> PathBuf {
        self.folder.switches().join(SwitchFiles::FLAGS_FILE)
    }

    /// The time that the clock was last set to.
    pub async fn clock(&self) -> Result<Clock> {
        parse_clock(self.stage().await?.clock.as_deref())
    }

    /// Checks `change` and starts to store it. Nothing changes until the result is committed.
    pub async fn begin(
        &self,
        change: Change,
        _permit: &Permit<ControlEnvironment>,
    ) -> Result<PendingChange> {
        if let FlagChange::Set(flags) | FlagChange::ReplaceAll(flags) = &change.flags
            && let Some(key) = flags.keys().find(|key| !is_flag_key(key))
        {
            return Err(StackError::FlagKey(key.clone()));
        }
        // Without the lock, the older of two changes could be the last to reach the files.
        let lock = self.folder.lock(Lock::Switches, LOCK_TIMEOUT).await?;

        let stage_key = self.store.stage_key(self.run, self.root)?;
        let mut transaction = self.store.write().await?;
        let mut stage: Stage = transaction.record(&stage_key).await?.unwrap_or_default();
        match change.flags {
            FlagChange::Keep => {}
            FlagChange::Set(flags) => stage.flags.extend(flags),
            FlagChange::ReplaceAll(flags) => stage.flags = flags,
        }
        if json!(stage.flags).to_string().len() > MAX_FLAGS_KIBIBYTES << 10 {
            return Err(StackError::LargeFlags { kibibytes: MAX_FLAGS_KIBIBYTES });
        }
        if let Some(clock) = change.clock {
            stage.clock = clock.fixed().map(|time| time.to_string());
        }
        transaction.put_record(&stage_key, &stage).await?;
        Ok(PendingChange {
            transaction,
            stage,
            sets_clock: change.clock.is_some(),
            folder: self.folder.switches(),
            _lock: lock,
        })
    }

    async fn stage(&self) -> Result<Stage> {
        let stage_key = self.store.stage_key(self.run, self.root)?;
        Ok(self.store.read().await?.record(&stage_key).await?.unwrap_or_default())
    }
}

/// A [`Change`] that is not committed yet, so that a ledger entry can go with it.
#[derive(Debug)]
#[must_use = "the change is undone unless it is committed"]
pub struct PendingChange {
    transaction: Transaction,
    stage: Stage,
    sets_clock: bool,
    folder: PathBuf,
    _lock: FileLock,
}

impl PendingChange {
    /// The transaction that the change is part of.
    pub fn transaction(&mut self) -> &mut Transaction {
        &mut self.transaction
    }

    /// Writes the files, commits, and returns the stage that results.
    pub async fn commit(self) -> Result<Stage> {
        // The files come first, so that the store never claims what the services were not told.
        let files = SwitchFiles::new(&self.stage.flags, parse_clock(self.stage.clock.as_deref())?);
        for (name, text) in files.flag_files() {
            publish(&self.folder, name, &text).map_err(StackError::file(&self.folder))?;
        }
        // Writing this file again would put a clock that has run on back to where it was set.
        let (name, text) = files.clock_file(Timestamp::now());
        if self.sets_clock || !self.folder.join(name).exists() {
            publish(&self.folder, name, &text).map_err(StackError::file(&self.folder))?;
        }
        self.transaction.commit().await?;
        Ok(self.stage)
    }
}

/// Reads a clock as it is stored, where none is the real time.
fn parse_clock(stored: Option<&str>) -> Result<Clock> {
    match stored {
        Some(time) => Ok(time.parse()?),
        None => Ok(Clock::Real),
    }
}

fn is_flag_key(key: &str) -> bool {
    is_plain_name(key) && key.len() <= MAX_KEY_LENGTH
}

/// Writes a file that anyone can read, whatever the umask. Containers run as users of their own.
fn publish(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let path = folder.join(name);
    write_atomically(&path, text.as_bytes())?;
    fs::set_permissions(path, Permissions::from_mode(0o644))?;
    fs::set_permissions(folder, Permissions::from_mode(0o755))
}
