//! A fake GitLab.

mod description;
mod issues;
mod merge_requests;

use serde_json::{Value, json};

pub(super) use self::description::check_exchange;
use super::fake::{Answer, Request};
use super::site::Site;
use super::{Backend, TOKEN};

/// The id of the public project. That of the restricted one is the next.
const FIRST_ID: usize = 41;

pub(super) fn answer(site: &mut Site, request: &Request<'_>) -> Answer {
    let bearer = format!("Bearer {TOKEN}");
    if site.is_token_expired || request.header("authorization") != Some(&bearer) {
        return Answer::new(401, json!({"message": "401 Unauthorized"}));
    }
    if request.method != "GET" && !site.scopes.contains(&"api") {
        let refusal = json!({"error": "insufficient_scope", "error_description": "It needs more"});
        return Answer::new(403, refusal);
    }
    // What follows `/api/v4/`.
    let path: Vec<_> = request.path.split('/').skip(3).collect();
    let (id, path) = match &path[..] {
        ["projects", id, path @ ..] => (*id, path),
        ["personal_access_tokens", "self"] => {
            return Answer::new(200, json!({"scopes": site.scopes}));
        }
        _ => return not_found(),
    };
    let projects = [Backend::GitLab.public_project(), Backend::GitLab.restricted_project()];
    let by_path = projects.iter().position(|project| project.replace('/', "%2F") == id);
    let by_number = (0..projects.len()).find(|index| (FIRST_ID + index).to_string() == id);
    if site.is_renamed && by_path == Some(0) {
        if request.method != "GET" {
            return Answer::new(
                405,
                json!({"message": "Non GET methods are not allowed for moved projects"}),
            );
        }
        return Answer::redirect(301, request.path.replace(id, &FIRST_ID.to_string()));
    }
    let Some(index) = by_path.or(by_number) else { return not_found() };

    match path {
        [] => Answer::new(200, project(site, index)),
        ["issues", rest @ ..] => issues::answer(site, request, projects[index], rest),
        ["uploads"] => {
            let (name, content) = request.file();
            let markdown = format!("[{name}](/uploads/66dbcd21/{name})");
            site.uploads.push((name, content));
            Answer::new(201, json!({"markdown": markdown}))
        }
        _ => merge_requests::answer(site, request, path),
    }
}

fn project(site: &Site, index: usize) -> Value {
    let role = if site.takes_labels { 30 } else { 10 };
    json!({
        "id": FIRST_ID + index, "archived": false,
        "visibility": if index == 0 { "public" } else { site.visibility },
        "issues_enabled": true, "merge_requests_enabled": true,
        "enforce_auth_checks_on_uploads": false,
        "permissions": {"project_access": null, "group_access": {"access_level": role}},
    })
}

/// `text` as GitLab keeps it. Each line that is a quick action is run, and taken out.
fn run_quick_actions(site: &mut Site, text: &Value) -> String {
    const ACTIONS: [&str; 6] =
        ["/close", "/label", "/assign", "/ready", "/merge", "/target_branch"];
    let text = text.as_str().unwrap().replace('\r', "");
    let mut kept = Vec::new();
    for line in text.trim().lines() {
        let first_word = line.split(' ').next().unwrap().to_lowercase();
        if ACTIONS.contains(&first_word.as_str()) {
            site.quick_actions.push(line.to_owned());
        } else {
            kept.push(line);
        }
    }
    kept.join("\n")
}

/// The page of `all` that the request asks for.
fn page(site: &Site, request: &Request<'_>, all: Vec<Value>) -> Answer {
    let number = request.query_number("page").unwrap_or(1);
    let size = request.query_number("per_page").unwrap_or(20).min(site.page_size);
    let next = if number * size < all.len() { (number + 1).to_string() } else { String::new() };
    let items = all.into_iter().skip((number - 1) * size).take(size).collect();
    Answer { header: Some(("x-next-page", next)), ..Answer::new(200, items) }
}

fn note(author: &str, body: &str, is_system: bool) -> Value {
    json!({
        "author": {"username": author}, "body": body, "system": is_system, "internal": false,
        "created_at": "2026-01-01T09:00:00.000Z",
    })
}

fn not_found() -> Answer {
    Answer::new(404, json!({"message": "404 Not found"}))
}
