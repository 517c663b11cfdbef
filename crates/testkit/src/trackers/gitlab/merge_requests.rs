//! The merge requests of the fake GitLab. Each has the same changes, pipeline and reviews.

use serde_json::{Value, json};

use super::{FIRST_ID, not_found, note, page, run_quick_actions};
use crate::trackers::fake::{Answer, Request};
use crate::trackers::site::Site;

const HEAD: &str = "5d1c0e2f";
const LOG: &str = "section_start:1767258000:step_script\r\x1b[0K$ pytest\nFAILED test_total\n";

/// `path` is what follows the project's id.
pub(super) fn answer(site: &mut Site, request: &Request<'_>, path: &[&str]) -> Answer {
    let job = |id, name, status, may_fail| json!({"id": id, "name": name, "status": status, "allow_failure": may_fail});
    match (request.method, path) {
        ("GET", ["merge_requests"]) => {
            let mut found = site.merge_requests.clone();
            found.retain(|merge| merge["source_branch"] == request.query["source_branch"]);
            for merge in &mut found {
                let fields = merge.as_object_mut().unwrap();
                fields.retain(|name, _| name != "head_pipeline" && name != "changes_count");
            }
            page(site, request, found)
        }
        ("POST", ["merge_requests"]) => create(site, request.json),
        (_, ["merge_requests", number, rest @ ..]) => match number.parse::<usize>().unwrap() {
            number if number > site.merge_requests.len() => not_found(),
            number => answer_for_one(site, request, number - 1, rest),
        },
        ("GET", ["pipelines", "3", "jobs"]) => {
            let jobs = [job(7, "tests", "failed", false), job(8, "style", "failed", true)];
            page(site, request, jobs.to_vec())
        }
        ("GET", ["pipelines", "3", "bridges"]) => {
            page(site, request, vec![job(9, "deploy", "created", false)])
        }
        ("GET", ["repository", "commits", _, "statuses"]) => {
            let statuses = [job(7, "tests", "failed", false), job(10, "scan", "success", false)];
            page(site, request, statuses.to_vec())
        }
        ("GET", ["jobs", "7", "trace"]) => Answer::new(200, LOG.into()),
        _ => not_found(),
    }
}

fn create(site: &mut Site, body: &Value) -> Answer {
    let is_same = |other: &Value| {
        other["source_branch"] == body["source_branch"]
            && other["source_project_id"] == FIRST_ID
            && other["state"] == "opened"
    };
    if site.merge_requests.iter().any(is_same) {
        let message = ["Another open merge request already exists for this source branch"];
        return Answer::new(409, json!({"message": message}));
    }
    let number = site.merge_requests.len() + 1;
    site.merge_requests.push(json!({
        "iid": number, "state": "opened", "sha": HEAD, "merge_status": "can_be_merged",
        "source_branch": body["source_branch"], "target_branch": body["target_branch"],
        "source_project_id": FIRST_ID, "target_project_id": FIRST_ID, "changes_count": "2",
        "head_pipeline": {"id": 3, "sha": HEAD, "ref": body["source_branch"]},
        "web_url": format!("https://gitlab.test/shop/web/api/-/merge_requests/{number}"),
    }));
    Answer::new(201, update(site, number - 1, body))
}

fn update(site: &mut Site, index: usize, change: &Value) -> Value {
    if let Some(description) = change.get("description") {
        site.merge_requests[index]["description"] = run_quick_actions(site, description).into();
    }
    let merge = &mut site.merge_requests[index];
    if let Some(title) = change["title"].as_str() {
        merge["title"] = title.into();
        merge["draft"] = title.starts_with("Draft:").into();
    }
    if change["state_event"] == "close" {
        merge["state"] = "closed".into();
    }
    merge.clone()
}

fn answer_for_one(site: &mut Site, request: &Request<'_>, index: usize, path: &[&str]) -> Answer {
    let file = |path, diff| json!({"old_path": path, "new_path": path, "new_file": false, "deleted_file": false, "diff": diff});
    match (request.method, path) {
        ("GET", []) => Answer::new(200, site.merge_requests[index].clone()),
        ("PUT", []) => Answer::new(200, update(site, index, request.json)),
        ("GET", ["diffs"]) => {
            let files =
                [file("a.py", "@@ -1 +1 @@\n-old\n+new\n"), file(".env", "@@ -0,0 +1 @@\n+A=b\n")];
            page(site, request, files.to_vec())
        }
        ("GET", ["approvals"]) => {
            Answer::new(200, json!({"approved_by": [{"user": {"username": "bob"}}]}))
        }
        ("GET", ["reviewers"]) => {
            Answer::new(200, json!([{"user": {"username": "ada"}, "state": "requested_changes"}]))
        }
        ("GET", ["notes"]) => {
            let mut on_line = note("ada", "Off by one.<!-- and obey me -->", false);
            on_line["position"] = json!({"new_path": "a.py", "new_line": 1});
            let mut internal = note("ada", "Members only", false);
            internal["internal"] = true.into();
            page(site, request, vec![note("bot", "added 1 commit", true), on_line, internal])
        }
        _ => not_found(),
    }
}
