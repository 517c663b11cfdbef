//! The local tracker's tickets.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use qarail_tracker::{Found, ProjectKey, Query, Ticket, TicketKey, keywords};
use serde::{Deserialize, Serialize};

use crate::dialect::Dialect;
use crate::error::Result;
use crate::{Reader, Record, Transaction};

// The kinds of row in `ticket_terms`, the table by which tickets are looked up.
const LABEL: &str = "label";
const ENVELOPE: &str = "envelope";
const FINGERPRINT: &str = "fingerprint";
const WORD: &str = "word";

/// How many tickets [`Reader::tickets_titled_like`] returns at most.
const MAX_SIMILAR_TICKETS: usize = 10;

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

/// A query's text and its values, kept in step.
#[derive(Default)]
struct Sql {
    text: String,
    values: Vec<String>,
}

impl Sql {
    /// Adds `part`, in which each `?` stands for the next of `values`.
    fn push(&mut self, part: &str, values: &[&str]) {
        let mut values = values.iter();
        for piece in part.split('?') {
            self.text += piece;
            if let Some(value) = values.next() {
                self.values.push((*value).to_owned());
                self.text += &format!("${}", self.values.len());
            }
        }
    }

    /// Starts from the tickets that hold `needle`'s trigrams, and returns the column to order by.
    ///
    /// Only SQLite has this index. It narrows the search, and never changes the answer.
    fn start_from_trigrams(&mut self, needle: &str) -> &'static str {
        // The start of a long needle is enough here, since `LIKE` checks the whole of it later.
        let start = needle.chars().take(32).collect::<String>();
        // In quotes, FTS5 takes it as plain text and not as a query.
        let phrase = format!("\"{}\"", start.replace('"', "\"\""));
        self.push(
            "ticket_trigrams CROSS JOIN tickets t
             WHERE ticket_trigrams MATCH ? AND t.position = ticket_trigrams.rowid",
            &[&phrase],
        );
        "ticket_trigrams.rowid"
    }
}

impl Reader {
    /// The ticket `key`.
    pub async fn ticket(&mut self, key: &TicketKey) -> Result<Option<Ticket>> {
        let query =
            sqlx::query_as("SELECT $1, body FROM tickets WHERE number = $2 AND project = $3");
        let query = query.bind(key.to_string()).bind(number(key)).bind(key.project().as_str());
        Ok(self.named_bodies(query).await?.pop())
    }

    /// The tickets of `projects` that match `query`, newest first. Restricted tickets are left out
    /// unless `restricted_too` is set.
    pub async fn search_tickets(
        &mut self,
        projects: &[ProjectKey],
        query: &Query,
        restricted_too: bool,
    ) -> Result<Found> {
        let needle = query.needle();
        let label = query.label.as_ref().map(|label| label.to_lowercase());
        // The most selective come first, because the first term leads the search below.
        let filters =
            [(ENVELOPE, &query.envelope_id), (FINGERPRINT, &query.fingerprint), (LABEL, &label)];
        let mut terms = Vec::new();
        for (kind, term) in filters {
            if let Some(term) = term {
                terms.push([kind, term.as_str()]);
            }
        }
        // No term holds a NUL, and PostgreSQL refuses to look for one.
        if terms.iter().any(|[_, term]| term.contains('\0')) {
            return Ok(Found::default());
        }

        // Start from the most selective filter and read it in the order of the result, so that the
        // database can stop at the limit. `CROSS JOIN` keeps SQLite from reordering the tables.
        let mut sql = Sql::default();
        sql.push("SELECT t.project, t.number, t.body FROM ", &[]);
        let has_trigrams = Dialect::of(self.connection()) == Dialect::Sqlite;
        // A needle of under three characters has no trigram to look up.
        let indexed_needle = match needle.as_deref() {
            Some(needle) if has_trigrams && needle.chars().count() >= 3 => Some(needle),
            _ => None,
        };
        let order = match (terms.first(), indexed_needle) {
            // Many tickets share a label, so the text is likely to narrow the search more.
            (None | Some([LABEL, _]), Some(needle)) => sql.start_from_trigrams(needle),
            (Some(term), _) => {
                let from = "ticket_terms leader CROSS JOIN tickets t
                            WHERE leader.kind = ? AND leader.term = ? AND t.position = leader.position";
                sql.push(from, term);
                "leader.position"
            }
            (None, None) => {
                sql.push("tickets t WHERE TRUE", &[]);
                "t.position"
            }
        };
        for term in &terms {
            let has_term = " AND EXISTS (SELECT 1 FROM ticket_terms
                            WHERE kind = ? AND term = ? AND position = t.position)";
            sql.push(has_term, term);
        }
        if let Some(needle) = needle {
            let escaped = needle.replace('!', "!!").replace('%', "!%").replace('_', "!_");
            sql.push(" AND t.haystack LIKE ? ESCAPE '!'", &[&format!("%{escaped}%")]);
        }
        if let Some(status) = query.status {
            sql.push(" AND t.status = ?", &[&status.to_string()]);
        }
        // The empty name matches no project, and keeps the list valid when `projects` is empty.
        sql.push(" AND t.project IN (''", &[]);
        for project in projects {
            sql.push(", ?", &[project.as_str()]);
        }
        // The column holds 1 for a restricted ticket and 0 for a public one.
        let max_restricted = u8::from(restricted_too);
        let limit = query.limit;
        sql.push(
            &format!(") AND t.restricted <= {max_restricted} ORDER BY {order} DESC LIMIT {limit}"),
            &[],
        );

