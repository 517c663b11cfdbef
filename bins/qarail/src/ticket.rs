//! `qarail ticket`

use std::process::ExitCode;

use qarail_context::{Code, Context, Options, ToolError};
use qarail_store::{Origin, now};
use qarail_tickets::{Settlement, Tickets, TrackerError};
use qarail_tracker::{Filing, FilingState, ProjectKey, Query, Status, Summary, Ticket, TicketKey};
use qarail_tracker_tools::Transition;
use serde_json::json;

use crate::output::print;

/// A call to `create_issue` is ended at its deadline, so no server sends a filing for longer.
const SENDING_S: i64 = 60;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print JSON Lines
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List tickets, newest first, restricted ones too
    List(Filters),
    /// Show one ticket with its history
    Show {
        /// Such as QA-12
        key: TicketKey,
    },
    /// Move a ticket on your own word, with or without proof
    Move {
        /// Such as QA-12
        key: TicketKey,
        /// Such as resolved or wont_fix
        #[arg(value_parser = status)]
        status: Status,
        /// Why, for the ticket's history
        #[arg(long, default_value = "", hide_default_value = true)]
        comment: String,
    },
    /// List the filings that may or may not have made a ticket
    Pending,
    /// Look for a pending filing's ticket, or say what became of it; exit 1 if it stays in doubt
    Settle {
        /// Its id, from `qarail ticket pending`
        filing: String,
        /// It made this ticket
        #[arg(long)]
        key: Option<TicketKey>,
        /// It made none: free its place under the cap, and let the defect be filed again
        #[arg(long, conflicts_with = "key")]
        not_filed: bool,
    },
}

#[derive(clap::Args)]
struct Filters {
    /// A part of the title or body, in any case
    text: Option<String>,
    /// Only this project
    #[arg(long)]
    project: Option<ProjectKey>,
    /// Only this status, such as open or in_review
    #[arg(long, value_parser = status)]
    status: Option<Status>,
    /// Only this label
    #[arg(long)]
    label: Option<String>,
    /// The most to list
    #[arg(long, default_value_t = 50)]
    limit: u32,
}

