//! What the store holds of the agents' work. No tracker or forge is asked.

use std::collections::{HashMap, HashSet};

use qarail_context::ToolError;
use qarail_envelope::Envelope;
use qarail_flow::{Task, TaskId};
use qarail_store::Binding;
use qarail_store::{Entry, Reader, RunName};
use qarail_tracker::{Ticket, TicketKey};

#[derive(Default)]
pub(super) struct Activity {
    pub(super) runs: Vec<RunName>,
    /// In order of time, without those that only announce a call.
    pub(super) entries: Vec<Entry>,
    pub(super) findings: Vec<Envelope>,
    /// Every ticket that an entry names. One that was filed elsewhere is known only by its key.
    pub(super) tickets: HashMap<TicketKey, Option<Ticket>>,
    pub(super) tasks: Vec<Task>,
    /// Those that no agent may push.
    pub(super) restricted_branches: HashSet<String>,
}

impl Activity {
    pub(super) async fn read(reader: &mut Reader) -> Result<Self, ToolError> {
        let mut activity = Self::default();
        for run in reader.runs().await? {
            let mut after = 0;
            loop {
                let entries = reader.ledger(&run.name, after, 5000).await?;
                let Some(last) = entries.last() else { break };
                after = last.seq;
                activity.entries.extend(entries.into_iter().filter(|it| it.kind != "tool_call"));
            }
            // After the ledger, so that no entry is seen without the finding that restricts it.
            activity.findings.extend(reader.envelopes(&run.name).await?);
        }
        activity.entries.sort_by(|a, b| a.at.cmp(&b.at));
        mark_restricted_filings(reader, &mut activity.entries).await?;
        activity.tasks = reader.tasks(TaskId::default(), u32::MAX).await?;
        let bindings = reader.records::<Binding>().await?.into_values();
        activity.restricted_branches =
            bindings.filter(|it| it.restricted).map(|it| it.branch).collect();
        activity.tickets = tickets(reader, &activity.entries).await?;
        Ok(activity)
    }

    /// Keeps what happened in `runs`, and the findings and tickets that it was about.
    pub(super) fn narrow_to(&mut self, runs: Vec<RunName>) {
        let names: HashSet<_> = runs.iter().collect();
        self.entries.retain(|entry| names.contains(&entry.run));
        let keys: HashSet<_> = self.entries.iter().filter_map(ticket_of).collect();
        self.tickets.retain(|key, _| keys.contains(key));

        let filed = self.tickets.values().flatten().filter_map(|it| it.envelope_id.as_deref());
        let named = self.entries.iter().map(|entry| field(entry, "envelope_id"));
        let ids: HashSet<_> = filed.chain(named).collect();
        self.findings.retain(|finding| ids.contains(finding.id.as_str()));
        self.runs = runs;
    }
}

/// A filing that has made no ticket may be all that says that its finding is restricted.
async fn mark_restricted_filings(
    reader: &mut Reader,
    entries: &mut [Entry],
) -> Result<(), ToolError> {
    for entry in entries.iter_mut().filter(|entry| entry.kind == "filing") {
        if let Some(filing) = reader.filing(field(entry, "filing")).await?
            && filing.draft.restricted
            && let Some(detail) = entry.detail.as_object_mut()
        {
            detail.insert("restricted".to_owned(), true.into());
            detail.entry("envelope_id").or_insert(filing.draft.envelope_id.into());
        }
    }
    Ok(())
}

/// The local tracker has its tickets whole. A hosted one's are put together from the ledger.
async fn tickets(
    reader: &mut Reader,
    entries: &[Entry],
) -> Result<HashMap<TicketKey, Option<Ticket>>, ToolError> {
    let (mut tickets, mut local) = (HashMap::new(), HashSet::new());
    for entry in entries {
        let Some(key) = ticket_of(entry) else { continue };
        if !tickets.contains_key(&key) {
            let stored = reader.ticket(&key).await?;
            local.extend(stored.is_some().then(|| key.clone()));
            tickets.insert(key.clone(), stored);
        }
        if entry.kind != "ticket" || local.contains(&key) {
            continue;
        }
        let (action, at) = (field(entry, "action"), entry.at.parse().unwrap_or_default());
        if action == "created" {
            let filing = reader.filing(field(entry, "filing")).await?;
            let ticket = filing.map(|it| Ticket::open(it.draft, key.clone(), &entry.agent, at));
            tickets.insert(key, ticket);
        } else if let Some(Some(ticket)) = tickets.get_mut(&key).filter(|_| action != "linked") {
            let status = serde_json::from_value(entry.detail["status"].clone()).ok();
            ticket.record(status, field(entry, "comment"), &entry.agent, at);
        }
    }
    Ok(tickets)
}

/// The real ticket that `entry` is about. A dry run's key is a placeholder, and a flag's is no ticket's.
pub(super) fn ticket_of(entry: &Entry) -> Option<TicketKey> {
    match entry.kind.as_str() {
        "ticket" | "filing" => field(entry, "key").parse().ok(),
        "dry_run" => None,
        _ => field(entry, "ticket").parse().ok(),
    }
}

/// The text under `name` in the entry's details, or nothing.
pub(super) fn field<'a>(entry: &'a Entry, name: &str) -> &'a str {
    entry.detail[name].as_str().unwrap_or_default()
}
