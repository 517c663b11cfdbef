//! A fake Jira Cloud.

use std::sync::LazyLock;

use qarail_testkit::ApiDescription;
use serde_json::{Value, json};

use super::fake::{Answer, Call, Site, has_words, strings, time};

pub(super) static DESCRIPTION: LazyLock<ApiDescription> = LazyLock::new(|| {
    ApiDescription::parse(include_str!("../../../../../../testdata/jira/cloud.json")).unwrap()
});

static ADF: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
    let schema = include_str!("../../../../../../testdata/jira/adf.schema.json");
    jsonschema::draft4::new(&serde_json::from_str(schema).unwrap()).unwrap()
});

/// `bot@shop.test:fake-t0ken`
const LOGIN: &str = "Basic Ym90QHNob3AudGVzdDpmYWtlLXQwa2Vu";
const RESOLUTIONS: [&str; 3] = ["Duplicate", "Won't Do", "Done"];
const LINK_TYPES: [[&str; 3]; 4] = [
    ["Blocks", "blocks", "is blocked by"],
    ["Duplicate", "duplicates", "is duplicated by"],
    ["Problem/Incident", "causes", "is caused by"],
    ["Relates", "relates to", "relates to"],
];
/// Each transition's name, its destination and the statuses that offer it. The names mislead.
const WORKFLOW: [(&str, &str, &[&str]); 5] = [
    ("In Review", "Done", &["To Do", "In Progress", "Peer Check"]),
    ("Hold", "Blocked", &["To Do"]),
    ("Go", "In Progress", &["To Do"]),
    ("Hand over", "Peer Check", &["In Progress"]),
    ("Back", "To Do", &["In Progress", "Done"]),
];

pub(super) fn paragraph(text: &str) -> Value {
    let content = [json!({"type": "paragraph", "content": [{"type": "text", "text": text}]})];
    json!({"type": "doc", "version": 1, "content": content})
}

fn ok(body: Value) -> Answer {
    Answer(200, body, None)
}

fn refuse(field: &str, why: &str) -> Answer {
    Answer(400, json!({"errorMessages": [], "errors": {field: why}}), None)
}

pub(super) fn answer(site: &mut Site, call: &Call<'_>) -> Answer {
    let path: Vec<_> = call.path.split('/').skip(4).collect();
    if site.is_token_expired || call.header("authorization") != LOGIN {
        let failed = Some(("x-seraph-loginreason", "AUTHENTICATED_FAILED".to_owned()));
        return match path[..] {
            ["search", "jql"] => Answer(200, json!({"issues": [], "isLast": true}), failed),
            _ => Answer(401, json!({}), failed),
        };
    }
    match (call.method, &path[..]) {
        ("GET", ["myself"]) => ok(json!({"accountId": "1", "displayName": "Bot"})),
        ("GET", ["issue", "createmeta", _, "issuetypes"]) => {
            let types = vec![json!({"id": "1", "name": "Task"}), json!({"id": "2", "name": "Bug"})];
            page(site, call, "issueTypes", types)
        }
        ("GET", ["issue", "createmeta", _, "issuetypes", _]) => {
            page(site, call, "fields", screen(site))
        }
        ("POST", ["issue"]) => create(site, &call.json["fields"]),
        ("POST", ["search", "jql"]) => search(site, call.json),
        ("GET", ["issueLinkType"]) => {
            ok(json!({"issueLinkTypes": LINK_TYPES.map(|it| link_type(it[0]))}))
        }
        ("POST", ["issueLink"]) => {
            let end = |name: &str| site.find(call.json[name]["key"].as_str().unwrap()).unwrap();
            let name = call.json["type"]["name"].as_str().unwrap().to_owned();
            site.links.push((name, end("inwardIssue"), end("outwardIssue")));
            Answer(201, Value::Null, None)
        }
        (_, ["issue", key, rest @ ..]) if let Some(index) = site.find(key) => {
            on_issue(site, call, site.issues[index].moved_to.unwrap_or(index), rest)
        }
        _ => Answer(404, json!({"errorMessages": ["Issue does not exist"]}), None),
    }
}

