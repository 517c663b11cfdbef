//! Runs a finding's checks again on one commit, and records what they show.

use qarail_checks::Outcome;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_envelope::{Envelope, ReproductionStatus};
use qarail_proof::experiment::CheckRole;
use qarail_proof::{Judgement, Replay, Revision, Tally};
use qarail_store::event::{self, Event};
use qarail_store::now;
use qarail_tracker::TicketKey;

use super::Claim;
use super::commits::Commits;
use crate::check_run::PlannedCheck;
use crate::checks::{self, Cited};
use crate::workspace::Workspace;
use crate::{Progress, Requester, mixed, replay};

/// An envelope, and the checks that show its defect.
#[derive(Debug)]
pub struct Finding {
    envelope: Envelope,
    checks: Vec<Cited>,
}

/// A replay that is on the record.
#[derive(Debug)]
pub struct Replayed {
    /// What the checks showed.
    pub replay: Replay,
    /// The key of the finding's ticket, if it has been filed.
    pub ticket: Option<TicketKey>,
    /// The verdict on the code as that ticket's fix, or why there is none. Code that cannot be a fix
    /// is not judged.
    pub judgement: Option<Result<Judgement, ToolError>>,
    /// What limits the worth of the replay.
    pub warnings: Vec<String>,
}

impl Finding {
    /// The finding `id`, with its checks or those that have replaced them. It may have none.
    pub async fn read(context: &Context, id: &str) -> Result<Self, ToolError> {
        let mut finding = Self::with_checks(context, id, Vec::new()).await?;
        if let Some(key) = finding.ticket_key() {
            finding.checks = checks::replacement(context, &key).await?;
        }
        if finding.checks.is_empty() {
            finding.checks = checks::cited_by(context, &finding.envelope).await?;
        }
        Ok(finding)
    }

    pub(super) async fn with_checks(
        context: &Context,
        id: &str,
        checks: Vec<Cited>,
    ) -> Result<Self, ToolError> {
        let envelope = context.store().read().await?.envelope(id).await?;
        Ok(Self { envelope: envelope.ok_or_else(|| no_envelope(id))?, checks })
    }

    /// Whether there is anything to replay.
    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    fn ticket_key(&self) -> Option<TicketKey> {
        self.envelope.filing.key.as_ref()?.parse().ok()
    }

    /// Runs each check `runs` times on the head of `branch`, or else of what is checked out. If that
    /// may be the fix of the finding's ticket, it is then judged as one.
    pub async fn replay(
        &self,
        call: &Call,
        branch: Option<&str>,
        runs: u32,
        progress: Progress<'_>,
    ) -> Result<Replayed, ToolError> {
        let context = call.context();
        let branch = context.meant_branch(branch);
        let branch = branch.as_deref();
        let mut commits = None;
        let mut warnings = Vec::new();
        if context.is_external() {
            let warning = "the target is external: deployment not verified, and no state restored";
            warnings.push(warning.to_owned());
            if let Ok(repo) = context.repo() {
                commits = Commits::of(&repo, branch).await.ok();
            }
        } else {
            let repo = context.repo()?;
            let found = commits.insert(Commits::of(&repo, branch).await?);
            warnings.extend(found.uncommitted_work(context).await?);
        }

        let replay = self.run_and_record(call, commits.as_ref(), runs, progress).await?;
        let mut judgement = None;
        if replay.outcome() == Outcome::Passes
            && let Some(claim) = self.claim(context, commits.as_ref(), &replay).await?
        {
            judgement = Some(Box::pin(claim.judge(call, progress)).await);
        }
        Ok(Replayed { replay, ticket: self.ticket_key(), judgement, warnings })
    }

    /// A failure that was seen is recorded even if a later run ends in an error, and refutes the fix.
    pub(super) async fn run_and_record(
        &self,
        call: &Call,
        commits: Option<&Commits>,
        runs: u32,
        progress: Progress<'_>,
    ) -> Result<Replay, ToolError> {
        let context = call.context();
        let mut planned = Vec::new();
        for (uri, check) in &self.checks {
            planned.push(PlannedCheck::stored(uri.to_string(), check, CheckRole::Cited));
        }
        let mut tallies: Vec<Tally> = Vec::new();
        let mut is_baseline = commits.is_some_and(Commits::is_empty);
        let outcome = match commits {
            Some(commits) if !context.is_external() => {
                let workspace =
                    Workspace::open(&Requester::of(context), &commits.revisions()).await?;
                // With the new tests laid over it, the old code is the new if only tests have changed.
                let (mixed, _) = mixed::split_change(&workspace, &[]).await?;
                is_baseline = mixed.red == workspace.versions.head.files;
                replay::on_head(&workspace, &planned, runs, &mut tallies, progress).await
            }
            _ => replay::on_target(context, &planned, runs, &mut tallies).await,
        };
        if tallies.iter().all(|tally| tally.failures == 0)
            && let Err(error) = outcome
        {
            return Err(error.into());
        }
        tallies.retain(|tally| tally.runs > 0);

        let replay = Replay::builder()
            .at(now())
            .agent(call.agent().name().as_str())
            .maybe_revision(commits.map(|commits| revision(commits, is_baseline)))
            .is_external(context.is_external())
            .checks(call.redacted(&tallies)?)
            .build();
        record(call, &self.envelope.id, &replay).await?;
        if replay.outcome() != Outcome::Passes
            && let Some(claim) = self.claim(context, commits, &replay).await?
        {
            claim.refute(call, &replay).await?;
        }
        outcome?;
        Ok(replay)
    }

