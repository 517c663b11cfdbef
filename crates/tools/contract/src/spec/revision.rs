//! Files as they are in one commit.

use std::path::Path;

use qarail_context::ToolError;
use qarail_contract::MAX_BYTES;
use qarail_policy::git::CommitId;
use qarail_repo::RepoError;

use super::error::LoadError;

pub(super) struct Revision {
    pub(super) name: String,
    commit: qarail_repo::Revision,
    /// Whether paths start at the folder, rather than at the top of the repository.
    is_from_folder: bool,
}

impl Revision {
    pub(super) async fn find(
        folder: &Path,
        name: &str,
        is_from_folder: bool,
    ) -> Result<Self, ToolError> {
        let name = name.to_owned();
        match qarail_repo::Revision::find(folder, &name).await {
            Ok(commit) => Ok(Self { name, commit, is_from_folder }),
            Err(RepoError::Git { said, .. }) => {
                Err(LoadError::Revision { name, cause: said }.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn commit(&self) -> &CommitId {
        self.commit.commit()
    }

    pub(super) async fn read(&self, path: &str) -> Result<Vec<u8>, ToolError> {
        let prefix = if self.is_from_folder { "./" } else { "" };
        // One byte past the limit lets the parser tell that the file is too large.
        let content = self.commit.read(&format!("{prefix}{path}"), MAX_BYTES + 1).await?;
        content.ok_or_else(|| {
            LoadError::NotInRevision { revision: self.name.clone(), path: path.into() }.into()
        })
    }
}
