//! Keeping restricted tickets out of what is published.

use std::collections::HashSet;

use qarail_context::{Context, ToolError};
use qarail_host_client::code_host;
use qarail_policy::git::{CommitId, RepoPath};
use qarail_prover::marks::holds_restricted_work;
use qarail_tickets::TrackerError;
use qarail_tracker::ProjectKey;

use crate::checkout::Checkout;

/// Whether `branch` is bound to a restricted ticket, or names one.
pub(crate) async fn is_restricted(context: &Context, branch: &str) -> Result<bool, ToolError> {
    let binding = context.store().binding(branch).await?;
    let bound = binding.ticket.map(|key| key.to_string()).unwrap_or_default();
    Ok(binding.restricted || names_restricted_ticket(context, &format!("{branch} {bound}")).await?)
}

impl Checkout {
    /// Whether `base`, which is at `start`, holds work on a restricted ticket.
    pub(crate) async fn builds_on_restricted(
        &self,
        base: &str,
        start: &CommitId,
    ) -> Result<bool, ToolError> {
        let head = self.repo.head()?;
        let branch = match &head.branch {
            Some(current) if base == "HEAD" => current,
            _ => base,
        };
        if !is_restricted(&self.context, branch).await? {
            return holds_restricted_work(&self.context, &self.repo, start).await;
        }
        let default_branch = self.default_branch()?;
        Ok(!self.repo.history(start, &default_branch).await?.commits.is_empty())
    }

    /// The agent's uncommitted writes, if the current branch is restricted and `next` is not.
    pub(crate) async fn restricted_work(&self, next: &str) -> Result<Vec<RepoPath>, ToolError> {
        let Ok((branch, head)) = self.repo.head()?.attached() else { return Ok(Vec::new()) };
        if !is_restricted(&self.context, &branch).await?
            || is_restricted(&self.context, next).await?
        {
            return Ok(Vec::new());
        }
        let changes = self.uncommitted(&head, |_| true).await?;
        Ok(changes.into_iter().map(|change| change.path).collect())
    }
}

/// Whether `text` names a restricted finding, its evidence or its ticket.
pub(crate) async fn names_restricted(context: &Context, text: &str) -> Result<bool, ToolError> {
    let marks = context.store().read().await?.marks().await?;
    Ok(marks.named_in(text).is_some() || names_restricted_ticket(context, text).await?)
}

/// Whether `text` holds the key of a restricted ticket, in any case and with any separator.
async fn names_restricted_ticket(context: &Context, text: &str) -> Result<bool, ToolError> {
    let is_on_code_host = code_host(context.config().tracker.backend.as_str()).is_some();
    if is_on_code_host && context.tickets()?.projects().check_public(text).is_err() {
        return Ok(true);
    }
    let candidates = candidates(text);
    if candidates.is_empty() {
        return Ok(false);
    }
    let tickets = context.tickets()?;
    let mut keys = HashSet::new();
    for (project, number) in candidates {
        if tickets.projects().admit(&project).is_ok() {
            keys.insert(project.ticket(number));
        }
    }
    for key in keys {
        match tickets.get(&key).await {
            Ok(ticket) if ticket.restricted => return Ok(true),
            Ok(_) | Err(TrackerError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}

/// Each number in `text`, with each run of words before it that could be a project's key.
fn candidates(text: &str) -> Vec<(ProjectKey, u64)> {
    const MAX_KEY_LENGTH: usize = 40;
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let mut found = Vec::new();
    for (at, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
        let (before, rest) = text.split_at(at);
        if before.ends_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let digits = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        let Ok(number) = digits.parse() else { continue };
        let before = before.strip_suffix(['-', '_', '/', '.']).unwrap_or(before);
        for (start, c) in before.char_indices().rev().take(MAX_KEY_LENGTH) {
            if !is_in_key(c) {
                break;
            }
            let starts_word = !before[..start].ends_with(|c: char| c.is_ascii_alphanumeric());
            if starts_word && let Ok(project) = before[start..].parse() {
                found.push((project, number));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_however_they_are_spelt() {
        let has = |text, project: &str| candidates(text).contains(&(project.parse().unwrap(), 12));
        for text in ["fix/SEC-12", "fix/leak-sec_12-a", "fix/sec12", "fix/sec/012", "é (SEC-12)"] {
            assert!(has(text, "SEC"), "{text}");
        }
        assert!(has("fix/shop2-sec-12", "SHOP2-SEC"));
        assert!(!has("fix/parsec-12 fix/sec-123", "SEC"));
    }
}
