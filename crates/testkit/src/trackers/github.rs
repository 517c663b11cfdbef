//! A fake GitHub Issues.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::TOKEN;
use super::fake::{Answer, Request, strings};
use super::site::{Site, time};
use crate::ApiDescription;

pub(super) static DESCRIPTION: LazyLock<ApiDescription> = LazyLock::new(|| {
    ApiDescription::parse(include_str!("../../../../testdata/github/issues.json")).unwrap()
});

/// The `id` of the first issue. It is far from the numbers, so that mixing the two up shows.
const FIRST_ID: usize = 7000;

pub(super) fn answer(site: &mut Site, request: &Request<'_>) -> Answer {
    let bearer = format!("Bearer {TOKEN}");
    if site.is_token_expired || request.header("authorization") != Some(&bearer) {
        return error(401, "Bad credentials");
    }
    if request.header("user-agent").is_none_or(str::is_empty)
        || request.header("x-github-api-version") != Some("2022-11-28")
    {
        return error(403, "Missing header");
    }
    let path: Vec<_> = request.path.split('/').skip(1).collect();
    let ["repos", owner, name, path @ ..] = &path[..] else { return search(site, request) };
    if site.is_renamed && *name == "api" {
        let status = if request.method == "GET" { 301 } else { 307 };
        return Answer::redirect(status, request.path.replace("/api", "/renamed"));
    }
    let project = format!("{owner}/{name}").replace("renamed", "api");
    match (request.method, path) {
        ("GET", []) => {
            let visibility = if *name == "vault" { site.visibility } else { "public" };
            Answer::new(
                200,
                json!({
                    "full_name": format!("{owner}/{name}"), "private": visibility != "public",
                    "visibility": visibility, "permissions": {"pull": true, "push": site.takes_labels},
                }),
            )
        }
        ("GET", ["issues"]) => list(site, request, &project),
        ("POST", ["issues"]) => create(site, request, &project),
        (_, ["issues", number, rest @ ..]) => {
            let key = format!("{project}#{number}");
            match site.issues.iter().position(|issue| issue.key == key) {
                Some(index) => answer_for_issue(site, request, index, rest),
                None => error(404, "Not Found"),
            }
        }
        _ => error(404, "Not Found"),
    }
}

fn list(site: &Site, request: &Request<'_>, project: &str) -> Answer {
    let mut found = site.listed(project);
    let state = request.query.get("state").map_or("open", String::as_str);
    if state != "all" {
        found.retain(|index| site.issues[*index].status == state);
    }
    if let Some(labels) = request.query.get("labels") {
        for label in labels.split(',') {
            found.retain(|index| site.issues[*index].labels.contains(&label.to_owned()));
        }
    }
    page(site, request, &found, |index| render(site, *index))
}

fn create(site: &mut Site, request: &Request<'_>, project: &str) -> Answer {
    let title = request.json["title"].as_str().unwrap();
    let body = request.json["body"].as_str().unwrap();
    let labels = strings(&request.json["labels"]);
    if title.chars().count() > 256
        || body.chars().count() > 65_536
        || labels.iter().any(|label| label.chars().count() > 50)
    {
        return error(422, "Validation Failed");
    }
    let index = site.add(project, title, body);
    // GitHub silently drops the labels of a user who has no push access.
    if site.takes_labels {
        site.issues[index].labels = labels;
    }
    Answer::new(201, render(site, index))
}

