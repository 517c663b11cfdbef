//! The entries about files, branches and pull requests.

use qarail_proof::Verdict;
use serde::{Deserialize, Serialize};

/// A change to a file, a branch or a pull request. Each is named after the tool that makes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum VcsEvent {
    CreateBranch { branch: String, base: String, ticket: Option<String> },
    SwitchBranch { branch: String },
    SyncBranch { branch: String, with: String, conflicts: Vec<String> },
    WriteFile(FileChange),
    EditFile(FileChange),
    DeleteFile(FileChange),
    Commit { branch: String, sha: String, files: Vec<String> },
    Push(Push),
    OpenPr(PullRequest),
}

/// A file that was changed while `branch` was checked out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub branch: String,
}

/// The push of `branch`, which was at the commit `sha`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Push {
    pub branch: String,
    pub sha: String,
    pub remote: String,
}

/// A proposal to merge `branch` into `base`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    pub branch: String,
    pub head: String,
    pub base: String,
    pub ticket: String,
    pub number: Option<u64>,
    pub url: Option<String>,
    /// Whether it is on a forge, and not only recorded here.
    pub opened: bool,
    /// Whether the forge had it before this call.
    pub existing: bool,
    /// Whether the fix was proven.
    pub verified: bool,
    /// What its description says of the proof.
    pub proof: String,
    /// The verdict on the head. Release 1 had none, and nor has a fix that nobody asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Whether the target was external. The first release did not store this, so read it with
    /// [`Self::is_target_external`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external: Option<bool>,
}

impl PullRequest {
    /// Whether the target was external, so that no proof shows which code was deployed there.
    pub fn is_target_external(&self) -> bool {
        // The first release said so only in the text of a proof, and always in these words.
        const FIRST_RELEASE: &str = "Proof: red, then green (deployment not verified).";
        match self.external {
            Some(is_external) => is_external,
            None => self.proof.starts_with(FIRST_RELEASE),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const EXTERNAL_PROOF: &str = "Proof: red, then green (deployment not verified).\n\n- Red: …";

    fn from_the_first_release(proof: &str) -> PullRequest {
        let stored = json!({
            "branch": "fix/a", "head": "1234567", "base": "main", "ticket": "QA-1", "number": null,
            "url": null, "opened": false, "existing": false, "verified": true, "proof": proof,
        });
        serde_json::from_value(stored).unwrap()
    }

    #[test]
    fn an_entry_of_the_first_release_is_read_by_the_opening_of_its_proof() {
        assert!(from_the_first_release(EXTERNAL_PROOF).is_target_external());

        let quoting = "Proof: red, then green.\n\n- Red: `deployment not verified`";
        assert!(!from_the_first_release(quoting).is_target_external());
    }

    #[test]
    fn the_field_outweighs_the_text() {
        let reworded = PullRequest { external: Some(true), ..from_the_first_release("Proven.") };
        assert!(reworded.is_target_external());

        let own = PullRequest { external: Some(false), ..from_the_first_release(EXTERNAL_PROOF) };
        assert!(!own.is_target_external());
    }
}
