//! Gathering the facts for the rule of red, then green. Every door to "fixed" comes through here.

use qarail_config::Mode;
use qarail_envelope::Envelope;
use qarail_fault::Code;
use qarail_policy::Standing;
use qarail_policy::git::CommitId;
use qarail_policy::ticket::MoveTicket;
use qarail_proof::{Claim, NOT_VERIFIED, Replay, StoredCheck, Subject};
use qarail_repo::{Repo, Trunk};
use qarail_store::{ArtifactUri, Origin, Source};
use qarail_tickets::{TrackerError, Written};
use qarail_tracker::{Status, Ticket, TicketKey};

use crate::checkout::{self, Binding};
use crate::{Context, ToolError};

/// The checks that `envelope` cites. What an agent uploaded is never one, whatever it holds.
pub async fn cited_checks(
    context: &Context,
    envelope: &Envelope,
) -> Result<Vec<(ArtifactUri, StoredCheck)>, ToolError> {
    let (mut checks, mut store) = (Vec::new(), context.store().read().await?);
    for uri in envelope.evidence.iter().filter_map(|evidence| evidence.uri.as_str().parse().ok()) {
        if checks.iter().all(|(other, _)| *other != uri)
            && let Some(artifact) = store.artifact(&uri).await?
            && artifact.source == Source::Check
        {
            let check = serde_json::from_slice(&artifact.content).map_err(|cause| {
                let message = format!("`{uri}` cannot be read: {cause}");
                ToolError::new(Code::Unavailable, message, "upgrade qarail")
            })?;
            checks.push((uri, check));
        }
    }
    Ok(checks)
}

/// How far `head`, the commit of `branch`, is proven to fix `ticket`.
pub async fn standing_at(
    context: &Context,
    ticket: &Ticket,
    (branch, head): (&str, &CommitId),
    trunk: &str,
) -> Result<Standing, ToolError> {
    let Some(replays) = replays(context, ticket).await? else { return Ok(Standing::NoCheck) };
    let key = ticket.key.to_string();
    if context.mode() != Mode::External {
        return Ok(judge(context, &key, &replays, At::Head(branch, head), trunk));
    }
    // What is deployed is not known, but a commit after the pull request's needs a replay of its own.
    let proposed = Binding::load(context, branch).await?.proposal;
    let checked_out = proposed.filter(|proposed| proposed.head != *head).map(|_| head);
    Ok(judge(context, &key, &replays, At::Target(checked_out), trunk))
}

/// How far `ticket` is proven fixed, on its branch or else on the default branch.
pub async fn standing(context: &Context, ticket: &Ticket) -> Result<Standing, ToolError> {
    let Some(replays) = replays(context, ticket).await? else { return Ok(Standing::NoCheck) };
    if context.mode() == Mode::External {
        return Ok(judge(context, &ticket.key.to_string(), &replays, At::Target(None), ""));
    }
    let repo = checkout::repo(context)?;
    let trunk = repo.known_trunk()?;
    let heads = heads(context, &repo, &trunk, &ticket.key).await?;
    let judged = heads.iter().map(|(branch, head)| {
        judge(context, &ticket.key.to_string(), &replays, At::Head(branch, head), &trunk.name)
    });
    Ok(judged.min_by_key(|it| !matches!(it, Standing::Proven(_))).unwrap_or_default())
}

/// What a pull request or a ticket says of a `standing`.
pub fn statement(standing: &Standing) -> &str {
    match standing {
        Standing::Proven(proof) => proof,
        _ => NOT_VERIFIED,
    }
}

/// Moves the ticket `key` as the context's agent. A move that calls it fixed needs proof, and says
/// what there is. `None` in a dry run.
pub async fn move_ticket(
    context: &Context,
    origin: &Origin,
    (key, status): (&TicketKey, Status),
    comment: &str,
) -> Result<Option<Written>, ToolError> {
    let (agent, tickets) = (context.agent(), context.tickets()?);
    MoveTicket::may_reach(agent, status)?;
    let (mut standing, mut comment) = (Standing::Unknown, comment.to_owned());
    if status.is_fixed() {
        standing = match tickets.get(key).await {
            // A rehearsal's key may be a placeholder.
            Err(TrackerError::NotFound(_)) if tickets.is_dry_run() => Standing::NoCheck,
            ticket => self::standing(context, &ticket?).await?,
        };
        comment = format!("{comment}\n\n{}", statement(&standing)).trim_start().to_owned();
    }
    let permit = agent.permit(MoveTicket::new(status, standing))?;
    Ok(tickets.transition(origin, permit, key, &comment).await?)
}

/// The replays of the ticket's finding, or `None` if it cites no check that this store has.
async fn replays(context: &Context, ticket: &Ticket) -> Result<Option<Vec<Replay>>, ToolError> {
    let Some(id) = &ticket.envelope_id else { return Ok(None) };
    let Some(envelope) = context.store().read().await?.envelope(id).await? else { return Ok(None) };
    if cited_checks(context, &envelope).await?.is_empty() {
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
    trunk: &str,
) -> Standing {
    let (branch, head, checked_out) = match at {
        At::Head(branch, head) => (Some(branch), Some(head), None),
        At::Target(checked_out) => (None, None, checked_out),
    };
    let claim = Claim::builder().maybe_head(head).maybe_checked_out(checked_out);
    let judged = claim.flake_runs(context.config().thresholds.flake_runs).build().prove(replays);
    Subject::builder().ticket(key).maybe_branch(branch).trunk(trunk).build().standing(judged)
}

/// The heads at which the ticket `key` may be proven, the likeliest first.
async fn heads(
    context: &Context,
    repo: &Repo,
    trunk: &Trunk,
    key: &TicketKey,
) -> Result<Vec<(String, CommitId)>, ToolError> {
    let bindings = context.store().read().await?.records::<Binding>().await?;
    let mut bound: Vec<_> =
        bindings.values().filter(|it| it.ticket.as_ref() == Some(key)).collect();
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
            if !repo.is_merged(&trunk.tips, &head).await? {
                heads.push((branch.clone(), head));
            }
        }
    }
    let trunk_heads = repo.newest(trunk.tips.clone()).await;
    heads.extend(trunk_heads.into_iter().map(|head| (trunk.name.clone(), head)));
    Ok(heads)
}
