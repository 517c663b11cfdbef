//! Files as they are in one commit.

use std::path::Path;

use qarail_context::ToolError;
use qarail_contract::MAX_BYTES;
use qarail_exec::Command;

use super::error::LoadError;

pub(super) struct Revision<'a> {
    pub(super) name: String,
    /// Looked up once, so that all files come from the same commit even if a branch moves.
    commit: String,
    folder: &'a Path,
    /// Whether paths start at `folder`, rather than at the top of the repository.
    is_from_folder: bool,
}

impl<'a> Revision<'a> {
    pub(super) async fn find(
        folder: &'a Path,
        name: &str,
        is_from_folder: bool,
    ) -> Result<Self, ToolError> {
        let arguments =
            ["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")];
        let output = git(folder).args(arguments).output().await?;
        if !output.status.success() {
            return Err(
                LoadError::Revision { name: name.into(), cause: output.last_words() }.into()
            );
        }
        Ok(Self {
            name: name.into(),
            commit: output.stdout.text().trim().into(),
            folder,
            is_from_folder,
        })
    }

    pub(super) async fn read(&self, path: &str) -> Result<Vec<u8>, ToolError> {
        let prefix = if self.is_from_folder { "./" } else { "" };
        let object = format!("{}:{prefix}{path}", self.commit);
        let output = git(self.folder)
            .args(["cat-file", "blob", &object])
            .max_output(MAX_BYTES + 1)
            .output()
            .await?;
        if !output.status.success() {
            return Err(LoadError::NotInRevision {
                revision: self.name.clone(),
                path: path.into(),
            }
            .into());
        }
        Ok(output.stdout.bytes)
    }
}

fn git(folder: &Path) -> Command {
    Command::new("git").current_dir(Path::new(".").join(folder)).env("GIT_TERMINAL_PROMPT", "0")
}
