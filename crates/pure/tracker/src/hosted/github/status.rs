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
    for label in labels {
        if let Some(name) = label.strip_prefix(STATUS)
            && let Ok(status) = serde_json::from_value::<Status>(name.into())
            && status.is_open() == is_open
        {
            return status;
        }
    }
    if is_open {
        return Status::Open;
    }
    match reason {
        "not_planned" => Status::WontFix,
        "duplicate" => Status::Duplicate,
        _ => Status::Resolved,
    }
}

impl GitHub {
    /// Labels are added and removed singly: setting them all would undo what people did meanwhile.
    pub(in crate::hosted) async fn transition(
        &self,
        runner: &impl Runner,
        ticket: &Ticket,
        status: Status,
    ) -> Result<()> {
        let key = &ticket.key;
        let state = if status.is_open() { "open" } else { "closed" };
        let reason = match status {
            _ if status.is_open() => "reopened",
            Status::WontFix => "not_planned",
            Status::Duplicate => "duplicate",
            _ => "completed",
        };
        let changes_state = ticket.status.is_open() != status.is_open();

        // A label is needed if the state and the reason do not tell the status. It is needed too if
        // the issue stays closed, because GitHub then ignores a new reason.
        let status_label = format!("{STATUS}{status}");
        let stays_closed = !changes_state && !status.is_open();
        if read(state, reason, &[]) != status || stays_closed {
            let request = self.in_issue(key, &["labels"]);
            runner.send(request.post(json!({"labels": [status_label]}))).await?;
        }
        for label in &ticket.labels {
            if label.starts_with(STATUS) && *label != status_label {
                let request = self.in_issue(key, &["labels", label]);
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
