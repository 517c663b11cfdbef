//! GitHub's replies, cut down to the fields that are used.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Check, CheckState, Comment, FilePatch, ForgeError, PullRequest, visible};

type Result<T> = std::result::Result<T, ForgeError>;

const FILE_HEADER: &str = "diff --git ";

fn json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| ForgeError::Unreadable(error.to_string()))
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    title: String,
    body: Option<String>,
    state: String,
    merged_at: Option<String>,
    #[serde(default)]
    draft: bool,
    head: Tip,
    base: Tip,
    mergeable: Option<bool>,
    changed_files: Option<u64>,
}

#[derive(Deserialize)]
struct Tip {
    r#ref: String,
    sha: String,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        Self {
            number: pull.number,
            url: pull.html_url,
            title: visible(&pull.title),
            body: pull.body.unwrap_or_default(),
            state: if pull.merged_at.is_some() { "merged".to_owned() } else { pull.state },
            draft: pull.draft,
            branch: pull.head.r#ref,
            base: pull.base.r#ref,
            head: pull.head.sha,
            mergeable: pull.mergeable,
            changed_files: pull.changed_files,
        }
    }
}

pub(super) fn pull_request(body: &[u8]) -> Result<PullRequest> {
    json::<Pull>(body).map(Into::into)
}

pub(super) fn pull_requests(body: &[u8]) -> Result<Vec<PullRequest>> {
    Ok(json::<Vec<Pull>>(body)?.into_iter().map(Into::into).collect())
}

pub(super) fn diff(body: &[u8]) -> Result<Vec<FilePatch>> {
    let mut files: Vec<FilePatch> = Vec::new();
    for line in String::from_utf8_lossy(body).split_inclusive('\n') {
        if let Some(names) = line.strip_prefix(FILE_HEADER) {
            files.push(FilePatch { paths: paths(names.trim_end()), patch: String::new() });
        }
        let file = files.last_mut().ok_or(ForgeError::Unreadable("it is not a diff".to_owned()))?;
        file.patch.push_str(line);
    }
    Ok(files)
}

/// The new and the old path in `a/OLD b/NEW`, either of which git may have quoted.
fn paths(names: &str) -> Vec<String> {
    let (old, new) = split_names(names);
    let mut paths = vec![new.trim_start().replacen("b/", "", 1), old.replacen("a/", "", 1)];
    paths.dedup();
    paths
}

fn split_names(names: &str) -> (&str, &str) {
    // A path may itself hold ` b/`, so first see whether both halves name the same file.
    if let Some((old, new)) = names.split_at_checked(names.len() / 2)
        && old.replacen("a/", "b/", 1) == new.trim_start()
    {
        return (old, new);
    }
    match names.rfind(" \"b/").or_else(|| names.rfind(" b/")) {
        Some(index) => names.split_at(index),
        None => (names, names),
    }
}

#[derive(Deserialize)]
struct File {
    filename: String,
    previous_filename: Option<String>,
    status: String,
    changes: u64,
    patch: Option<String>,
}

impl From<File> for FilePatch {
    /// GitHub sends only the hunks, so this adds the header that git would write.
    fn from(file: File) -> Self {
        let File { filename: new, previous_filename, status, changes, patch } = file;
        let old = previous_filename.as_ref().unwrap_or(&new);
        let from = if status == "added" { "/dev/null".to_owned() } else { format!("a/{old}") };
        let to = if status == "removed" { "/dev/null".to_owned() } else { format!("b/{new}") };
        let hunks = match patch {
            Some(hunks) => format!("--- {from}\n+++ {to}\n{hunks}"),
            None => format!("Not shown: GitHub sent no patch ({status}, {changes} lines changed)"),
        };
        let patch = format!("{FILE_HEADER}a/{old} b/{new}\n{hunks}\n");
        let paths = match previous_filename {
            Some(old) => vec![new, old],
            None => vec![new],
        };
        Self { paths, patch }
    }
}

pub(super) fn files(body: &[u8]) -> Result<Vec<FilePatch>> {
    Ok(json::<Vec<File>>(body)?.into_iter().map(Into::into).collect())
}

pub(super) fn check_runs(body: &[u8]) -> Result<Vec<Check>> {
    #[derive(Deserialize)]
    struct Runs {
        check_runs: Vec<Run>,
    }
    #[derive(Deserialize)]
    struct Run {
        id: u64,
        name: String,
        conclusion: Option<String>,
        html_url: Option<String>,
        output: Output,
        app: Option<App>,
    }
    #[derive(Deserialize)]
    struct Output {
        title: Option<String>,
        summary: Option<String>,
    }
    #[derive(Deserialize)]
    struct App {
        slug: Option<String>,
    }
    let checks = json::<Runs>(body)?.check_runs.into_iter().map(|run| {
        // A check run of Actions has the number of its job. Other apps keep their logs themselves.
        let is_job = run.app.and_then(|app| app.slug).is_none_or(|slug| slug == "github-actions");
        Check {
            name: run.name,
            state: state(run.conclusion.as_deref().unwrap_or("pending")),
            summary: run.output.summary.or(run.output.title).as_deref().map(visible),
            url: run.html_url,
            log_tail: None,
            job: if is_job { Some(run.id) } else { None },
        }
    });
    Ok(checks.collect())
}

pub(super) fn statuses(body: &[u8]) -> Result<Vec<Check>> {
    #[derive(Deserialize)]
    struct Combined {
        statuses: Vec<Status>,
    }
    #[derive(Deserialize)]
    struct Status {
        context: String,
        state: String,
        description: Option<String>,
        target_url: Option<String>,
    }
    let checks = json::<Combined>(body)?.statuses.into_iter().map(|status| Check {
        name: status.context,
        state: state(&status.state),
        summary: status.description.as_deref().map(visible),
        url: status.target_url,
        ..Check::default()
    });
    Ok(checks.collect())
}

fn state(word: &str) -> CheckState {
    match word {
        "success" => CheckState::Passed,
        "pending" => CheckState::Pending,
        "neutral" | "skipped" => CheckState::Skipped,
        _ => CheckState::Failed,
    }
}

/// Reviews, comments on lines and comments in the conversation, which share most fields.
pub(super) fn comments(body: &[u8]) -> Result<Vec<Comment>> {
    #[derive(Deserialize)]
    struct Note {
        user: Option<User>,
        author_association: Option<String>,
        created_at: Option<String>,
        submitted_at: Option<String>,
        state: Option<String>,
        path: Option<String>,
        line: Option<u64>,
        body: Option<String>,
    }
    #[derive(Deserialize)]
    struct User {
        login: String,
    }
    let comments = json::<Vec<Note>>(body)?.into_iter().map(|note| Comment {
        author: note.user.map_or_else(|| "ghost".to_owned(), |user| user.login),
        standing: note.author_association.map(|standing| standing.to_lowercase()),
        at: note.submitted_at.or(note.created_at),
        verdict: note.state.map(|state| state.to_lowercase()).filter(|state| state != "commented"),
        path: note.path,
        line: note.line,
        body: visible(&note.body.unwrap_or_default()),
    });
    // GitHub wraps each batch of line comments in a review that says nothing.
    Ok(comments.filter(|comment| comment.verdict.is_some() || !comment.body.is_empty()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_give_both_names_of_a_file() {
        assert_eq!(paths("a/x b/y.py b/x b/y.py"), ["x b/y.py"]);
        assert_eq!(paths("a/.env b/notes.txt"), ["notes.txt", ".env"]);
        assert_eq!(paths(r#""a/\303\251" "b/\303\251""#), [r#""\303\251""#]);
    }
}
