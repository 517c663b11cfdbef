//! Jira Cloud, through version 3 of its REST API.

mod adf;
mod create;
mod links;
mod markdown;
mod workflow;

use std::collections::HashMap;

use http::Method;
use qarail_fault::quoted_list;
use serde_json::{Map, Value, json};
use url::Url;

use super::error::Result;
use super::pages::{PAGE_SIZE, Pages, Paging};
use super::reply::{items, text, time};
use super::request::Body;
use super::search::Selection;
use super::{Attachment, HostedError, Request, Runner};
use crate::{Event, Filing, ProjectKey, Status, Ticket, TicketKey, tags};

pub(super) const LOGIN_REMEDY: &str = "ask the operator to check `JIRA_EMAIL` and renew `JIRA_API_TOKEN`; \
    a scoped token works only with `tracker.api_url` set to https://api.atlassian.com/ex/jira/CLOUD_ID";

const HEADERS: &[(&str, &str)] =
    &[("accept", "application/json"), ("x-atlassian-token", "no-check")];
const FIELDS: &str =
    "summary,description,status,resolution,labels,issuelinks,reporter,created,updated";
/// Jira's limit of 32,767 may be counted on the serialised document. The rest is for the footer.
const MAX_DOCUMENT: usize = 31_000;

/// A Jira Cloud site, and how tickets are made there.
#[derive(Debug, bon::Builder)]
pub struct Jira {
    /// The address that people browse.
    site: Url,
    /// The API's address, where that is not the site's.
    api: Option<Url>,
    /// The type of new issues.
    #[builder(default = "Bug".to_owned())]
    issue_type: String,
    /// Components for a ticket that suggests none.
    #[builder(default)]
    components: Vec<String>,
    /// More fields for new issues, by id or name.
    #[builder(default)]
    fields: Map<String, Value>,
    /// The workflow's own names for statuses.
    #[builder(default)]
    statuses: HashMap<Status, String>,
}

impl Jira {
    pub(super) fn name(&self) -> String {
        format!("jira {}", self.site.as_str().trim_end_matches('/'))
    }

    pub(super) fn api(&self, path: &[&str]) -> Request {
        let path = [&["rest", "api", "3"], path].concat();
        Request::get(self.api.as_ref().unwrap_or(&self.site), &path, HEADERS)
    }

    fn in_issue(&self, key: &TicketKey, part: &str) -> Request {
        self.api(&["issue", &key.to_string(), part])
    }

    fn page_url(&self, key: &TicketKey) -> String {
        format!("{}/browse/{key}", self.site.as_str().trim_end_matches('/'))
    }

    pub(super) fn fits(&self, markdown: &str) -> bool {
        adf::document(&[markdown]).to_string().encode_utf16().count() <= MAX_DOCUMENT
    }

    pub(super) fn as_read_back(&self, markdown: &str) -> String {
        markdown::from_adf(&adf::document(&[markdown]))
    }

    pub(super) fn issue(&self, key: &TicketKey) -> Request {
        self.api(&["issue", &key.to_string()]).with_query("fields", FIELDS)
    }

    pub(super) fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages {
        let mut clauses = vec![format!("project = {}", jql_string(project.as_str()))];
        for label in &selection.labels {
            clauses.push(format!("labels = {}", jql_string(label)));
        }
        if let Some(is_open) = selection.is_open {
            let operator = if is_open { "!=" } else { "=" };
            clauses.push(format!("statusCategory {operator} \"Done\""));
        }
        if let Some(words) = &selection.words {
            // The words are in lower case, so none is read as the operator AND, OR or NOT.
            clauses.push(format!("text ~ {}", jql_string(words)));
        }
        let jql = format!("{} ORDER BY created DESC", clauses.join(" AND "));
        let fields: Vec<_> = FIELDS.split(',').collect();
        let search = json!({"jql": jql, "fields": fields, "maxResults": PAGE_SIZE});
        Pages::new(self.api(&["search", "jql"]).read_by_post(search), Paging::Token, "/issues")
    }

    /// The marker is a label, and for projects that take none it is in the description too.
    pub(super) fn marker_searches(&self, filing: &Filing) -> Vec<Pages> {
        let by_label = Selection { labels: vec![tags::marker(filing)], ..Selection::default() };
        let by_text = Selection { words: Some(filing.id.clone()), ..Selection::default() };
        let project = &filing.draft.project;
        vec![self.list(project, &by_label), self.list(project, &by_text)]
    }

    /// The key is the reply's, which for an issue that has moved is not the one asked for.
    pub(super) fn ticket(&self, _: &ProjectKey, issue: &Value) -> Result<Option<Ticket>> {
        let fields = &issue["fields"];
        let (Ok(key), Value::Object(_)) = (text(&issue["key"]).parse(), &fields["status"]) else {
            return Err(HostedError::Unreadable("an issue lacks its key or its status"));
        };
        let mut labels: Vec<_> =
            items(&fields["labels"]).iter().map(|label| text(label).to_owned()).collect();
        labels.sort();
        let mut ticket = Ticket {
            title: text(&fields["summary"]).to_owned(),
            body: markdown::from_adf(&fields["description"]),
            status: self.read_status(&fields["status"], text(&fields["resolution"]["name"])),
            status_name: Some(text(&fields["status"]["name"]).to_owned()),
            url: Some(self.page_url(&key)),
            reporter: fields["reporter"]["displayName"].as_str().map(str::to_owned),
            links: items(&fields["issuelinks"]).iter().filter_map(links::read).collect(),
            updated_at: time(&fields["updated"]),
            ..Ticket::blank(key, time(&fields["created"]))
        };
        tags::read(&labels, &mut ticket);
        Ok(Some(Ticket { labels, ..ticket }))
    }

    pub(super) async fn comments(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
    ) -> Result<Vec<Event>> {
        let request = self
            .in_issue(key, "comment")
            .with_query("orderBy", "-created")
            .with_query("maxResults", &PAGE_SIZE.to_string());
        let newest_first = Pages::new(request, Paging::Offset, "/comments").all(runner).await?;
        let event = |comment: &Value| Event {
            at: time(&comment["created"]),
            status: None,
            by: comment["author"]["displayName"].as_str().map(str::to_owned),
            comment: markdown::from_adf(&comment["body"]),
        };
        Ok(newest_first.iter().rev().map(event).collect())
    }

    pub(super) fn comment(&self, key: &TicketKey, markdown: &str) -> Request {
        self.in_issue(key, "comment").post(json!({"body": adf::document(&[markdown])}))
    }

    pub(super) fn attach(&self, key: &TicketKey, file: Attachment) -> Request {
        self.in_issue(key, "attachments").write(Method::POST, Body::File(file))
    }
}

/// A JQL string. Quoted, no value can be a keyword or end its clause.
fn jql_string(value: &str) -> String {
    let value = value.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", value.replace(char::is_control, " "))
}

/// Whether two of Jira's names are the same but for case, spacing and punctuation.
fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    letters(one) == letters(other)
}

/// The names that Jira offers, for a message.
fn offered_names<'a>(names: impl Iterator<Item = &'a Value>) -> String {
    let list = quoted_list(names.map(|name| text(name).escape_debug()));
    if list.is_empty() { "none".to_owned() } else { list }
}
