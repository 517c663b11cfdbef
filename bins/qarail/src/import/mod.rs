//! `qarail import`

mod account;
mod agents;
mod artifacts;
mod envelopes;
mod folder;
mod settings;
mod tickets;
mod yaml;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use qarail_context::{Code, Context, Options, ToolError};
use qarail_policy::Agent;
use qarail_store::{Origin, RunName};

use self::account::Account;
use self::folder::Folder;
pub(crate) use self::tickets::{PROJECT, SECURITY_PROJECT};
use crate::output::print;

/// Takes the converted configuration where the project has one of its own.
const BESIDE: &str = "qarail.imported.yaml";

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if every file was read, 1 if one was skipped, 2 if nothing could be imported."
)]
pub(crate) struct Arguments {
    /// The folder, which is only read [default: .qaas in the root]
    folder: Option<PathBuf>,

    /// The target profile to convert [default: the one that system.yaml names, or the only one]
    #[arg(long, env = "QAAS_TARGET", value_name = "NAME")]
    target: Option<String>,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let root = options.find_root()?;
        let context = Context::open(options)?;
        let folder = Folder::open(&self.folder.unwrap_or_else(|| root.join(".qaas")))?;
        let mut account = Account::new(&root);

        let config = settings::convert(&folder, &root, self.target, &mut account)?;
        let passwords = config.parsed.target.auth.credential_variables();
        for password in passwords.filter_map(|name| context.variables().get(name)) {
            context.redactor().learn(password);
        }
        let (envelopes, skipped) = envelopes::read(&folder, context.redactor(), &mut account);
        let tickets =
            tickets::read(&folder, &envelopes, &skipped, context.redactor(), &mut account);
        let cited = artifacts::cited(&envelopes, &tickets.all);

        let mut transaction = context.store().write().await?;
        let earlier = tickets::in_default_projects(&mut transaction).await?;
        envelopes::store(&mut transaction, &envelopes, &mut account).await?;
        artifacts::store(&mut transaction, &folder, cited, context.redactor(), &mut account)
            .await?;
        tickets.store(&mut transaction, &envelopes, &mut account).await?;
        // Inside the transaction, so that a failure here leaves the store as it was.
        let placed = place(&config, context.config_file(), &mut account)?;
        transaction.commit().await?;

        let in_force = if placed { &config.parsed } else { context.config() };
        tickets.note_obstacles(in_force, &earlier, &mut account);
        folder.note_the_rest(&mut account);
        print(&account)?;
        Ok(ExitCode::from(u8::from(account.has_skipped())))
    }
}

/// Writes the configuration to `file`, or beside it where that is taken. Returns whether `file` has it.
fn place(
    config: &settings::Converted,
    file: &Path,
    account: &mut Account,
) -> Result<bool, ToolError> {
    let (own, beside) = (account.name(file), file.with_file_name(BESIDE));
    for path in [file, &beside] {
        let name = account.name(path);
        if path.symlink_metadata().is_err() {
            qarail_exec::write_atomically(path, config.text.as_bytes()).map_err(|cause| {
                let message = format!("could not write `{name}`: {cause}");
                ToolError::new(Code::Unavailable, message, "check the folder's permissions")
            })?;
            account.did(format!("Wrote the configuration to {name}."));
        } else if fs::read(path).is_ok_and(|found| found == config.text.as_bytes()) {
            account.did(format!("The configuration is in {name} already."));
        } else {
            continue;
        }
        if path == beside {
            account.advise(format!(
                "{own} was left as it is, and is the one in force: copy what you want from {name}"
            ));
        }
        return Ok(path == file);
    }
    account.skip(&beside, "it holds another configuration; remove it, and import again");
    Ok(false)
}

/// What the ledger of `run` says of whoever imported something into it.
fn origin(run: &RunName) -> Origin {
    let correlation_id = uuid::Uuid::new_v4().to_string();
    Origin::new(run.clone(), Agent::operator().name().clone(), "import", correlation_id)
}
