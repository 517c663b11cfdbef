//! Statuses. Each site names its own, so they are known by their category first, then by name.

use serde_json::{Value, json};

use super::{Jira, is_same, listed};
use crate::hosted::error::Result;
use crate::hosted::reply::{items, text};
use crate::hosted::{HostedError, Runner};
use crate::{Status, Ticket};

const ALL: [Status; 7] = {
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

impl Jira {
    /// How well `name` fits `status`: lower is better.
    fn rank(&self, status: Status, name: &str) -> Option<usize> {
        let configured = self.statuses.get(&status).map(String::as_str);
        let mut names = configured.into_iter().chain(usual_names(status).iter().copied());
        names.position(|known| is_same(known, name))
    }

    /// What Jira's `status`, with `resolution`, comes to.
    pub(super) fn status(&self, status: &Value, resolution: &str) -> Status {
        let (name, category) = (text(&status["name"]), text(&status["statusCategory"]["key"]));
        let is_done = category == "done";
        let declined = [Status::WontFix, Status::Duplicate].into_iter();
        let by_resolution =
            declined.filter(|_| is_done).find(|it| self.rank(*it, resolution).is_some());
        let is_configured =
            |it: &Status| self.statuses.get(it).is_some_and(|own| is_same(own, name));
        let is_usual = |it: &Status| it.is_open() != is_done && self.rank(*it, name).is_some();
        let by_name =
            ALL.into_iter().find(is_configured).or_else(|| ALL.into_iter().find(is_usual));
        by_resolution.or(by_name).unwrap_or(match category {
            "done" => Status::Resolved,
            "indeterminate" => Status::InProgress,
            _ => Status::Open,
        })
    }

    pub(in crate::hosted) async fn transition(
        &self,
        runner: &impl Runner,
        ticket: &Ticket,
        status: Status,
    ) -> Result<()> {
        let request = self.below(&ticket.key, "transitions");
        let reply = runner.send(request.clone().with("expand", "transitions.fields")).await?;
        let offered = items(&reply.json["transitions"]);
        let Some(body) = self.choose(offered, status) else {
            let offered = listed(offered.iter().map(|it| &it["to"]["name"]));
            return Err(HostedError::NoTransition { key: ticket.key.clone(), status, offered });
        };
        runner.send(request.post(body)).await.map(drop)
    }

    /// The body that takes the best of the `offered` transitions. They are judged by where they
    /// lead: one called "Review" may well close the issue.
    fn choose(&self, offered: &[Value], status: Status) -> Option<Value> {
        let judge = |transition: &Value| {
            let to = &transition["to"];
            let resolutions = items(&transition["fields"]["resolution"]["allowedValues"]);
            let resolution = (resolutions.iter().filter(|_| !status.is_open()))
                .filter_map(|it| Some((self.rank(status, text(&it["name"]))?, it)))
                .min_by_key(|(rank, _)| *rank)
                .map(|(_, resolution)| resolution);
            let outcome = self.status(to, resolution.map_or("", |it| text(&it["name"])));
            if outcome != status && !(outcome.is_fixed() && status.is_fixed()) {
                return None;
            }
            let mut body = json!({"transition": {"id": transition["id"]}});
            if let Some(resolution) = resolution {
                body["fields"] = json!({"resolution": {"id": resolution["id"]}});
            }
            Some((self.rank(status, text(&to["name"])), body))
        };
        // With only its category to go by, a status such as "Blocked" could pass for `in_progress`
        // and "Shelved" for `resolved`. A resolution that fits settles it.
        let is_certain =
            |(rank, body): &(Option<usize>, Value)| rank.is_some() || body.get("fields").is_some();
        let fitting = offered.iter().filter_map(judge).filter(is_certain);
        fitting.min_by_key(|(rank, _)| rank.unwrap_or(usize::MAX)).map(|(_, body)| body)
    }
}
