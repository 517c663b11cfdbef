//! The local tracker's tickets, and the filings that count against caps.

use qarail_policy::ticket::FileTicket;
use qarail_policy::{AgentName, Permit};
use qarail_tracker::{Draft, Query, Ticket, TicketKey};

use crate::error::Result;
use crate::{Origin, Reader, RunName, Transaction, now};

fn number(key: &TicketKey) -> i64 {
    key.number().try_into().unwrap_or(i64::MAX)
}

impl Reader {
    /// The ticket `key`.
    pub async fn ticket(&mut self, key: &TicketKey) -> Result<Option<Ticket>> {
        let query =
            sqlx::query_scalar("SELECT body FROM tickets WHERE number = $1 AND project = $2");
        Ok(self.bodies(query.bind(number(key)).bind(key.project().as_str())).await?.pop())
    }

    /// The tickets that match `query`, newest first.
    pub async fn search_tickets(
        &mut self,
        query: &Query,
        restricted_too: bool,
    ) -> Result<Vec<Ticket>> {
        let pattern = |text: &String| {
            let text = text.trim().to_lowercase().replace('!', "!!");
            format!("%{}%", text.replace('%', "!%").replace('_', "!_"))
        };
        let filters = [
            ("project = ?", query.project.as_ref().map(ToString::to_string)),
            ("status = ?", query.status.map(|status| status.to_string())),
            ("envelope_id = ?", query.envelope_id.clone()),
            ("fingerprint = ?", query.fingerprint.clone()),
            ("number IN (SELECT number FROM ticket_labels WHERE label = ?)", query.label.clone()),
            ("folded LIKE ? ESCAPE '!'", query.text.as_ref().map(pattern)),
        ];
        let mut sql = "SELECT body FROM tickets WHERE restricted <= $1".to_owned();
        let mut values = Vec::new();
        for (condition, value) in filters {
            if let Some(value) = value {
                values.push(value);
                sql += " AND ";
                sql += &condition.replace('?', &format!("${}", values.len() + 2));
            }
        }
        sql += " ORDER BY number DESC LIMIT $2";
        let select = sqlx::query_scalar(sqlx::AssertSqlSafe(sql))
            .bind(i64::from(restricted_too))
            .bind(i64::from(query.limit));
        self.bodies(values.into_iter().fold(select, |select, value| select.bind(value))).await
    }

    /// How many tickets `agent` has filed in `run`.
    pub async fn count_filings(&mut self, run: &RunName, agent: &AgentName) -> Result<u32> {
        let query =
            sqlx::query_scalar("SELECT COUNT(*) FROM filings WHERE run = $1 AND agent = $2");
        self.count(query.bind(run.as_str()).bind(agent.as_str())).await
    }
}

impl Transaction {
    /// Files `draft` under the next number, which all projects share, and counts it against the cap.
    pub async fn add_ticket(
        &mut self,
        _: Permit<FileTicket>,
        draft: Draft,
        origin: &Origin,
    ) -> Result<Ticket> {
        let next: i64 = sqlx::query_scalar("SELECT COALESCE(MAX(number), 0) + 1 FROM tickets")
            .fetch_one(self.connection())
            .await?;
        let ticket = Ticket::open(draft, next.unsigned_abs(), origin.agent.as_str(), now());
        sqlx::query(
            "INSERT INTO tickets
                 (number, project, status, restricted, envelope_id, fingerprint, folded, body)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        )
        .bind(next)
        .bind(ticket.key.project().as_str())
        .bind(ticket.status.to_string())
        .bind(i64::from(ticket.restricted))
        .bind(ticket.envelope_id.clone())
        .bind(ticket.fingerprint.clone())
        .bind(format!("{}\n{}", ticket.title, ticket.body).to_lowercase())
        .bind(serde_json::to_string(&ticket)?)
        .execute(self.connection())
        .await?;
        for label in &ticket.labels {
            let query = sqlx::query("INSERT INTO ticket_labels (label, number) VALUES ($1, $2)");
            query.bind(label.as_str()).bind(next).execute(self.connection()).await?;
        }
        sqlx::query("INSERT INTO filings (run, agent, key) VALUES ($1, $2, $3)")
            .bind(origin.run.as_str())
            .bind(origin.agent.as_str())
            .bind(ticket.key.to_string())
            .execute(self.connection())
            .await?;
        Ok(ticket)
    }

    /// Stores a ticket's new status, links and history.
    pub async fn update_ticket(&mut self, ticket: &Ticket) -> Result<()> {
        sqlx::query("UPDATE tickets SET status = $1, body = $2 WHERE number = $3")
            .bind(ticket.status.to_string())
            .bind(serde_json::to_string(ticket)?)
            .bind(number(&ticket.key))
            .execute(self.connection())
            .await?;
        Ok(())
    }
}
