//! Jira Cloud, through version 3 of its REST API. Each site has fields of its own, so replies are
//! read as plain JSON.

mod adf;
mod create;
mod links;
mod markdown;
mod workflow;

use std::collections::HashMap;

use async_trait::async_trait;
use jiff::Timestamp;
use qarail_fault::quoted_list;
use qarail_tracker::{Event, Filing, Link, ProjectKey, Status, Ticket, TicketKey, tags};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use crate::error::Result;
use crate::tracker::whole;
use crate::wire::{Paging, items, text};
use crate::{
    Api, Attachment, Created, Creation, HostError, Pages, Request, Selection, Tracker, Vendor,
};

/// Jira Cloud.
pub static JIRA: Vendor = Vendor {
    name: "Jira",
    headers: &[
        ("accept", "application/json"),
        ("x-atlassian-token", "no-check"),
        // Statuses and links are known by their English names. Jira would use the account's language.
        ("accept-language", "en"),
        ("x-force-accept-language", "true"),
    ],
    token_variable: "JIRA_API_TOKEN",
    token_variables: |_| &["JIRA_API_TOKEN"],
    token_command: &[],
    login_remedy: "ask the operator to check `JIRA_EMAIL` and renew `JIRA_API_TOKEN`; a scoped \
                   token works only with `tracker.api_url` set to \
                   https://api.atlassian.com/ex/jira/CLOUD_ID",
};

const PAGE_SIZE: usize = 100;
const FIELDS: &str =
    "summary,description,status,resolution,labels,issuelinks,reporter,created,updated";
/// Jira's limit of 32,767 may be counted on the serialised document. The rest is for the footer.
const MAX_DOCUMENT: usize = 31_000;

/// A Jira Cloud site, and how tickets are made there.
#[derive(Debug, bon::Builder)]
pub struct Jira {
    api: Api,
    /// The address that people browse.
    site: Url,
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

/// The key is the reply's, which for an issue that has moved is not the one asked for.
#[derive(Deserialize)]
struct Issue {
    key: TicketKey,
    fields: Fields,
}

#[derive(Deserialize)]
struct Fields {
    status: Map<String, Value>,
    #[serde(flatten)]
    others: Value,
}

impl Jira {
    fn get(&self, path: &[&str]) -> Request {
        self.api.get(&[&["rest", "api", "3"], path].concat())
    }

    fn in_issue(&self, key: &TicketKey, part: &str) -> Request {
        self.get(&["issue", &key.to_string(), part])
    }

    fn page_url(&self, key: &TicketKey) -> String {
        format!("{}/browse/{key}", self.site.as_str().trim_end_matches('/'))
    }

    fn search(&self, projects: &[ProjectKey], selection: &Selection) -> Pages<'_, Ticket> {
        let names: Vec<_> = projects.iter().map(|project| jql_string(project.as_str())).collect();
        let mut clauses = vec![match &names[..] {
            [name] => format!("project = {name}"),
            _ => format!("project in ({})", names.join(", ")),
        }];
        if let Some(label) = &selection.label {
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
        let request = self.get(&["search", "jql"]).read_by_post(search);
        let pages = self.api.pages(request, |issue| Some(self.read_ticket(issue)));
        pages.at("/issues").paged_by(Paging::Token)
    }

    fn read_ticket(&self, issue: Issue) -> Ticket {
        let status = Value::Object(issue.fields.status);
        let fields = issue.fields.others;
        let mut labels: Vec<_> =
            items(&fields["labels"]).iter().map(|label| text(label).to_owned()).collect();
        labels.sort();

        let mut ticket = Ticket::blank(issue.key, time(&fields["created"]));
        ticket.title = text(&fields["summary"]).to_owned();
        ticket.body = markdown::from_adf(&fields["description"]);
        ticket.status = self.read_status(&status, text(&fields["resolution"]["name"]));
        ticket.status_name = Some(text(&status["name"]).to_owned());
        ticket.url = Some(self.page_url(&ticket.key));
        ticket.reporter = fields["reporter"]["displayName"].as_str().map(str::to_owned);
        ticket.links = items(&fields["issuelinks"]).iter().filter_map(links::read).collect();
        ticket.updated_at = time(&fields["updated"]);
        tags::read(&labels, &mut ticket);
        ticket.labels = labels;
        ticket
    }
}

#[async_trait]
impl Tracker for Jira {
    fn name(&self) -> String {
        format!("jira {}", self.site.as_str().trim_end_matches('/'))
    }