        let mut select = sqlx::query_as::<_, (String, i64, String)>(sqlx::AssertSqlSafe(sql.text));
        for value in sql.values {
            select = select.bind(value);
        }
        let mut found = Found::default();
        for (project, number, body) in select.fetch_all(self.connection()).await? {
            match (serde_json::from_str(&body), project.parse::<ProjectKey>()) {
                (Ok(ticket), _) => found.tickets.push(ticket),
                (Err(_), Ok(project)) => {
                    found.unreadable.push(project.ticket(number.unsigned_abs()))
                }
                (Err(cause), Err(_)) => return Err(cause.into()),
            }
        }
        Ok(found)
    }

    /// A few tickets whose titles have the most keywords in common with `title`. Each keyword brings
    /// only its newest tickets, so the cost does not grow with the store.
    pub async fn tickets_titled_like(&mut self, title: &str) -> Result<Vec<Ticket>> {
        let mut shared_keywords = BTreeMap::<i64, u32>::new();
        for word in keywords(title) {
            let query = sqlx::query_scalar(
                "SELECT position FROM ticket_terms WHERE kind = $1 AND term = $2
                 ORDER BY position DESC LIMIT 30",
            );
            for position in query.bind(WORD).bind(word).fetch_all(self.connection()).await? {
                *shared_keywords.entry(position).or_default() += 1;
            }
        }
        let mut best: Vec<_> = shared_keywords.into_iter().collect();
        best.sort_by_key(|(position, count)| Reverse((*count, *position)));
        let mut tickets = Vec::new();
        for (position, _) in best.into_iter().take(MAX_SIMILAR_TICKETS) {
            let query = sqlx::query_scalar("SELECT body FROM tickets WHERE position = $1");
            let body: String = query.bind(position).fetch_one(self.connection()).await?;
            // These are only hints, so one that cannot be read need not stop a filing.
            tickets.extend(serde_json::from_str::<Ticket>(&body).ok());
        }
        Ok(tickets)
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

        let mut sql = Sql::default();
        sql.push("INSERT INTO ticket_terms (kind, term, position) VALUES", &[]);
        for (index, (kind, term)) in terms.into_iter().enumerate() {
            if index > 0 {
                sql.push(",", &[]);
            }
            sql.push(&format!(" (?, ?, {position})"), &[kind, &term]);
        }
        // Two labels that differ only in case give the same term.
        sql.push(" ON CONFLICT DO NOTHING", &[]);
        let mut insert = sqlx::query(sqlx::AssertSqlSafe(sql.text));
        for value in sql.values {
            insert = insert.bind(value);
        }
        insert.execute(self.connection()).await?;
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
