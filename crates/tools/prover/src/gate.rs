//! What a ticket's stored verdicts allow. Every tool that calls a ticket fixed asks here.

use std::collections::BTreeSet;

use qarail_checks::Outcome;
use qarail_context::{Context, ToolError};
use qarail_policy::ProofStatus;
use qarail_policy::git::{CommitId, RepoPath};
use qarail_policy::ticket::MoveTicket;
use qarail_proof::show::Format;
use qarail_proof::{Hosting, Judgement, Proof, Replay, TicketProofs, Verdict};
use qarail_repo::{Comparison, Repo};
use qarail_store::Origin;
use qarail_tickets::{TrackerError, Written};
use qarail_tracker::{Status, Ticket, TicketKey};

use crate::checks::Cited;
use crate::merged::remove_merged_worktrees;
use crate::ticket::bindings_of;
use crate::{checks, proof};

/// What a pull request or a ticket says in place of a verdict.
pub const NOT_VERIFIED: &str =
    "**Not verified:** no test or check has shown this to fail and then pass.";

/// Where the fix of a ticket stands.
#[derive(Debug, Clone)]
pub enum Standing {
    /// No verdict counts for it.
    NotJudged {
        /// Whether the ticket has checks or earlier verdicts, so that every agent needs one.
        needs_proof: bool,
        /// The branch that would have to be proven, where that is known.
        branch: Option<String>,
    },
    /// This is its verdict.
    Judged(Box<Proof>),
    /// What failed passes at this commit of the default branch.
    PassesOnDefaultBranch(String),
    /// It fails at this commit of the default branch, which may have the fix already.
    FailsOnDefaultBranch(String),
}

impl Standing {
    /// The verdict, if there is one.
    pub fn verdict(&self) -> Option<Verdict> {
        match self {
            Self::Judged(proof) => Some(proof.judgement.verdict),
            _ => None,
        }
    }

    /// What the policy needs to know of it, for the ticket `key`.
    pub fn status(&self, key: &TicketKey) -> ProofStatus {
        let call = |branch: Option<&String>| match branch {
            Some(branch) => format!("prove(ticket={key}, branch={branch})"),
            None => format!("prove(ticket={key})"),
        };
        let unproven = |why: &str, missing| ProofStatus::Unproven {
            reason: format!("`{key}` is not proven fixed: {why}"),
            missing,
        };
        match self {
            Self::NotJudged { needs_proof: false, branch } => {
                ProofStatus::NoCheck { missing: call(branch.as_ref()) }
            }
            Self::NotJudged { needs_proof: true, branch } => {
                unproven("its latest commit has no verdict", vec![call(branch.as_ref())])
            }
            Self::PassesOnDefaultBranch(_) => ProofStatus::SeenFixed,
            Self::FailsOnDefaultBranch(commit) => unproven(
                &format!(
                    "it fails at {commit} on the default branch, which has changed the fix's files"
                ),
                vec![format!("a fix on top of that commit, and {}", call(None))],
            ),
            Self::Judged(proof) => match proof.judgement.verdict {
                Verdict::Proven => ProofStatus::Proven,
                Verdict::Review if proof.lacks_only_deployment() => ProofStatus::SeenFixed,
                Verdict::Review => ProofStatus::Review { missing: call(None) },
                Verdict::NotProven => {
                    let mut missing = next_steps(&proof.judgement);
                    missing.push(call(proof.branch.as_ref()));
                    unproven(proof.judgement.headline().trim_end_matches('.'), missing)
                }
            },
        }
    }

    /// What a pull request or the ticket `key` says of it, in Markdown.
    pub fn markdown(&self, key: &TicketKey) -> String {
        match self {
            Self::Judged(proof) => verdict_markdown(&proof.judgement, key),
            Self::PassesOnDefaultBranch(commit) => {
                format!("**Passes on the default branch:** what failed before passes at {commit}.")
            }
            Self::NotJudged { .. } | Self::FailsOnDefaultBranch(_) => NOT_VERIFIED.to_owned(),
        }
    }
}

/// What would mend each of the reasons that make `judgement` `not_proven`.
pub fn next_steps(judgement: &Judgement) -> Vec<String> {
    let mut steps = Vec::new();
    for reason in &judgement.reasons {
        let step = format!("an answer to `{}`: {}", reason.kind, reason.next);
        if reason.kind.verdict() == Verdict::NotProven && !steps.contains(&step) {
            steps.push(step);
        }
    }
    steps
}

