//! Statuses. An issue is only open or closed, with a reason; a label says the rest.

use http::Method;
use serde_json::json;

use super::GitHub;
use crate::hosted::Runner;
use crate::hosted::error::Result;
use crate::hosted::request::Body;
use crate::tags::STATUS;
use crate::{Status, Ticket};

/// A label counts only while it agrees with the state, since people close and reopen without it.
pub(super) fn read(state: &str, reason: &str, labels: &[String]) -> Status {
    let is_open = state == "open";
    let labelled = |label: &String| serde_json::from_value(label.strip_prefix(STATUS)?.into()).ok();
    let agreed = labels.iter().filter_map(labelled).find(|it: &Status| it.is_open() == is_open);
    agreed.unwrap_or(match reason {
        _ if is_open => Status::Open,
        "not_planned" => Status::WontFix,
        "duplicate" => Status::Duplicate,
        _ => Status::Resolved,
    })
}

impl GitHub {
    /// Labels are added and removed singly: setting them all would undo what people did meanwhile.
    pub(in crate::hosted) async fn transition(
        &self,
        runner: &impl Runner,
        ticket: &Ticket,
        status: Status,
    ) -> Result<()> {
        let (state, reason) = match status {
            _ if status.is_open() => ("open", "reopened"),
            Status::WontFix => ("closed", "not_planned"),
            Status::Duplicate => ("closed", "duplicate"),
            _ => ("closed", "completed"),
        };
        let (key, own) = (&ticket.key, format!("{STATUS}{status}"));
        let changes_state = ticket.status.is_open() != status.is_open();
        // GitHub ignores a new reason for an issue that is closed already.
        if read(state, reason, &[]) != status || (!changes_state && !status.is_open()) {
            runner.send(self.below(key, &["labels"]).post(json!({"labels": [own]}))).await?;
        }
        for label in &ticket.labels {
            if label.starts_with(STATUS) && *label != own {
                let request = self.below(key, &["labels", label]);
                runner.send(request.write(Method::DELETE, Body::None)).await?;
            }
        }
        if changes_state {
            let change = Body::Json(json!({"state": state, "state_reason": reason}));
            runner.send(self.issue(key).write(Method::PATCH, change)).await?;
        }
        Ok(())
    }
}
