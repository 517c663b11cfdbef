//! Whether a ticket is proven fixed. Every tool that calls a ticket fixed asks here.

use qarail_config::Mode;
use qarail_context::{Context, ToolError};
use qarail_policy::ProofStatus;
use qarail_policy::git::CommitId;
use qarail_policy::ticket::MoveTicket;
use qarail_proof::{Claim, Fix, NOT_VERIFIED, Replay, Subject};
use qarail_repo::{DefaultBranch, Repo};
use qarail_store::{Binding, Origin};
use qarail_tickets::{TrackerError, Written};
use qarail_tracker::{Status, Ticket, TicketKey};

use crate::checks;

/// A branch, and the commit that it is at.
#[derive(Debug, Clone, Copy)]
pub struct BranchHead<'a> {
    /// The branch's name.
    pub branch: &'a str,
    /// Its commit.
    pub head: &'a CommitId,
}

/// How far the commit `at` is proven to fix `ticket`.
pub async fn status_at(
    context: &Context,
    ticket: &Ticket,
    at: BranchHead<'_>,
    default_branch: &str,
) -> Result<ProofStatus, ToolError> {
    let Some(replays) = replays(context, ticket).await? else { return Ok(ProofStatus::NoCheck) };
    let BranchHead { branch, head } = at;
    let at = if context.mode() == Mode::External {
        // What is deployed is not known, but a commit that was added to a pull request needs a
        // replay of its own.
        match context.store().binding(branch).await?.proposal {
            Some(proposed) if proposed.head != *head => At::Target(Some(head)),
            _ => At::Target(None),
        }
    } else {
        At::Head(branch, head)
    };
    Ok(judge(context, &ticket.key.to_string(), &replays, at, default_branch))
}

/// How far `ticket` is proven fixed, on its branch or else on the default branch.
async fn best_status(context: &Context, ticket: &Ticket) -> Result<ProofStatus, ToolError> {
    let Some(replays) = replays(context, ticket).await? else { return Ok(ProofStatus::NoCheck) };
    let key = ticket.key.to_string();
    if context.mode() == Mode::External {
        return Ok(judge(context, &key, &replays, At::Target(None), ""));
    }
    let repo = context.repo()?;
    let default_branch = repo.known_default_branch()?;
    let mut likeliest = None;
    for (branch, head) in heads(context, &repo, &default_branch, &ticket.key).await? {
        let status = judge(context, &key, &replays, At::Head(&branch, &head), &default_branch.name);
        if matches!(status, ProofStatus::Proven(_)) {
            return Ok(status);
        }
        likeliest.get_or_insert(status);
    }
    Ok(likeliest.unwrap_or_default())
}

/// The text of the proof, or the notice that the fix is not verified.
pub fn statement(status: &ProofStatus) -> &str {
    match status {
        ProofStatus::Proven(proof) => proof,
        _ => NOT_VERIFIED,
    }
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
        proof_status = match tickets.get(key).await {
            // A dry run's key may be a placeholder.
            Err(TrackerError::NotFound(_)) if tickets.is_dry_run() => ProofStatus::NoCheck,
            ticket => best_status(context, &ticket?).await?,
        };
        comment = format!("{comment}\n\n{}", statement(&proof_status)).trim_start().to_owned();
    }
    let permit = agent.permit(MoveTicket::new(status, proof_status))?;
    Ok(tickets.transition(origin, permit, key, &comment).await?)
}

/// The replays of the ticket's finding, or `None` if it cites no check that this store has.
async fn replays(context: &Context, ticket: &Ticket) -> Result<Option<Vec<Replay>>, ToolError> {
    let Some(id) = &ticket.envelope_id else { return Ok(None) };
    let Some(envelope) = context.store().read().await?.envelope(id).await? else { return Ok(None) };
    if checks::cited_by(context, &envelope).await?.is_empty() {
        return Ok(None);
    }
    Ok(Some(context.store().read().await?.replays(id).await?))
}

/// Where a fix is claimed to be.
#[derive(Debug, Clone, Copy)]
pub enum At<'a> {
    /// At this commit of this branch.
    Head(&'a str, &'a CommitId),
    /// On an external target, last replayed with this commit checked out if one is given.
    Target(Option<&'a CommitId>),
}

/// How far `replays` prove the ticket `key` fixed.
pub fn judge(
    context: &Context,
    key: &str,
    replays: &[Replay],
    at: At<'_>,
    default_branch: &str,
) -> ProofStatus {
    let (branch, fix) = match at {
        At::Head(branch, head) => (Some(branch), Fix::InCommit(head)),
        At::Target(checked_out) => (None, Fix::OnTarget { checked_out }),
    };
    let claim = Claim { fix, flake_runs: context.config().thresholds.flake_runs };
    let judged = claim.prove(replays);
    Subject::builder()
        .ticket(key)
        .maybe_branch(branch)
        .default_branch(default_branch)
        .build()
        .proof_status(judged)
}

/// The heads at which the ticket `key` may be proven, the likeliest first.
async fn heads(
    context: &Context,
    repo: &Repo,
    default_branch: &DefaultBranch,
    key: &TicketKey,
) -> Result<Vec<(String, CommitId)>, ToolError> {
    let bindings = context.store().read().await?.records::<Binding>().await?;
    let mut bound: Vec<_> =
        bindings.values().filter(|binding| binding.ticket.as_ref() == Some(key)).collect();
    // Once there is a pull request, no other branch speaks for the ticket.
    if bound.iter().any(|binding| binding.proposal.is_some()) {
        bound.retain(|binding| binding.proposal.is_some());
    }
    let current = repo.head()?.branch;
    let mut branches: Vec<_> = bound.iter().map(|binding| binding.branch.clone()).collect();
    if bound.iter().all(|binding| binding.proposal.is_none()) {
        branches.extend(current.clone());
    }
    branches.sort_by_key(|branch| Some(branch) != current.as_ref());

    let mut heads = Vec::new();
    for branch in branches {
        for head in repo.newest(repo.tips(&branch)).await {
            if !repo.is_merged(&default_branch.tips, &head).await? {
                heads.push((branch.clone(), head));
            }
        }
    }
    let default_heads = repo.newest(default_branch.tips.clone()).await;
    heads.extend(default_heads.into_iter().map(|head| (default_branch.name.clone(), head)));
    Ok(heads)
}