/// `judgement` on the ticket `key`, with the command that shows it again.
pub fn verdict_markdown(judgement: &Judgement, key: &TicketKey) -> String {
    let provenance = &judgement.provenance;
    let command = match provenance.application {
        Some(Hosting::External) => format!("qarail replay {key}"),
        _ => format!("qarail prove {}..{}", provenance.base, provenance.head),
    };
    format!("{}\nSee it again: `{command}`", judgement.display(Format::Markdown))
}

/// Where `head`, the commit of `branch` that is to be published, stands as the fix of `ticket`.
pub async fn standing_at(
    context: &Context,
    ticket: &Ticket,
    branch: &str,
    head: &CommitId,
) -> Result<Standing, ToolError> {
    let proofs = context.store().read().await?.proofs(&ticket.key).await?;
    match proofs.at(head.as_str()) {
        Some(proof) => Ok(Standing::Judged(Box::new(proof.clone()))),
        None => not_judged(context, ticket, &proofs, Some(branch.to_owned())).await,
    }
}

/// Where `ticket` stands, on its branch or on the default branch.
pub async fn standing(context: &Context, ticket: &Ticket) -> Result<Standing, ToolError> {
    let proofs = context.store().read().await?.proofs(&ticket.key).await?;
    let proof = deciding_proof(context, &ticket.key, &proofs).await?;
    if let Some(proof) = proof
        && proof.tree.is_none()
    {
        return Ok(Standing::Judged(Box::new(proof.clone())));
    }
    let Ok(repo) = context.repo() else { return not_judged(context, ticket, &proofs, None).await };

    let mut replays = Vec::new();
    if let Some(id) = &ticket.envelope_id {
        replays = context.store().read().await?.replays(id).await?;
    }
    let on_default = DefaultBranchReplay::latest(&repo, &replays).await;
    if let Some(seen) = &on_default
        && seen.replay.outcome() != Outcome::Passes
        && let Some(proof) = proof
        && seen.may_hold_fix(&repo, proof).await?
    {
        return Ok(Standing::FailsOnDefaultBranch(seen.commit.to_string()));
    }

    let standing = match proof {
        Some(proof) if proof.passes_after_merge => {
            Standing::PassesOnDefaultBranch(proof.judgement.provenance.head.clone())
        }
        Some(proof) if has_moved_on(&repo, proof).await => {
            not_judged(context, ticket, &proofs, proof.branch.clone()).await?
        }
        Some(proof) => Standing::Judged(Box::new(proof.clone())),
        None => not_judged(context, ticket, &proofs, None).await?,
    };
    if standing.verdict() != Some(Verdict::Proven)
        && let Some(seen) = on_default
        && seen.ran(&checks::of_finding(context, ticket).await?)
        && seen.shows_fix(&replays, &proofs, proof::runs(context.config()))
    {
        return Ok(Standing::PassesOnDefaultBranch(seen.commit.to_string()));
    }
    Ok(standing)
}

/// Moves the ticket `key` as the context's agent. A move that calls it fixed needs proof, and its
/// comment says what proof there is. Returns `None` in a dry run.
pub async fn move_ticket(
    context: &Context,
    origin: &Origin,
    key: &TicketKey,
    status: Status,
    comment: &str,
) -> Result<Option<Written>, ToolError> {
    let agent = context.agent();
    let tickets = context.tickets()?;
    MoveTicket::may_reach(agent, status)?;
    let mut proof_status = ProofStatus::Unknown;
    let mut comment = comment.to_owned();
    if status.is_fixed() {
        let standing = match tickets.get(key).await {
            // A dry run's key may be a placeholder.
            Err(TrackerError::NotFound(_)) if tickets.is_dry_run() => {
                Standing::NotJudged { needs_proof: false, branch: None }
            }
            ticket => standing(context, &ticket?).await?,
        };
        proof_status = standing.status(key);
        // The verdict comes first, where nothing in the agent's text can hide it.
        comment = format!("{}\n\n{comment}", standing.markdown(key)).trim_end().to_owned();
    }
    let permit = agent.permit(MoveTicket::new(status, proof_status))?;
    let written = tickets.transition(origin, permit, key, &comment).await?;
    if status.is_fixed() && written.is_some() {
        remove_merged_worktrees(context).await;
    }
    Ok(written)
}

async fn not_judged(
    context: &Context,
    ticket: &Ticket,
    proofs: &TicketProofs,
    branch: Option<String>,
) -> Result<Standing, ToolError> {
    let needs_proof = !proofs.proofs.is_empty()
        || !checks::of_finding(context, ticket).await?.is_empty()
        || checks::are_elsewhere(context, ticket).await?;
    Ok(Standing::NotJudged { needs_proof, branch })
}

