//! The record that lets a ticket be filed exactly once.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Draft, TicketKey};

/// The intent to file a draft. It is stored before anything is sent, and holds a place under the cap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, bon::Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Filing {
    /// Random. The ticket carries it as its marker.
    pub id: String,
    /// The run whose cap it counts against.
    pub run: String,
    /// The agent whose cap it counts against.
    pub agent: String,
    /// When the intent was recorded.
    pub started_at: Timestamp,
    /// How far it has come.
    #[builder(skip = FilingState::Sending)]
    pub state: FilingState,
    /// The ticket that it made, once that is known.
    #[builder(skip)]
    pub key: Option<TicketKey>,
    /// Its place under the cap, from 1.
    #[builder(skip)]
    pub count: u32,
    /// The most tickets that the agent could file in the run.
    pub cap: u32,
    /// The text, the labels and the project of the ticket.
    pub draft: Draft,
    /// The fixed ticket whose defect has come back.
    pub regression_of: Option<TicketKey>,
}

/// How far a [`Filing`] has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FilingState {
    /// A server is sending it, or died while it was.
    Sending,
    /// It was sent, and no usable reply came.
    InDoubt,
    /// It made a ticket.
    Filed,
    /// It is known to have made none, and its place under the cap is free again.
    Void,
    /// It was a dry run.
    Rehearsed,
}

impl FilingState {
    /// Whether nobody knows yet if there is a ticket.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Sending | Self::InDoubt)
    }
}

impl std::fmt::Display for FilingState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
