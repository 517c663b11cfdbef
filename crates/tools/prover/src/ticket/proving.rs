//! Proves that a branch fixes a ticket, and records the verdict.

use qarail_checks::Outcome;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_proof::experiment::{CheckRole, ComparedCheck, Findings, Rules};
use qarail_proof::{
    ChangedManifests, ExternalRuns, Hosting, Judgement, Proof, Provenance, Reason, ReasonKind,
    Replay,
};
use qarail_repo::{DefaultBranch, Repo};
use qarail_store::event::{self, Event};
use qarail_store::{ArtifactUri, now};
use qarail_tracker::{Ticket, TicketKey};

use super::commits::{Commits, bindings_of, branch_of};
use super::replaying::Finding;
use crate::check_run::PlannedCheck;
use crate::checks::{self, Cited};
use crate::merged::remove_merged_worktrees;
use crate::proof::{self, TicketEvidence};
use crate::{Progress, ProofRequest, ProveError, Requester, marks};

/// The claim that one change fixes one ticket. Equal claims get the same experiment.
#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    ticket: Option<TicketKey>,
    envelope_id: Option<String>,
    /// An external target need not have a checkout.
    commits: Option<Commits>,
    /// If the head is the default branch's and the base is from before the fix: the names of the tests
    /// and checks that show the fix.
    after_merge: Option<Vec<String>>,
    checks: Vec<Cited>,
    /// The checks of the ticket's finding. Any that `checks` lacks has been replaced.
    own_checks: Vec<Cited>,
    /// Whether the finding is in another store, so that `own_checks` is not known.
    is_finding_elsewhere: bool,
    is_restricted: bool,
}

impl Claim {
    /// The claim that the arguments of `prove` make. Either of `ticket` and `branch` tells the other.
    pub async fn find(
        context: &Context,
        ticket: Option<&TicketKey>,
        branch: Option<&str>,
        replacement: &[ArtifactUri],
    ) -> Result<Self, ToolError> {
        let repo = match context.repo() {
            Err(_) if context.is_external() && branch.is_none() => None,
            repo => Some(repo?),
        };
        let mut commits = None;
        if let Some(repo) = &repo {
            let branch = choose_branch(context, repo, ticket, branch).await?;
            commits = Some(Commits::of(repo, branch.as_deref()).await?);
        }
        let ticket = match ticket_of(context, ticket, commits.as_ref()).await? {
            Some(key) => Some(context.tickets()?.get_for(context.agent(), &key).await?),
            None => None,
        };

        let mut claim = Self::new(context, ticket.as_ref(), commits).await?;
        if !replacement.is_empty() {
            claim.checks = checks::at(context, replacement).await?;
            if !claim.is_restricted {
                marks::refuse_restricted_checks(context, &claim.checks).await?;
            }
        }
        if let Some(repo) = &repo
            && !claim.is_on_external_target(context)
        {
            claim.reach_back(context, repo).await?;
        }
        Ok(claim)
    }

    pub(super) async fn new(
        context: &Context,
        ticket: Option<&Ticket>,
        commits: Option<Commits>,
    ) -> Result<Self, ToolError> {
        let mut claim = Self {
            ticket: None,
            envelope_id: None,
            commits,
            after_merge: None,
            checks: Vec::new(),
            own_checks: Vec::new(),
            is_finding_elsewhere: false,
            is_restricted: false,
        };
        if let Some(ticket) = ticket {
            claim.ticket = Some(ticket.key.clone());
            claim.envelope_id = ticket.envelope_id.clone();
            claim.checks = checks::of_ticket(context, ticket).await?;
            claim.own_checks = checks::of_finding(context, ticket).await?;
            claim.is_finding_elsewhere = checks::are_elsewhere(context, ticket).await?;
            claim.is_restricted = ticket.restricted;
        }
        Ok(claim)
    }

