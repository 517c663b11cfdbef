//! A fake Jira Cloud.

mod workflow;

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::fake::{Answer, Request, strings};
use super::site::{Issue, Site, time};
use crate::ApiDescription;

pub(super) static DESCRIPTION: LazyLock<ApiDescription> = LazyLock::new(|| {
    ApiDescription::parse(include_str!("../../../../../testdata/jira/cloud.json")).unwrap()
});

static ADF: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
    let schema = include_str!("../../../../../testdata/jira/adf.schema.json");
    jsonschema::draft4::new(&serde_json::from_str(schema).unwrap()).unwrap()
});

/// `bot@shop.test:fake-t0ken`
const LOGIN: &str = "Basic Ym90QHNob3AudGVzdDpmYWtlLXQwa2Vu";

#[derive(serde::Serialize)]
struct LinkType {
    name: &'static str,
    outward: &'static str,
    inward: &'static str,
}

const LINK_TYPES: [LinkType; 4] = [
    LinkType { name: "Blocks", outward: "blocks", inward: "is blocked by" },
    LinkType { name: "Duplicate", outward: "duplicates", inward: "is duplicated by" },
    LinkType { name: "Problem/Incident", outward: "causes", inward: "is caused by" },
    LinkType { name: "Relates", outward: "relates to", inward: "relates to" },
];

/// The account speaks German, and so does Jira unless it is made not to.
pub(super) fn answer(site: &mut Site, request: &Request<'_>) -> Answer {
    let mut answer = answer_in_english(site, request);
    let is_forced = request.header("x-force-accept-language") == Some("true");
    if !is_forced || request.header("accept-language") != Some("en") {
        let text =
            answer.body.to_string().replace("In Progress", "In Arbeit").replace("Done", "Fertig");
        answer.body = text.parse().unwrap();
    }
    answer
}

fn answer_in_english(site: &mut Site, request: &Request<'_>) -> Answer {
    // What follows `/rest/api/3/`.
    let path: Vec<_> = request.path.split('/').skip(4).collect();
    if site.is_token_expired || request.header("authorization") != Some(LOGIN) {
        return failed_login(&path);
    }
    match (request.method, &path[..]) {
        ("GET", ["myself"]) => Answer::new(200, json!({"accountId": "1", "displayName": "Bot"})),
        ("GET", ["issue", "createmeta", _, "issuetypes"]) => {
            let types = vec![json!({"id": "1", "name": "Task"}), json!({"id": "2", "name": "Bug"})];
            page(site, request, "issueTypes", types)
        }
        ("GET", ["issue", "createmeta", _, "issuetypes", _]) => {
            page(site, request, "fields", create_screen(site))
        }
        ("POST", ["issue"]) => create(site, &request.json["fields"]),
        ("POST", ["search", "jql"]) => search(site, request.json),
        ("GET", ["issueLinkType"]) => Answer::new(200, json!({"issueLinkTypes": LINK_TYPES})),
        ("POST", ["issueLink"]) => link(site, request.json),
        (_, ["issue", key, rest @ ..]) if let Some(index) = site.find(key) => {
            let index = site.issues[index].moved_to.unwrap_or(index);
            answer_for_issue(site, request, index, rest)
        }
        _ => Answer::new(404, json!({"errorMessages": ["Issue does not exist"]})),
    }
}

/// Jira runs a search as an anonymous user when the login fails, and says so only in a header.
fn failed_login(path: &[&str]) -> Answer {
    let mut answer = match path {
        ["search", "jql"] => Answer::new(200, json!({"issues": [], "isLast": true})),
        _ => Answer::new(401, json!({})),
    };
    answer.header = Some(("x-seraph-loginreason", "AUTHENTICATED_FAILED".to_owned()));
    answer
}