    /// The claim that `replay` bears on, if what it ran on may be the fix of an open ticket.
    async fn claim(
        &self,
        context: &Context,
        commits: Option<&Commits>,
        replay: &Replay,
    ) -> Result<Option<Claim>, ToolError> {
        let Some(key) = self.ticket_key() else { return Ok(None) };
        let may_be_fix = if replay.is_external {
            // A failure there is the red, unless it comes after a verdict.
            let proofs = context.store().read().await?.proofs(&key).await?;
            replay.outcome() == Outcome::Passes || proofs.last_accepted().is_some()
        } else {
            replay.revision.as_ref().is_some_and(|revision| !revision.is_baseline)
        };
        if !may_be_fix {
            return Ok(None);
        }
        if let Some(branch) = commits.and_then(|commits| commits.branch.as_deref())
            && !replay.is_external
            && context.store().binding(branch).await?.ticket.is_some_and(|bound| bound != key)
        {
            return Ok(None);
        }
        let ticket = context.tickets()?.get(&key).await?;
        if !ticket.status.is_open() {
            return Ok(None);
        }
        Ok(Some(Claim::new(context, Some(&ticket), commits.cloned()).await?))
    }
}

fn no_envelope(id: &str) -> ToolError {
    let message = format!("there is no envelope `{}` in this store", id.escape_debug());
    ToolError::new(Code::NotFound, message, "replay with the store that recorded the finding")
}

fn revision(commits: &Commits, is_baseline: bool) -> Revision {
    Revision::builder()
        .commit(commits.head.clone())
        .tree(&commits.tree)
        .maybe_branch(commits.branch.clone())
        .is_baseline(is_baseline)
        .build()
}

/// Stores `replay` with its envelope and in the ledger, in one transaction.
async fn record(call: &Call, envelope_id: &str, replay: &Replay) -> Result<(), ToolError> {
    let mut transaction = call.write().await?;
    // The envelope is read again, since it may have been filed while the checks ran.
    let envelope = transaction.envelope(envelope_id).await?;
    let mut envelope = envelope.ok_or_else(|| no_envelope(envelope_id))?;
    if !is_fix_before_filing(&envelope, replay) {
        update_reproduction(&mut envelope, replay);
    }
    transaction.update_envelope(&envelope).await?;
    transaction.add_replay(envelope_id, replay).await?;
    call.record_in(&mut transaction, ledger_event(&envelope, replay)).await?;
    Ok(transaction.commit().await?)
}

/// Whether `replay` may have passed only because a fix was tried before the finding was filed.
/// Marking the finding as not reproducible would then keep it from being filed at all.
fn is_fix_before_filing(envelope: &Envelope, replay: &Replay) -> bool {
    if replay.outcome() != Outcome::Passes || envelope.filing.key.is_some() {
        return false;
    }
    let was_tried_before = envelope.reproduction.status != ReproductionStatus::Unattempted;
    let ran_changed_code = !replay.is_external
        && replay.revision.as_ref().is_some_and(|revision| !revision.is_baseline);
    was_tried_before || ran_changed_code
}

fn update_reproduction(envelope: &mut Envelope, replay: &Replay) {
    let reproduction = &mut envelope.reproduction;
    reproduction.status = match replay.outcome() {
        Outcome::Fails => ReproductionStatus::Reproduced,
        Outcome::Flaky => ReproductionStatus::Flaky,
        Outcome::Passes => ReproductionStatus::NotReproducible,
    };
    reproduction.flake_rate = replay.flake_rate().try_into().unwrap_or_default();
    reproduction.verified_by = Some(replay.agent.clone());
    if let Some(revision) = &replay.revision {
        envelope.location.commit_sha = Some(revision.commit.to_string());
    }
}

fn ledger_event(envelope: &Envelope, replay: &Replay) -> Event {
    let revision = replay.revision.as_ref();
    Event::Replay(event::Replay {
        envelope_id: envelope.id.clone(),
        ticket: envelope.filing.key.clone(),
        outcome: replay.outcome(),
        runs: replay.runs(),
        flake_rate: replay.flake_rate(),
        commit: revision.map(|revision| revision.commit.to_string()),
        branch: revision.and_then(|revision| revision.branch.clone()),
        red: replay.is_red(),
        altered: Vec::new(),
    })
}
