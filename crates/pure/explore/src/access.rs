//! Repeating as a stranger, and with no login, what worked for the owner.
//!
//! A bare success proves nothing, since much is public by design. An object counts as private only
//! if the application itself keeps the stranger from it somewhere.

use std::collections::BTreeSet;

use qarail_checks::{Expected, Method, Statuses};
use serde_json::Value;

use crate::chain::Chain;
use crate::confirm::{Cause, Suspicion};
use crate::draft::{self, CallerId, Draft, serials_after};
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::{Explorer, Reply};
use crate::history::EntryId;
use crate::made::Made;
use crate::{Kind, Server, Stop, words};

/// Words for operations that are open to all, whatever a description says of its operations in general.
const OPEN: &[&str] = &[
    "doc", "health", "healthz", "info", "live", "login", "openapi", "ping", "ready", "signup",
    "status", "version",
];

/// Someone who should not get at the owner's objects.
struct Stranger {
    caller: CallerId,
    is_anonymous: bool,
    /// The requests that made the objects which the application keeps from them.
    kept_from: BTreeSet<EntryId>,
}

impl Stranger {
    fn describe(&self) -> &'static str {
        if self.is_anonymous { "a call with no login" } else { "another role" }
    }
}

impl<S: Server> Explorer<'_, S> {
    pub(crate) async fn check_access(&mut self) -> Result<(), Stop> {
        let anonymous = self.callers.len() - 1;
        let ordinary = |caller: &CallerId| !self.privileged.contains(caller);
        // The usual caller is a stranger to what the others made, and the next one to the rest.
        let mut callers: Vec<_> = (0..anonymous).filter(ordinary).take(2).collect();
        if anonymous > 0 {
            callers.push(anonymous);
        }
        for caller in callers {
            let mut stranger =
                Stranger { caller, is_anonymous: caller == anonymous, kept_from: BTreeSet::new() };
            self.find_what_is_kept_from(&mut stranger).await?;
            self.read_as(&stranger).await?;
            self.write_as(&stranger).await?;
        }
        Ok(())
    }

    async fn find_what_is_kept_from(&mut self, stranger: &mut Stranger) -> Result<(), Stop> {
        let made = self.made.clone();
        for addresses in made.chunk_by(|a, b| a.entry == b.entry) {
            if self.involves(addresses[0].entry, stranger.caller) {
                continue;
            }
            let mut refusals = 0;
            for made in addresses {
                refusals += usize::from(self.is_kept_from(made, stranger).await?);
            }
            // That one address of an object needs a login does not make the object private.
            if refusals == addresses.len() || (refusals > 0 && !stranger.is_anonymous) {
                stranger.kept_from.insert(addresses[0].entry);
            }
        }
        Ok(())
    }

    /// Whether the stranger is refused the object, or it is left out of their list.
    async fn is_kept_from(&mut self, made: &Made, stranger: &Stranger) -> Result<bool, Stop> {
        let reader = &self.endpoints[made.read.endpoint];
        if self.is_private(made.entry, stranger) {
            return Ok(true);
        }
        if words::has_any(&reader.shape, &["admin"]) {
            return Ok(false);
        }
        let reply =
            self.probe(&Draft { caller: stranger.caller, ..made.read.clone() }, None).await?;
        if !reply.is_success() {
            return Ok(reply.is_refusal());
        }
        let list =
            reader.shape.strip_suffix("/{}").and_then(|shape| self.endpoint_at(Method::Get, shape));
        let (Some(list), Some(name)) = (list, self.history.serials_made_by(made.entry).pop())
        else {
            return Ok(false);
        };
        let path = made.read.path[..list.placeholders.len()].to_vec();
        let draft = Draft { endpoint: list.id, caller: made.read.caller, path, ..Draft::default() };
        let owners = self.send(&draft).await?;
        let theirs = self.send(&Draft { caller: stranger.caller, ..draft }).await?;
        let name = format!("{}{name}", self.history.word());
        Ok(owners.text().contains(&name)
            && theirs.is_success()
            && !theirs.text().contains(&name)
            && theirs.text().len() < owners.text().len())
    }

    /// Whether what `entry` made, or a parent of it, is kept from the stranger.
    fn is_private(&self, entry: EntryId, stranger: &Stranger) -> bool {
        let draft = &self.history.entry(entry).draft;
        !self.involves(entry, stranger.caller)
            && (stranger.kept_from.contains(&entry) || self.is_under_private(draft, stranger))
    }

    /// Whether `caller` sent `entry` or a request that it needs, or is named in one.
    fn involves(&self, entry: EntryId, caller: CallerId) -> bool {
        let names: Vec<_> = self.things.names_of_caller().filter(|_| caller == 0).collect();
        self.history.with_needs([entry].into()).into_iter().any(|id| {
            let draft = &self.history.entry(id).draft;
            let fields =
                draft.body.iter().filter_map(|body| body.as_object()).flat_map(|it| it.values());
            let mut values = draft.values().chain(fields);
            draft.caller == caller
                || values.any(|value| names.contains(&value) || names.contains(&&value[0]))
        })
    }

    fn is_under_private(&self, draft: &Draft, stranger: &Stranger) -> bool {
        !self.history.parents(draft).is_disjoint(&stranger.kept_from)
    }

    async fn read_as(&mut self, stranger: &Stranger) -> Result<(), Stop> {
        let mut protected = 0;
        let mut served = Vec::new();
        let describes_security = self.describes_security();
        for endpoint in self.endpoints.iter().filter(|endpoint| endpoint.is(Method::Get)) {
            let Some(win) = self.win(endpoint.id) else { continue };
            if win.caller == stranger.caller {
                continue;
            }
            let draft = Draft { caller: stranger.caller, ..win.clone() };
            let reply = self.probe(&draft, None).await?;
            let is_protected = endpoint.operation.is_protected();
            protected += usize::from(is_protected);
            if !reply.is_success() || (stranger.is_anonymous && !is_protected && describes_security)
            {
                continue;
            }
            if let Some((serial, maker)) = self.private_name(&draft, &reply, stranger) {
                let mut expect = Expected::new(Statuses::NO_SERVER_ERROR);
                expect.lacks.push(draft::name_with(&serial));
                let made_by = self.endpoints[self.history.entry(maker).draft.endpoint].name();
                let summary = format!(
                    "it shows {} what `{made_by}` made, which is kept from them elsewhere",
                    stranger.describe()
                );
                let draft = Draft { after: [draft.after.clone(), vec![maker]].concat(), ..draft };
                self.suspect_access(draft, &reply, summary, vec![expect]).await?;
            } else if stranger.is_anonymous
                && is_protected
                && !words::has_any(&endpoint.shape, OPEN)
            {
                served.push((draft, reply));
            }
        }

        // Many descriptions call every operation protected. One that is served is then a defect only
        // if it is a rare exception.
        if !self.tells_protected_apart() && served.len() * 20 > protected {
            self.noise.public += served.len() as u32;
            return Ok(());
        }
        for (draft, reply) in served {
            let summary =
                "it serves a call with no login, though the description says that it needs one"
                    .to_owned();
            self.suspect_access(draft, &reply, summary, refusals()).await?;
        }
        Ok(())
    }

    fn tells_protected_apart(&self) -> bool {
        self.spec.operations().iter().any(|operation| !operation.is_protected())
    }

    fn describes_security(&self) -> bool {
        self.endpoints.iter().any(|endpoint| endpoint.operation.is_protected())
    }

    /// A name in `reply` that belongs to a private object, and that the request did not bring.
    fn private_name(
        &self,
        draft: &Draft,
        reply: &Reply,
        stranger: &Stranger,
    ) -> Option<(String, EntryId)> {
        let brought: Vec<_> = draft.texts().into_iter().flat_map(draft::serials).collect();
        let text = reply.text();
        for serial in serials_after(&text, self.history.word()) {
            if let Some(maker) = self.history.maker(serial)
                && !brought.contains(&serial)
                && self.is_private(maker, stranger)
            {
                return Some((serial.to_owned(), maker));
            }
        }
        None
    }

    async fn write_as(&mut self, stranger: &Stranger) -> Result<(), Stop> {
        let tells_protected_apart = self.tells_protected_apart();
        for endpoint in self.endpoints.iter().filter(|endpoint| endpoint.purpose != Purpose::Read) {
            let Some(win) = self.lessons(endpoint).win else { continue };
            let mut base = self.history.renewed(win);
            let signs_up = endpoint.purpose == Purpose::Create
                && endpoint.nouns.iter().any(|noun| noun == "user");
            let needs_login = stranger.is_anonymous
                && endpoint.operation.is_protected()
                && tells_protected_apart
                && !signs_up;
            if self.involves(win, stranger.caller)
                || !(needs_login || self.is_like_private(endpoint, &base, stranger))
            {
                continue;
            }
            if endpoint.purpose != Purpose::Create {
                let Some(on_spare) = self.on_spare(&base).await? else { continue };
                base = on_spare;
            }
            let mut draft = Draft { caller: stranger.caller, ..base.clone() };
            let marker = self
                .lessons(endpoint)
                .kept_field
                .clone()
                .map(|keys| (keys, self.history.new_name()));
            if let Some((keys, marker)) = &marker {
                draft.set(draft::Part::Body, keys, Some(marker.as_str().into()));
            }
            let reply = self.probe(&draft, None).await?;
            let Some(entry) = reply.entry else { continue };
            self.spoil();

            let after = match self.read_of(&base) {
                Some(read) => self.send(&read).await?,
                None => Reply::default(),
            };
            let shows_change = self.shows_name_from(&after, entry);
            let has_changed = match endpoint.purpose {
                Purpose::Delete => {
                    let was_there = draft
                        .path
                        .last()
                        .is_some_and(|last| self.is_readable(&last.value, endpoint));
                    was_there && matches!(after.status(), Some(404 | 410))
                }
                Purpose::Create => shows_change || reply.status() == Some(201),
                _ => shows_change,
            };
            if has_changed && !words::has_any(&endpoint.shape, OPEN) {
                let summary = format!(
                    "{} can make this change, which only the owner should",
                    stranger.describe()
                );
                let mut suspicion = self.access_suspicion(draft, &reply, summary, refusals());
                suspicion.chain = Chain::new(&self.history, suspicion.chain.last, entry);
                self.confirm(suspicion).await?;
            }
        }
        Ok(())
    }

    /// Whether `value` names an object, or a copy of one, that has been read at the path of `endpoint`.
    fn is_readable(&self, value: &Value, endpoint: &Endpoint<'_>) -> bool {
        let makers: Vec<_> =
            self.history.sources(value).into_iter().map(|id| self.history.original(id)).collect();
        self.made.iter().any(|made| {
            makers.contains(&made.entry)
                && self.endpoints[made.read.endpoint].shape == endpoint.shape
        })
    }

    /// Whether `draft` acts on a private object, or on a copy of one.
    fn is_like_private(&self, endpoint: &Endpoint<'_>, draft: &Draft, stranger: &Stranger) -> bool {
        // A path such as `/user/starred/{id}` changes the caller's own list, and not the object.
        let is_about_caller =
            endpoint.shape.split('/').any(|segment| segment == "user" || segment == "me");
        let parents = self.history.parents(draft);
        let is_private =
            |parent: &EntryId| stranger.kept_from.contains(&self.history.original(*parent));
        !is_about_caller && parents.iter().any(is_private)
    }

    async fn suspect_access(
        &mut self,
        draft: Draft,
        reply: &Reply,
        summary: String,
        expect: Vec<Expected>,
    ) -> Result<(), Stop> {
        self.confirm(self.access_suspicion(draft, reply, summary, expect)).await
    }

    fn access_suspicion(
        &self,
        draft: Draft,
        reply: &Reply,
        summary: String,
        expect: Vec<Expected>,
    ) -> Suspicion {
        Suspicion {
            kind: Kind::Access,
            endpoint: draft.endpoint,
            summary,
            cause: Cause::Named(draft.endpoint.to_string()),
            chain: Chain::new(&self.history, draft, self.history.next_id()),
            expect,
            status: reply.status().unwrap_or_default(),
        }
    }
}

fn refusals() -> Vec<Expected> {
    [401, 403, 404].map(Statuses::only).map(Expected::new).into()
}