/// `path` is what follows the issue's key.
fn answer_for_issue(site: &mut Site, request: &Request<'_>, index: usize, path: &[&str]) -> Answer {
    let issue = &mut site.issues[index];
    match (request.method, path) {
        ("GET", []) => Answer::new(200, render(site, index)),
        ("GET", ["comment"]) => {
            let newest_first = issue.comments.iter().rev().map(render_comment).collect();
            page(site, request, "comments", newest_first)
        }
        ("POST", ["comment"]) => {
            let body = &request.json["body"];
            if !is_document(body) {
                return bad_field("comment", "not valid");
            }
            issue.comments.push(body.clone());
            Answer::new(201, render_comment(body))
        }
        ("POST", ["attachments"]) if request.header("x-atlassian-token") == Some("no-check") => {
            attach(issue, request)
        }
        ("GET", ["transitions"]) => workflow::list_transitions(issue, request),
        ("POST", ["transitions"]) => workflow::apply_transition(issue, request),
        _ => Answer::new(403, Value::Null),
    }
}

fn attach(issue: &mut Issue, request: &Request<'_>) -> Answer {
    let (name, content) = request.file();
    issue.attachments.push((name.clone(), content));
    Answer::new(200, json!([{"id": "1", "filename": name}]))
}

fn link(site: &mut Site, body: &Value) -> Answer {
    let name = body["type"]["name"].as_str().unwrap();
    let inward = site.find(body["inwardIssue"]["key"].as_str().unwrap()).unwrap();
    let outward = site.find(body["outwardIssue"]["key"].as_str().unwrap()).unwrap();
    site.links.push((name.to_owned(), inward, outward));
    Answer::new(201, Value::Null)
}

/// The fields that a new issue may have.
fn create_screen(site: &Site) -> Vec<Value> {
    let stock = |id: &str, required: bool| json!({"fieldId": id, "name": id, "required": required});
    let mut fields = Vec::new();
    for id in ["project", "issuetype", "summary", "reporter"] {
        fields.push(stock(id, true));
    }
    fields.push(stock("description", false));
    if site.takes_labels {
        fields.push(stock("labels", false));
    }
    fields.extend(site.fields.clone());

    for field in &mut fields {
        field["key"] = field["fieldId"].clone();
        field["operations"] = json!(["set"]);
        if field.get("schema").is_none() {
            field["schema"] = json!({"type": "string"});
        }
    }
    fields
}

fn create(site: &mut Site, fields: &Value) -> Answer {
    let screen = create_screen(site);
    for id in fields.as_object().unwrap().keys() {
        if !screen.iter().any(|field| field["fieldId"] == *id) {
            return bad_field(id, "It is not on the appropriate screen");
        }
    }
    let title = fields["summary"].as_str().unwrap();
    if title.chars().count() > 255 || title.contains('\n') {
        return bad_field("summary", "not one short line");
    }
    if !is_document(&fields["description"]) {
        return bad_field("description", "not a valid document");
    }
    let labels = strings(&fields["labels"]);
    if labels.iter().any(|label| label.contains(' ')) {
        return bad_field("labels", "a label has a space");
    }

    let index = site.add(fields["project"]["key"].as_str().unwrap(), title, "");
    let issue = &mut site.issues[index];
    issue.body = fields["description"].clone();
    issue.labels = labels;
    issue.request = fields.clone();
    Answer::new(201, json!({"id": index.to_string(), "key": issue.key}))
}

fn search(site: &Site, body: &Value) -> Answer {
    let jql = body["jql"].as_str().unwrap().strip_suffix(" ORDER BY created DESC").unwrap();
    let (Some(found), Value::Array(_)) = (evaluate_jql(site, jql), &body["fields"]) else {
        return Answer::new(400, json!({"errorMessages": ["Error in the JQL Query"]}));
    };
    let start = body["nextPageToken"].as_str().map_or(0, |token| token.parse().unwrap());
    let end = found.len().min(start + site.page_size);
    let issues: Vec<_> = found[start..end].iter().map(|index| render(site, *index)).collect();
    let mut page = json!({"issues": issues, "isLast": end == found.len()});
    if end < found.len() {
        page["nextPageToken"] = end.to_string().into();
    }
    Answer::new(200, page)
}

