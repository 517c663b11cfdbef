use std::fmt;

use bon::Builder;
use qarail_context::{Bounded, Call, Effect, Tool, ToolError};
use qarail_tracker::{ProjectKey, Query, Status, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tickets;

/// Find tickets, newest first. A ticket must match every filter given.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Search {
    /// A part of the title or body, in any case.
    pub text: Option<String>,
    /// A project's key.
    pub project: Option<ProjectKey>,
    /// A status.
    pub status: Option<Status>,
    /// A label.
    pub label: Option<String>,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// That envelope's fingerprint.
    pub fingerprint: Option<String>,
    /// 20 by default.
    pub limit: Option<Bounded<1, 50>>,
}

/// The result of [`Search`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchResults {
    /// The tickets found.
    pub issues: Vec<Summary>,
    /// How many those are.
    pub count: usize,
}

impl Tool for Search {
    const NAME: &str = "search";
    const EFFECT: Effect = Effect::Reads;
    const OPEN_WORLD: bool = true;
    const MORE: &str = "add filters or lower `limit`";
    type Output = SearchResults;

    async fn run(self, call: &Call) -> Result<SearchResults, ToolError> {
        let query = Query::builder()
            .maybe_text(self.text)
            .maybe_project(self.project)
            .maybe_status(self.status)
            .maybe_label(self.label)
            .maybe_envelope_id(self.envelope_id)
            .maybe_fingerprint(self.fingerprint)
            .limit(self.limit.map_or(20, Bounded::get))
            .build();
        let found = tickets(call)?.search(call.agent(), &query).await?;
        Ok(SearchResults {
            count: found.len(),
            issues: found.into_iter().map(Summary::from).collect(),
        })
    }
}

impl fmt::Display for SearchResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tickets found: {}.", self.count)?;
        self.issues.iter().try_for_each(|ticket| write!(f, "\n{ticket}"))
    }
}
