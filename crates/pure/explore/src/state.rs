//! Reading back: what was written is kept, nothing else changes, and what was deleted is gone.

use qarail_checks::{Expected, Method, Statuses};
use qarail_contract::outline::{FREE_MEMBER, Form, Member};
use serde_json::Value;

use crate::chain::Chain;
use crate::changes::{Change, Edit};
use crate::confirm::{Cause, Suspicion};
use crate::draft::{Draft, Part};
use crate::endpoint::{Endpoint, EndpointId, Purpose};
use crate::explorer::{Explorer, Reply};
use crate::history::EntryId;
use crate::values::{is_address, is_free_text, safe_choices};
use crate::{Kind, Server, Stop, words};

/// The most fields of one operation that are written and read back.
const MAX_FIELDS: usize = 12;

/// A field that an update has been seen to keep.
struct Kept {
    entry: EntryId,
    keys: Vec<String>,
    /// Where a read shows it.
    pointer: String,
    value: Value,
}

impl<S: Server> Explorer<'_, S> {
    pub(crate) async fn check_state(&mut self) -> Result<(), Stop> {
        for endpoint in self.endpoints {
            let Some(win) = self.lessons(endpoint).win else { continue };
            match endpoint.purpose {
                Purpose::Create => self.check_creation(win).await?,
                Purpose::Update => self.check_updates(endpoint, win).await?,
                Purpose::Delete if endpoint.names_one() => self.check_deletion(win).await?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The texts that an object was made with are there when it is read.
    async fn check_creation(&mut self, win: EntryId) -> Result<(), Stop> {
        let Some(made) = self.made.iter().find(|made| made.entry == win).cloned() else {
            return Ok(());
        };
        let draft = self.history.entry(win).draft.clone();
        let shown = self.send(&made.read).await?.json;
        for (keys, member) in writable_fields(&self.endpoints[draft.endpoint]) {
            let Some(value) = draft.body.as_ref().and_then(|body| body.pointer(&pointer_to(&keys)))
            else {
                continue;
            };
            if let Some(pointer) = place_of(&shown, &keys)
                && is_free_text(&member.name, &member.outline)
                && !words::is_identifying(&member.name)
                && shown.pointer(&pointer).is_some_and(is_blank)
                && !shown
                    .to_string()
                    .contains(self.history.fill_value(value).as_str().unwrap_or_default())
            {
                let summary = format!(
                    "`{}` is accepted, but is not there when the new object is read",
                    keys.join(".")
                );
                let kept = Kept { entry: win, keys, pointer, value: value.clone() };
                self.suspect_loss(draft.endpoint, summary, &made.read, &kept, &[]).await?;
            }
        }
        Ok(())
    }

    /// Writes one field after another to a copy, and reads it after each.
    async fn check_updates(&mut self, endpoint: &Endpoint<'_>, win: EntryId) -> Result<(), Stop> {
        let renewed = self.history.renewed(win);
        if self.read_of(&renewed).is_none_or(|read| !self.lessons[read.endpoint].is_reached) {
            return Ok(());
        }
        let Some(base) = self.on_spare(&renewed).await? else { return Ok(()) };
        self.spoil();
        // A PUT may be what makes the object.
        if endpoint.is(Method::Put) && !self.send(&base).await?.is_success() {
            return Ok(());
        }
        let Some(read) = self.read_of(&base) else { return Ok(()) };
        let mut before = self.send(&read).await?;
        let mut kept: Vec<Kept> = Vec::new();

        for (keys, member) in writable_fields(endpoint).into_iter().take(MAX_FIELDS) {
            let Some(pointer) = place_of(&before.json, &keys).or_else(|| free_place(&keys)) else {
                continue;
            };
            let old = before.json.pointer(&pointer).cloned().unwrap_or_default();
            let Some(value) = self.other_value(endpoint, member, &old) else { continue };
            let mut draft = base.clone();
            draft.set(Part::Body, &keys, Some(value.clone()));
            let reply = self.probe(&draft, None).await?;
            let Some(entry) = reply.entry.filter(|_| reply.status() != Some(202)) else { continue };
            let after = self.send(&read).await?;
            if !before.is_success() || !after.is_success() {
                return Ok(());
            }

            // A PUT replaces the whole object, so only a PATCH has to spare what it does not name.
            let names = |keys: &[String]| {
                draft.body.as_ref().is_some_and(|body| body.pointer(&pointer_to(keys)).is_some())
            };
            let is_wiped = |earlier: &&Kept| {
                after.json.pointer(&earlier.pointer).is_none_or(is_blank) && !names(&earlier.keys)
            };
            if let Some(wiped) = kept.iter().find(is_wiped).filter(|_| endpoint.is(Method::Patch)) {
                let summary = format!(
                    "an update of `{}` wipes `{}`, which it does not name",
                    keys.join("."),
                    wiped.keys.join(".")
                );
                self.suspect_loss(endpoint.id, summary, &read, wiped, &[entry]).await?;
            }
            kept.retain(|earlier| {
                after.json.pointer(&earlier.pointer)
                    == Some(&self.history.fill_value(&earlier.value))
            });

            let sent = self.history.fill_value(&value);
            let now = after.json.pointer(&pointer);
            let is_text = is_free_text(&member.name, &member.outline);
            let written = Kept { entry, keys, pointer, value };
            if now == Some(&sent) {
                if is_text {
                    self.lessons[endpoint.id]
                        .kept_field
                        .get_or_insert_with(|| written.keys.clone());
                }
                if !is_blank(&sent) {
                    kept.push(written);
                }
            } else if now == Some(&old) {
                // A flag or a number may count only together with another, unless the reply claims it.
                let is_claimed = place_of(&reply.json, &written.keys)
                    .is_some_and(|at| reply.json.pointer(&at) == Some(&sent));
                if is_text || is_claimed {
                    let summary = format!(
                        "a new `{}` is accepted, but the old one is read back",
                        written.keys.join(".")
                    );
                    self.suspect_loss(endpoint.id, summary, &read, &written, &[]).await?;
                }
            }
            before = after;
        }
        Ok(())
    }

    /// A value for `member` that differs from `old`, and that changes nothing but that field.
    fn other_value(
        &mut self,
        endpoint: &Endpoint<'_>,
        member: &Member,
        old: &Value,
    ) -> Option<Value> {
        let Member { name, outline, .. } = member;
        let value = match outline.form {
            _ if words::is_hindering(name)
                || words::grants_rights(name)
                || is_address(name, outline) =>
            {
                return None;
            }
            _ if !outline.listed.is_empty() => {
                safe_choices(endpoint, outline).into_iter().find(|value| value != old)?
            }
            Form::Text | Form::Any if is_free_text(name, outline) => self.new_value(name, outline),
            Form::Boolean => (*old != true).into(),
            Form::Integer | Form::Number
                if words::nouns(name).iter().all(|noun| !self.things.has_noun(noun)) =>
            {
                (old.as_i64().unwrap_or_default().saturating_add(1)).into()
            }
            _ => return None,
        };
        if outline.allows(&self.history.fill_value(&value)) { Some(value) } else { None }
    }

    /// `read` does not show what `kept` wrote, after the writes `since`.
    async fn suspect_loss(
        &mut self,
        endpoint: EndpointId,
        summary: String,
        read: &Draft,
        kept: &Kept,
        since: &[EntryId],
    ) -> Result<(), Stop> {
        let mut expect = Expected::new(Statuses::SUCCESS);
        expect.values.insert(kept.pointer.clone(), kept.value.clone());
        let cause = if since.is_empty() { kept.pointer.as_str() } else { "wipes" };
        let mut read = read.clone();
        read.after.extend([kept.entry].iter().chain(since));
        self.suspect_state(endpoint, cause, summary, read, vec![expect]).await
    }

    async fn suspect_state(
        &mut self,
        endpoint: EndpointId,
        cause: &str,
        summary: String,
        read: Draft,
        expect: Vec<Expected>,
    ) -> Result<(), Stop> {
        self.confirm(Suspicion {
            kind: Kind::State,
            endpoint,
            summary,
            cause: Cause::Named(format!("{endpoint} {cause}")),
            chain: Chain::new(&self.history, read, self.history.next_id()),
            expect,
            status: 200,
        })
        .await
    }

    async fn check_deletion(&mut self, win: EntryId) -> Result<(), Stop> {
        let renewed = self.history.renewed(win);
        if self.read_of(&renewed).is_none() || renewed.last_own() != Some(renewed.path.len() - 1) {
            return Ok(());
        }
        let Some(draft) = self.on_spare(&renewed).await? else { return Ok(()) };
        self.spoil();
        let Some(mut read) = self.read_of(&draft) else { return Ok(()) };
        let before = self.send(&read).await?;
        let reply = self.send(&draft).await?;
        let Some(entry) = reply.entry.filter(|_| reply.status() != Some(202)) else {
            return Ok(());
        };
        read.after.push(entry);
        let after = self.probe(&read, None).await?;
        // An object that is only marked as deleted reads differently.
        if after.is_success()
            && after.json == before.json
            && after.text().contains(self.history.word())
        {
            let summary = "what it deletes can still be read, unchanged".to_owned();
            let expect = vec![Expected::new(Statuses { min: 400, max: 499 })];
            self.suspect_state(draft.endpoint, "stays", summary, read, expect).await?;
        }
        Ok(())
    }

    /// Gives an odd update a new text beside its oddity, which must not be kept if it is refused.
    pub(crate) fn add_marker(&mut self, draft: &mut Draft, change: &Change) -> Option<String> {
        let kept = self.lessons[draft.endpoint].kept_field.clone()?;
        let Edit::Set { part: Part::Body, keys, .. } = &change.edit else { return None };
        if kept.starts_with(keys) || change.blame.oddity.pass() > 1 {
            return None;
        }
        let marker = self.history.new_name();
        draft.set(Part::Body, &kept, Some(marker.as_str().into()));
        Some(marker)
    }

    pub(crate) async fn check_failure_changed_nothing(
        &mut self,
        draft: &Draft,
        reply: &Reply,
        marker: &str,
    ) -> Result<(), Stop> {
        let Some(status) = reply.status().filter(|status| *status >= 400) else { return Ok(()) };
        let Some(mut read) = self.read_of(draft) else { return Ok(()) };
        let sent = self.history.fill_text(marker);
        if !self.send(&read).await?.text().contains(sent.as_str().unwrap_or_default()) {
            return Ok(());
        }
        let entry = self.history.record(draft, true);
        self.history.entry_mut(entry).has_failed = true;
        read.after.push(entry);
        let field = self.lessons[draft.endpoint].kept_field.clone().unwrap_or_default().join(".");
        let mut expect = Expected::new(Statuses::SUCCESS);
        expect.lacks.push(marker.to_owned());
        let summary = format!("an update that fails with {status} still changes `{field}`");
        self.suspect_state(draft.endpoint, "half done", summary, read, vec![expect]).await
    }

    /// A value that the description forbids has been accepted. It is a finding if it is also kept.
    pub(crate) async fn check_invalid_is_dropped(
        &mut self,
        change: &Change,
        entry: EntryId,
        reply: &Reply,
    ) -> Result<(), Stop> {
        let draft = self.history.entry(entry).draft.clone();
        let endpoint = &self.endpoints[draft.endpoint];
        self.noise.lenient += 1;
        let Edit::Set { part: Part::Body, keys, value: Some(value) } = &change.edit else {
            return Ok(());
        };
        let sent = self.history.fill_value(value);
        let shows_it = |json: &Value| {
            place_of(json, keys).is_some_and(|pointer| json.pointer(&pointer) == Some(&sent))
        };
        let read = if endpoint.purpose == Purpose::Update { self.read_of(&draft) } else { None };
        let is_kept = match read {
            Some(read) => shows_it(&self.send(&read).await?.json),
            // What an action answers may be a mere echo.
            None => endpoint.purpose != Purpose::Act && shows_it(&reply.json),
        };
        // An empty value may be what the application has in place of none.
        if !is_kept
            || (is_blank(&sent)
                && endpoint.purpose != Purpose::Update
                && !is_required(endpoint, keys))
        {
            return Ok(());
        }
        self.noise.lenient -= 1;
        self.confirm(Suspicion {
            kind: Kind::AcceptsInvalid,
            endpoint: endpoint.id,
            summary: format!(
                "it takes and keeps a request in which {}, against the description",
                change.blame.describe()
            ),
            cause: Cause::Named(format!("{:?} {}", endpoint.nouns, change.blame.field)),
            chain: Chain::new(&self.history, draft, entry),
            expect: vec![Expected::new(Statuses { min: 400, max: 499 })],
            status: reply.status().unwrap_or_default(),
        })
        .await
    }
}

fn is_required(endpoint: &Endpoint<'_>, keys: &[String]) -> bool {
    endpoint.fields().iter().any(|field| field.is_required && keys == [field.name.clone()])
}

/// The fields of a body and of the objects in it, with their keys. Texts come first.
fn writable_fields<'a>(endpoint: &'a Endpoint<'_>) -> Vec<(Vec<String>, &'a Member)> {
    let mut fields = Vec::new();
    for member in endpoint.fields() {
        fields.push((vec![member.name.clone()], member));
        if endpoint.wrapper().is_some_and(|wrapper| wrapper.name == member.name) {
            fields.extend(
                member
                    .outline
                    .members()
                    .iter()
                    .map(|inner| (vec![member.name.clone(), inner.name.clone()], inner)),
            );
        }
    }
    fields.retain(|(_, member)| !words::ends_in(&member.name, &["id"]));
    // A new name may move the object, so it comes last.
    fields.sort_by_key(|(_, member)| {
        (words::is_identifying(&member.name), !is_free_text(&member.name, &member.outline))
    });
    fields
}

fn pointer_to(keys: &[String]) -> String {
    keys.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
}

/// Where `json` has the field that a request has under `keys`. A reply may wrap it when the request
/// does not, or the other way round.
fn place_of(json: &Value, keys: &[String]) -> Option<String> {
    let pointer = pointer_to(keys);
    let mut places = vec![pointer.clone(), format!("/data{pointer}")];
    if let [_, inner] = keys {
        places.push(pointer_to(std::slice::from_ref(inner)));
    }
    if let Some((wrapper, _)) =
        json.as_object().filter(|members| members.len() == 1).and_then(|it| it.iter().next())
    {
        places.push(pointer_to(std::slice::from_ref(wrapper)) + &pointer);
    }
    places.into_iter().find(|place| json.pointer(place).is_some())
}

/// Where a field would be that no object has until it is written, as in a store of free documents.
fn free_place(keys: &[String]) -> Option<String> {
    if keys.last().is_some_and(|key| key == FREE_MEMBER) { Some(pointer_to(keys)) } else { None }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == "" || *value == false || *value == 0
}