/// The indexes of the issues that match. Understands only clauses whose value is a quoted string.
fn evaluate_jql(site: &Site, jql: &str) -> Option<Vec<usize>> {
    let mut found = Vec::new();
    let mut rest = jql;
    while !rest.is_empty() {
        let (clause, quoted) = rest.split_at(rest.find('"')?);
        // A JQL string is escaped as a JSON string is.
        let mut values = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
        let value = values.next()?.ok()?;
        rest = &quoted[values.byte_offset()..];

        let issue = |index: &usize| &site.issues[*index];
        match clause {
            "project = " | "project in (" => found = site.listed(&value),
            ", " => found.extend(site.listed(&value)),
            " AND labels = " | ") AND labels = " => {
                found.retain(|index| issue(index).labels.contains(&value))
            }
            " AND statusCategory = " => found.retain(|index| issue(index).status == workflow::DONE),
            " AND statusCategory != " => {
                found.retain(|index| issue(index).status != workflow::DONE);
            }
            " AND text ~ " if !value.contains(['*', '"', '(', '\\']) => {
                found.retain(|index| issue(index).has_words(&value));
            }
            _ => return None,
        }
    }
    Some(found)
}

/// The page of `all` that the request asks for, under the key `name`.
fn page(site: &Site, request: &Request<'_>, name: &str, all: Vec<Value>) -> Answer {
    let start = request.query_number("startAt").unwrap_or(0);
    let total = all.len();
    let items: Vec<_> = all.into_iter().skip(start).take(site.page_size).collect();
    Answer::new(200, json!({"startAt": start, "total": total, name: items}))
}

fn render(site: &Site, index: usize) -> Value {
    let issue = &site.issues[index];
    let time = format!("{}.000+0000", time(index));
    json!({"id": index.to_string(), "key": issue.key, "fields": {
        "summary": issue.title, "description": issue.body, "labels": issue.labels,
        "status": workflow::render_status(&issue.status), "created": time, "updated": time,
        "resolution": issue.resolution.as_ref().map(|name| json!({"name": name})),
        "issuelinks": render_links(site, index),
    }})
}

/// The issue that was sent as `inwardIssue` shows the other as its `outwardIssue`.
fn render_links(site: &Site, index: usize) -> Vec<Value> {
    let mut links = Vec::new();
    for (name, inward, outward) in &site.links {
        let kind = LINK_TYPES.iter().find(|kind| kind.name == name).unwrap();
        if *inward == index {
            links.push(json!({"type": kind, "outwardIssue": {"key": site.issues[*outward].key}}));
        } else if *outward == index {
            links.push(json!({"type": kind, "inwardIssue": {"key": site.issues[*inward].key}}));
        }
    }
    links
}

fn render_comment(body: &Value) -> Value {
    let created = format!("{}.000+0000", time(0));
    json!({"author": {"displayName": "Bot"}, "body": body, "created": created})
}

/// An ADF document of one paragraph.
pub(super) fn paragraph(text: &str) -> Value {
    let content = [json!({"type": "paragraph", "content": [{"type": "text", "text": text}]})];
    json!({"type": "doc", "version": 1, "content": content})
}

fn is_document(value: &Value) -> bool {
    ADF.is_valid(value) && value.to_string().chars().count() <= 32_767
}

fn bad_field(field: &str, why: &str) -> Answer {
    Answer::new(400, json!({"errorMessages": [], "errors": {field: why}}))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn what_breaks_the_description_is_caught() {
        let post = |path, body| DESCRIPTION.check_request("POST", path, &HashMap::new(), &body);
        post("/rest/api/3/search/jql", json!({"jql": "a"})).unwrap();
        post("/rest/api/3/search/jql", json!({"jql": "a", "startAt": 0})).unwrap_err();
        post("/rest/api/3/search", json!({"jql": "a"})).unwrap_err();
        DESCRIPTION.check_reply("POST", "/rest/api/3/issue", 201, &json!({"id": 1})).unwrap_err();
    }

    #[test]
    fn what_is_not_adf_is_caught() {
        assert!(is_document(&paragraph("a")));
        assert!(!is_document(&paragraph("")), "a text node may not be empty");
        assert!(!is_document(&json!("a")));
    }
}