/// The latest proof. Once there is a pull request, no other branch speaks for the ticket.
async fn deciding_proof<'p>(
    context: &Context,
    key: &TicketKey,
    proofs: &'p TicketProofs,
) -> Result<Option<&'p Proof>, ToolError> {
    let mut proposed = Vec::new();
    for binding in bindings_of(context, key).await? {
        if binding.proposal.is_some() {
            proposed.push(binding.branch);
        }
    }
    Ok(proofs.proofs.iter().rfind(|proof| {
        let is_proposed = proof.branch.as_ref().is_some_and(|branch| proposed.contains(branch));
        proposed.is_empty() || is_proposed || proof.is_after_merge || proof.tree.is_none()
    }))
}

/// Whether the branch of `proof` has another head by now. One that is gone has not moved.
async fn has_moved_on(repo: &Repo, proof: &Proof) -> bool {
    let Some(branch) = &proof.branch else { return false };
    let tips = repo.newest(repo.tips(branch)).await;
    !proof.is_after_merge && tips.iter().any(|tip| tip.as_str() != proof.judgement.provenance.head)
}

/// A replay of a commit that the default branch has.
struct DefaultBranchReplay<'r> {
    replay: &'r Replay,
    commit: &'r CommitId,
    tree: &'r str,
    /// Whether the default branch has got no further than that commit.
    is_at_tip: bool,
}

impl<'r> DefaultBranchReplay<'r> {
    async fn latest(repo: &Repo, replays: &'r [Replay]) -> Option<Self> {
        let tips = repo.newest(repo.known_default_branch().ok()?.tips).await;
        for replay in replays.iter().rev().filter(|replay| !replay.is_external) {
            let Some(revision) = &replay.revision else { continue };
            let commit = &revision.commit;
            if repo.has_reached(&tips, commit).await {
                return Some(Self {
                    replay,
                    commit,
                    tree: &revision.tree,
                    is_at_tip: tips.contains(commit),
                });
            }
        }
        None
    }

    /// Whether it ran just these `checks`. Checks that an agent put in their place do not count here.
    fn ran(&self, checks: &[Cited]) -> bool {
        uris(self.replay).eq(checks.iter().map(|(uri, _)| uri.to_string()))
    }

    /// Whether it passed where the checks are known to have failed every time on other files.
    fn shows_fix(&self, replays: &[Replay], proofs: &TicketProofs, runs: u32) -> bool {
        let mut has_failed =
            proofs.last_accepted().is_some_and(|proof| uris(self.replay).eq(proof.checks.clone()));
        for earlier in replays {
            if earlier.is_external || !uris(earlier).eq(uris(self.replay)) {
                continue;
            }
            let is_same_code =
                earlier.revision.as_ref().is_some_and(|revision| revision.tree == self.tree);
            if is_same_code && earlier.outcome() != Outcome::Passes {
                return false;
            }
            has_failed |=
                earlier.is_red() && earlier.outcome() == Outcome::Fails && earlier.runs() >= runs;
        }
        has_failed && self.is_at_tip && self.replay.runs() >= runs
    }

    /// Whether its commit may hold the fix that `proof` judged. A squash cannot always be recognised,
    /// but it always changes the fix's files.
    async fn may_hold_fix(&self, repo: &Repo, proof: &Proof) -> Result<bool, ToolError> {
        if proof.is_after_merge {
            return Ok(self.replay.at > proof.at);
        }
        let provenance = &proof.judgement.provenance;
        let base = repo.revision(&provenance.base)?;
        if !repo.has_reached(std::slice::from_ref(self.commit), &base).await {
            return Ok(false);
        }
        // The fix's commit may be gone with its branch.
        let Ok(head) = repo.revision(&provenance.head) else { return Ok(true) };
        let of_fix = changed_paths(repo, &base, &head).await?;
        Ok(!changed_paths(repo, &base, self.commit).await?.is_disjoint(&of_fix))
    }
}

fn uris(replay: &Replay) -> impl Iterator<Item = String> {
    replay.checks.iter().map(|check| check.uri.clone())
}

async fn changed_paths(
    repo: &Repo,
    old: &CommitId,
    new: &CommitId,
) -> Result<BTreeSet<RepoPath>, ToolError> {
    let deltas = repo.deltas(Comparison::Commits(old.clone(), new.clone())).await?;
    Ok(deltas.into_iter().map(|delta| delta.path).collect())
}
