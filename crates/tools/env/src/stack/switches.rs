//! Keeping the flags and the clock, in the store and in the folder that containers see.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use qarail_compose::{Clock, Container, Project, Switches};
use qarail_context::{Call, Context, ToolError};
use qarail_exec::{FileLock, write_atomically};
use qarail_policy::{ControlEnvironment, Permit};
use qarail_proof::Conditions;
use qarail_store::Stage;
use qarail_store::event::{EnvEvent, Event};
use serde_json::Value;

use super::error::StackError;
use super::fixture::is_plain;
use super::site::{self, Site};
use super::{job, quoted};

/// Small enough for every reply that lists the flags.
const MAX_FLAGS_KIBIBYTES: usize = 16;

/// A change to the flags and the clock.
#[derive(Debug, Default)]
pub(super) struct Change {
    /// Whether the flags that are set go first.
    pub(super) clears_flags: bool,
    pub(super) flags: Vec<(String, Value)>,
    /// The time that it is to be from this moment.
    pub(super) clock: Option<Clock>,
    /// What the ledger is told.
    pub(super) entry: Option<EnvEvent>,
}

impl Change {
    /// Stores the change, writes the files, and returns the stage that results.
    pub(super) async fn apply(
        self,
        call: &Call,
        _: Permit<ControlEnvironment>,
    ) -> Result<Stage, ToolError> {
        if let Some((key, _)) = self.flags.iter().find(|(key, _)| !is_plain(key) || key.len() > 64)
        {
            return Err(StackError::FlagKey(key.clone()).into());
        }
        let project = site::project(call).await?;
        // Without it, the older of two changes could be the last to reach the files.
        let _lock = lock(call.context(), &project).await?;

        let key = call.stage_key().await?;
        let mut transaction = call.write().await?;
        let mut stage: Stage = transaction.record(&key).await?.unwrap_or_default();
        if self.clears_flags {
            stage.flags.clear();
        }
        stage.flags.extend(self.flags);
        if serde_json::to_vec(&stage.flags).map_err(ToolError::internal)?.len()
            > MAX_FLAGS_KIBIBYTES << 10
        {
            return Err(StackError::LargeFlags { kibibytes: MAX_FLAGS_KIBIBYTES }.into());
        }
        if let Some(clock) = self.clock {
            stage.clock = clock.fixed().map(|at| at.to_string());
        }
        transaction.put_record(&key, &stage).await?;
        if let Some(entry) = self.entry {
            call.record_in(&mut transaction, Event::Env(entry)).await?;
        }

        // Before the commit, so that the store never claims what the files were not told.
        let folder = folder(call.context(), &project);
        let switches = Switches::new(&stage.flags, clock(&stage)?);
        let (clock_file, offset) = switches.clock_file(Timestamp::now());
        let moves_clock = self.clock.is_some() || !folder.join(clock_file).exists();
        for (name, text) in
            switches.flag_files().into_iter().chain(moves_clock.then_some((clock_file, offset)))
        {
            publish(&folder, name, &text).map_err(StackError::file(&folder))?;
        }
        transaction.commit().await?;
        Ok(stage)
    }
}

async fn lock(context: &Context, project: &Project) -> Result<FileLock, StackError> {
    let folder = site::folder(context, project);
    job::lock(&folder, "switches.lock", Duration::from_secs(20)).await?.ok_or(StackError::Busy)
}

impl Site {
    /// Keeps the flags and the clock from changing. `None` if they are not those of `conditions`.
    pub(crate) async fn hold(
        &self,
        conditions: &Conditions,
    ) -> Result<Option<FileLock>, ToolError> {
        let lock = lock(self.call.context(), &self.project).await?;
        let Stage { flags, clock, .. } = self.call.stage().await?;
        Ok((flags == conditions.flags && clock == conditions.clock).then_some(lock))
    }
}

pub(super) fn clock(stage: &Stage) -> Result<Clock, ToolError> {
    Ok(stage.clock.as_deref().map(str::parse).transpose()?.unwrap_or_default())
}

/// The folder that is mounted in each of the project's containers.
pub(super) fn folder(context: &Context, project: &Project) -> PathBuf {
    site::folder(context, project).join("switches")
}

/// The host's path of `flags.json`.
pub(super) async fn flags_path(call: &Call) -> Result<String, ToolError> {
    let folder = folder(call.context(), &site::project(call).await?);
    Ok(folder.join(Switches::FLAGS_FILE).display().to_string())
}

/// Whatever the umask, since containers run as users of their own.
fn publish(folder: &Path, name: &str, text: &str) -> std::io::Result<()> {
    write_atomically(&folder.join(name), text.as_bytes())?;
    fs::set_permissions(folder.join(name), Permissions::from_mode(0o644))?;
    fs::set_permissions(folder, Permissions::from_mode(0o755))
}

/// Who can see the files now.
#[derive(Debug)]
pub(super) struct Audience {
    /// The stack and its running containers, or why they cannot be had.
    pub(super) stack: Result<(Site, Vec<Container>), ToolError>,
}

impl Audience {
    pub(super) async fn find(call: &Call) -> Self {
        let stack = async {
            let site = Site::open(call).await?;
            let mut containers = site.containers().await?;
            containers.retain(Container::is_running);
            Ok((site, containers))
        };
        Self { stack: stack.await }
    }

    pub(super) fn services(&self) -> Vec<String> {
        let containers = self.stack.iter().flat_map(|(_, containers)| containers);
        let services: std::collections::BTreeSet<_> =
            containers.map(|it| it.service.clone()).collect();
        services.into_iter().collect()
    }

    /// How far a change to the files has reached.
    pub(super) fn describe(&self) -> String {
        match &self.stack {
            Err(cause) => {
                format!("It is only recorded, and is not known to reach the app: {cause}.")
            }
            Ok((_, containers)) if containers.is_empty() => {
                "No service is running; those that `spin_up` starts will be given it.".to_owned()
            }
            Ok(_) => format!(
                "It is now in $QARAIL_FLAGS_FILE in {}, and affects only code that reads it.",
                quoted(self.services())
            ),
        }
    }
}
