//! From `tickets/*.json` to the local tracker.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use qarail_config::{Config, TrackerBackend};
use qarail_context::{Redactor, ToolError};
use qarail_envelope::Severity;
use qarail_fault::quoted_list;
use qarail_policy::Agent;
use qarail_policy::ticket::FileTicket;
use qarail_store::event::TicketEvent;
use qarail_store::{Reader, RunName, Transaction};
use qarail_tracker::{
    Draft, Event, Filing, FilingState, Link, Projects, Query, Report, Status, Ticket, TicketKey,
};
use serde::Deserialize;

use super::envelopes::Envelopes;
use super::folder::{self, Cause, Folder};
use super::origin;
use super::summary::Summary;

/// The original's projects, which could not be configured.
pub(crate) const PROJECT: &str = "CORVID";
pub(crate) const SECURITY_PROJECT: &str = "CORVID-SEC";

/// A ticket as the original stored it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    key: TicketKey,
    project: String,
    title: String,
    #[serde(default)]
    body: String,
    status: Option<Status>,
    #[serde(default)]
    labels: BTreeSet<String>,
    severity: Option<Severity>,
    envelope_id: Option<String>,
    fingerprint: Option<String>,
    reporter: Option<String>,
    #[serde(default)]
    links: Vec<Link>,
    #[serde(default)]
    history: Vec<serde_json::Map<String, serde_json::Value>>,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

pub(super) struct ImportedTicket {
    pub(super) ticket: Ticket,
    draft: Draft,
    file: PathBuf,
}

pub(super) struct Tickets {
    /// Sorted by number.
    pub(super) all: Vec<ImportedTicket>,
    /// The highest number in a file's name, whether or not that file could be read.
    highest: u32,
}

pub(super) fn read(
    folder: &Folder,
    envelopes: &Envelopes,
    skipped_envelopes: &BTreeSet<String>,
    redactor: &Redactor,
    summary: &mut Summary,
) -> Tickets {
    let mut tickets = Tickets { all: Vec::new(), highest: 0 };
    for file in folder::files(&folder.path().join("tickets"), "json", summary) {
        let key = folder::stem(&file).parse::<TicketKey>().ok();
        let number = key.and_then(|key| key.number().try_into().ok());
        tickets.highest = tickets.highest.max(number.unwrap_or(0));
        if file.metadata().is_ok_and(|found| found.len() == 0) {
            summary.not_carried_over(
                &file,
                "it is empty: its number was taken, and no ticket followed",
            );
            continue;
        }
        match parse(&file, envelopes, redactor) {
            Ok(found) => {
                if let Some(id) = &found.ticket.envelope_id
                    && !envelopes.contains_key(id)
                {
                    // The envelope may be all that marks the ticket as restricted.
                    if skipped_envelopes.contains(id) {
                        summary.skip(&file, format_args!("its envelope `{id}` was skipped"));
                        continue;
                    }
                    summary
                        .not_carried_over(&file, format_args!("its envelope `{id}` was not found"));
                }
                tickets.all.push(found);
            }
            Err(cause) => summary.skip(&file, cause),
        }
    }
    tickets.all.sort_by_key(|found| found.ticket.key.number());
    tickets
}

fn parse(file: &Path, envelopes: &Envelopes, redactor: &Redactor) -> Result<ImportedTicket, Cause> {
    let stored: Stored = serde_path_to_error::deserialize(folder::json(file, redactor)?)?;
    let project = stored.key.project();
    u32::try_from(stored.key.number()).map_err(|_| "its number is too large")?;
    let envelope = stored.envelope_id.as_ref().and_then(|id| envelopes.get(id));
    let envelope = envelope.map(|found| &found.envelope);

    let report = Report::builder().title(&stored.title).body(&stored.body).build();
    let mut draft = report.draft(&Projects::new(project.clone(), None)?)?;
    // Early releases filed some security findings in the public project.
    draft.restricted = envelope.is_some_and(|envelope| envelope.is_restricted())
        || [project.as_str(), &stored.project].contains(&SECURITY_PROJECT);
    draft.identity = stored.envelope_id.clone().unwrap_or(draft.identity);
    draft.fingerprint = envelope.map(|envelope| envelope.fingerprint()).or(stored.fingerprint);
    draft.envelope_id = stored.envelope_id;
    draft.severity = stored.severity;
    draft.labels = stored.labels.into_iter().collect();

    let mut history = Vec::<Event>::new();
    for mut event in stored.history {
        event.entry("comment").or_insert_with(|| "".into());
        history.push(serde_path_to_error::deserialize(serde_json::Value::Object(event))?);
    }
    // A second import recognises the ticket by this time, so it must not come from the clock.
    let created_at =
        stored.created_at.or(history.first().map(|event| event.at)).unwrap_or_default();
    let mut ticket = Ticket::open(draft.clone(), stored.key, "", created_at);
    ticket.status = stored.status.unwrap_or(Status::Open);
    ticket.updated_at = stored.updated_at.unwrap_or(created_at);
    ticket.reporter = stored.reporter;
    ticket.links = stored.links;
    ticket.history = history;
    Ok(ImportedTicket { ticket, draft, file: file.to_owned() })
}