    fn fits(&self, markdown: &str) -> bool {
        adf::document(&[markdown]).to_string().encode_utf16().count() <= MAX_DOCUMENT
    }

    fn as_read_back(&self, markdown: &str) -> String {
        markdown::from_adf(&adf::document(&[markdown]))
    }

    /// Jira does not tell a deleted issue from one that was hidden, so none is ever `Gone`.
    async fn ticket(&self, key: &TicketKey) -> Result<Ticket> {
        let request = self.get(&["issue", &key.to_string()]).with_query("fields", FIELDS);
        Ok(self.read_ticket(self.api.ask(request).await?))
    }

    async fn comments(&self, key: &TicketKey) -> Result<Vec<Event>> {
        let request = self
            .in_issue(key, "comment")
            .with_query("orderBy", "-created")
            .with_query("maxResults", &PAGE_SIZE.to_string());
        let event = |comment: Value| {
            let by = comment["author"]["displayName"].as_str().map(str::to_owned);
            let body = markdown::from_adf(&comment["body"]);
            Some(Event::comment(time(&comment["created"]), by, body))
        };
        let pages = self.api.pages(request, event);
        let mut comments = pages.at("/comments").paged_by(Paging::Offset).all().await?;
        comments.reverse();
        Ok(comments)
    }

    fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages<'_, Ticket> {
        self.search(std::slice::from_ref(project), selection)
    }

    /// Jira keeps no list of labels to fill, so each tag is one.
    async fn tagged(&self, projects: &[ProjectKey], tag: &str) -> Result<Vec<Ticket>> {
        let selection = Selection { label: Some(tag.to_owned()), ..Selection::default() };
        whole(self.search(projects, &selection)).await
    }

    /// The marker is a label, and for projects that take none it is in the description too.
    fn marker_searches(&self, filing: &Filing) -> Vec<Pages<'_, Ticket>> {
        let by_label = Selection { label: Some(tags::marker(filing)), ..Selection::default() };
        let by_text = Selection { words: Some(filing.id.clone()), ..Selection::default() };
        let project = &filing.draft.project;
        vec![self.list(project, &by_label), self.list(project, &by_text)]
    }

    /// Jira does not say who may browse a project.
    async fn check_private(&self, _: &ProjectKey) -> Result<()> {
        Ok(())
    }

    async fn check_filing(&self, project: &ProjectKey) -> Result<Vec<String>> {
        Ok(self.creation(project, None).await?.warnings)
    }

    /// Jira searches as an anonymous user if the token is bad.
    async fn check_login(&self) -> Result<()> {
        match self.api.send(self.get(&["myself"])).await {
            // A scoped token need not have the right to read its own user.
            Ok(_) | Err(HostError::Forbidden(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    async fn prepare(&self, filing: &Filing, _: &[Attachment]) -> Result<Creation> {
        self.creation(&filing.draft.project, Some(filing)).await
    }

    async fn create(&self, creation: Creation) -> Result<Created> {
        #[derive(Deserialize)]
        struct Made {
            key: TicketKey,
        }
        let Made { key } = self.api.ask(self.get(&["issue"]).post(creation.body)).await?;
        Ok(Created { url: self.page_url(&key), key, warnings: creation.warnings })
    }

    async fn attach(&self, key: &TicketKey, file: Attachment) -> Result<()> {
        self.api.send(self.in_issue(key, "attachments").upload("file", file)).await?;
        Ok(())
    }

    async fn comment(&self, key: &TicketKey, markdown: &str) -> Result<()> {
        let comment = json!({"body": adf::document(&[markdown])});
        self.api.send(self.in_issue(key, "comment").post(comment)).await?;
        Ok(())
    }

    async fn send_move(&self, ticket: &Ticket, status: Status) -> Result<()> {
        self.take_transition(ticket, status).await
    }

    fn has_workflows(&self) -> bool {
        true
    }

    async fn send_link(&self, key: &TicketKey, link: &Link) -> Result<bool> {
        self.make_closest_link(key, link).await
    }
}

fn time(value: &Value) -> Timestamp {
    text(value).parse().unwrap_or_default()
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
