//! What an odd write leaves behind: data that the application can no longer read, add to or delete.

use qarail_checks::Method;

use crate::changes::Change;
use crate::draft::Draft;
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::{Explorer, Reply};
use crate::history::EntryId;
use crate::{Server, Stop};

const MAX_LISTS: usize = 2;

impl<S: Server> Explorer<'_, S> {
    /// The lists at the top of the API that show what `writer` writes, and that still work.
    pub(crate) async fn shared_lists(&mut self, writer: &Endpoint<'_>) -> Result<Vec<Draft>, Stop> {
        let mut lists = Vec::new();
        if !matches!(writer.purpose, Purpose::Create | Purpose::Update) {
            return Ok(lists);
        }
        for reader in self.directory.kin_of(writer) {
            let is_list = reader.only_reads()
                && reader.placeholders.is_empty()
                && !reader.shape.ends_with("count");
            if is_list
                && lists.len() < MAX_LISTS
                && let Some(list) = self.win(reader.id).cloned()
                && self.send(&list).await?.is_success()
            {
                lists.push(list);
            }
        }
        Ok(lists)
    }

    /// Reads `lists` right after the odd write `draft`. Later it could not be told which write spoiled one.
    pub(crate) async fn read_shared_lists(
        &mut self,
        lists: &mut Vec<Draft>,
        draft: &Draft,
        written: &Reply,
        change: &Change,
    ) -> Result<(), Stop> {
        for list in std::mem::take(lists) {
            let reply = self.send(&list).await?;
            if !reply.is_crash() {
                lists.push(list);
                continue;
            }
            self.lessons[list.endpoint].is_spoiled = true;
            // A write that crashes may have been stored all the same.
            let culprit = written.entry.unwrap_or_else(|| self.history.record(draft, true));
            let entry = self.history.entry_mut(culprit);
            entry.has_failed = !written.is_success();
            entry.blame = Some(change.blame.clone());
            self.suspect_spoiled_list(&list, &reply, culprit).await?;
        }
        Ok(())
    }

    /// Reads an object right after the odd update `entry`, which the next update would overwrite.
    pub(crate) async fn is_unreadable_after(&mut self, entry: EntryId) -> Result<bool, Stop> {
        let update = &self.history.entry(entry).draft;
        let is_update = self.endpoints[update.endpoint].purpose == Purpose::Update;
        let Some(mut read) = self.read_of(update).filter(|_| is_update) else { return Ok(false) };
        read.after.push(entry);
        let reply = self.send(&read).await?;
        if reply.is_crash() {
            self.suspect_crash(&read, &reply, None).await?;
        }
        Ok(reply.is_crash())
    }

    /// After extreme values have been accepted on the copy in the path of `base`: adds to it, reads it
    /// and deletes it.
    pub(crate) async fn look_at_aftermath(&mut self, base: &Draft) -> Result<(), Stop> {
        let endpoint = &self.endpoints[base.endpoint];
        let is_made = |index: &usize| !self.history.sources(&base.path[*index].value).is_empty();
        let Some(own) = (0..base.path.len()).rfind(is_made) else { return Ok(()) };
        let makers = self.history.sources(&base.path[own].value);
        let is_copy = makers.iter().all(|maker| self.history.entry(*maker).copy_of.is_some());
        if !is_copy || endpoint.purpose == Purpose::Delete {
            return Ok(());
        }

        let mut drafts = Vec::new();
        if endpoint.purpose == Purpose::Create {
            drafts.push(base.clone());
        }
        drafts.extend(self.read_of(base).filter(|read| self.lessons[read.endpoint].is_reached));
        for method in [Method::Get, Method::Delete] {
            if let Some(parent) = self.endpoint_at(method, &endpoint.placeholders[own].shape)
                && self.win(parent.id).is_some_and(|win| win.body.is_none())
                && drafts.iter().all(|draft| draft.endpoint != parent.id)
            {
                let path = base.path[..=own].to_vec();
                drafts.push(Draft {
                    endpoint: parent.id,
                    caller: base.caller,
                    path,
                    ..Draft::default()
                });
            }
        }
        for draft in drafts {
            let reply = self.send(&draft).await?;
            if reply.is_crash() {
                return self.suspect_crash(&draft, &reply, None).await;
            }
        }
        Ok(())
    }
}