    /// A head that the default branch has is no change by itself. Its base is then a commit that is
    /// known to lack the fix.
    async fn reach_back(&mut self, context: &Context, repo: &Repo) -> Result<(), ToolError> {
        let Some(commits) = &mut self.commits else { return Ok(()) };
        if !commits.is_empty() {
            return Ok(());
        }
        let default_branch = repo.known_default_branch()?;
        let mut earlier = Vec::new();
        let mut tests = Vec::new();
        if let Some(key) = &self.ticket
            && commits.branch.as_ref() == Some(&default_branch.name)
        {
            let proofs = context.store().read().await?.proofs(key).await?;
            let uris: Vec<_> = self.checks.iter().map(|(uri, _)| uri.to_string()).collect();
            let accepted = proofs.last_accepted().filter(|proof| proof.checks == uris);
            // Checks that an agent chose count only once a person has merged the fix that came with them.
            let are_own_checks = self.checks == self.own_checks;
            if let Some(Proof { judgement, .. }) = accepted
                && (are_own_checks
                    || is_merged(repo, &default_branch, &judgement.provenance.head).await)
            {
                earlier.push(judgement.provenance.base.clone());
                tests.extend(judgement.fixed.iter().map(|fixed| fixed.test.clone()));
            }
            for (_, check) in &self.checks {
                if are_own_checks && check.outcome() != Outcome::Passes {
                    earlier.extend(check.conditions().commit.clone());
                    tests.push(check.title());
                }
            }
        }
        for commit in earlier {
            if let Ok(commit) = repo.revision(&commit)
                && let Ok(base) = repo.merge_base(&commit, &commits.head).await
                && base != commits.head
            {
                commits.base = base;
                self.after_merge = Some(tests);
                return Ok(());
            }
        }
        let branch = commits.branch.as_deref().unwrap_or("HEAD");
        Err(ToolError::new(
            Code::Conflict,
            format!(
                "`{branch}` has no commit that `{}` lacks, so there is no change to judge",
                default_branch.name
            ),
            "commit the fix on a branch, and give that as `branch` if it is not bound to the ticket",
        ))
    }

    /// Runs the experiment, and records its verdict.
    pub async fn prove(&self, call: &Call, progress: Progress<'_>) -> Result<Judgement, ToolError> {
        if self.is_on_external_target(call.context()) {
            let finding =
                Finding::with_checks(call.context(), self.finding_id()?, self.checks.clone());
            finding
                .await?
                .run_and_record(call, self.commits.as_ref(), proof::runs(call.config()), progress)
                .await?;
        }
        let judgement = self.judge(call, progress).await?;
        remove_merged_worktrees(call.context()).await;
        Ok(judgement)
    }

    /// As [`prove`](Self::prove), but an external target is judged by the replays that it has had.
    pub(super) async fn judge(
        &self,
        call: &Call,
        progress: Progress<'_>,
    ) -> Result<Judgement, ToolError> {
        let context = call.context();
        if self.is_restricted
            && let Some(commits) = &self.commits
        {
            marks::mark_work(call, commits.branch.as_deref(), &commits.head).await?;
        }
        let rules = Rules { runs: proof::runs(call.config()), needs_red: true };
        let mut evidence = TicketEvidence {
            checks: self.planned_checks(),
            replaced: Vec::new(),
            observed: Vec::new(),
        };
        for (uri, check) in self.own_checks.iter().filter(|own| !self.checks.contains(own)) {
            evidence.replaced.push(PlannedCheck::stored(uri.to_string(), check, CheckRole::Former));
        }
        if self.is_on_external_target(context) {
            let replays = context.store().read().await?.replays(self.finding_id()?).await?;
            evidence.observed = observed(&std::mem::take(&mut evidence.checks), &replays, rules);
        }

        let mut judgement = match &self.commits {
            Some(commits) if !commits.is_empty() => {
                let request = ProofRequest {
                    requester: Requester::of(context),
                    revisions: commits.revisions(),
                    ..ProofRequest::default()
                };
                let mut judgement =
                    Box::pin(proof::prove_with(request, evidence, progress)).await?;
                judgement.provenance.notes.extend(commits.uncommitted_work(context).await?);
                judgement
            }
            _ => {
                let findings = Findings::of_checks(&evidence.observed, rules);
                Judgement::new(
                    self.provenance(context),
                    findings,
                    &ChangedManifests::default(),
                    rules,
                )
                .map_err(ProveError::from)?
            }
        };
        if self.is_on_external_target(context) {
            let detail = "qarail cannot know which code the external target runs";
            judgement.add_reason(Reason::new(ReasonKind::DeploymentNotVerified, detail));
        }
        self.record(call, judgement).await
    }

