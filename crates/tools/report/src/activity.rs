//! What the store holds of the agents' work.

use std::collections::{HashMap, HashSet};

use qarail_checks::Outcome;
use qarail_envelope::Envelope;
use qarail_flow::{Task, TaskId};
use qarail_store::event::{ArtifactEvent, Event, FilingEvent, TicketEvent, TicketMove, VcsEvent};
use qarail_store::{Binding, Reader, RunName, StoreError};
use qarail_tracker::{Ticket, TicketKey};

use crate::entry::{Entry, parse_key};

const ENTRIES_PER_QUERY: u32 = 5000;

/// The findings' titles, by id.
pub(crate) type Titles<'a> = HashMap<&'a str, &'a str>;

#[derive(Default)]
pub(crate) struct Activity {
    pub(crate) runs: Vec<RunName>,
    /// In order of time, without those that only announce a call.
    pub(crate) entries: Vec<Entry>,
    pub(crate) findings: Vec<Envelope>,
    /// Every ticket that an entry names. One that was filed elsewhere is known only by its key.
    pub(crate) tickets: HashMap<TicketKey, Option<Ticket>>,
    pub(crate) tasks: Vec<Task>,
    /// The branches that no agent may push.
    pub(crate) restricted_branches: HashSet<String>,
}

impl Activity {
    /// Reads `only` that run, or else all. Another run may have restricted what this one worked on, so
    /// the findings, tickets, branches and tasks of all are read either way.
    pub(crate) async fn read(
        reader: &mut Reader,
        only: Option<&RunName>,
        usual_role: Option<&str>,
    ) -> Result<Self, StoreError> {
        let mut activity = Self { runs: reader.run_names(only).await?, ..Self::default() };
        for run in &activity.runs {
            activity.entries.extend(read_entries(reader, run).await?);
        }
        if let Some(run) = only {
            activity.entries.extend(read_work_of_others(reader, run).await?);
        }
        // After the ledger, so that no entry is seen without the finding that restricts it.
        for run in reader.run_names(None).await? {
            activity.findings.extend(reader.envelopes(&run).await?);
        }
        reader.pass_marks_on(&mut activity.findings, usual_role).await?;
        activity.entries.sort_by(|a, b| a.at.cmp(&b.at));
        mark_restricted_filings(reader, &mut activity.entries).await?;
        mark_wrong_access(reader, &mut activity.entries, usual_role).await?;

        activity.tasks = reader.tasks(TaskId::default(), u32::MAX).await?;
        for binding in reader.records::<Binding>().await?.into_values() {
            if binding.restricted {
                activity.restricted_branches.insert(binding.branch);
            }
        }
        activity.tickets = read_tickets(reader, &activity.entries).await?;
        Ok(activity)
    }

    /// Keeps what happened in its own runs, and the findings and tickets that it was about.
    pub(crate) fn narrow(&mut self) {
        let names: HashSet<_> = self.runs.iter().collect();
        self.entries.retain(|entry| names.contains(&entry.run));

        let mut keys = HashSet::new();
        let mut finding_ids = HashSet::new();
        for entry in &self.entries {
            keys.extend(&entry.subject.ticket);
            finding_ids.extend(&entry.subject.finding);
        }
        self.tickets.retain(|key, _| keys.contains(key));

        for ticket in self.tickets.values().flatten() {
            finding_ids.extend(&ticket.envelope_id);
        }
        self.findings.retain(|finding| finding_ids.contains(&finding.id));
    }

    pub(crate) fn titles(&self) -> Titles<'_> {
        self.findings.iter().map(|finding| (finding.id.as_str(), finding.title.as_str())).collect()
    }
}

/// The ticket that `finding` itself became, if it was filed.
pub(crate) fn filed_as(finding: &Envelope) -> Option<TicketKey> {
    finding.filing.key.as_deref().and_then(parse_key)
}

async fn read_entries(reader: &mut Reader, run: &RunName) -> Result<Vec<Entry>, StoreError> {
    let mut entries = Vec::new();
    let mut after = 0;
    loop {
        let batch = reader.ledger(run, after, ENTRIES_PER_QUERY).await?;
        let Some(last) = batch.last() else { return Ok(entries) };
        after = last.seq;

        for stored in batch {
            let entry = Entry::from(stored);
            if !matches!(entry.event, Event::ToolCall {}) {
                entries.push(entry);
            }
        }
    }
}

