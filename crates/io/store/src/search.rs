//! Searching the local tracker's tickets.

use qarail_tracker::{Found, ProjectKey, Query};

use crate::Reader;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::sql::Sql;
use crate::tickets::{ENVELOPE, FINGERPRINT, LABEL};

/// Reading this many tickets takes a few milliseconds, so a filter that leaves fewer needs no other help.
const FEW_TICKETS: u32 = 4_000;

/// One or two letters that start more trigrams than this are common, and soon found without the index.
const MAX_TRIGRAMS: usize = 200;

/// A row of `ticket_terms` that a ticket has to have.
#[derive(Clone, Copy)]
struct Term<'a> {
    kind: &'static str,
    text: &'a str,
}

/// Which tickets a search reads, newest first, until it has enough. The choice never changes the answer.
enum Start<'a> {
    /// All, or those in the status that is asked for.
    Tickets,
    Term(Term<'a>),
    /// Those that have one of these phrases, by SQLite's index of trigrams.
    Phrases(Vec<String>),
}

impl Reader {
    /// The tickets of `projects` that match `query`, newest first. Restricted tickets are left out
    /// unless `restricted_too` is set.
    pub async fn search_tickets(
        &mut self,
        projects: &[ProjectKey],
        query: &Query,
        restricted_too: bool,
    ) -> Result<Found> {
        let needle = query.needle();
        let status = query.status.map(|status| status.to_string());
        let label = query.label.as_ref().map(|label| label.to_lowercase());
        // The most selective come first.
        let filters =
            [(ENVELOPE, &query.envelope_id), (FINGERPRINT, &query.fingerprint), (LABEL, &label)];
        let mut terms = Vec::new();
        for (kind, text) in filters {
            if let Some(text) = text {
                terms.push(Term { kind, text });
            }
        }
        // No term holds a NUL, and PostgreSQL refuses to look for one.
        if terms.iter().any(|term| term.text.contains('\0')) {
            return Ok(Found::default());
        }

        let start = self.choose_start(terms.first().copied(), status.as_deref(), needle.as_deref());
        let mut sql = Sql::new("SELECT t.project, t.number, t.body FROM ");
        // `CROSS JOIN` keeps SQLite from reordering the tables.
        let order = match start.await? {
            Start::Tickets => {
                sql.push("tickets t WHERE TRUE", &[]);
                "t.position"
            }
            Start::Term(term) => {
                let from = "ticket_terms leader CROSS JOIN tickets t
                            WHERE leader.kind = ? AND leader.term = ? AND t.position = leader.position";
                sql.push(from, &[term.kind, term.text]);
                "leader.position"
            }
            Start::Phrases(phrases) if phrases.is_empty() => return Ok(Found::default()),
            Start::Phrases(phrases) => {
                let from = "ticket_trigrams CROSS JOIN tickets t
                            WHERE ticket_trigrams MATCH ? AND t.position = ticket_trigrams.rowid";
                sql.push(from, &[&any_of(&phrases)]);
                "ticket_trigrams.rowid"
            }
        };
        for term in &terms {
            let has_term = " AND EXISTS (SELECT 1 FROM ticket_terms
                            WHERE kind = ? AND term = ? AND position = t.position)";
            sql.push(has_term, &[term.kind, term.text]);
        }
        if let Some(needle) = needle {
            let escaped = needle.replace('!', "!!").replace('%', "!%").replace('_', "!_");
            sql.push(" AND t.haystack LIKE ? ESCAPE '!'", &[&format!("%{escaped}%")]);
        }
        if let Some(status) = &status {
            sql.push(" AND t.status = ?", &[status]);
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
        parse_found(sql.fetch_all(self.connection()).await?)
    }

    async fn choose_start<'a>(
        &mut self,
        term: Option<Term<'a>>,
        status: Option<&str>,
        needle: Option<&str>,
    ) -> Result<Start<'a>> {
        let plain = term.map_or(Start::Tickets, Start::Term);
        // PostgreSQL knows by itself which filter leaves few tickets, and has no index for text.
        let (Dialect::Sqlite, Some(needle)) = (self.connection().dialect(), needle) else {
            return Ok(plain);
        };
        if let Some(Term { kind, text }) = term
            && self.are_few("ticket_terms WHERE kind = ? AND term = ?", &[kind, text]).await?
        {
            return Ok(plain);
        }
        if let Some(status) = status
            && self.are_few("tickets WHERE status = ?", &[status]).await?
        {
            return Ok(Start::Tickets);
        }
        if needle.chars().count() >= 3 {
            // The start of a long needle is enough here, since `LIKE` checks the whole of it later.
            return Ok(Start::Phrases(vec![needle.chars().take(32).collect()]));
        }
        let trigrams = self.trigrams_that_start_with(needle).await?;
        Ok(if trigrams.len() > MAX_TRIGRAMS { plain } else { Start::Phrases(trigrams) })
    }

    async fn are_few(&mut self, rows: &str, values: &[&str]) -> Result<bool> {
        let mut sql = Sql::new("SELECT 1 FROM ");
        sql.push(&format!("{rows} LIMIT 1 OFFSET {FEW_TICKETS}"), values);
        Ok(sql.fetch_all::<()>(self.connection()).await?.is_empty())
    }

    /// The list has a row for each place where a trigram stands, so this skips from one trigram to the
    /// next. It stops after one more than [`MAX_TRIGRAMS`].
    async fn trigrams_that_start_with(&mut self, letters: &str) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "WITH RECURSIVE found (trigram) AS (
                 SELECT (SELECT term FROM ticket_trigram_list WHERE term >= $1 LIMIT 1)
                 UNION ALL
                 SELECT (SELECT term FROM ticket_trigram_list WHERE term >= trigram || char(1) LIMIT 1)
                 FROM found WHERE instr(trigram, $1) = 1
                 LIMIT $2 + 1
             )
             SELECT trigram FROM found WHERE instr(trigram, $1) = 1",
        );
        Ok(query.bind(letters).bind(MAX_TRIGRAMS as i64).fetch_all(self.connection()).await?)
    }
}

/// A query for SQLite's index. In quotes, a phrase is plain text to it.
fn any_of(phrases: &[String]) -> String {
    let quoted: Vec<_> =
        phrases.iter().map(|phrase| format!("\"{}\"", phrase.replace('"', "\"\""))).collect();
    quoted.join(" OR ")
}

fn parse_found(rows: Vec<(String, i64, String)>) -> Result<Found> {
    let mut found = Found::default();
    for (project, number, body) in rows {
        match (serde_json::from_str(&body), project.parse::<ProjectKey>()) {
            (Ok(ticket), _) => found.tickets.push(ticket),
            (Err(_), Ok(project)) => found.unreadable.push(project.ticket(number.unsigned_abs())),
            (Err(cause), Err(_)) => return Err(cause.into()),
        }
    }
    Ok(found)
}
