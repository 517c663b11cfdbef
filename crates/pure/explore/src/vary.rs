//! Changing one thing at a time in each request that worked.

use std::collections::HashMap;

use crate::blame::Oddity;
use crate::changes::{Change, Edit};
use crate::draft::{Draft, Part};
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::{Explorer, Reply};
use crate::history::EntryId;
use crate::{Server, Stop, words};

const PASSES: usize = 3;
/// After the first pass, one change to one name is tried in no more operations than this. A
/// parameter such as `page` is mostly read in one place for them all.
const MAX_USES: usize = 8;
/// The same for operations that take the same body.
const MAX_TWINS: usize = 2;

/// How often each change has been made to each name.
type Uses = HashMap<(String, Oddity), usize>;

impl<S: Server> Explorer<'_, S> {
    pub(crate) async fn vary(&mut self) -> Result<(), Stop> {
        let mut uses = Uses::new();
        for pass in 0..PASSES {
            // Reads go first, before an odd write can have spoiled what they show.
            let (reads, writes): (Vec<_>, Vec<_>) =
                self.endpoints.iter().partition(|it| it.only_reads());
            for endpoint in reads.into_iter().chain(writes) {
                let Some(win) = self.lessons(endpoint).win else {
                    if pass == 0 {
                        self.vary_unreached(endpoint).await?;
                    }
                    continue;
                };
                let base = self.history.renewed(win);
                let mut changes = self.changes(&base, pass);
                changes.retain(|change| is_worth_trying(endpoint, change, pass, &mut uses));
                if pass == 0 {
                    self.vary_elsewhere(&base, &changes).await?;
                }
                if endpoint.only_reads() {
                    self.vary_read(&base, &changes).await?;
                } else if !changes.is_empty() {
                    self.vary_write(win, &changes).await?;
                }
            }
        }
        Ok(())
    }

    /// An operation that never worked can still be asked for what does not exist.
    async fn vary_unreached(&mut self, endpoint: &Endpoint<'_>) -> Result<(), Stop> {
        let Some(nearest) = self.lessons(endpoint).nearest.clone() else { return Ok(()) };
        if let Some(change) = self.path_changes(&nearest).first() {
            self.probe(&change.apply(&nearest), Some(&change.blame)).await?;
        }
        Ok(())
    }

    /// What is not found often depends on what else is there. So a missing object is also asked for
    /// under a parent that has none of its kind, and an unknown value of one that has real data.
    async fn vary_elsewhere(&mut self, base: &Draft, changes: &[Change]) -> Result<(), Stop> {
        let endpoint = &self.endpoints[base.endpoint];
        for change in changes {
            let mut draft = change.apply(base);
            let (length, is_own) = match change.edit {
                Edit::Path { index, .. } if index > 0 && index + 1 == draft.path.len() => {
                    (index, true)
                }
                Edit::Set { .. }
                    if change.blame.oddity == Oddity::Unknown
                        && endpoint.purpose == Purpose::Read =>
                {
                    (draft.path.len(), false)
                }
                _ => continue,
            };
            let Some(placeholder) = endpoint.placeholders[..length].last() else { continue };
            let mut others = self.addresses.of(&placeholder.shape).to_vec();
            others.retain(|it| it.is_own() == is_own && it.path != base.path[..length]);
            // Neighbouring operations get different parents, since one may make what the next should miss.
            if let Some(other) = others.get(endpoint.id % others.len().max(1)) {
                draft.path.splice(..length, other.path.clone());
                draft.caller = other.caller;
                self.probe(&draft, Some(&change.blame)).await?;
            }
        }
        Ok(())
    }

    async fn vary_read(&mut self, base: &Draft, changes: &[Change]) -> Result<(), Stop> {
        for change in changes {
            let draft = change.apply(base);
            let sent_at = self.history.next_id();
            let reply = self.send(&draft).await?;
            if reply.is_crash() {
                // If it now fails with no change too, the cause is some earlier write.
                if !self.send(base).await?.is_success() {
                    self.noise.not_repeated += 1;
                    self.lessons[base.endpoint].is_spoiled = true;
                    return Ok(());
                }
                self.suspect_crash(&draft, &reply, Some(&change.blame)).await?;
            } else if reply.is_success()
                && !change.blame.is_forbidden
                && !words::picks_fields(&change.blame.field)
            {
                self.check_conformance(&draft, &reply, sent_at).await?;
            }
        }
        Ok(())
    }

    async fn vary_write(&mut self, win: EntryId, changes: &[Change]) -> Result<(), Stop> {
        let endpoint = &self.endpoints[self.history.entry(win).draft.endpoint];
        // The request on a copy that no change has spoiled yet.
        let mut base = None;
        let mut has_taken_extreme = false;
        let mut lists = self.shared_lists(endpoint).await?;
        for change in changes {
            if matches!(change.edit, Edit::Repeat) {
                self.send_twice(win, change).await?;
                base = None;
                continue;
            }
            if base.is_none() {
                base = self.copy_of_win(win).await?;
            }
            let Some(unchanged) = base.clone() else { return Ok(()) };
            let renaming = self.history.renaming(&self.history.unmade_serials(&unchanged));
            let mut draft = change.apply(&renaming.apply(&unchanged));
            let reply = self.try_change(&mut draft, change).await?;
            if reply.is_crash() || (reply.is_success() && change.blame.oddity != Oddity::Valid) {
                self.read_shared_lists(&mut lists, &draft, &reply, change).await?;
            }

            let is_spoiled = match reply.entry {
                Some(entry) if change.blame.oddity.is_extreme() => {
                    has_taken_extreme = true;
                    self.is_unreadable_after(entry).await? || is_used_up(endpoint, &draft, change)
                }
                Some(_) => is_used_up(endpoint, &draft, change),
                None => reply.is_crash() && !matches!(change.edit, Edit::Path { .. }),
            };
            if reply.is_success() || is_spoiled {
                self.spoil();
            }
            if is_spoiled {
                base = None;
                if std::mem::take(&mut has_taken_extreme) {
                    self.look_at_aftermath(&unchanged).await?;
                }
            }
        }
        match base {
            Some(base) if has_taken_extreme => self.look_at_aftermath(&base).await,
            _ => Ok(()),
        }
    }

    /// Sends a write that has `change`, and looks at what has been kept of it.
    async fn try_change(&mut self, draft: &mut Draft, change: &Change) -> Result<Reply, Stop> {
        let marker = self.add_marker(draft, change);
        let reply = self.probe(draft, Some(&change.blame)).await?;
        match (reply.entry, marker) {
            (Some(entry), _) if change.blame.is_forbidden => {
                self.check_invalid_is_dropped(change, entry, &reply).await?
            }
            (None, Some(marker)) => {
                self.check_failure_changed_nothing(draft, &reply, &marker).await?
            }
            _ => {}
        }
        Ok(reply)
    }

    /// The request of `win`, with new names, on a copy of its object.
    async fn copy_of_win(&mut self, win: EntryId) -> Result<Option<Draft>, Stop> {
        let renewed = self.history.renewed(win);
        let on_spare = self.on_spare(&renewed).await?;
        let only_adds = self.endpoints[renewed.endpoint].purpose == Purpose::Create;
        Ok(on_spare.or(Some(renewed).filter(|_| only_adds)))
    }

    async fn send_twice(&mut self, win: EntryId, change: &Change) -> Result<(), Stop> {
        for _ in 0..2 {
            let Some(mut draft) = self.copy_of_win(win).await? else { break };
            let Some(first) = self.send(&draft).await?.entry else {
                // Its parent may allow only so many, and have them already.
                self.copy_more_next_time();
                continue;
            };
            if self.endpoints[draft.endpoint].purpose != Purpose::Create {
                self.spoil();
            }
            draft.after.push(first);
            self.probe(&draft, Some(&change.blame)).await?;
            break;
        }
        Ok(())
    }
}

