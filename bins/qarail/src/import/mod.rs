//! `qarail import`
//!
//! In these modules, "the original" is the program that wrote the `.qaas` folder.

mod agents;
mod artifacts;
mod envelopes;
mod folder;
mod settings;
mod summary;
mod tickets;
mod yaml;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use qarail_context::{Code, Context, Options, ToolError};
use qarail_policy::Agent;
use qarail_store::{Origin, RunName};

use self::folder::Folder;
use self::summary::Summary;
pub(crate) use self::tickets::{PROJECT, SECURITY_PROJECT};
use crate::output::print;

/// Where the converted configuration goes when the project has one already.
const FALLBACK_FILE: &str = "qarail.imported.yaml";

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if every file was read, 1 if one was skipped, 2 if nothing could be imported."
)]
pub(crate) struct Arguments {
    /// The folder, which is only read [default: .qaas in the root]
    folder: Option<PathBuf>,

    /// The target profile to convert [default: the one that system.yaml names, or the only one]
    #[arg(long, env = "QARAIL_IMPORT_TARGET", value_name = "NAME")]
    target: Option<String>,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let root = options.find_root()?;
        let context = Context::open(options)?;
        let folder = Folder::open(&self.folder.unwrap_or_else(|| root.join(".qaas")))?;
        let mut summary = Summary::new(&root);

        let target =
            self.target.or(context.variables().get("QARAIL_IMPORT_TARGET").map(Into::into));
        let config = settings::convert(&folder, &root, target, &mut summary)?;
        let passwords = config.parsed.target.auth.credential_variables();
        for password in passwords.filter_map(|name| context.variables().get(name)) {
            context.redactor().learn(password);
        }
        let (envelopes, skipped) = envelopes::read(&folder, context.redactor(), &mut summary);
        let tickets =
            tickets::read(&folder, &envelopes, &skipped, context.redactor(), &mut summary);
        let cited = artifacts::cited(&envelopes, &tickets.all);

        let mut transaction = context.store().write().await?;
        let earlier = tickets::in_default_projects(&mut transaction).await?;
        envelopes::store(&mut transaction, &envelopes, &mut summary).await?;
        artifacts::store(&mut transaction, &folder, cited, context.redactor(), &mut summary)
            .await?;
        tickets.store(&mut transaction, &envelopes, &mut summary).await?;
        // Inside the transaction, so that a failure here leaves the store as it was.
        let is_in_force = write_config(&config, context.config_file(), &mut summary)?;
        transaction.commit().await?;

        let in_force = if is_in_force { &config.parsed } else { context.config() };
        tickets.note_obstacles(in_force, &earlier, &mut summary);
        folder.note_the_rest(&mut summary);
        print(&summary)?;
        Ok(if summary.has_skipped() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// Writes the configuration to `file`, or beside it where that is taken. Returns whether `file` has it.
fn write_config(
    config: &settings::Converted,
    file: &Path,
    summary: &mut Summary,
) -> Result<bool, ToolError> {
    let own = summary.name(file);
    let beside = file.with_file_name(FALLBACK_FILE);
    for path in [file, &beside] {
        let name = summary.name(path);
        if path.symlink_metadata().is_err() {
            qarail_exec::write_atomically(path, config.text.as_bytes()).map_err(|cause| {
                let message = format!("could not write `{name}`: {cause}");
                ToolError::new(Code::Unavailable, message, "check the folder's permissions")
            })?;
            summary.did(format!("Wrote the configuration to {name}."));
        } else if fs::read(path).is_ok_and(|found| found == config.text.as_bytes()) {
            summary.did(format!("The configuration is in {name} already."));
        } else {
            continue;
        }
        if path == beside {
            summary.advise(format!(
                "{own} was left as it is, and is the one in force: copy what you want from {name}"
            ));
        }
        return Ok(path == file);
    }
    summary.skip(&beside, "it holds another configuration; remove it, and import again");
    Ok(false)
}

/// What the ledger of `run` says of whoever imported something into it.
fn origin(run: &RunName) -> Origin {
    let correlation_id = uuid::Uuid::new_v4().to_string();
    Origin::new(run.clone(), Agent::operator().name().clone(), "import", correlation_id)
}
