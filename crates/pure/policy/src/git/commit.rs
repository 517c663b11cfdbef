//! Rules for making a commit.

use super::change::check_no_credential;
use super::{FileChange, Landmarks, Spending};
use crate::permit::Judge;
use crate::{Agent, Denial};

/// Adding one commit to a branch.
///
/// `S` is the staged snapshot that the changes were read from. It travels in the permit so that
/// no other snapshot can be committed under it.
#[derive(Debug)]
pub struct Commit<'a, S> {
    landmarks: &'a Landmarks,
    /// The branch that moves.
    pub branch: &'a str,
    /// What gets committed.
    pub snapshot: S,
    /// The commit's message.
    pub message: String,
    /// Whether the message holds the value of one of the server's own credentials.
    pub message_holds_secret: bool,
    /// How the snapshot differs from the branch's head.
    pub changes: Vec<FileChange>,
    spent: Spending,
}

impl<'a, S> Commit<'a, S> {
    /// A commit of `snapshot` to `branch`, whose earlier commits have cost `spent`.
    pub fn new(
        landmarks: &'a Landmarks,
        branch: &'a str,
        snapshot: S,
        message: String,
        changes: Vec<FileChange>,
        spent: Spending,
    ) -> Self {
        Self { landmarks, branch, snapshot, message, message_holds_secret: false, changes, spent }
    }
}

impl<S> Judge for Commit<'_, S> {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        self.landmarks.may_work_on(agent, self.branch)?;
        for change in &self.changes {
            if !change.is_generated {
                self.landmarks.may_write(agent, &change.path)?;
            }
            change.judge_content()?;
        }
        check_no_credential(&self.message, self.message_holds_secret, "the message")?;
        self.spent.plus(agent, &self.changes).judge(agent)
    }
}
