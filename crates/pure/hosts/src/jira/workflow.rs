//! Statuses. Each site names its own, so they are known by their category first, then by name.

use qarail_tracker::{Status, Ticket};
use serde_json::{Value, json};

use super::{Jira, is_same_name, offered_names};
use crate::HostError;
use crate::error::Result;
use crate::wire::{items, text};

const ALL_STATUSES: [Status; 7] = {
    use Status::*;
    [Open, InProgress, InReview, Resolved, Closed, WontFix, Duplicate]
};

/// The usual names of a status, and of the resolution that stands for it, likeliest first.
fn usual_names(status: Status) -> &'static [&'static str] {
    match status {
        Status::Open => &["open", "to do", "reopened", "backlog", "new"],
        Status::InProgress => &["in progress", "in development", "doing"],
        Status::InReview => &["in review", "code review", "review", "in code review"],
        Status::Resolved => &["resolved", "done", "fixed"],
        Status::Closed => &["closed", "done", "fixed"],
        Status::WontFix => &[
            "won't fix",
            "won't do",
            "will not do",
            "declined",
            "rejected",
            "cancelled",
            "canceled",
            "not a bug",
            "cannot reproduce",
        ],
        Status::Duplicate => &["duplicate", "duplicated", "closed as duplicate"],
        _ => &[],
    }
}

/// A transition that leads to the wanted status.
struct Candidate<'a> {
    transition: &'a Value,
    /// The resolution to set, if the transition offers one that stands for the wanted status.
    resolution: Option<&'a Value>,
    /// How well the name of the status that it leads to fits, if it does.
    rank: Option<usize>,
}

impl Jira {
    /// Reads one of Jira's statuses, with the name of the issue's `resolution`, as one of qarail's.
    pub(super) fn read_status(&self, jira_status: &Value, resolution: &str) -> Status {
        let name = text(&jira_status["name"]);
        let category = text(&jira_status["statusCategory"]["key"]);
        let is_done = category == "done";
        if is_done {
            for declined in [Status::WontFix, Status::Duplicate] {
                if self.rank(declined, resolution).is_some() {
                    return declined;
                }
            }
        }
        for status in ALL_STATUSES {
            if self.statuses.get(&status).is_some_and(|configured| is_same_name(configured, name)) {
                return status;
            }
        }
        for status in ALL_STATUSES {
            let fits_category = status.is_open() != is_done;
            if fits_category && self.rank(status, name).is_some() {
                return status;
            }
        }
        match category {
            "done" => Status::Resolved,
            "indeterminate" => Status::InProgress,
            _ => Status::Open,
        }
    }

    /// Takes the best of the transitions that Jira offers. They are judged by where they lead, since
    /// one called "Review" may well close the issue.
    pub(super) async fn take_transition(&self, ticket: &Ticket, status: Status) -> Result<()> {
        let request = self.in_issue(&ticket.key, "transitions");
        let with_screens = request.clone().with_query("expand", "transitions.fields");
        let reply: Value = self.api.ask(with_screens).await?;
        let offered = items(&reply["transitions"]);
        let best = offered
            .iter()
            .filter_map(|transition| self.candidate(transition, status))
            .min_by_key(|candidate| candidate.rank.unwrap_or(usize::MAX));
        let Some(best) = best else {
            let offered = offered_names(offered.iter().map(|transition| &transition["to"]["name"]));
            return Err(HostError::NoTransition { key: ticket.key.clone(), status, offered });
        };

        let mut body = json!({"transition": {"id": best.transition["id"]}});
        if let Some(resolution) = best.resolution {
            body["fields"] = json!({"resolution": {"id": resolution["id"]}});
        }
        self.api.send(request.post(body)).await?;
        Ok(())
    }

    /// `transition` as a way to `wanted`, if it surely is one.
    fn candidate<'a>(&self, transition: &'a Value, wanted: Status) -> Option<Candidate<'a>> {
        let destination = &transition["to"];
        let resolution = self.best_resolution(transition, wanted);
        let resolution_name = resolution.map_or("", |resolution| text(&resolution["name"]));
        let reached = self.read_status(destination, resolution_name);
        if reached != wanted && !(reached.is_fixed() && wanted.is_fixed()) {
            return None;
        }
        // With only its category to go by, a status such as "Blocked" could pass for `in_progress`
        // and "Shelved" for `resolved`. So its name or a resolution has to fit too.
        let rank = self.rank(wanted, text(&destination["name"]));
        if rank.is_none() && resolution.is_none() {
            return None;
        }
        Some(Candidate { transition, resolution, rank })
    }

    fn best_resolution<'a>(&self, transition: &'a Value, wanted: Status) -> Option<&'a Value> {
        if wanted.is_open() {
            return None;
        }
        let mut fitting = Vec::new();
        for resolution in items(&transition["fields"]["resolution"]["allowedValues"]) {
            if let Some(rank) = self.rank(wanted, text(&resolution["name"])) {
                fitting.push((rank, resolution));
            }
        }
        let (_, best) = fitting.into_iter().min_by_key(|(rank, _)| *rank)?;
        Some(best)
    }

    /// How well `name` fits `status`, if it does. Lower is better, and the configured name is best.
    fn rank(&self, status: Status, name: &str) -> Option<usize> {
        let configured = self.statuses.get(&status).map(String::as_str);
        let mut names = configured.into_iter().chain(usual_names(status).iter().copied());
        names.position(|known| is_same_name(known, name))
    }
}
