//! The judgements that a ticket has had.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Judgement, Reason, ReasonKind, Verdict};

/// The oldest proofs of a ticket are forgotten beyond this many.
const MAX_PROOFS: usize = 50;

/// One judgement of one commit as the fix of a ticket.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// When it was made.
    pub at: Timestamp,
    /// Who asked for it.
    pub agent: String,
    /// The branch whose head was judged.
    pub branch: Option<String>,
    /// The tree of that commit, unless the checks ran on an external target.
    pub tree: Option<String>,
    /// The addresses of the ticket's checks.
    pub checks: Vec<String>,
    /// Whether the head is the default branch's, and so holds other people's changes too.
    pub is_after_merge: bool,
    /// Whether it shows the fix at work there. Those other changes may have made the verdict worse,
    /// but they are not this ticket's.
    pub passes_after_merge: bool,
    /// What the experiment showed.
    pub judgement: Judgement,
}

impl Proof {
    /// Whether all that keeps it from `proven` is that the target is external.
    pub fn lacks_only_deployment(&self) -> bool {
        let reasons = &self.judgement.reasons;
        !reasons.is_empty()
            && reasons.iter().all(|reason| reason.kind == ReasonKind::DeploymentNotVerified)
    }

    fn has_seen_fail(&self, test: &str) -> bool {
        self.judgement.reasons.iter().any(|reason| {
            reason.test.as_deref() == Some(test)
                && matches!(reason.kind, ReasonKind::StillFails | ReasonKind::Flaky)
        })
    }
}

/// What the store holds of one ticket's proofs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TicketProofs {
    /// The addresses of the checks that stand in for those of the ticket's finding, if any do.
    pub checks: Vec<String>,
    /// The oldest comes first.
    pub proofs: Vec<Proof>,
}

impl TicketProofs {
    /// The latest proof of the commit `head` as a change of its own.
    pub fn at(&self, head: &str) -> Option<&Proof> {
        self.proofs
            .iter()
            .rfind(|proof| !proof.is_after_merge && proof.judgement.provenance.head == head)
    }

    /// The latest proof that allowed a pull request.
    pub fn last_accepted(&self) -> Option<&Proof> {
        self.proofs
            .iter()
            .rfind(|proof| !proof.is_after_merge && proof.judgement.verdict != Verdict::NotProven)
    }

    /// Adds `proof`, and returns its judgement once that has been held against the earlier ones.
    pub fn add(&mut self, mut proof: Proof) -> Judgement {
        for reason in self.contradictions(&proof) {
            proof.judgement.add_reason(reason);
            proof.passes_after_merge = false;
        }
        let judgement = proof.judgement.clone();
        if self.proofs.len() >= MAX_PROOFS {
            self.proofs.remove(0);
        }
        self.proofs.push(proof);
        judgement
    }

    fn contradictions(&self, proof: &Proof) -> Vec<Reason> {
        let mut reasons = Vec::new();
        // Trying again until a test happens to pass proves nothing, under whichever commit.
        let has_same_files = |earlier: &&Proof| {
            proof.tree.is_some() && earlier.tree == proof.tree && earlier.checks == proof.checks
        };
        for fixed in &proof.judgement.fixed {
            let mut earlier = self.proofs.iter().filter(has_same_files);
            if earlier.any(|earlier| earlier.has_seen_fail(&fixed.test)) {
                let detail = "it passes now, but was unsteady or failed on the same files before";
                reasons.push(Reason::new(ReasonKind::Flaky, detail).about(&fixed.test));
            }
        }
        reasons
    }
}
