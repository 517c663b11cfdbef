//! The local tracker's tickets.

use qarail_tracker::{ProjectKey, Ticket, TicketKey, keywords};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::sql::Sql;
use crate::transaction::parse_row;
use crate::{Reader, Record, Transaction};

// The kinds of row in `ticket_terms`, the table by which tickets are looked up.
pub(crate) const LABEL: &str = "label";
pub(crate) const ENVELOPE: &str = "envelope";
pub(crate) const FINGERPRINT: &str = "fingerprint";
const WORD: &str = "word";

/// A store has only one [`Reserved`] record, so its key is empty.
const RESERVED_KEY: &str = "";

/// New tickets are numbered above this, even if no stored ticket has reached it.
#[derive(Default, Serialize, Deserialize)]
struct Reserved(u32);

impl Record for Reserved {
    const KIND: &'static str = "ticket_numbers";
}

/// The key's number as the database holds it, in a signed column.
fn number(key: &TicketKey) -> i64 {
    key.number().try_into().unwrap_or(i64::MAX)
}

impl Reader {
    /// The ticket `key`.
    pub async fn ticket(&mut self, key: &TicketKey) -> Result<Option<Ticket>> {
        let query =
            sqlx::query_as("SELECT $1, body FROM tickets WHERE number = $2 AND project = $3");
        let query = query.bind(key.to_string()).bind(number(key)).bind(key.project().as_str());
        Ok(self.named_bodies(query).await?.pop())
    }

    /// The ticket `key`, and in the same round trip the record under `record_key`.
    pub async fn ticket_with_record<R: Record>(
        &mut self,
        key: &TicketKey,
        record_key: &str,
    ) -> Result<Option<(Ticket, Option<R>)>> {
        let row: Option<(String, String)> = sqlx::query_as(
            "SELECT body, COALESCE((SELECT body FROM records WHERE kind = $3 AND key = $4), 'null')
             FROM tickets WHERE number = $1 AND project = $2",
        )
        .bind(number(key))
        .bind(key.project().as_str())
        .bind(R::KIND)
        .bind(record_key)
        .fetch_optional(self.connection())
        .await?;
        let Some((ticket, record)) = row else { return Ok(None) };
        Ok(Some((parse_row(&key.to_string(), &ticket)?, parse_row(record_key, &record)?)))
    }

    /// A few tickets whose titles have the most keywords in common with `title`. Each keyword brings
    /// only its newest tickets, so the cost does not grow with the store.
    pub async fn tickets_titled_like(&mut self, title: &str) -> Result<Vec<Ticket>> {
        let mut sql = Sql::new(
            "SELECT body FROM (SELECT position, COUNT(*) AS shared FROM (
             SELECT position FROM tickets WHERE FALSE",
        );
        for word in keywords(title) {
            let newest = " UNION ALL SELECT position FROM (
                SELECT position FROM ticket_terms WHERE kind = ? AND term = ?
                ORDER BY position DESC LIMIT 30) newest";
            sql.push(newest, &[WORD, &word]);
        }
        let best = ") hits GROUP BY position ORDER BY shared DESC, position DESC LIMIT 10) best
            CROSS JOIN tickets t WHERE t.position = best.position
            ORDER BY shared DESC, t.position DESC";
        sql.push(best, &[]);

        let bodies: Vec<(String,)> = sql.fetch_all(self.connection()).await?;
        // These are only hints, so one that cannot be read need not stop a filing.
        Ok(bodies.iter().filter_map(|(body,)| serde_json::from_str(body).ok()).collect())
    }
}

impl Transaction {
    /// The key for a new ticket in `project`. All projects share one series of numbers.
    pub async fn next_ticket_key(&mut self, project: &ProjectKey) -> Result<TicketKey> {
        let query = sqlx::query_scalar("SELECT COALESCE(MAX(number), 0) + 1 FROM tickets");
        let next: i64 = query.fetch_one(self.connection()).await?;
        let Reserved(reserved) = self.record(RESERVED_KEY).await?.unwrap_or_default();
        Ok(project.ticket(next.unsigned_abs().max(u64::from(reserved) + 1)))
    }

    /// Ensures that every new ticket gets a number above `highest`. An import uses this, so that
    /// a key from the earlier tracker is never given to another ticket.
    pub async fn reserve_ticket_numbers(&mut self, highest: u32) -> Result<()> {
        let Reserved(reserved) = self.record(RESERVED_KEY).await?.unwrap_or_default();
        if highest > reserved {
            self.put_record(RESERVED_KEY, &Reserved(highest)).await?;
        }
        Ok(())
    }

    /// Stores `ticket` as the newest, under the key that it has. It takes no permit, because an
    /// agent's cap counts filings, which [`add_filing`](Self::add_filing) stores.
    pub async fn add_ticket(&mut self, ticket: &Ticket) -> Result<()> {
        let position: i64 = sqlx::query_scalar(
            "INSERT INTO tickets (project, number, status, restricted, haystack, body)
             VALUES ($1, $2, $3, $4, $5, $6) RETURNING position",
        )
        .bind(ticket.key.project().as_str())
        .bind(number(&ticket.key))
        .bind(ticket.status.to_string())
        .bind(i64::from(ticket.restricted))
        .bind(ticket.haystack())
        .bind(serde_json::to_string(ticket)?)
        .fetch_one(self.connection())
        .await?;

        let mut terms = Vec::new();
        for label in &ticket.labels {
            terms.push((LABEL, label.to_lowercase()));
        }
        if let Some(id) = &ticket.envelope_id {
            terms.push((ENVELOPE, id.clone()));
        }
        if let Some(fingerprint) = &ticket.fingerprint {
            terms.push((FINGERPRINT, fingerprint.clone()));
        }
        for word in keywords(&ticket.title) {
            terms.push((WORD, word));
        }

        if terms.is_empty() {
            return Ok(());
        }

        let position = position.to_string();
        let mut sql = Sql::new("INSERT INTO ticket_terms (kind, term, position) VALUES");
        for (index, (kind, term)) in terms.into_iter().enumerate() {
            if index > 0 {
                sql.push(",", &[]);
            }
            sql.push(" (?, ?, CAST(? AS BIGINT))", &[kind, &term, &position]);
        }
        // Two labels that differ only in case give the same term.
        sql.push(" ON CONFLICT DO NOTHING", &[]);
        sql.fetch_all::<()>(self.connection()).await?;
        Ok(())
    }

    /// Stores a ticket's new status, links and history. Its text and labels never change.
    pub async fn update_ticket(&mut self, ticket: &Ticket) -> Result<()> {
        sqlx::query("UPDATE tickets SET status = $1, body = $2 WHERE number = $3 AND project = $4")
            .bind(ticket.status.to_string())
            .bind(serde_json::to_string(ticket)?)
            .bind(number(&ticket.key))
            .bind(ticket.key.project().as_str())
            .execute(self.connection())
            .await?;
        Ok(())
    }
}