    /// Records that `replay`, which failed, refutes the claim.
    pub(super) async fn refute(
        &self,
        call: &Call,
        replay: &Replay,
    ) -> Result<Judgement, ToolError> {
        let failing: Vec<_> = replay.checks.iter().filter(|tally| tally.failures > 0).collect();
        let mut provenance = self.provenance(call.context());
        provenance.suites.push("a replay".to_owned());
        self.record(call, Judgement::refuted(provenance, &failing, replay.runs())).await
    }

    fn is_on_external_target(&self, context: &Context) -> bool {
        context.is_external() && !self.checks.is_empty()
    }

    /// The red of an external target is an earlier replay, and replays are stored with a finding.
    fn finding_id(&self) -> Result<&str, ToolError> {
        self.envelope_id.as_deref().ok_or_else(|| {
            ToolError::new(
                Code::InvalidArgument,
                "on an external target a check needs a finding, and there is none",
                "cite its `uri` with `emit_envelope`, and file that with `create_issue`",
            )
        })
    }

    fn planned_checks(&self) -> Vec<PlannedCheck> {
        let mut planned = Vec::new();
        for cited in &self.checks {
            let (uri, check) = cited;
            // A finding may also cite a check that passed, to show what works.
            let is_control = check.outcome() == Outcome::Passes && self.own_checks.contains(cited);
            let role = if is_control { CheckRole::New } else { CheckRole::Cited };
            planned.push(PlannedCheck::stored(uri.to_string(), check, role));
        }
        planned
    }

    fn provenance(&self, context: &Context) -> Provenance {
        let mut provenance = Provenance::default();
        if let Some(Commits { base, head, .. }) = &self.commits {
            provenance.base = base.to_string();
            provenance.head = head.to_string();
        }
        if context.is_external() {
            provenance.application = Some(Hosting::External);
        }
        provenance
    }

    async fn record(&self, call: &Call, mut judgement: Judgement) -> Result<Judgement, ToolError> {
        for replaced in self.own_checks.iter().filter(|own| !self.checks.contains(own)) {
            let (uri, check) = replaced;
            let reason =
                Reason::new(ReasonKind::CheckReplaced, "the ticket's own check was replaced");
            judgement.add_reason(reason.about(&check.title()).with_message(&uri.to_string()));
        }
        if self.is_finding_elsewhere {
            let detail = "the ticket's finding is in another store, so its own checks were not run";
            judgement.add_reason(Reason::new(ReasonKind::CheckReplaced, detail));
        }
        let passes_after_merge =
            self.after_merge.as_ref().is_some_and(|tests| judgement.confirm_after_merge(tests));
        // Half a credential would not be recognised, so this comes before anything is cut.
        let mut judgement: Judgement = call.redacted(&judgement)?;
        judgement.fit_to_ticket();

        let uris: Vec<String> = self.checks.iter().map(|(uri, _)| uri.to_string()).collect();
        let branch = self.commits.as_ref().and_then(|commits| commits.branch.clone());
        let mut transaction = call.write().await?;
        if let Some(key) = &self.ticket {
            let mut tree = self.commits.as_ref().map(|commits| commits.tree.clone());
            if self.is_on_external_target(call.context()) {
                tree = None;
            }
            let mut proofs = transaction.proofs(key).await?;
            proofs.checks = if self.checks == self.own_checks { Vec::new() } else { uris.clone() };
            judgement = proofs.add(Proof {
                at: now(),
                agent: call.agent().name().to_string(),
                branch: branch.clone(),
                tree,
                checks: uris.clone(),
                is_after_merge: self.after_merge.is_some(),
                passes_after_merge,
                judgement,
            });
            transaction.put_proofs(key, &proofs).await?;
        }
        let mut reasons: Vec<_> = judgement.reasons.iter().map(|reason| reason.kind).collect();
        reasons.dedup();
        let entry = event::Proof {
            ticket: self.ticket.as_ref().map(ToString::to_string),
            branch,
            base: judgement.provenance.base.clone(),
            head: judgement.provenance.head.clone(),
            verdict: judgement.verdict,
            reasons,
            checks: uris,
        };
        call.record_in(&mut transaction, Event::Proof(entry)).await?;
        transaction.commit().await?;
        Ok(judgement)
    }
}

