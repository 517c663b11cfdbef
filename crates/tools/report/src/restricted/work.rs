//! The branches, commits and tasks that work on restricted findings.

use std::collections::HashSet;

use qarail_envelope::Envelope;
use qarail_store::event::{Event, VcsEvent};

use super::phrases::Phrases;
use crate::activity::Activity;

/// The branches that were made to reproduce a `restricted` finding, or to fix one.
pub(super) fn branches(
    activity: &Activity,
    restricted: &[Envelope],
    secrets: &Phrases,
) -> HashSet<String> {
    let mut found_on = HashSet::new();
    for finding in restricted {
        found_on.insert(finding.reproduction.environment.branch.as_str());
    }

    let mut branches = activity.restricted_branches.clone();
    for entry in &activity.entries {
        let Event::Vcs(event) = &entry.event else { continue };
        let Some(branch) = &entry.subject.branch else { continue };

        let has_no_ticket = matches!(event, VcsEvent::CreateBranch { ticket: None, .. });
        let reproduces_one = has_no_ticket && found_on.contains(branch.as_str());
        let fixes_one =
            entry.subject.ticket.as_ref().is_some_and(|key| secrets.found_in(&key.to_string()));
        if reproduces_one || fixes_one || secrets.found_in(branch) {
            branches.insert(branch.clone());
        }
    }
    branches
}

/// The ids of the commits that were made on `branches`.
pub(super) fn commits(activity: &Activity, branches: &HashSet<String>) -> Vec<String> {
    let mut commits = Vec::new();
    for entry in &activity.entries {
        if let Some(branch) = &entry.subject.branch
            && let Some(commit) = &entry.subject.commit
            && branches.contains(branch)
        {
            commits.push(commit.clone());
        }
    }
    commits
}

/// The ids of the tasks that name one of the `secrets`, and of their subtasks.
pub(super) fn tasks(activity: &Activity, secrets: &Phrases) -> HashSet<String> {
    let mut ids = HashSet::new();
    // The tasks are in the order of their ids, so a parent comes before its subtasks.
    for task in &activity.tasks {
        let draft = &task.draft;
        let has_secret_ticket =
            draft.ticket.as_ref().is_some_and(|ticket| secrets.found_in(&ticket.key.to_string()));
        let has_secret_text =
            secrets.found_in(&draft.title) || secrets.found_in(&draft.description);
        let has_secret_parent = task.parent.is_some_and(|parent| ids.contains(&parent.to_string()));
        if has_secret_ticket || has_secret_text || has_secret_parent {
            ids.insert(task.id.to_string());
        }
    }
    ids
}
