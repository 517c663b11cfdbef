//! The data of a fake tracker, which a test may read and change.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Backend, jira};
use crate::Dice;

/// An issue as a fake keeps it.
#[derive(Debug, Clone, Default)]
#[expect(missing_docs, reason = "most fields are the tracker's own")]
pub struct Issue {
    pub project: String,
    pub key: String,
    pub title: String,
    /// ADF on Jira, and a string elsewhere.
    pub body: Value,
    pub labels: Vec<String>,
    /// Jira's status or GitHub's state.
    pub status: String,
    /// Jira's resolution or GitHub's reason for the state.
    pub resolution: Option<String>,
    pub comments: Vec<Value>,
    /// Each file's name and content.
    pub attachments: Vec<(String, String)>,
    /// The fields of the request that made it, on Jira.
    pub request: Value,
    pub is_pull_request: bool,
    /// The index of the issue that it has become.
    pub moved_to: Option<usize>,
    pub is_deleted: bool,
    /// On GitLab.
    pub is_confidential: bool,
}

impl Issue {
    /// Whether a search by whole words finds every one of `words` in it.
    pub(super) fn has_words(&self, words: &str) -> bool {
        let text = format!("{} {}", self.title, self.body).to_lowercase();
        let present: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
        words.split([' ', '-']).all(|word| present.contains(&word))
    }
}

/// A fake tracker's issues and settings.
#[derive(Debug)]
pub struct Site {
    pub(super) backend: Backend,
    /// The issues of every project, oldest first.
    pub issues: Vec<Issue>,
    /// When each of the issues was added.
    added_at: Vec<Instant>,
    /// A link's type, the index of the issue that blocks (or the like), and that of the other.
    pub links: Vec<(String, usize, usize)>,
    /// Each request so far, as `METHOD /path`.
    pub requests: Vec<String>,
    /// How long a new issue stays out of every list.
    pub lag: Duration,
    /// The most items that a page holds, whatever the request asks for.
    pub page_size: usize,
    /// If it is, every request is answered as if it had no login.
    pub is_token_expired: bool,
    /// Whether labels can be set: they are on Jira's screen, or the token has push access.
    pub takes_labels: bool,
    /// The fields of Jira's create screen, beyond the stock ones.
    pub fields: Vec<Value>,
    /// The visibility of the restricted repository.
    pub visibility: &'static str,
    /// Whether the public repository has another name now.
    pub is_renamed: bool,
    /// The scopes of GitLab's token.
    pub scopes: Vec<&'static str>,
    /// GitLab's merge requests, as it sends them.
    pub merge_requests: Vec<Value>,
    /// The name and the content of each file that was uploaded to GitLab.
    pub uploads: Vec<(String, String)>,
    /// Each quick action that GitLab has run.
    pub quick_actions: Vec<String>,
    /// Where set, one filing in four goes wrong, and these dice choose which.
    pub(super) random_faults: Option<Dice>,
}

impl Site {
    pub(super) fn new(backend: Backend) -> Self {
        Self {
            backend,
            issues: Vec::new(),
            added_at: Vec::new(),
            links: Vec::new(),
            requests: Vec::new(),
            lag: Duration::ZERO,
            page_size: 100,
            is_token_expired: false,
            takes_labels: true,
            fields: Vec::new(),
            visibility: "private",
            is_renamed: false,
            scopes: vec!["api"],
            merge_requests: Vec::new(),
            uploads: Vec::new(),
            quick_actions: Vec::new(),
            random_faults: None,
        }
    }

    /// Adds an open issue, as a person would, and returns its index.
    pub fn add(&mut self, project: &str, title: &str, body: &str) -> usize {
        let number = self.issues.iter().filter(|issue| issue.project == project).count() + 1;
        let (status, body) = match self.backend {
            Backend::Jira => ("To Do", jira::paragraph(body)),
            Backend::GitLab => ("opened", json!(body)),
            _ => ("open", json!(body)),
        };
        self.issues.push(Issue {
            project: project.to_owned(),
            key: self.backend.key(project, number),
            title: title.to_owned(),
            body,
            status: status.to_owned(),
            ..Issue::default()
        });
        self.added_at.push(Instant::now());
        self.issues.len() - 1
    }

    /// The index of the issue `key`.
    pub(super) fn find(&self, key: &str) -> Option<usize> {
        self.issues.iter().position(|issue| issue.key == key && !issue.is_deleted)
    }

    /// The indexes of the issues that lists of `project` show, newest first.
    pub(super) fn listed(&self, project: &str) -> Vec<usize> {
        let mut listed = Vec::new();
        for (index, issue) in self.issues.iter().enumerate().rev() {
            let is_shown = !issue.is_deleted && self.added_at[index].elapsed() >= self.lag;
            if issue.project == project && is_shown {
                listed.push(index);
            }
        }
        listed
    }
}

/// A time without a zone for the issue at `index`, which orders the issues as they were added.
pub(super) fn time(index: usize) -> String {
    format!("2026-01-01T{:02}:{:02}:{:02}", index / 3600, index / 60 % 60, index % 60)
}
