//! Cutting a chain down to the requests and fields that it takes to show its defect.

use serde_json::Value;

use crate::chain::Chain;
use crate::confirm::{Cause, Replay, Suspicion};
use crate::draft::{Draft, Part};
use crate::endpoint::Endpoint;
use crate::explorer::Explorer;
use crate::history::EntryId;
use crate::{Kind, Server, Stop};

/// The most fields that are dropped one by one, where dropping them all does not work.
const MAX_SINGLE_DROPS: usize = 10;
/// The most requests that are spent on shrinking one finding.
const MAX_SHRINKING: u32 = 120;

impl<S: Server> Explorer<'_, S> {
    /// `chain` without any field that it may do without.
    pub(crate) fn barest(&self, suspicion: &Suspicion, chain: &Chain) -> Chain {
        without(chain, &self.spare_fields(suspicion, chain)).completed(&self.history)
    }

    /// Drops from `best` the `optional` requests and the fields that it still fails without.
    pub(crate) async fn shrink(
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
        let bare = self.barest(suspicion, &best.chain);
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