/// `path` is what follows the issue's number.
fn answer_for_issue(site: &mut Site, request: &Request<'_>, index: usize, path: &[&str]) -> Answer {
    if let Some(other) = site.issues[index].moved_to {
        let path = site.issues[other].key.replace('#', "/issues/");
        return Answer::redirect(301, format!("/repos/{path}"));
    }
    let issue = &mut site.issues[index];
    if issue.is_deleted {
        return error(410, "This issue was deleted");
    }
    match (request.method, path) {
        ("GET", []) => Answer::new(200, render(site, index)),
        ("PATCH", []) => {
            // GitHub ignores a new reason unless the state changes too.
            if let Some(state) = request.json["state"].as_str()
                && state != issue.status
            {
                issue.status = state.to_owned();
                issue.resolution = request.json["state_reason"].as_str().map(str::to_owned);
            }
            Answer::new(200, render(site, index))
        }
        ("GET", ["comments"]) => page(site, request, &site.issues[index].comments, render_comment),
        ("POST", ["comments"]) => {
            issue.comments.push(request.json["body"].clone());
            Answer::new(201, render_comment(&request.json["body"]))
        }
        ("POST", ["labels"]) => {
            if site.takes_labels {
                issue.labels.extend(strings(&request.json["labels"]));
            }
            Answer::new(200, json!([]))
        }
        ("DELETE", ["labels", name]) => {
            issue.labels.retain(|label| label != name);
            Answer::new(200, json!([]))
        }
        ("POST", ["dependencies", "blocked_by"]) => {
            let blocker = request.json["issue_id"].as_u64().unwrap() as usize - FIRST_ID;
            site.links.push(("Blocks".to_owned(), blocker, index));
            Answer::new(201, render(site, index))
        }
        _ => error(404, "Not Found"),
    }
}

/// Understands only `repo:OWNER/NAME is:issue ... "WORDS"`.
fn search(site: &Site, request: &Request<'_>) -> Answer {
    let (qualifiers, words) = request.query["q"].split_once('"').unwrap();
    let (project, _) = qualifiers.strip_prefix("repo:").unwrap().split_once(" is:issue").unwrap();
    if site.is_renamed && project == "shop/api" {
        return error(422, "The listed repositories cannot be searched");
    }
    let mut found = site.listed(&project.replace("renamed", "api"));
    found.retain(|index| site.issues[*index].has_words(words.trim_end_matches('"')));

    let mut answer = page(site, request, &found, |index| {
        let mut item = render(site, *index);
        item["score"] = 1.into();
        item
    });
    answer.body = json!({
        "total_count": found.len(), "incomplete_results": false, "search_type": "lexical",
        "items": answer.body,
    });
    answer
}

/// The page of `all` that the request asks for, with a link to the next if there is one.
fn page<T>(site: &Site, request: &Request<'_>, all: &[T], render: impl Fn(&T) -> Value) -> Answer {
    let number = request.query_number("page").unwrap_or(1);
    let size = request.query_number("per_page").unwrap_or(30).min(site.page_size);
    let items = all.iter().skip((number - 1) * size).take(size).map(render).collect();
    let mut answer = Answer::new(200, items);
    if number * size < all.len() {
        answer.header = Some(("link", next_link(request, number + 1)));
    }
    answer
}

fn next_link(request: &Request<'_>, page: usize) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(request.query.iter().filter(|(name, _)| *name != "page"));
    query.append_pair("page", &page.to_string());
    let host = request.header("host").unwrap();
    format!(r#"<http://{host}{}?{}>; rel="next""#, request.path, query.finish())
}

fn render(site: &Site, index: usize) -> Value {
    let issue = &site.issues[index];
    let time = format!("{}Z", time(index));
    let (_, number) = issue.key.rsplit_once('#').unwrap();
    let number: usize = number.parse().unwrap();
    let labels: Vec<_> = issue.labels.iter().map(|name| json!({"name": name})).collect();
    let repository = if site.is_renamed {
        issue.project.replace("api", "renamed")
    } else {
        issue.project.clone()
    };
    let changes = json!({
        "repository_url": format!("https://api.github.test/repos/{repository}"),
        "id": FIRST_ID + index, "number": number, "title": issue.title, "body": issue.body,
        "labels": labels, "state": issue.status, "state_reason": issue.resolution,
        "created_at": time, "updated_at": time,
        "html_url": format!("https://github.test/{}/issues/{number}", issue.project),
        "milestone": null, "closed_by": null, "assignee": null, "assignees": [],
        "pinned_comment": null,
    });
    let mut rendered = DESCRIPTION.example("issue", &changes);
    if !issue.is_pull_request {
        rendered.as_object_mut().unwrap().remove("pull_request");
    }
    rendered
}

fn render_comment(body: &Value) -> Value {
    DESCRIPTION.example("issue-comment", &json!({"body": body}))
}

fn error(status: u16, message: &str) -> Answer {
    Answer::new(status, json!({"message": message, "documentation_url": "about:blank"}))
}