fn status(text: &str) -> serde_json::Result<Status> {
    serde_json::from_value(text.to_lowercase().replace([' ', '-'], "_").into())
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?;
        let tickets = context.tickets()?;
        match self.command {
            Command::List(filters) => list(&tickets, filters, self.json).await?,
            Command::Show { key } => {
                let (ticket, occurrences) =
                    (tickets.get(&key).await?, tickets.occurrences(&key).await?);
                let mut json = json!(ticket);
                json["occurrences"] = occurrences.into();
                print(if self.json { json.to_string() } else { page(&ticket, occurrences) })?;
            }
            Command::Move { key, status, comment } => {
                let transition = Transition::builder().key(key).status(status).comment(comment);
                let moved = context.for_operator().call(transition.build()).await?;
                if self.json { print(json!(moved))? } else { print(moved)? }
            }
            Command::Pending => pending(&tickets, self.json).await?,
            Command::Settle { filing, key, not_filed } => {
                let unsaid = if not_filed { Settlement::NotFiled } else { Settlement::Look };
                let settlement = key.map_or(unsaid, Settlement::Filed);
                return settle(&context, &tickets, filing.trim(), settlement, self.json).await;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn list(tickets: &Tickets<'_>, filters: Filters, as_json: bool) -> Result<(), ToolError> {
    let Filters { text, project, status, label, limit } = filters;
    let query = Query::builder().maybe_text(text).maybe_project(project).maybe_status(status);
    let found = tickets.search_all(&query.maybe_label(label).limit(limit).build()).await?;
    let may_be_more = found.partial || found.tickets.len() >= limit as usize;
    if found.tickets.is_empty() && !as_json {
        print("no tickets")?;
    }
    for ticket in found.tickets.into_iter().map(Summary::from) {
        let Summary { key, status, severity, title, .. } = &ticket;
        let (status, severity) = (status.to_string(), severity.map(|it| it.to_string()));
        let line = format!("{key:<10}  {status:<11}  {:<8}  {title}", severity.unwrap_or_default());
        print(if as_json { json!(ticket).to_string() } else { line })?;
    }
    if may_be_more && !as_json {
        print("there may be more: add filters or raise --limit")?;
    }
    Ok(())
}

fn page(ticket: &Ticket, occurrences: u32) -> String {
    let links: Vec<_> =
        ticket.links.iter().map(|link| format!("{} {}", link.kind, link.to)).collect();
    let facts = [
        ("status", Some(ticket.status.to_string())),
        ("severity", ticket.severity.map(|severity| severity.to_string())),
        ("restricted", ticket.restricted.then(|| "yes".to_owned())),
        ("labels", Some(ticket.labels.join(", "))),
        ("links", Some(links.join(", "))),
        ("envelope", ticket.envelope_id.clone()),
        ("occurrences", Some(occurrences.to_string())),
        ("address", ticket.url.clone()),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| {
        value.filter(|value| !value.is_empty()).map(|value| format!("\n{name:<12}{value}"))
    });
    // Indented, so that an agent's text cannot pass for a fact or another entry.
    let indented = |text: &str| text.replace('\n', "\n    ");
    let history = ticket.history.iter().map(|event| format!("\n{}", indented(&event.to_string())));
    let (facts, history): (String, String) = (facts.collect(), history.collect());
    format!("{}  {}{facts}\n\n    {}\n{history}", ticket.key, ticket.title, indented(&ticket.body))
}

async fn pending(tickets: &Tickets<'_>, as_json: bool) -> Result<(), ToolError> {
    let filings = tickets.pending().await?;
    if filings.is_empty() && !as_json {
        print("no filing is pending")?;
    }
    for Filing { id, state, started_at, run, agent, draft, .. } in filings {
        let (project, title) = (draft.project, json!(draft.title));
        print(if as_json {
            let filing = json!({
                "id": id, "state": state, "started_at": started_at, "run": run, "agent": agent,
                "project": project, "title": title, "envelope_id": draft.envelope_id,
            });
            filing.to_string()
        } else {
            format!("{id}  {started_at:.0}  {state}  {agent}  {project}  {title}")
        })?;
    }
    Ok(())
}

async fn settle(
    context: &Context,
    tickets: &Tickets<'_>,
    filing: &str,
    settlement: Settlement,
    as_json: bool,
) -> Result<ExitCode, ToolError> {
    if tickets.is_dry_run() {
        let message = "a filing cannot be settled in a dry run";
        return Err(ToolError::new(
            Code::Conflict,
            message,
            "unset QARAIL_DRY_RUN and QAAS_TRACKER_DRY_RUN",
        ));
    }
    if let Settlement::NotFiled = settlement {
        refuse_in_flight(tickets, filing).await?;
    }
    let operator = qarail_policy::Agent::operator().name().clone();
    let origin = Origin::new(
        context.run().await?,
        operator,
        "ticket settle",
        format!("{filing}-{}", now().as_second()),
    );
    let (state, key, warnings) = match tickets.settle(&origin, filing, settlement).await {
        Ok((Some(key), warnings)) => ("filed", Some(key), warnings),
        Ok((None, warnings)) => ("void", None, warnings),
        Err(TrackerError::InDoubt { .. }) => ("in_doubt", None, Vec::new()),
        Err(error) => return Err(error.into()),
    };
    print(match (&key, state) {
        _ if as_json => json!({"state": state, "key": key, "warnings": warnings}).to_string(),
        (Some(key), _) => {
            [vec![format!("settled: it made {key}")], warnings].concat().join("\nwarning: ")
        }
        (None, "void") => {
            "settled: it made no ticket, and the defect can be filed again".to_owned()
        }
        (None, _) => {
            "no ticket shows its marker; look in the tracker, then pass --key or --not-filed"
                .to_owned()
        }
    })?;
    Ok(if state == "in_doubt" { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Voiding a filing whose request may yet arrive would let its defect be filed twice.
async fn refuse_in_flight(tickets: &Tickets<'_>, id: &str) -> Result<(), ToolError> {
    let is_in_flight = |filing: &Filing| {
        let age = now().duration_since(filing.started_at).as_secs();
        filing.id == id && filing.state == FilingState::Sending && age < SENDING_S
    };
    if tickets.pending().await?.iter().any(is_in_flight) {
        let message = "a server may still be sending this filing";
        return Err(ToolError::new(Code::Conflict, message, "try again in a minute"));
    }
    Ok(())
}
