//! `qarail ticket`

use std::process::ExitCode;

use qarail_context::{Code, Context, Options, ToolError};
use qarail_policy::Agent;
use qarail_store::{Origin, now};
use qarail_tickets::{Settled, Settlement, Tickets};
use qarail_tracker::{Filing, FilingState, ProjectKey, Query, Status, Summary, Ticket, TicketKey};
use qarail_tracker_tools::{CreateIssue, CreatedIssue, Transition};
use serde_json::{Value, json};

use crate::output::print;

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
    /// File a ticket in your own words
    New {
        /// The defect in one line
        title: String,
        /// Steps, and the expected and the actual behaviour, in Markdown [default: the title]
        #[arg(long)]
        body: Option<String>,
        /// A label; give it again for more
        #[arg(long)]
        label: Vec<String>,
        /// Keep it in the restricted project, so that its fix is never published
        #[arg(long)]
        security: bool,
    },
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
        #[arg(value_parser = parse_status)]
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
    /// Say that a ticket which can no longer be read was deleted, so that its defect may be filed again
    Forget {
        /// Such as QA-12
        key: TicketKey,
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
    #[arg(long, value_parser = parse_status)]
    status: Option<Status>,
    /// Only this label
    #[arg(long)]
    label: Option<String>,
    /// The most to list
    #[arg(long, default_value_t = 50)]
    limit: u32,
}

