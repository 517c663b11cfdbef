//! Replaying what looks like a defect on new objects.

use qarail_checks::{Check, Expected, Observed, Saved, Step};

use crate::chain::Chain;
use crate::crashes::Crash;
use crate::endpoint::EndpointId;
use crate::explorer::Explorer;
use crate::history::EntryId;
use crate::{Answer, Finding, Kind, Server, Stop};

/// The most earlier writes that are taken into a chain when it does not fail without them.
const MAX_EARLIER_WRITES: usize = 24;

/// What looks like a defect.
#[derive(Debug)]
pub(crate) struct Suspicion {
    pub(crate) kind: Kind,
    /// The operation that is at fault, which need not be the one that shows it.
    pub(crate) endpoint: EndpointId,
    pub(crate) summary: String,
    pub(crate) cause: Cause,
    pub(crate) chain: Chain,
    /// What a right application answers to the chain's last request.
    pub(crate) expect: Vec<Expected>,
    /// The status that it answered instead, which a replay has to give too.
    pub(crate) status: u16,
}

/// What tells one finding from another of its kind.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cause {
    Crash(Crash),
    /// The same text is the same cause.
    Named(String),
}

#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) endpoint: EndpointId,
    pub(crate) cause: Cause,
    pub(crate) finding: Finding,
}

impl Found {
    pub(crate) fn also_in(&mut self, endpoint: String) {
        if endpoint != self.finding.endpoint && !self.finding.also.contains(&endpoint) {
            self.finding.also.push(endpoint);
        }
    }
}

/// A chain that has failed again.
#[derive(Debug)]
pub(crate) struct Replay {
    pub(crate) chain: Chain,
    check: Check,
    observed: Vec<Observed>,
    last_sent: Step,
}

impl<S: Server> Explorer<'_, S> {
    /// Whether `cause` has been found. If so, `endpoint` is noted as showing it too.
    pub(crate) fn is_known(&mut self, kind: Kind, cause: &Cause, endpoint: EndpointId) -> bool {
        let known =
            self.found.iter_mut().find(|found| found.finding.kind == kind && found.cause == *cause);
        let Some(known) = known else { return false };
        known.also_in(self.endpoints[endpoint].name());
        true
    }

    /// Reports `suspicion` if its cause is new and it can be made to happen again.
    pub(crate) async fn confirm(&mut self, suspicion: Suspicion) -> Result<(), Stop> {
        if !self.is_known(suspicion.kind, &suspicion.cause, suspicion.endpoint)
            && let Some(replay) = self.reproduce(&suspicion).await?
        {
            self.report(suspicion, replay);
        }
        Ok(())
    }

    pub(crate) fn report(&mut self, suspicion: Suspicion, replay: Replay) {
        let Suspicion { kind, endpoint, summary, cause, .. } = suspicion;
        let Replay { check, observed, last_sent, .. } = replay;
        let name = self.endpoints[endpoint].name();
        let finding =
            Finding { kind, endpoint: name, summary, also: Vec::new(), check, observed, last_sent };
        self.found.push(Found { endpoint, cause, finding });
    }

    /// The shortest chain that is found to show `suspicion` again.
    pub(crate) async fn reproduce(
        &mut self,
        suspicion: &Suspicion,
    ) -> Result<Option<Replay>, Stop> {
        // The barest chain mostly does, and is the cheapest for the application.
        let bare = self.barest(suspicion, &suspicion.chain);
        let is_same = bare == suspicion.chain;
        let mut best = self.replay(suspicion, bare).await?;
        if best.is_none() && !is_same {
            best = self.replay(suspicion, suspicion.chain.clone()).await?;
        }
        let mut optional = Vec::new();
        if suspicion.kind == Kind::ServerError && suspicion.chain.last.last_own().is_some() {
            optional.clone_from(&suspicion.chain.last.after);
        }
        if best.is_none() {
            optional = self.earlier_writes(&suspicion.chain);
            if !optional.is_empty() {
                let mut chain = suspicion.chain.clone();
                chain.last.after.extend(&optional);
                best = self.replay(suspicion, chain.completed(&self.history)).await?;
            }
        }
        let Some(mut best) = best else {
            self.noise.not_repeated += 1;
            return Ok(None);
        };
        // A finding that has been replayed is kept, even if the budget ends while it is shrunk.
        // The next request will then end the exploration.
        let _ = self.shrink(suspicion, &mut best, optional).await;
        Ok(Some(best))
    }

    /// The latest other writes to the objects that the chain makes, the innermost first.
    fn earlier_writes(&self, chain: &Chain) -> Vec<EntryId> {
        let mut writes = Vec::new();
        for (index, &maker) in chain.before.keys().enumerate().rev() {
            // The first object is mostly the parent of all that the exploration has made.
            if index == 0 && !writes.is_empty() {
                break;
            }
            let makers = [maker].into();
            let is_new = |id: &EntryId| !chain.before.contains_key(id) && !writes.contains(id);
            let on_it = self.history.writes_on(&makers, chain.end()).filter(is_new);
            let room = (MAX_EARLIER_WRITES - writes.len()).div_ceil(2);
            let latest: Vec<_> = on_it.take(room).collect();
            writes.extend(latest);
        }
        writes
    }

    /// Runs `chain` as a check, with new names, and returns that if it fails as `suspicion` says.
    pub(crate) async fn replay(
        &mut self,
        suspicion: &Suspicion,
        chain: Chain,
    ) -> Result<Option<Replay>, Stop> {
        // Shrinking may have dropped what made a request safe.
        if chain.before.values().chain([&chain.last]).any(|draft| self.refusal(draft).is_some()) {
            return Ok(None);
        }
        let title = self.endpoints[suspicion.endpoint].name();
        let Some(check) = self.check_of(&chain, &title, &suspicion.expect) else { return Ok(None) };
        let mut saved = Saved::with_fresh(self.random.u32(..));
        let mut observed = Vec::new();
        for step in &check.steps {
            let Ok(step) = saved.fill(step) else { return Ok(None) };
            let Answer::Response(response) = self.exchange(&step).await? else { return Ok(None) };
            let Ok(seen) = step.judge(&response) else { return Ok(None) };
            let has_failed = seen.violation_count > 0;
            observed.push(seen);
            if observed.len() == check.steps.len()
                && has_failed
                && response.status == suspicion.status
            {
                return Ok(Some(Replay { chain, check, observed, last_sent: step }));
            }
            if has_failed || saved.take(&step, &response).is_err() {
                break;
            }
        }
        Ok(None)
    }

    /// The findings, the gravest first.
    pub(crate) fn take_findings(&mut self) -> Vec<Finding> {
        self.merge_widespread_crashes();
        let mut findings: Vec<_> = self.found.drain(..).map(|found| found.finding).collect();
        findings.sort_by_key(|finding| (finding.kind, finding.check.steps.len()));
        findings
    }
}
