//! Server errors, and which of them have the same cause.

use qarail_checks::{Expected, Response, Statuses, Step};

use crate::blame::{Blame, Oddity};
use crate::chain::Chain;
use crate::confirm::{Cause, Found, Suspicion};
use crate::draft::{Draft, Owner, texts_in};
use crate::endpoint::EndpointId;
use crate::explorer::{Explorer, Reply};
use crate::history::EntryId;
use crate::{Finding, Kind, Server, Stop};

/// The most failures of one operation that are replayed.
const MAX_REPLAYS: u32 = 8;

/// What is known of why a request failed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Crash {
    status: u16,
    /// The start of what the reply says, without the words that depend on the request.
    reply: String,
    blame: Option<Blame>,
    /// Whether its path names something that does not exist.
    has_missing_parent: bool,
}

impl Crash {
    pub(crate) fn field(&self) -> &str {
        self.blame.as_ref().map_or("", |blame| &blame.field)
    }

    fn oddity(&self) -> Option<Oddity> {
        self.blame.as_ref().map(|blame| blame.oddity)
    }

    /// Whether a `later` crash of the same operation is likely to have the same cause.
    fn explains(&self, later: &Self) -> bool {
        let is_alike = match (self.oddity(), later.oddity()) {
            (None, Some(Oddity::Missing)) | (Some(Oddity::Missing), None) => {
                self.has_missing_parent && later.has_missing_parent
            }
            // Where a plain request fails, an odd one shows nothing new.
            (None, _) => true,
            // Each reference is looked up, and each range is checked, by code of its own.
            (Some(Oddity::Unknown | Oddity::Missing | Oddity::Valid | Oddity::Negative), _) => {
                self.has_same_field(later)
            }
            (own, theirs) => {
                own == theirs || (self.has_same_field(later) && !self.field().is_empty())
            }
        };
        is_alike && self.has_same_reply(later)
    }

    /// Whether its change, having crashed `count` operations alike, is taken to hit code that they share.
    fn is_widespread(&self, count: usize) -> bool {
        match self.oddity() {
            // Each operation looks up its own objects.
            None | Some(Oddity::Missing | Oddity::Repeated) => false,
            // A framework or a database handles these.
            Some(Oddity::NoBoundary | Oddity::Malformed | Oddity::NulCharacter | Oddity::Long) => {
                count >= 3
            }
            Some(_) => count >= 6,
        }
    }

    fn has_same_field(&self, other: &Self) -> bool {
        let is_condition = |crash: &Self| crash.field().to_lowercase().starts_with("if-");
        self.field() == other.field()
            || (is_condition(self) && is_condition(other) && self.oddity() == other.oddity())
    }

    /// Some applications say what went wrong only to an administrator.
    fn has_same_reply(&self, other: &Self) -> bool {
        self.status == other.status
            && (self.reply == other.reply || self.reply.is_empty() || other.reply.is_empty())
    }

    /// Whether `other`, in another operation, came of the same change.
    fn has_same_change(&self, other: &Self) -> bool {
        let is_of_any_field = self.oddity() == Some(Oddity::NulCharacter);
        self.has_same_reply(other)
            && self.oddity() == other.oddity()
            && (is_of_any_field || self.has_same_field(other))
    }
}

