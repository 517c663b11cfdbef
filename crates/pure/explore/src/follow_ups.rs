//! Operations that work only after another, as a DELETE undoes a PUT.

use std::cmp::Reverse;

use serde_json::Value;

use crate::draft::{Draft, Part, texts_in};
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::Explorer;
use crate::history::EntryId;
use crate::made::Made;
use crate::values::Fullness;
use crate::{Server, Stop};

const MAX_NEIGHBOURS: usize = 2;

impl<S: Server> Explorer<'_, S> {
    /// Tries `endpoint` on what a neighbouring write has left.
    pub(crate) async fn follow_up(
        &mut self,
        endpoint: &Endpoint<'_>,
        attempt: usize,
    ) -> Result<(), Stop> {
        if endpoint.purpose == Purpose::Delete && endpoint.placeholders.is_empty() {
            return self.delete_by_filter(endpoint).await;
        }
        for entry in self.neighbouring_writes(endpoint) {
            if let Some(draft) = self.draft_after(entry, endpoint, attempt)
                && self.try_draft(draft).await?
            {
                break;
            }
        }
        Ok(())
    }

    /// The writes that have worked at the same path, on its collection, or beside it below the same
    /// object. The nearest come first.
    fn neighbouring_writes(&self, endpoint: &Endpoint<'_>) -> Vec<EntryId> {
        let Some(last) = endpoint.placeholders.last() else { return Vec::new() };
        let length = |shape: &str| shape.split('/').count();
        let mut neighbours = Vec::new();
        // Only those that share the next segment too can be near, and an object may have thousands below it.
        let segments: Vec<_> = endpoint.shape.split('/').collect();
        let mut others = match segments.get(..=length(&last.shape)) {
            Some(start) => self.directory.below(&start.join("/")),
            None => self.directory.at(&endpoint.shape),
        };
        if let Some(collection) = last.shape.strip_suffix("/{}") {
            others.extend(self.directory.at(collection));
        }
        for other in others {
            let segments = other.shape.split('/').zip(endpoint.shape.split('/'));
            let shared = segments.take_while(|(theirs, own)| theirs == own).count();
            let is_collection = endpoint.shape.strip_suffix("/{}") == Some(&other.shape);
            let is_near =
                other.shape == endpoint.shape || is_collection || shared > length(&last.shape);
            if let Some(win) = self.lessons(other).win
                && is_near
                && !matches!(other.purpose, Purpose::Read | Purpose::Delete)
            {
                neighbours.push((Reverse(shared), win));
            }
        }
        neighbours.sort();
        neighbours.into_iter().take(MAX_NEIGHBOURS).map(|(_, entry)| entry).collect()
    }

    /// A request for `endpoint` on the objects of the write `entry`.
    fn draft_after(
        &mut self,
        entry: EntryId,
        endpoint: &Endpoint<'_>,
        attempt: usize,
    ) -> Option<Draft> {
        let earlier = self.history.entry(entry).draft.clone();
        let writer = &self.endpoints[earlier.endpoint];
        let pairs = writer.placeholders.iter().zip(&endpoint.placeholders);
        let shared = pairs.take_while(|(theirs, own)| theirs.shape == own.shape).count();
        let mut draft = Draft {
            endpoint: endpoint.id,
            caller: earlier.caller,
            path: earlier.path[..shared].to_vec(),
            after: vec![entry],
            ..Draft::default()
        };
        if !self.finish_path(&mut draft, &earlier, attempt % 2) {
            return None;
        }
        self.complete(&mut draft, Fullness::Least, attempt);
        if writer.shape == endpoint.shape && endpoint.purpose == Purpose::Delete {
            for field in endpoint.fields() {
                if let Some(value) = earlier.body.as_ref().and_then(|body| body.get(&field.name)) {
                    draft.set(Part::Body, std::slice::from_ref(&field.name), Some(value.clone()));
                }
            }
        }
        Some(draft)
    }

    /// Fills the rest of the path of `draft`, which follows `earlier`. Returns whether it could.
    fn finish_path(&mut self, draft: &mut Draft, earlier: &Draft, attempt: usize) -> bool {
        let endpoint = &self.endpoints[draft.endpoint];
        while draft.path.len() < endpoint.placeholders.len() {
            let rest = &endpoint.placeholders[draft.path.len()..];
            let Ok(mut values) = self.next_values(endpoint, rest, &draft.path, attempt) else {
                return false;
            };
            // What the earlier request added by its body is what this one names in its path.
            let sent = earlier.body.iter().flat_map(texts_in).collect::<Vec<_>>();
            let mut choices = self.choices(rest, &draft.path, None).into_iter();
            if let Some(named) = choices
                .find(|values| values[0].value.as_str().is_some_and(|text| sent.contains(&text)))
            {
                values = named;
            }
            draft.path.extend(values);
        }
        true
    }

    /// Deletes from a collection at the top, if a read shows that a filter picks one object of ours.
    async fn delete_by_filter(&mut self, endpoint: &Endpoint<'_>) -> Result<(), Stop> {
        let item = format!("{}/{{}}", endpoint.shape);
        let is_item = |made: &&Made| self.endpoints[made.read.endpoint].shape == item;
        let Some(made) = self.made.iter().find(is_item).cloned() else { return Ok(()) };
        let Some(read) = self.on_spare(&made.read).await? else { return Ok(()) };
        self.spoil();
        let id = read.path[0].value.clone();
        let mut draft = Draft { endpoint: endpoint.id, caller: read.caller, ..Draft::default() };
        draft.after.extend(self.history.sources(&id));
        draft.query.insert("id".to_owned(), id.clone());
        let Some(list) = self.read_of(&draft) else { return Ok(()) };

        let listed = self.send(&Draft { query: draft.query.clone(), ..list }).await?.json;
        let items =
            listed.as_array().or_else(|| listed.as_object()?.values().find_map(Value::as_array));
        if read != made.read
            && items.is_some_and(|items| {
                items.len() == 1 && items[0]["id"] == self.history.fill_value(&id)
            })
        {
            // It gets no win, so that no variation of it can lose the filter.
            self.probe(&draft, None).await?;
        }
        Ok(())
    }
}