/// One of the tickets, if there are any, that were filed while no projects were configured.
pub(super) async fn in_default_projects(reader: &mut Reader) -> Result<Vec<Ticket>, ToolError> {
    let projects = ["QA".parse()?, "SEC".parse()?];
    let any = Query::builder().limit(1).build();
    Ok(reader.search_tickets(&projects, &any, true).await?.tickets)
}

impl Tickets {
    pub(super) async fn store(
        &self,
        transaction: &mut Transaction,
        envelopes: &Envelopes,
        summary: &mut Summary,
    ) -> Result<(), ToolError> {
        let mut new = 0;
        let mut known = 0;
        for found in &self.all {
            let ImportedTicket { ticket, file, .. } = found;
            match transaction.ticket(&ticket.key).await? {
                None => {
                    let envelope = ticket.envelope_id.as_ref().and_then(|id| envelopes.get(id));
                    let run = match envelope {
                        Some(envelope) => envelope.run.clone(),
                        None => "import".parse()?,
                    };
                    found.add(transaction, &run).await?;
                    new += 1;
                }
                Some(existing)
                    if existing.created_at != ticket.created_at
                        || existing.title != ticket.title =>
                {
                    summary.skip(file, format_args!("another ticket has the key {}", existing.key));
                }
                Some(existing) => {
                    if !existing.history.starts_with(&ticket.history) {
                        summary.not_carried_over(
                            file,
                            "what has happened to it since it was imported",
                        );
                    }
                    known += 1;
                }
            }
        }
        transaction.reserve_ticket_numbers(self.highest).await?;
        summary.count("Tickets", new, known);
        Ok(())
    }

    /// Says what would keep agents from working on these tickets under `config`, or on `earlier` ones.
    pub(super) fn note_obstacles(
        &self,
        config: &Config,
        earlier: &[Ticket],
        summary: &mut Summary,
    ) {
        let tickets = || self.all.iter().map(|found| &found.ticket);
        let tracker = &config.tracker;
        let is_served = |project: &&str| {
            let mut served = [&tracker.project, &tracker.security_project].into_iter().flatten();
            tracker.backend == TrackerBackend::Local
                && served.any(|name| name.eq_ignore_ascii_case(project))
        };
        let projects = tickets().map(|ticket| ticket.key.project().as_str());
        let unserved: BTreeSet<_> = projects.filter(|project| !is_served(project)).collect();
        if !unserved.is_empty() {
            summary.advise(format!(
                "no tool reaches the tickets of {} until the configuration names those projects, \
                 as in `tracker: {{backend: local, project: {PROJECT}, security_project: {SECURITY_PROJECT}}}`",
                quoted_list(unserved)
            ));
        }
        if earlier.iter().any(|ticket| !is_served(&ticket.key.project().as_str())) {
            let advice = "the store has tickets in `QA` or `SEC`, which no tool reaches under this `tracker`";
            summary.advise(advice.to_owned());
        }
        let strict = config.agents.iter().filter(|(_, agent)| agent.policy.require_proof);
        let strict = quoted_list(strict.map(|(name, _)| name));
        if !strict.is_empty() && tickets().any(|ticket| ticket.status.is_open()) {
            summary.advise(format!(
                "imported tickets cite no check, so {strict} can finish them only with \
                 `require_proof: false`"
            ));
        }
    }
}

impl ImportedTicket {
    async fn add(&self, transaction: &mut Transaction, run: &RunName) -> Result<(), ToolError> {
        let Self { ticket, draft, .. } = self;
        let origin = origin(run);
        transaction.add_ticket(ticket).await?;

        // The filing is how a repeat is recognised, even with no fingerprint or under other
        // projects.
        let mut filing = Filing::builder()
            .id(uuid::Uuid::new_v4().simple().to_string())
            .run(run.as_str())
            .agent(origin.agent.as_str())
            .started_at(ticket.created_at)
            .cap(0)
            .draft(draft.clone())
            .build();
        filing.state = FilingState::Filed;
        filing.key = Some(ticket.key.clone());
        let permit = Agent::operator().permit(FileTicket::new(0, true))?;
        transaction.add_filing(permit, "local", &filing).await?;

        let event = TicketEvent::Imported {
            key: ticket.key.to_string(),
            envelope_id: ticket.envelope_id.clone(),
            restricted: ticket.restricted,
        };
        Ok(transaction.append(&origin, &qarail_store::Event::Ticket(event)).await?)
    }
}
