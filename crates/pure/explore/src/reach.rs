//! Getting each operation to succeed, in rounds, since each success opens others.

use std::hash::{DefaultHasher, Hash, Hasher};

use qarail_checks::{FRESH, Method};
use serde_json::Value;

use crate::addresses::Address;
use crate::draft::{Draft, SERIAL_LENGTH};
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::Explorer;
use crate::values::Fullness;
use crate::{Server, Stop, Writes, rails};

const ROUNDS: usize = 7;
const ATTEMPTS_PER_ROUND: usize = 3;
/// The rounds that make objects, before any is changed.
const BUILDING_ROUNDS: usize = 2;

impl<S: Server> Explorer<'_, S> {
    pub(crate) async fn reach(&mut self) -> Result<(), Stop> {
        if self.settings.writes != Writes::Nothing {
            self.survey().await?;
        }
        for round in 0..ROUNDS {
            for endpoint in self.endpoints {
                // Half of the budget is kept for looking for defects.
                if round > BUILDING_ROUNDS && self.requests > self.settings.requests / 2 {
                    return Ok(());
                }
                if rails::closed(endpoint, self.settings.writes).is_none() {
                    self.take_turn(endpoint, round).await?;
                }
            }
        }
        self.try_other_objects().await
    }

    /// Learns the addresses of what is there, before the explorer's own objects are preferred to it.
    async fn survey(&mut self) -> Result<(), Stop> {
        let is_parent = |endpoint: &Endpoint<'_>| {
            !self.directory.below(&format!("{}/{{}}", endpoint.shape)).is_empty()
        };
        let reads = self.endpoints.iter().filter(|it| {
            it.is(Method::Get) && (it.names_one() || it.placeholders.is_empty() || is_parent(it))
        });
        for endpoint in reads.collect::<Vec<_>>() {
            let Ok(Address { path, caller }) = self.address(endpoint, 0) else { continue };
            let mut draft = Draft { endpoint: endpoint.id, caller, path, ..Draft::default() };
            // Nothing has been made yet, so an own value is a guess.
            if draft.last_own().is_some() || self.requests > self.settings.requests / 10 {
                continue;
            }
            self.complete(&mut draft, Fullness::Least, 0);
            let reply = self.send(&draft).await?;
            if reply.is_success() {
                let entry = self.history.record(&draft, false);
                self.learn_from_success(&draft, entry, &reply).await?;
            }
        }
        Ok(())
    }

    async fn take_turn(&mut self, endpoint: &Endpoint<'_>, round: usize) -> Result<(), Stop> {
        let builds = endpoint.only_reads()
            || endpoint.purpose == Purpose::Create
            || (endpoint.is(Method::Put) && endpoint.names_one());
        let first_round = if builds { 0 } else { BUILDING_ROUNDS };
        if round < first_round {
            return Ok(());
        }
        if self.lessons(endpoint).win.is_some() {
            // By now a list has the explorer's objects in it, and a read can be of one of them.
            if endpoint.purpose == Purpose::Read && round == BUILDING_ROUNDS {
                self.attempt(endpoint, 0).await?;
            }
            return Ok(());
        }
        let first = (round - first_round) * (ATTEMPTS_PER_ROUND - 1);
        // The likeliest request comes first in each round, since more is known than in the last.
        for attempt in [0].into_iter().chain(first + 1..first + ATTEMPTS_PER_ROUND) {
            if self.attempt(endpoint, attempt).await? {
                return Ok(());
            }
        }
        if round == ROUNDS - 2 && self.try_every_address(endpoint).await? {
            return Ok(());
        }
        if round == ROUNDS - 1 && self.try_every_caller(endpoint).await? {
            return Ok(());
        }
        self.follow_up(endpoint, round.saturating_sub(BUILDING_ROUNDS + 1)).await
    }

    /// Some operations are for someone else, such as a reviewer or a visitor, and do not say so with a 403.
    async fn try_every_caller(&mut self, endpoint: &Endpoint<'_>) -> Result<bool, Stop> {
        let Some(nearest) = self.lessons(endpoint).nearest.clone() else { return Ok(false) };
        for caller in 0..self.callers.len() {
            if caller != nearest.caller
                && self.try_draft(Draft { caller, ..nearest.clone() }).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries `endpoint` at each address that is known, since only some objects may allow it.
    async fn try_every_address(&mut self, endpoint: &Endpoint<'_>) -> Result<bool, Stop> {
        let Some(last) = endpoint.placeholders.last() else { return Ok(false) };
        for address in self.addresses.of(&last.shape).to_vec() {
            let mut draft = Draft {
                endpoint: endpoint.id,
                caller: address.caller,
                path: address.path,
                ..Draft::default()
            };
            self.complete(&mut draft, Fullness::Least, 0);
            if self.try_draft(draft).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes one request for `endpoint`, and returns whether it worked.
    async fn attempt(&mut self, endpoint: &Endpoint<'_>, attempt: usize) -> Result<bool, Stop> {
        let address = match self.address(endpoint, attempt) {
            Ok(address) => address,
            Err(name) => {
                let why = format!("no reply has shown a value for `{name}`");
                self.lessons[endpoint.id].obstacle.get_or_insert(why);
                return Ok(false);
            }
        };
        let caller = self.lessons(endpoint).caller.unwrap_or(address.caller);
        let mut draft =
            Draft { endpoint: endpoint.id, caller, path: address.path, ..Draft::default() };
        let fullness = [
            Fullness::Least,
            Fullness::Described,
            Fullness::Linked,
            Fullness::Enabled,
            Fullness::Random,
            Fullness::Random,
        ];
        self.complete(&mut draft, fullness[attempt % fullness.len()], attempt);
        self.try_draft(draft).await
    }

    /// Sends `draft` unless it has been tried, as another caller if need be, and learns from the reply.
    pub(crate) async fn try_draft(&mut self, mut draft: Draft) -> Result<bool, Stop> {
        let endpoint = &self.endpoints[draft.endpoint];
        if let Some(reason) = self.refusal(&draft) {
            self.lessons[endpoint.id].obstacle.get_or_insert_with(|| reason.to_string());
            return Ok(false);
        }
        let is_refresh = self.lessons(endpoint).win.is_some();
        let digest = self.digest(&draft);
        if !self.lessons[endpoint.id].tried.insert(digest) && !is_refresh {
            return Ok(false);
        }
        let makes_last = endpoint.names_one()
            && draft.path.last().is_some_and(|last| self.is_unmade(&last.value));
        let builds = endpoint.only_reads() || endpoint.purpose == Purpose::Create || makes_last;
        if !builds {
            let Some(on_spare) = self.on_spare(&draft).await? else {
                let why = "what it changes could not be made a second time";
                self.lessons[endpoint.id].obstacle.get_or_insert_with(|| why.to_owned());
                return Ok(false);
            };
            draft = on_spare;
        }

        let usual = draft.caller;
        let mut reply = self.probe(&draft, None).await?;
        for caller in 0..self.callers.len() - 1 {
            if caller != usual && matches!(reply.status(), Some(401 | 403)) {
                draft.caller = caller;
                reply = self.probe(&draft, None).await?;
            }
        }
        let has_got_in = reply.status().is_some_and(|status| !matches!(status, 401 | 403 | 404));
        if draft.caller != usual && has_got_in {
            self.lessons[endpoint.id].caller = Some(draft.caller);
            if draft.path.is_empty() || draft.last_own().is_some() {
                self.privileged.insert(draft.caller);
            }
        }
        if !builds && (reply.is_success() || reply.is_crash()) {
            self.spoil();
        }
        if !reply.is_success() {
            self.learn_from_complaint(&draft, &reply);
            return Ok(false);
        }

        let entry = reply.entry.unwrap_or_else(|| self.history.record(&draft, false));
        self.lessons[endpoint.id].win = Some(entry);
        if builds {
            let made = self.learn_from_success(&draft, entry, &reply).await?;
            if !endpoint.only_reads() {
                self.make_variants(entry, made).await?;
            }
        }
        Ok(true)
    }

    pub(crate) fn is_unmade(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| text.contains(FRESH))
            && self.history.sources(value).is_empty()
    }

    /// Equal for two drafts that differ only in their new names.
    pub(crate) fn digest(&self, draft: &Draft) -> u64 {
        let plain = draft.with_texts(&|text| match text.split_once(FRESH) {
            Some((before, after)) if self.is_unmade(&text.into()) => {
                format!("{before}{}", after.get(SERIAL_LENGTH..).unwrap_or_default()).into()
            }
            _ => text.into(),
        });
        let mut hasher = DefaultHasher::new();
        format!("{plain:?}").hash(&mut hasher);
        hasher.finish()
    }

    /// Repeats each read and each creation under other objects than the one that it worked for.
    async fn try_other_objects(&mut self) -> Result<(), Stop> {
        let share =
            (self.settings.requests as usize / 20 / self.endpoints.len().max(1)).clamp(1, 8);
        for endpoint in self.endpoints {
            let Some(last) = endpoint.placeholders.last() else { continue };
            let Some(win) = self.lessons(endpoint).win else { continue };
            let is_read = endpoint.purpose == Purpose::Read;
            if !is_read && (endpoint.purpose != Purpose::Create || endpoint.names_one()) {
                continue;
            }
            let mut others = self.addresses.of(&last.shape).to_vec();
            others.retain(|address| {
                address.path != self.history.entry(win).draft.path && (is_read || address.is_own())
            });
            // What was there before the exploration has the most varied data.
            others.sort_by_key(|address| address.is_own());
            for address in others.into_iter().take(share) {
                let draft = Draft {
                    path: address.path,
                    caller: address.caller,
                    after: Vec::new(),
                    ..self.history.renewed(win)
                };
                self.probe(&draft, None).await?;
            }
        }
        Ok(())
    }
}