fn on_issue(site: &mut Site, call: &Call<'_>, index: usize, path: &[&str]) -> Answer {
    let comment = |body: &Value| json!({"author": {"displayName": "Bot"}, "body": body, "created": format!("{}.000+0000", time(0))});
    let issue = &mut site.issues[index];
    let offered = (0..).zip(WORKFLOW).filter(|(_, (.., from))| from.contains(&&*issue.status.0));
    let offered: Vec<(usize, _)> = offered.collect();
    match (call.method, path) {
        ("GET", []) => ok(render(site, index)),
        ("GET", ["comment"]) => {
            let comments = issue.comments.iter().rev().map(comment).collect();
            page(site, call, "comments", comments)
        }
        ("POST", ["comment"]) => {
            let body = &call.json["body"];
            if !is_document(body) {
                return refuse("comment", "not valid");
            }
            issue.comments.push(body.clone());
            Answer(201, comment(body), None)
        }
        ("POST", ["attachments"]) if call.header("x-atlassian-token") == "no-check" => {
            let (_, boundary) = call.header("content-type").split_once("boundary=").unwrap();
            let form = String::from_utf8_lossy(call.bytes);
            let part = form.strip_prefix(&format!("--{boundary}\r\n")).unwrap();
            let part = part.strip_suffix(&format!("\r\n--{boundary}--\r\n")).unwrap();
            let (head, content) = part.split_once("\r\n\r\n").unwrap();
            let name =
                head.split_once(r#"name="file"; filename=""#).unwrap().1.trim_end_matches('"');
            issue.attachments.push((name.to_owned(), content.to_owned()));
            ok(json!([{"id": "1", "filename": name}]))
        }
        ("GET", ["transitions"]) => {
            let values: Vec<_> = (0..)
                .zip(RESOLUTIONS)
                .map(|(id, name): (u8, _)| json!({"id": id.to_string(), "name": name}))
                .collect();
            let resolution = json!({
                "key": "resolution", "name": "Resolution", "required": true, "operations": ["set"],
                "schema": {"type": "resolution"}, "allowedValues": values,
            });
            let transition = |(id, (name, to, _)): (usize, (&str, &str, _))| {
                let is_asked = to == "Done" && call.query.contains_key("expand");
                let fields = if is_asked { json!({"resolution": resolution}) } else { json!({}) };
                json!({"id": id.to_string(), "name": name, "to": status(to), "fields": fields})
            };
            ok(json!({"transitions": offered.into_iter().map(transition).collect::<Vec<_>>()}))
        }
        ("POST", ["transitions"]) => {
            let id = |value: &Value| value["id"].as_str()?.parse::<usize>().ok();
            let resolution =
                id(&call.json["fields"]["resolution"]).map(|id| RESOLUTIONS[id].to_owned());
            match offered.iter().find(|(offered, _)| Some(*offered) == id(&call.json["transition"]))
            {
                Some((_, (_, to, _))) if (*to == "Done") == resolution.is_some() => {
                    issue.status = ((*to).to_owned(), resolution);
                    Answer(204, Value::Null, None)
                }
                _ => refuse("resolution", "required, or not on the screen"),
            }
        }
        _ => Answer(403, Value::Null, None),
    }
}

fn is_document(value: &Value) -> bool {
    ADF.is_valid(value) && value.to_string().chars().count() <= 32_767
}

fn screen(site: &Site) -> Vec<Value> {
    let stock = ["project", "issuetype", "summary", "reporter", "description", "labels"];
    let stock = stock.iter().filter(|id| site.takes_labels || **id != "labels");
    let stock =
        stock.enumerate().map(|(n, id)| json!({"fieldId": id, "name": id, "required": n < 4}));
    let complete = |mut field: Value| {
        (field["key"], field["operations"]) = (field["fieldId"].clone(), json!(["set"]));
        field.as_object_mut().unwrap().entry("schema").or_insert(json!({"type": "string"}));
        field
    };
    stock.chain(site.fields.clone()).map(complete).collect()
}

fn create(site: &mut Site, fields: &Value) -> Answer {
    let (screen, labels) = (screen(site), strings(&fields["labels"]));
    let is_off_screen = |id: &&String| screen.iter().all(|field| field["fieldId"] != **id);
    let title = fields["summary"].as_str().unwrap();
    if let Some(id) = fields.as_object().unwrap().keys().find(is_off_screen) {
        return refuse(id, "It is not on the appropriate screen");
    } else if title.chars().count() > 255 || title.contains('\n') {
        return refuse("summary", "not one short line");
    } else if !is_document(&fields["description"]) {
        return refuse("description", "not a valid document");
    } else if labels.iter().any(|label| label.contains(' ')) {
        return refuse("labels", "a label has a space");
    }
    let index = site.add(fields["project"]["key"].as_str().unwrap(), title, "");
    let issue = &mut site.issues[index];
    (issue.body, issue.labels, issue.request) =
        (fields["description"].clone(), labels, fields.clone());
    Answer(201, json!({"id": index.to_string(), "key": issue.key}), None)
}

/// Takes only clauses whose value is one quoted string.
fn search(site: &Site, request: &Value) -> Answer {
    let mut rest = request["jql"].as_str().unwrap().strip_suffix(" ORDER BY created DESC").unwrap();
    let mut found = Vec::new();
    while let Some(quote) = rest.find('"') {
        let mut values = serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<String>();
        let Some(Ok(value)) = values.next() else { break };
        let issue = |index: &usize| &site.issues[*index];
        let is_done = |index: &usize| issue(index).status.0 == "Done";
        match &rest[..quote] {
            "project = " => found = site.listed(&value),
            " AND labels = " => found.retain(|it| issue(it).labels.contains(&value)),
            " AND statusCategory = " => found.retain(is_done),
            " AND statusCategory != " => found.retain(|it| !is_done(it)),
            " AND text ~ " if !value.contains(['*', '"', '(', '\\']) => {
                found.retain(|it| has_words(issue(it), &value))
            }
            _ => break,
        }
        rest = &rest[quote + values.byte_offset()..];
    }
    if !rest.is_empty() || !request["fields"].is_array() {
        return Answer(400, json!({"errorMessages": ["Error in the JQL Query"]}), None);
    }
    let start = request["nextPageToken"].as_str().map_or(0, |token| token.parse().unwrap());
    let end = found.len().min(start + site.page_size);
    let issues: Vec<_> = found[start..end].iter().map(|index| render(site, *index)).collect();
    let mut page = json!({"issues": issues, "isLast": end == found.len()});
    if end < found.len() {
        page["nextPageToken"] = end.to_string().into();
    }
    ok(page)
}

fn page(site: &Site, call: &Call<'_>, name: &str, all: Vec<Value>) -> Answer {
    let (start, total) = (call.query.get("startAt").map_or(0, |at| at.parse().unwrap()), all.len());
    let items: Vec<_> = all.into_iter().skip(start).take(site.page_size).collect();
    ok(json!({"startAt": start, "total": total, name: items}))
}

fn status(name: &str) -> Value {
    let category = match name {
        "To Do" => "new",
        "Done" => "done",
        _ => "indeterminate",
    };
    json!({"name": name, "statusCategory": {"key": category}})
}

fn link_type(name: &str) -> Value {
    let [name, outward, inward] = LINK_TYPES.into_iter().find(|it| it[0] == name).unwrap();
    json!({"name": name, "outward": outward, "inward": inward})
}

fn render(site: &Site, index: usize) -> Value {
    // The issue that was sent as `inwardIssue` shows the other as its `outwardIssue`.
    let entry = |(name, inward, outward): &(String, usize, usize)| {
        let ends = [(*inward, "outwardIssue", *outward), (*outward, "inwardIssue", *inward)];
        let (_, side, other) = ends.into_iter().find(|(own, ..)| *own == index)?;
        Some(json!({"type": link_type(name), side: {"key": site.issues[other].key}}))
    };
    let (issue, at) = (&site.issues[index], format!("{}.000+0000", time(index)));
    json!({"id": index.to_string(), "key": issue.key, "fields": {
        "summary": issue.title, "description": issue.body, "labels": issue.labels,
        "status": status(&issue.status.0), "created": at, "updated": at,
        "resolution": issue.status.1.as_ref().map(|name| json!({"name": name})),
        "issuelinks": site.links.iter().filter_map(entry).collect::<Vec<_>>(),
    }})
}

#[test]
fn what_breaks_the_description_or_adf_is_caught() {
    let check = |path, body| DESCRIPTION.check_request("POST", path, &Default::default(), &body);
    check("/rest/api/3/search/jql", json!({"jql": "a"})).unwrap();
    assert!(check("/rest/api/3/search/jql", json!({"jql": "a", "startAt": 0})).is_err());
    assert!(check("/rest/api/3/search", json!({"jql": "a"})).is_err());
    assert!(DESCRIPTION.check_reply("POST", "/rest/api/3/issue", 201, &json!({"id": 1})).is_err());
    assert!(
        is_document(&paragraph("a")) && !is_document(&paragraph("")) && !is_document(&json!("a"))
    );
}