/// The entries of other runs than `own` that may tie something to a restricted finding.
async fn read_work_of_others(reader: &mut Reader, own: &RunName) -> Result<Vec<Entry>, StoreError> {
    let mut entries = Vec::new();
    let mut last_branches = HashMap::new();
    let keep = |stored| {
        let entry = Entry::from(stored);
        if let Event::Vcs(event) = &entry.event {
            let branch = &entry.subject.branch;
            let last_branch = last_branches.insert(entry.agent.clone(), branch.clone());
            // Changes to files are many, and tell only which branch their agent is on.
            let changes_a_file = matches!(
                event,
                VcsEvent::WriteFile(_) | VcsEvent::EditFile(_) | VcsEvent::DeleteFile(_)
            );
            if changes_a_file && last_branch.as_ref() == Some(branch) {
                return;
            }
        }
        if entry.run != *own {
            entries.push(entry);
        }
    };
    reader.visit_entries_of_work(keep).await?;
    Ok(entries)
}

/// A filing that has made no ticket may be all that says that its finding is restricted.
async fn mark_restricted_filings(
    reader: &mut Reader,
    entries: &mut [Entry],
) -> Result<(), StoreError> {
    for entry in entries {
        let Event::Filing(event) = &entry.event else { continue };
        let id = match event {
            FilingEvent::Sending { filing, .. }
            | FilingEvent::InDoubt { filing }
            | FilingEvent::Void { filing } => filing,
            FilingEvent::Duplicate(_) => continue,
        };
        if let Some(filing) = reader.filing(id).await?
            && filing.draft.restricted
        {
            entry.subject.is_restricted = true;
            entry.subject.finding = filing.draft.envelope_id;
        }
    }
    Ok(())
}

/// The local tracker has its tickets whole. A hosted one's are put together from the ledger.
async fn read_tickets(
    reader: &mut Reader,
    entries: &[Entry],
) -> Result<HashMap<TicketKey, Option<Ticket>>, StoreError> {
    let mut entries_by_ticket = HashMap::<&TicketKey, Vec<&Entry>>::new();
    for entry in entries {
        if let Some(key) = &entry.subject.ticket {
            entries_by_ticket.entry(key).or_default().push(entry);
        }
    }

    let mut tickets = HashMap::new();
    for (key, entries) in entries_by_ticket {
        let ticket = match reader.ticket(key).await? {
            Some(local) => Some(local),
            None => hosted_ticket(reader, key, &entries).await?,
        };
        tickets.insert(key.clone(), ticket);
    }
    Ok(tickets)
}

/// The ticket `key` as its `entries` left it, or `None` if no agent filed it.
async fn hosted_ticket(
    reader: &mut Reader,
    key: &TicketKey,
    entries: &[&Entry],
) -> Result<Option<Ticket>, StoreError> {
    let mut ticket = None;
    for entry in entries {
        let Event::Ticket(event) = &entry.event else { continue };
        let at = entry.at.parse().unwrap_or_default();
        match event {
            TicketEvent::Created(created) => {
                if let Some(filing) = reader.filing(&created.filing).await? {
                    ticket = Some(Ticket::open(filing.draft, key.clone(), &entry.agent, at));
                }
            }
            TicketEvent::Transitioned(TicketMove { status, comment, .. }) => {
                if let Some(ticket) = &mut ticket {
                    ticket.record(Some(*status), comment, &entry.agent, at);
                }
            }
            TicketEvent::Commented(said) | TicketEvent::Noted(said) => {
                if let Some(ticket) = &mut ticket {
                    ticket.record(None, &said.comment, &entry.agent, at);
                }
            }
            TicketEvent::Imported { .. } | TicketEvent::Linked(_) => {}
        }
    }
    Ok(ticket)
}

/// Marks each check that showed wrong access, though no finding may cite it yet.
async fn mark_wrong_access(
    reader: &mut Reader,
    entries: &mut [Entry],
    usual_role: Option<&str>,
) -> Result<(), StoreError> {
    for entry in entries {
        if let Event::Check(run) | Event::Artifact(ArtifactEvent::Check(run)) = &entry.event
            && run.outcome != Outcome::Passes
            && let Ok(uri) = run.uri.parse()
            && let Some(check) = reader.artifact(&uri).await?.and_then(|artifact| artifact.check())
        {
            entry.subject.is_restricted |= check.shows_wrong_access(usual_role);
        }
    }
    Ok(())
}
