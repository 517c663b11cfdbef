//! An issue on a host of repositories. It is only open or closed, and has no fields for qarail's own
//! facts, so a label says the rest of its status, and a hidden comment holds its tags.

use jiff::Timestamp;
use qarail_fault::first_chars;
use qarail_forge::{inert, inert_title};
use qarail_tracker::{Filing, Link, LinkType, ProjectKey, Status, Ticket, TicketKey, digest, tags};

use super::{Tracker, footer};

/// Opens the hidden comment. A label for each tag would fill the repository's list of labels.
const TAGS_OPENING: &str = "<!-- qarail: ";
const MAX_TITLE_CHARS: usize = 255;
/// GitHub's limit, which is the lowest.
const MAX_LABEL_CHARS: usize = 50;

pub(crate) const LABELS_DROPPED: &str = "the host dropped the labels, as it does for a token that may not manage issues; \
     servers with another store will not see this ticket as a duplicate";

/// What a new issue says.
pub(crate) struct NewIssue {
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) labels: Vec<String>,
}

impl NewIssue {
    /// The `sections` stand between the agent's text and the footer.
    pub(crate) fn new(tracker: &dyn Tracker, filing: &Filing, sections: Vec<String>) -> Self {
        let draft = &filing.draft;
        let mut hidden = tags::for_filing(filing);
        hidden.extend(tags::of_finding(draft).iter().map(|tag| search_word(tag)));

        let mut body = vec![inert(&draft.body)];
        body.extend(sections);
        body.push(inert(&footer(filing, |text| tracker.fits(text))));
        body.push(format!("{TAGS_OPENING}{} -->", hidden.join(" ")));

        let mut labels: Vec<_> = draft.labels.iter().map(|name| label(name)).collect();
        // With such a label, the ticket would read as declined once it is fixed.
        labels.retain(|label| declined_by(label).is_none());
        labels.extend(draft.severity.map(tags::severity));
        labels.sort();
        labels.dedup();
        let title = first_chars(&inert_title(&draft.title), MAX_TITLE_CHARS).to_owned();
        Self { title, body: body.join("\n\n"), labels }
    }
}

/// One word that stands for `tag` in a search. An index splits a tag at its hyphens, and GitLab's
/// leaves out any word of 50 characters.
pub(crate) fn search_word(tag: &str) -> String {
    format!("qarail{}", first_chars(&digest(&[tag]), 24))
}

/// `name` as every host takes it. A comma would split it in two.
pub(crate) fn label(name: &str) -> String {
    first_chars(name, MAX_LABEL_CHARS).replace(',', "-")
}

/// What to warn of where the token may file issues in `project`.
pub(crate) fn label_warnings(project: &ProjectKey, may_label: bool) -> Vec<String> {
    if may_label {
        return Vec::new();
    }
    vec![format!("the token may not set labels in `{project}`, which some moves need")]
}

/// An issue as a host has it.
pub(crate) struct Issue {
    pub(crate) key: TicketKey,
    pub(crate) title: String,
    pub(crate) body: Option<String>,
    /// What the host's own fields say of its status.
    pub(crate) state: Status,
    pub(crate) labels: Vec<String>,
    pub(crate) url: String,
    pub(crate) author: Option<String>,
    pub(crate) created_at: Timestamp,
    pub(crate) updated_at: Timestamp,
}

impl From<Issue> for Ticket {
    fn from(mut issue: Issue) -> Self {
        issue.labels.sort();
        let body = issue.body.unwrap_or_default();
        let (text, mut all_tags) = split_tags(&body);
        all_tags.extend_from_slice(&issue.labels);

        let mut ticket = Self::blank(issue.key, issue.created_at);
        ticket.title = issue.title;
        ticket.body = text;
        ticket.status = status(issue.state, &issue.labels);
        ticket.url = Some(issue.url);
        ticket.labels = issue.labels;
        ticket.reporter = issue.author;
        ticket.updated_at = issue.updated_at;
        tags::read(&all_tags, &mut ticket);
        ticket
    }
}

/// Splits an issue's `body` into its text and its tags. People may have added text below those.
fn split_tags(body: &str) -> (String, Vec<String>) {
    if let Some((above, comment)) = body.rsplit_once(TAGS_OPENING)
        && let Some((tags, below)) = comment.split_once("-->")
    {
        let text = format!("{}{}", above.trim_end(), below.trim_end());
        return (text, tags.split_whitespace().map(str::to_owned).collect());
    }
    (body.to_owned(), Vec::new())
}

/// A label counts only while it agrees with the `state`, since people close and reopen without it.
fn status(state: Status, labels: &[String]) -> Status {
    for label in labels {
        if let Some(name) = label.strip_prefix(tags::STATUS)
            && let Ok(status) = serde_json::from_value::<Status>(name.into())
            && status.is_open() == state.is_open()
        {
            return status;
        }
    }
    match labels.iter().find_map(|label| declined_by(label)) {
        Some(declined) if state == Status::Resolved => declined,
        _ => state,
    }
}

/// Where closing takes no reason, people give it as a label, such as `Reviewed/Won't Fix`.
fn declined_by(label: &str) -> Option<Status> {
    let name = label.replace("::", "/").rsplit('/').next()?.to_lowercase();
    match name.replace([' ', '-', '\''], "").as_str() {
        "wontfix" | "wontdo" | "invalid" => Some(Status::WontFix),
        "duplicate" => Some(Status::Duplicate),
        _ => None,
    }
}

/// How the labels of an issue have to change for a move.
pub(crate) struct Relabelling {
    pub(crate) add: Option<String>,
    pub(crate) remove: Vec<String>,
}

impl Relabelling {
    /// For moving `ticket` to `wanted`, after which the host's own fields will say `state`.
    pub(crate) fn new(ticket: &Ticket, wanted: Status, state: Status) -> Self {
        let (mut remove, others): (Vec<_>, Vec<_>) =
            ticket.labels.iter().cloned().partition(|label| label.starts_with(tags::STATUS));
        // No host takes a new reason for an issue that stays closed.
        let stays_closed = !ticket.status.is_open() && !wanted.is_open();
        if status(state, &others) == wanted && !stays_closed {
            return Self { add: None, remove };
        }
        let label = format!("{}{wanted}", tags::STATUS);
        remove.retain(|other| *other != label);
        Self { add: Some(label), remove }
    }
}

/// The status of an issue that is open or closed, on a host that keeps no reason for closing.
pub(crate) fn plain_state(is_open: bool) -> Status {
    if is_open { Status::Open } else { Status::Resolved }
}

/// What GitHub and Gitea call the state of an issue.
pub(crate) fn state_name(is_open: bool) -> &'static str {
    if is_open { "open" } else { "closed" }
}

/// The two ends of a link that is about blocking.
pub(crate) struct Blocking<'a> {
    pub(crate) blocked: &'a TicketKey,
    pub(crate) blocker: &'a TicketKey,
}

impl<'a> Blocking<'a> {
    /// `None` if the `link` from `key` is of another kind.
    pub(crate) fn of(key: &'a TicketKey, link: &'a Link) -> Option<Self> {
        match link.kind {
            LinkType::Blocks => Some(Self { blocked: &link.to, blocker: key }),
            LinkType::BlockedBy => Some(Self { blocked: key, blocker: &link.to }),
            _ => None,
        }
    }
}