fn is_worth_trying(endpoint: &Endpoint<'_>, change: &Change, pass: usize, uses: &mut Uses) -> bool {
    let is_of_framework = matches!(change.blame.oddity, Oddity::NoBoundary | Oddity::Malformed);
    let (name, most) = match (&change.edit, endpoint.wire.form()) {
        _ if is_of_framework => (endpoint.operation.method.clone(), MAX_USES),
        // A missing parent is caught in one place for all its children.
        (Edit::Path { index, .. }, _) if index + 1 < endpoint.placeholders.len() || pass > 0 => {
            (endpoint.placeholders[*index].shape.clone(), MAX_USES)
        }
        // Operations that take the same body mostly hand it to the same code.
        (Edit::Set { part: Part::Body, value, .. }, Some(form))
            if !change.blame.field.is_empty() =>
        {
            let plain = value.as_ref().filter(|value| !value.to_string().contains("{{"));
            let method = &endpoint.operation.method;
            (format!("{method} {:?} {} {plain:?}", form.schema, change.blame.field), MAX_TWINS)
        }
        _ if pass == 0 || endpoint.purpose != Purpose::Read => return true,
        _ => (change.blame.field.clone(), MAX_USES),
    };
    let count = uses.entry((name, change.blame.oddity)).or_default();
    *count += 1;
    *count <= most
}

/// Whether a success of `draft` may have left its object unfit for the next change.
fn is_used_up(endpoint: &Endpoint<'_>, draft: &Draft, change: &Change) -> bool {
    match endpoint.purpose {
        _ if matches!(change.edit, Edit::Path { .. }) => false,
        Purpose::Read | Purpose::Create => false,
        Purpose::Act | Purpose::Delete => true,
        Purpose::Update => {
            let fields = draft.body.iter().filter_map(|body| body.as_object()).flatten();
            let is_named_in_path = draft.path.last().is_some_and(|last| {
                last.value.as_str().is_some_and(|text| !text.starts_with("{{@"))
            });
            let renames =
                fields.into_iter().any(|(name, _)| words::is_identifying(name) || name == "title");
            (renames && is_named_in_path) || words::is_hindering(&change.blame.field)
        }
    }
}