fn parse_status(text: &str) -> serde_json::Result<Status> {
    serde_json::from_value(text.to_lowercase().replace([' ', '-'], "_").into())
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let context = Context::open(options)?;
        let tickets = context.tickets()?;
        match self.command {
            Command::New { title, body, label, security } => {
                let body = body.unwrap_or_else(|| title.clone());
                let issue = CreateIssue::builder().title(title).body(body).labels(label);
                let created =
                    context.for_operator().call(issue.security_relevant(security).build()).await?;
                if self.json {
                    print(json!(created))?;
                } else {
                    print(created_text(&created))?;
                }
            }
            Command::List(filters) => list(&tickets, filters, self.json).await?,
            Command::Show { key } => show(&tickets, &key, self.json).await?,
            Command::Move { key, status, comment } => {
                let transition = Transition::builder().key(key).status(status).comment(comment);
                let moved = context.for_operator().call(transition.build()).await?;
                if self.json {
                    print(json!(moved))?;
                } else {
                    print(moved)?;
                }
            }
            Command::Forget { key } => {
                tickets.forget(&key).await?;
                if self.json {
                    print(json!({"key": key, "forgotten": true}))?;
                } else {
                    print(format_args!("forgot {key}: its defect may be filed again"))?;
                }
            }
            Command::Pending => pending(&tickets, self.json).await?,
            Command::Settle { filing, key, not_filed } => {
                let settlement = match key {
                    Some(key) => Settlement::Filed(key),
                    None if not_filed => Settlement::NotFiled,
                    None => Settlement::Look,
                };
                let settled = settle(&context, &tickets, filing.trim(), settlement).await?;
                if self.json {
                    print(settled_json(&settled))?;
                } else {
                    print(settled_text(&settled))?;
                }
                if let Settled::InDoubt = settled {
                    return Ok(ExitCode::FAILURE);
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn created_text(created: &CreatedIssue) -> String {
    let Summary { key, url, .. } = &created.ticket;
    let mut text = if created.filed {
        format!("filed {key}")
    } else {
        "dry run: nothing was filed".to_owned()
    };
    if let Some(url) = url {
        text += &format!(" at {url}");
    }
    for warning in &created.warnings {
        text += &format!("\nwarning: {warning}");
    }
    text
}

async fn list(tickets: &Tickets<'_>, filters: Filters, as_json: bool) -> Result<(), ToolError> {
    let query = Query::builder()
        .maybe_text(filters.text)
        .maybe_project(filters.project)
        .maybe_status(filters.status)
        .maybe_label(filters.label)
        .limit(filters.limit)
        .build();
    let found = tickets.search_all(&query).await?;
    if as_json {
        for ticket in found.tickets {
            print(json!(Summary::from(ticket)))?;
        }
        return Ok(());
    }

    if found.tickets.is_empty() {
        print("no tickets")?;
    }
    for Ticket { key, status, severity, title, .. } in &found.tickets {
        let status = status.to_string();
        let severity = severity.map(|severity| severity.to_string()).unwrap_or_default();
        print(format_args!("{key:<10}  {status:<11}  {severity:<8}  {title}"))?;
    }
    for key in &found.unreadable {
        print(format_args!("{key:<10}  is damaged in the store, and cannot be read"))?;
    }
    if found.partial || found.tickets.len() >= query.limit as usize {
        print("there may be more: add filters or raise --limit")?;
    }
    Ok(())
}

async fn show(tickets: &Tickets<'_>, key: &TicketKey, as_json: bool) -> Result<(), ToolError> {
    let ticket = tickets.get(key).await?;
    let occurrences = tickets.occurrences(key).await?;
    if as_json {
        let mut json = json!(ticket);
        json["occurrences"] = occurrences.into();
        print(json)
    } else {
        print(ticket_text(&ticket, occurrences))
    }
}

fn ticket_text(ticket: &Ticket, occurrences: u32) -> String {
    let links: Vec<_> =
        ticket.links.iter().map(|link| format!("{} {}", link.kind, link.to)).collect();
    let facts = [
        ("status", ticket.status.to_string()),
        ("severity", ticket.severity.map(|severity| severity.to_string()).unwrap_or_default()),
        ("restricted", if ticket.restricted { "yes".to_owned() } else { String::new() }),
        ("labels", ticket.labels.join(", ")),
        ("links", links.join(", ")),
        ("envelope", ticket.envelope_id.clone().unwrap_or_default()),
        ("occurrences", occurrences.to_string()),
        ("address", ticket.url.clone().unwrap_or_default()),
    ];
    let mut lines = vec![format!("{}  {}", ticket.key, ticket.title)];
    for (name, value) in facts {
        if !value.is_empty() {
            lines.push(format!("{name:<12}{value}"));
        }
    }
    lines.push(format!("\n    {}\n", indent_later_lines(&ticket.body)));
    for event in &ticket.history {
        lines.push(indent_later_lines(&event.to_string()));
    }
    lines.join("\n")
}

/// An agent's text is indented, so that it cannot pass for a fact or for an entry of the history.
fn indent_later_lines(text: &str) -> String {
    text.replace('\n', "\n    ")
}

async fn pending(tickets: &Tickets<'_>, as_json: bool) -> Result<(), ToolError> {
    let filings = tickets.pending().await?;
    if filings.is_empty() && !as_json {
        print("no filing is pending")?;
    }
    for Filing { id, state, started_at, run, agent, draft, .. } in filings {
        let project = draft.project;
        // As JSON, the title is quoted and its control characters are escaped.
        let title = json!(draft.title);
        let state = match state {
            FilingState::Filed => "lacks_evidence".to_owned(),
            state => state.to_string(),
        };
        if as_json {
            print(json!({
                "id": id, "state": state, "started_at": started_at, "run": run, "agent": agent,
                "project": project, "title": title, "envelope_id": draft.envelope_id,
            }))?;
        } else {
            print(format_args!("{id}  {started_at:.0}  {state}  {agent}  {project}  {title}"))?;
        }
    }
    Ok(())
}

async fn settle(
    context: &Context,
    tickets: &Tickets<'_>,
    filing: &str,
    settlement: Settlement,
) -> Result<Settled, ToolError> {
    if tickets.is_dry_run() {
        return Err(ToolError::new(
            Code::Conflict,
            "a filing cannot be settled in a dry run",
            "unset QARAIL_DRY_RUN and QARAIL_TRACKER_DRY_RUN",
        ));
    }
    let operator = Agent::operator().name().clone();
    let call_id = format!("{filing}-{}", now().as_second());
    let origin = Origin::new(context.run().await?, operator, "ticket settle", call_id);
    Ok(tickets.settle(&origin, filing, settlement).await?)
}

fn settled_json(settled: &Settled) -> Value {
    match settled {
        Settled::Filed { key, warnings } => {
            json!({"state": FilingState::Filed, "key": key, "warnings": warnings})
        }
        Settled::Void => json!({"state": FilingState::Void, "key": null, "warnings": []}),
        Settled::InDoubt => json!({"state": FilingState::InDoubt, "key": null, "warnings": []}),
    }
}

fn settled_text(settled: &Settled) -> String {
    match settled {
        Settled::Filed { key, warnings } => {
            let mut text = format!("settled: it made {key}");
            for warning in warnings {
                text += &format!("\nwarning: {warning}");
            }
            text
        }
        Settled::Void => "settled: it made no ticket, and the defect can be filed again".to_owned(),
        Settled::InDoubt => {
            "no ticket shows its marker; look in the tracker, then pass --key or --not-filed"
                .to_owned()
        }
    }
}
