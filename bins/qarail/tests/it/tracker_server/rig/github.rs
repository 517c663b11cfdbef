//! A fake GitHub Issues.

use std::sync::LazyLock;

use qarail_testkit::ApiDescription;
use serde_json::{Value, json};

use super::fake::{Answer, Call, Site, TOKEN, has_words, strings, time};

pub(super) static DESCRIPTION: LazyLock<ApiDescription> = LazyLock::new(|| {
    ApiDescription::parse(include_str!("../../../../../../testdata/github/issues.json")).unwrap()
});

/// An issue's `id` is not its number.
const IDS: usize = 7000;

fn error(status: u16, message: &str) -> Answer {
    Answer(status, json!({"message": message, "documentation_url": "about:blank"}), None)
}

pub(super) fn answer(site: &mut Site, call: &Call<'_>) -> Answer {
    if site.is_token_expired || call.header("authorization") != format!("Bearer {TOKEN}") {
        return error(401, "Bad credentials");
    } else if call.header("user-agent").is_empty()
        || call.header("x-github-api-version") != "2022-11-28"
    {
        return error(403, "Missing header");
    }
    let path: Vec<_> = call.path.split('/').skip(1).collect();
    let ["repos", owner, name, path @ ..] = &path[..] else { return search(site, call) };
    let project = format!("{owner}/{name}");
    match (call.method, path) {
        ("GET", []) => {
            let visibility = if *name == "vault" { site.visibility } else { "public" };
            Answer(200, json!({"private": visibility != "public", "visibility": visibility}), None)
        }
        ("GET", ["issues"]) => {
            let state = call.query.get("state").map_or("open", String::as_str);
            let labels = call.query.get("labels").into_iter().flat_map(|labels| labels.split(','));
            let mut found = site.listed(&project);
            found.retain(|index| {
                let issue = &site.issues[*index];
                ["all", &issue.status.0].contains(&state)
                    && labels.clone().all(|label| issue.labels.iter().any(|it| it == label))
            });
            page(site, call, &found, |index| render(site, *index))
        }
        ("POST", ["issues"]) => {
            let text = |name: &str| call.json[name].as_str().unwrap();
            let labels = strings(&call.json["labels"]);
            let is_over = |text: &str, limit| text.chars().count() > limit;
            if is_over(text("title"), 256)
                || is_over(text("body"), 65_536)
                || labels.iter().any(|it| is_over(it, 50))
            {
                return error(422, "Validation Failed");
            }
            let index = site.add(&project, text("title"), text("body"));
            site.issues[index].labels = if site.takes_labels { labels } else { Vec::new() };
            Answer(201, render(site, index), None)
        }
        (_, ["issues", number, rest @ ..])
            if let Some(index) = site.find(&format!("{project}#{number}")) =>
        {
            on_issue(site, call, index, rest)
        }
        _ => error(404, "Not Found"),
    }
}

fn on_issue(site: &mut Site, call: &Call<'_>, index: usize, path: &[&str]) -> Answer {
    let comment = |body: &Value| DESCRIPTION.example("issue-comment", &json!({"body": body}));
    let issue = &mut site.issues[index];
    let mut status = 200;
    match (call.method, path) {
        _ if issue.moved_to.is_some() => return error(301, "Moved Permanently"),
        ("GET", []) => {}
        ("PATCH", []) => {
            let text = |name: &str| call.json[name].as_str().map(str::to_owned);
            if let Some(state) = text("state").filter(|state| *state != issue.status.0) {
                issue.status = (state, text("state_reason"));
            }
        }
        ("GET", ["comments"]) => return page(site, call, &site.issues[index].comments, comment),
        ("POST", ["comments"]) => {
            issue.comments.push(call.json["body"].clone());
            return Answer(201, comment(&call.json["body"]), None);
        }
        ("POST", ["labels"]) => {
            issue
                .labels
                .extend(strings(&call.json["labels"]).into_iter().filter(|_| site.takes_labels));
            return Answer(200, json!([]), None);
        }
        ("DELETE", ["labels", name]) => {
            issue.labels.retain(|label| label != name);
            return Answer(200, json!([]), None);
        }
        ("POST", ["dependencies", "blocked_by"]) => {
            let blocker = call.json["issue_id"].as_u64().unwrap() as usize - IDS;
            site.links.push(("Blocks".to_owned(), blocker, index));
            status = 201;
        }
        _ => return error(404, "Not Found"),
    }
    Answer(status, render(site, index), None)
}

fn search(site: &Site, call: &Call<'_>) -> Answer {
    let (qualifiers, words) = call.query["q"].split_once('"').unwrap();
    let (repository, _) =
        qualifiers.strip_prefix("repo:").unwrap().split_once(" is:issue").unwrap();
    let mut found = site.listed(repository);
    found.retain(|index| has_words(&site.issues[*index], words.trim_end_matches('"')));
    let Answer(status, items, link) = page(site, call, &found, |index| {
        let mut item = render(site, *index);
        item["score"] = 1.into();
        item
    });
    let body = json!({"total_count": found.len(), "incomplete_results": false, "search_type": "lexical", "items": items});
    Answer(status, body, link)
}

fn page<T>(site: &Site, call: &Call<'_>, all: &[T], render: impl Fn(&T) -> Value) -> Answer {
    let number = |name, default| call.query.get(name).map_or(default, |it| it.parse().unwrap());
    let (page, size) = (number("page", 1), number("per_page", 30).min(site.page_size));
    let items = all.iter().skip((page - 1) * size).take(size).map(render).collect();
    let mut next = url::form_urlencoded::Serializer::new(String::new());
    next.extend_pairs(call.query.iter().filter(|(name, _)| *name != "page"));
    let next = next.append_pair("page", &(page + 1).to_string()).finish();
    let link = format!(r#"<http://{}{}?{next}>; rel="next""#, call.header("host"), call.path);
    Answer(200, items, (page * size < all.len()).then_some(("link", link)))
}

fn render(site: &Site, index: usize) -> Value {
    let (issue, at) = (&site.issues[index], format!("{}Z", time(index)));
    let number: usize = issue.key.rsplit_once('#').unwrap().1.parse().unwrap();
    let changes = json!({
        "id": IDS + index, "number": number, "title": issue.title, "body": issue.body,
        "labels": issue.labels.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
        "state": issue.status.0, "state_reason": issue.status.1, "created_at": at, "updated_at": at,
        "html_url": format!("https://github.test/{}/issues/{number}", issue.project),
        "milestone": null, "closed_by": null, "assignee": null, "assignees": [], "pinned_comment": null,
    });
    let mut rendered = DESCRIPTION.example("issue", &changes);
    if !issue.is_pull_request {
        rendered.as_object_mut().unwrap().remove("pull_request");
    }
    rendered
}