async fn is_merged(repo: &Repo, default_branch: &DefaultBranch, commit: &str) -> bool {
    let Ok(commit) = repo.revision(commit) else { return false };
    repo.is_merged(&default_branch.tips, &commit).await.unwrap_or(false)
}

/// The branch that was `asked` for; else the ticket's; else the default branch if the ticket's fix
/// was accepted, and so may be merged. With none, it is what is checked out.
async fn choose_branch(
    context: &Context,
    repo: &Repo,
    ticket: Option<&TicketKey>,
    asked: Option<&str>,
) -> Result<Option<String>, ToolError> {
    if let Some(branch) = asked {
        return Ok(Some(branch.to_owned()));
    }
    let Some(key) = ticket else { return Ok(context.meant_branch(None)) };
    let proofs = context.store().read().await?.proofs(key).await?;
    if proofs.last_accepted().is_some() && repo.has_remote() {
        // A person may have merged the fix. Offline, the branch is judged again.
        let _ = repo.fetch_default_branch().await;
    }
    let Ok(default_branch) = repo.known_default_branch() else { return Ok(None) };
    if let Some(branch) = branch_of(context, repo, &default_branch, key).await? {
        return Ok(Some(branch));
    }
    let Some(accepted) = proofs.last_accepted() else {
        // A ticket that has a branch is never judged by whatever else happens to be checked out.
        let bound = bindings_of(context, key)
            .await?
            .into_iter()
            .find(|binding| repo.tip(&binding.branch).is_ok());
        return Ok(match bound {
            Some(binding) if binding.start == repo.tip(&binding.branch).ok() => {
                Some(binding.branch)
            }
            Some(_) => Some(default_branch.name),
            None => context.meant_branch(None),
        });
    };
    let is_still_checked_out = accepted.branch.is_some() && accepted.branch == repo.head()?.branch;
    if is_still_checked_out
        && !repo.is_merged(&default_branch.tips, &repo.revision("HEAD")?).await?
    {
        return Ok(None);
    }
    Ok(Some(default_branch.name))
}

/// The ticket that was `asked` for, or else the one that the branch is bound to.
async fn ticket_of(
    context: &Context,
    asked: Option<&TicketKey>,
    commits: Option<&Commits>,
) -> Result<Option<TicketKey>, ToolError> {
    let Some(branch) = commits.and_then(|commits| commits.branch.as_deref()) else {
        return Ok(asked.cloned());
    };
    match (asked, context.store().binding(branch).await?.ticket) {
        (Some(asked), Some(bound)) if *asked != bound => Err(ToolError::new(
            Code::Conflict,
            format!("`{branch}` is bound to `{bound}`, not to `{asked}`"),
            "give the `branch` that holds this ticket's fix",
        )),
        (asked, bound) => Ok(asked.cloned().or(bound)),
    }
}

fn observed(checks: &[PlannedCheck], replays: &[Replay], rules: Rules) -> Vec<ComparedCheck> {
    let mut compared = Vec::new();
    for check in checks {
        let ExternalRuns { old, new } = ExternalRuns::of(&check.uri, replays, rules.runs);
        let requests = check.requests();
        compared.push(ComparedCheck {
            name: check.name.clone(),
            role: check.role,
            requests,
            old,
            new,
        });
    }
    compared
}