impl<S: Server> Explorer<'_, S> {
    pub(crate) async fn suspect_crash(
        &mut self,
        draft: &Draft,
        reply: &Reply,
        blame: Option<&Blame>,
    ) -> Result<(), Stop> {
        let blame = blame.cloned().or_else(|| self.missing_in_path(draft));
        let crash = self.crash(draft, reply, blame);
        if self.lessons[draft.endpoint].is_spoiled
            || self.is_known_crash(draft.endpoint, &crash)
            || self.lessons[draft.endpoint].replays >= MAX_REPLAYS
        {
            return Ok(());
        }
        self.lessons[draft.endpoint].replays += 1;
        let mut suspicion = self.crash_suspicion(draft, reply, crash.clone());
        let Some(replay) = self.reproduce(&suspicion).await? else { return Ok(()) };

        // If it takes more requests before it than those that make its objects, they are to blame.
        let is_suspect = |id: &EntryId| {
            !suspicion.chain.before.contains_key(id) || self.history.entry(*id).blame.is_some()
        };
        let earlier = replay.chain.last.after.iter().copied().filter(is_suspect);
        if let Some(culprit) = earlier.min_by_key(|id| self.history.entry(*id).blame.is_none()) {
            self.blame_earlier(&mut suspicion, culprit);
            if self.is_known(Kind::ServerError, &suspicion.cause, draft.endpoint) {
                return Ok(());
            }
        } else if crash.blame.is_none() {
            let last = &replay.chain.last;
            let fields =
                last.body.iter().filter_map(|body| body.as_object()).flatten().chain(&last.query);
            let endpoint = &self.endpoints[draft.endpoint];
            let is_optional = |name: &String| {
                endpoint
                    .fields()
                    .iter()
                    .chain(&endpoint.query)
                    .any(|it| it.name == *name && !it.is_required)
            };
            // Shrinking has left the optional field that it takes.
            if let Some((name, value)) = fields.into_iter().find(|(name, _)| is_optional(name)) {
                let is_new = texts_in(value).into_iter().any(|text| self.is_unmade(&text.into()));
                let oddity = if is_new { Oddity::Unknown } else { Oddity::Valid };
                let blame = Blame { field: name.clone(), oddity, is_forbidden: false };
                let crash = Crash { blame: Some(blame), ..crash };
                if self.is_known_crash(draft.endpoint, &crash) {
                    return Ok(());
                }
                suspicion = self.crash_suspicion(draft, reply, crash);
            }
        }
        self.report(suspicion, replay);
        Ok(())
    }

    /// A `list` that all callers share has failed since `culprit`, and will go on failing. It cannot
    /// be made anew, so nothing is shrunk.
    pub(crate) async fn suspect_spoiled_list(
        &mut self,
        list: &Draft,
        reply: &Reply,
        culprit: EntryId,
    ) -> Result<(), Stop> {
        let draft = Draft { after: vec![culprit], ..list.clone() };
        let mut suspicion = self.crash_suspicion(&draft, reply, self.crash(list, reply, None));
        self.blame_earlier(&mut suspicion, culprit);
        self.confirm(suspicion).await
    }

    fn crash_suspicion(&self, draft: &Draft, reply: &Reply, crash: Crash) -> Suspicion {
        let status = reply.status().unwrap_or_default();
        let mut summary = outcome(status);
        if let Some(blame) = &crash.blame {
            summary += &format!(" when {}", blame.describe());
        }
        Suspicion {
            kind: Kind::ServerError,
            endpoint: draft.endpoint,
            summary,
            cause: Cause::Crash(crash),
            chain: Chain::new(&self.history, draft.clone(), self.history.next_id()),
            expect: vec![Expected::new(Statuses::NO_SERVER_ERROR)],
            status,
        }
    }

    fn blame_earlier(&self, suspicion: &mut Suspicion, culprit: EntryId) {
        let entry = self.history.entry(culprit);
        let writer = self.endpoints[entry.draft.endpoint].name();
        suspicion.summary = format!("{} after a `{writer}`", outcome(suspicion.status));
        if let Some(blame) = &entry.blame {
            suspicion.summary += &format!(" in which {}", blame.describe());
        }
        suspicion.cause = Cause::Named(format!("after {writer}"));
    }

    /// The blame for a request whose path ends in something that was only guessed.
    fn missing_in_path(&self, draft: &Draft) -> Option<Blame> {
        let endpoint = &self.endpoints[draft.endpoint];
        let (placeholder, last) = endpoint.placeholders.last().zip(draft.path.last())?;
        let knows_none = !placeholder.nouns.iter().any(|noun| self.things.has_noun(noun));
        let is_guess = last.value.is_number()
            && (last.owner == Owner::Explorer || (knows_none && last.owner == Owner::Others));
        let name = &placeholder.member.name;
        let may_make_it = endpoint.names_one() && endpoint.body.is_some() && name != "sha";
        if !is_guess && (may_make_it || !self.is_unmade(&last.value)) {
            return None;
        }
        Some(Blame { field: name.clone(), oddity: Oddity::Missing, is_forbidden: false })
    }

    /// Whether a finding explains `crash`. If so, the endpoint is noted as showing it too.
    fn is_known_crash(&mut self, id: EndpointId, crash: &Crash) -> bool {
        let Some(index) = self.finding_that_explains(id, crash) else { return false };
        let mut place = self.endpoints[id].name();
        let found = &mut self.found[index];
        if let (Some(blame), Cause::Crash(known)) = (&crash.blame, &found.cause)
            && known.blame.as_ref().is_none_or(|known| known.describe() != blame.describe())
        {
            place += &format!(" when {}", blame.describe());
        }
        found.also_in(place);
        true
    }

    fn finding_that_explains(&self, id: EndpointId, crash: &Crash) -> Option<usize> {
        let endpoint = &self.endpoints[id];
        let mut with_same_change = Vec::new();
        for (index, found) in self.found.iter().enumerate() {
            let Cause::Crash(known) = &found.cause else { continue };
            let other = &self.endpoints[found.endpoint];
            // The same operation on another kind of parent, such as a user's and a team's, shares its code.
            let is_twin = other.nouns == endpoint.nouns
                && other.names_one() == endpoint.names_one()
                && other.operation.method == endpoint.operation.method
                && known.oddity() == crash.oddity();
            let is_listed = found.endpoint == id || found.finding.also.contains(&endpoint.name());
            if (is_listed || is_twin) && known.explains(crash) {
                return Some(index);
            }
            if known.has_same_change(crash) {
                with_same_change.push(index);
            }
        }
        with_same_change.first().copied().filter(|_| crash.is_widespread(with_same_change.len()))
    }

    /// Makes one finding of a change that has crashed several operations alike.
    pub(crate) fn merge_widespread_crashes(&mut self) {
        let mut index = 0;
        while index < self.found.len() {
            index += 1;
            let Cause::Crash(crash) = self.found[index - 1].cause.clone() else { continue };
            let is_alike = |other: &Found| matches!(&other.cause, Cause::Crash(it) if crash.has_same_change(it));
            if crash.is_widespread(self.found.iter().filter(|other| is_alike(other)).count()) {
                let others: Vec<_> =
                    self.found.extract_if(index.., |other| is_alike(other)).collect();
                for Found { finding, .. } in others {
                    for endpoint in [finding.endpoint].into_iter().chain(finding.also) {
                        self.found[index - 1].also_in(endpoint);
                    }
                }
            }
        }
    }

    /// Reports the request after which the application has not answered again.
    pub(crate) fn report_death(&mut self, draft: &Draft, last_sent: Step) -> Stop {
        let endpoint = self.endpoints[draft.endpoint].name();
        let chain = Chain::new(&self.history, draft.clone(), self.history.next_id());
        if let Some(check) = self.check_of(&chain, &endpoint, &last_sent.expect) {
            let finding = Finding {
                kind: Kind::ServerError,
                endpoint: endpoint.clone(),
                summary: "the application stopped answering during this request, so it could not be replayed".to_owned(),
                also: Vec::new(),
                check,
                observed: Vec::new(),
                last_sent,
            };
            self.found.push(Found {
                endpoint: draft.endpoint,
                cause: Cause::Named(String::new()),
                finding,
            });
        }
        Stop::Failure(format!("the application stopped answering during `{endpoint}`"))
    }

    fn crash(&self, draft: &Draft, reply: &Reply, blame: Option<Blame>) -> Crash {
        let mut texts = texts_in(&reply.json);
        texts.retain(|text| !text.starts_with("http"));
        let text = if reply.json.is_null() { reply.text() } else { texts.join(" ") };
        let is_plain = |word: &&str| {
            (1..24).contains(&word.len()) && word.chars().all(|c| c.is_ascii_alphabetic())
        };
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(is_plain);
        Crash {
            status: reply.status().unwrap_or_default(),
            reply: words.take(6).collect::<Vec<_>>().join(" "),
            blame,
            has_missing_parent: draft.path.iter().any(|value| self.is_unmade(&value.value)),
        }
    }
}

fn outcome(status: u16) -> String {
    match status {
        Response::DROPPED => "it closes the connection with no answer".to_owned(),
        status => format!("it answers {status}"),
    }
}
