//! The issues of the fake GitLab.

use serde_json::{Value, json};

use super::{not_found, note, page, run_quick_actions};
use crate::trackers::fake::{Answer, Request, strings};
use crate::trackers::site::{Site, time};

/// GitLab's index leaves out a word of this length.
const LONG_WORD: usize = 50;

/// `path` is what follows `issues`.
pub(super) fn answer(
    site: &mut Site,
    request: &Request<'_>,
    project: &str,
    path: &[&str],
) -> Answer {
    let [number, path @ ..] = path else {
        if request.method == "GET" {
            return list(site, request, project);
        }
        return create(site, request.json, project);
    };
    let Some(index) = site.find(&format!("{project}#{number}")) else { return not_found() };
    match (request.method, path) {
        ("GET", []) => Answer::new(200, render(site, index)),
        ("PUT", []) => update(site, request.json, index),
        ("GET", ["notes"]) => {
            let mut notes = vec![note("ada", "changed the description", true)];
            for body in &site.issues[index].comments {
                notes.push(note("bot", body.as_str().unwrap(), false));
            }
            if request.query.get("sort").is_none_or(|order| order == "desc") {
                notes.reverse();
            }
            page(site, request, notes)
        }
        ("POST", ["notes"]) => {
            let body = run_quick_actions(site, &request.json["body"]);
            site.issues[index].comments.push(json!(body));
            Answer::new(201, note("bot", &body, false))
        }
        ("POST", ["links"]) => {
            let [project, number, kind] = ["target_project_id", "target_issue_iid", "link_type"]
                .map(|name| request.json[name].as_str().unwrap());
            if kind != "relates_to" {
                return Answer::new(403, json!({"message": "Not available for current license"}));
            }
            let other = site.find(&format!("{project}#{number}")).unwrap();
            site.links.push((kind.to_owned(), index, other));
            Answer::new(201, json!({"link_type": kind}))
        }
        _ => not_found(),
    }
}

fn list(site: &Site, request: &Request<'_>, project: &str) -> Answer {
    let mut found = site.listed(project);
    if let Some(state) = request.query.get("state") {
        found.retain(|index| site.issues[*index].status == *state);
    }
    if let Some(label) = request.query.get("labels") {
        found.retain(|index| site.issues[*index].labels.contains(label));
    }
    if let Some(words) = request.query.get("search") {
        let is_indexed = words.split([' ', '-']).all(|word| word.len() < LONG_WORD);
        found.retain(|index| is_indexed && site.issues[*index].has_words(words));
    }
    page(site, request, found.into_iter().map(|index| render(site, index)).collect())
}

fn create(site: &mut Site, body: &Value, project: &str) -> Answer {
    let title = body["title"].as_str().unwrap();
    if title.chars().count() > 255 {
        return Answer::new(400, json!({"message": {"title": ["is too long"]}}));
    }
    let description = run_quick_actions(site, &body["description"]);
    let index = site.add(project, title, &description);
    site.issues[index].is_confidential = body["confidential"] == true;
    if site.takes_labels {
        site.issues[index].labels = strings(&body["labels"]);
    }
    Answer::new(201, render(site, index))
}

fn update(site: &mut Site, change: &Value, index: usize) -> Answer {
    let issue = &mut site.issues[index];
    match change["state_event"].as_str() {
        Some("close") => issue.status = "closed".to_owned(),
        Some("reopen") => issue.status = "opened".to_owned(),
        _ => {}
    }
    if site.takes_labels {
        let removed = strings(&change["remove_labels"]);
        issue.labels.retain(|label| !removed.contains(label));
        issue.labels.extend(strings(&change["add_labels"]));
    }
    Answer::new(200, render(site, index))
}

fn render(site: &Site, index: usize) -> Value {
    let issue = &site.issues[index];
    let time = format!("{}.000Z", time(index));
    let (_, number) = issue.key.rsplit_once('#').unwrap();
    json!({
        "id": 9000 + index, "iid": number.parse::<usize>().unwrap(), "title": issue.title,
        "description": issue.body, "state": issue.status, "labels": issue.labels,
        "confidential": issue.is_confidential, "moved_to_id": issue.moved_to,
        "author": {"username": "bot"}, "created_at": time, "updated_at": time,
        "web_url": format!("https://gitlab.test/{}/-/work_items/{number}", issue.project),
        "_links": {"closed_as_duplicate_of": null},
    })
}
