//! Puts a ticket's HTTP checks into its fix, as files that `qarail prove` runs in any clone.

use std::collections::BTreeMap;

use qarail_context::ToolError;
use qarail_policy::find_credentials;
use qarail_policy::git::{CommitId, ReadFile, RepoPath};
use qarail_proof::{CheckFile, StoredCheck};
use qarail_prover::checks::{self, Cited};
use qarail_repo::GeneratedFile;
use qarail_tickets::TrackerError;
use qarail_tracker::TicketKey;

use crate::checkout::Checkout;
use crate::tickets::is_restricted;

impl Checkout {
    /// What the next commit on `branch` has to add or remove, so that it holds its ticket's checks and
    /// none that was replaced. A file that someone has edited is left alone.
    pub(crate) async fn check_files(
        &self,
        branch: &str,
        head: &CommitId,
    ) -> Result<Vec<GeneratedFile>, ToolError> {
        let context = &self.context;
        let Some(key) = context.store().binding(branch).await?.ticket else {
            return Ok(Vec::new());
        };
        // A check of a restricted finding is a recipe for its exploit.
        if is_restricted(context, branch).await? {
            return Ok(Vec::new());
        }
        let ticket = match context.tickets()?.get(&key).await {
            Err(TrackerError::NotFound(_)) => return Ok(Vec::new()),
            ticket => ticket?,
        };
        let wanted = self.as_files(&key, &checks::of_ticket(context, &ticket).await?)?;
        let mut replaced = self.as_files(&key, &checks::of_finding(context, &ticket).await?)?;
        replaced.retain(|path, content| wanted.get(path) != Some(content));

        let mut generated = BTreeMap::new();
        for (path, content) in replaced {
            if self.committed(&path, head)? == Some(content) {
                generated.insert(path, None);
            }
        }
        for (path, content) in wanted {
            if generated.contains_key(&path) || self.committed(&path, head)?.is_none() {
                generated.insert(path, Some(content));
            }
        }
        for edited in self.repo.working_changes(head, generated.keys().cloned().collect()).await? {
            generated.remove(&edited.path);
        }
        Ok(generated.into_iter().map(|(path, content)| GeneratedFile { path, content }).collect())
    }

    /// The file of each HTTP check among `checks` that is fit to be committed.
    fn as_files(
        &self,
        key: &TicketKey,
        checks: &[Cited],
    ) -> Result<BTreeMap<RepoPath, Vec<u8>>, ToolError> {
        let mut files = BTreeMap::new();
        for (index, (_, check)) in checks.iter().enumerate() {
            let StoredCheck::Requests(record) = check else { continue };
            let file = CheckFile::new(record.check.clone(), &record.conditions);
            let text = file.to_yaml().map_err(ToolError::internal)?;
            let name = file.path_for(&key.to_string(), index);
            let holds_secret = find_credentials(&text).next().is_some()
                || self.context.redactor().finds_known(&text);
            // A link on the way would put the file somewhere else.
            if let Ok(path) = self.repo.resolve(&name)
                && path.to_string() == name
                && !holds_secret
            {
                files.insert(path, text.into_bytes());
            }
        }
        Ok(files)
    }

    fn committed(&self, path: &RepoPath, head: &CommitId) -> Result<Option<Vec<u8>>, ToolError> {
        let permit = self.context.agent().permit(ReadFile::new(&self.landmarks, path.clone()))?;
        Ok(self.repo.read_committed(permit, head).ok())
    }
}
