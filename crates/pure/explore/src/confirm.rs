//! Replaying what looks like a defect on new objects, and shrinking it.

use qarail_checks::{Check, Expected, Observed, Saved, Step};
use serde_json::Value;

use crate::chain::Chain;
use crate::crashes::Crash;
use crate::draft::{Draft, Part};
use crate::endpoint::{Endpoint, EndpointId};
use crate::explorer::Explorer;
use crate::history::EntryId;
use crate::{Answer, Finding, Kind, Server, Stop};

/// The most earlier writes that are taken into a chain when it does not fail without them.
const MAX_EARLIER_WRITES: usize = 24;
/// The most fields that are dropped one by one, where dropping them all does not work.
const MAX_SINGLE_DROPS: usize = 10;
/// The most requests that are spent on shrinking one finding.
const MAX_SHRINKING: u32 = 120;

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
        let spare_fields = self.spare_fields(suspicion, &suspicion.chain);
        let mut best = None;
        // The barest chain mostly does, and is the cheapest for the application.
        if !spare_fields.is_empty() {
            let bare = without(&suspicion.chain, &spare_fields).completed(&self.history);
            best = self.replay(suspicion, bare).await?;
        }
        if best.is_none() {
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

    async fn shrink(
        &mut self,
        suspicion: &Suspicion,
        best: &mut Replay,
        mut optional: Vec<EntryId>,
    ) -> Result<(), Stop> {
        let last_request = self.requests + MAX_SHRINKING;
        let needs_history = !optional.is_empty();
        // Earlier writes are dropped in ever smaller groups. The odd ones go first, so that one is
        // blamed only if a plain one does not do.
        optional.sort_by_key(|id| self.history.entry(*id).blame.is_none());
        let mut size = optional.len().div_ceil(2);
        while size > 0 {
            for group in optional.clone().chunks(size) {
                let mut chain = best.chain.clone();
                chain.last.after.retain(|id| !group.contains(id));
                if self.requests < last_request && self.improve(suspicion, best, chain).await? {
                    optional.retain(|id| !group.contains(id));
                }
            }
            size = if size == 1 { 0 } else { size.div_ceil(2) };
        }

        let spare_fields = self.spare_fields(suspicion, &best.chain);
        let bare = without(&best.chain, &spare_fields);
        if spare_fields.is_empty() || (needs_history && self.improve(suspicion, best, bare).await?)
        {
            return Ok(());
        }
        // What a request of the chain needs is mostly one field, so the others go together.
        let (of_last, of_earlier): (Vec<_>, Vec<_>) =
            spare_fields.into_iter().partition(|field| field.entry.is_none());
        let mut groups: Vec<_> = of_earlier
            .chunk_by(|a, b| a.entry == b.entry)
            .filter(|_| best.chain.before.len() > 1 || !of_last.is_empty())
            .collect();
        // Without a field that refers to another object, the request that made that goes too.
        groups.extend(of_earlier.chunks(1).filter(|group| group[0].refers));
        groups.extend(of_last.chunks(1).take(MAX_SINGLE_DROPS));
        for group in groups {
            if self.requests < last_request {
                self.improve(suspicion, best, without(&best.chain, group)).await?;
            }
        }
        Ok(())
    }

    /// Takes `chain` as the best if it fails in the same way.
    async fn improve(
        &mut self,
        suspicion: &Suspicion,
        best: &mut Replay,
        chain: Chain,
    ) -> Result<bool, Stop> {
        let chain = chain.completed(&self.history);
        if chain == best.chain {
            return Ok(true);
        }
        let Some(replay) = self.replay(suspicion, chain).await? else {
            return Ok(false);
        };
        *best = replay;
        Ok(true)
    }

    /// The optional fields of `chain`, other than the one that is blamed and those that name an object.
    fn spare_fields(&self, suspicion: &Suspicion, chain: &Chain) -> Vec<SpareField> {
        let blamed = match (&suspicion.cause, suspicion.kind) {
            (Cause::Crash(crash), _) => crash.field().split('.').next().unwrap_or_default(),
            // The silent kinds are shown by the very fields that would be dropped.
            (_, Kind::State | Kind::Access | Kind::AcceptsInvalid) => return Vec::new(),
            _ => "",
        };
        let drafts: Vec<_> = chain
            .before
            .iter()
            .map(|(id, draft)| (Some(*id), draft))
            .chain([(None, &chain.last)])
            .collect();
        let in_paths: Vec<_> =
            drafts.iter().flat_map(|(_, draft)| &draft.path).map(|value| &value.value).collect();
        let mut fields = Vec::new();
        for (entry, draft) in drafts {
            let is_odd = entry.is_some_and(|id| self.history.entry(id).blame.is_some());
            for (part, name, value) in optional_fields(&self.endpoints[draft.endpoint], draft) {
                if !is_odd && !in_paths.contains(&value) && (entry.is_some() || name != blamed) {
                    let refers =
                        self.history.sources(value).iter().any(|source| Some(*source) != entry);
                    fields.push(SpareField { entry, part, name: name.clone(), refers });
                }
            }
        }
        fields
    }

    /// Runs `chain` as a check, with new names, and returns that if it fails as `suspicion` says.
    async fn replay(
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

/// A field that a chain may do without.
#[derive(Debug)]
struct SpareField {
    /// The request that has it, or `None` for the last.
    entry: Option<EntryId>,
    part: Part,
    name: String,
    /// Whether it names an object that another request made.
    refers: bool,
}

fn without(chain: &Chain, fields: &[SpareField]) -> Chain {
    let mut chain = chain.clone();
    for SpareField { entry, part, name, .. } in fields {
        let draft = match entry {
            Some(id) => chain.before.get_mut(id),
            None => Some(&mut chain.last),
        };
        if let Some(draft) = draft {
            draft.set(*part, std::slice::from_ref(name), None);
        }
    }
    chain
}

fn optional_fields<'a>(
    endpoint: &Endpoint<'_>,
    draft: &'a Draft,
) -> Vec<(Part, &'a String, &'a Value)> {
    let parts = [
        (Part::Query, Some(&draft.query), &endpoint.query[..]),
        (Part::Header, Some(&draft.headers), &endpoint.headers),
        (Part::Body, draft.body.as_ref().and_then(Value::as_object), endpoint.fields()),
    ];
    let mut fields = Vec::new();
    for (part, values, members) in parts {
        for (name, value) in values.into_iter().flatten() {
            if members.iter().any(|member| member.name == *name && !member.is_required) {
                fields.push((part, name, value));
            }
        }
    }
    fields
}
