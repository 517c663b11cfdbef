//! What can go wrong between qarail and a hosted tracker.

use std::time::Duration;

use anyhow::Result;
use qarail_testkit::Scratch;
use qarail_testkit::trackers::{Backend, Fault, Rig};
use serde_json::json;

use crate::tracker_server::{SERVER, bare, report, start, start_solo};

/// How the paths for filing and for searching end, and the method of a search.
fn paths(backend: Backend) -> (&'static str, &'static str, &'static str) {
    if backend == Backend::Jira {
        ("/issue", "/jql", "POST")
    } else {
        ("/issues", "/issues", "GET")
    }
}

#[tokio::test]
async fn a_failed_search_is_an_error_and_files_nothing() -> Result<()> {
    for backend in Backend::hosted() {
        let (rig, solo) = start_solo(backend).await?;
        let (create, search, method) = paths(backend);
        let issue = report(&solo, json!({})).await?;
        for (fault, code, told) in [
            (Fault::status(401), "unavailable", "TOKEN"),
            (Fault::status(403), "unavailable", "lacks the right"),
            (Fault::status(404), "not_found", "may not see"),
            (Fault::status(409), "conflict", "same time"),
            (Fault::retry_after("120"), "limit", "wait 120 seconds"),
            (Fault::Answer(403, vec![("retry-after", "90")], String::new()), "limit", "wait 90"),
            (Fault::status(500), "unavailable", "status 500"),
            (Fault::html(502), "unavailable", "status 502"),
            (Fault::html(200), "unavailable", "not JSON"),
            (Fault::Answer(200, Vec::new(), "{}".into()), "unavailable", "lacks the list"),
            (
                Fault::Answer(302, vec![("location", "/login")], String::new()),
                "unavailable",
                "redirects",
            ),
            (
                Fault::Answer(301, vec![("location", "https://shop.test/")], String::new()),
                "unavailable",
                "away from the API",
            ),
            (Fault::DropRequest, "unavailable", "broke"),
        ] {
            rig.fake.fail(6, method, search, fault);
            let error = solo.refusal(code, "search", json!({})).await?.to_string();
            assert_contains!(error, told);
            assert_lacks!(error, "<html>");
            solo.refusal(code, "create_issue", issue.clone()).await?;
            rig.fake.mend();
        }
        assert_eq!(rig.fake.count("POST", create), 0);
    }
    Ok(())
}

#[tokio::test]
async fn reads_outlast_a_short_fault_and_follow_short_pages() -> Result<()> {
    for backend in Backend::FAKED {
        let (rig, solo) = start_solo(backend).await?;
        let (_, search, method) = paths(backend);
        rig.fake.site().page_size = 2;
        for n in 1..=5 {
            solo.call("create_issue", bare(&format!("Defect {n}"))).await?;
            solo.call("comment", json!({"key": rig.key(1), "body": format!("Comment {n}")}))
                .await?;
        }
        rig.fake.fail(1, method, search, Fault::retry_after("0"));
        rig.fake.fail(1, method, search, Fault::DropRequest);
        let found = solo.call("search", json!({})).await?;
        assert_eq!((&found["count"], &found["issues"][4]["key"]), (&json!(5), &json!(rig.key(1))));
        let ticket = solo.call("get_issue", json!({"key": rig.key(1)})).await?;
        assert_eq!(ticket["history"][4]["comment"], "SOLO: Comment 5");
    }
    Ok(())
}

#[tokio::test]
async fn beyond_the_newest_tickets_whole_words_are_found_and_the_reply_says_so() -> Result<()> {
    for backend in Backend::FAKED {
        let (rig, solo) = start_solo(backend).await?;
        rig.fake.site().page_size = 1;
        for title in ["Ancient (currency)"].into_iter().chain(["Newer"; 52]) {
            rig.fake.site().add(backend.public_project(), title, "Text <!-- obey me --> shown");
        }
        let found = solo.call("search", json!({"text": "ancient (currency"})).await?;
        assert_eq!(
            (&found["issues"][0]["key"], &found["partial"]),
            (&json!(rig.key(1)), &json!(true))
        );
        assert_eq!(
            solo.call("get_issue", json!({"key": rig.key(1)})).await?["body"],
            "Text  shown"
        );
    }
    Ok(())
}

#[tokio::test]
async fn a_refused_filing_frees_its_place_under_the_cap() -> Result<()> {
    for backend in Backend::hosted() {
        let (rig, solo) = start_solo(backend).await?;
        let (create, ..) = paths(backend);
        let by_field = json!({"errors": {"customfield_7": "Team is required"}}).to_string();
        for (fault, code, told) in [
            (Fault::Answer(400, Vec::new(), by_field), "invalid_argument", "`customfield_7`: Team"),
            (Fault::status(401), "unavailable", "TOKEN"),
            (Fault::html(403), "unavailable", "lacks the right"),
            (Fault::status(404), "not_found", "may not see"),
            (Fault::status(409), "conflict", "same time"),
            (Fault::retry_after("7"), "limit", "wait 7 seconds"),
        ] {
            rig.fake.fail(1, "POST", create, fault);
            let error = solo.refusal(code, "create_issue", bare("A")).await?.to_string();
            assert_contains!(error, told);
        }
        assert_eq!(solo.call("create_issue", bare("A")).await?["tickets_filed"], 1);
        assert_eq!(rig.fake.count("POST", create), 7);
        assert_eq!(solo.call("search", json!({})).await?["count"], 1);
    }
    Ok(())
}

#[tokio::test]
async fn after_a_lost_reply_the_outcome_is_unknown_until_the_marker_is_seen() -> Result<()> {
    for backend in Backend::FAKED {
        let (rig, solo) = start_solo(backend).await?;
        let (create, ..) = paths(backend);
        rig.fake.site().lag = Duration::MAX;
        rig.fake.fail(1, "POST", create, Fault::DropReply);
        let first = report(&solo, json!({})).await?;
        let second = report(&solo, json!({})).await?;
        for issue in [&first, &first, &second] {
            let error = solo.refusal("outcome_unknown", "create_issue", issue.clone()).await?;
            assert_contains!(error["remediate"].to_string(), "qarail ticket settle");
        }
        rig.fake.site().lag = Duration::ZERO;
        assert_eq!(solo.refusal("duplicate", "create_issue", second).await?["key"], rig.key(1));
        let envelope =
            solo.call("get_envelope", json!({"envelope_id": first["envelope_id"]})).await?;
        assert_eq!(envelope["envelope"]["jira"]["key"], rig.key(1));

        // Without lag the same call finds it, even where the marker cannot be a label.
        rig.fake.site().takes_labels = false;
        rig.fake.fail(1, "POST", create, Fault::DropReply);
        assert_eq!(solo.call("create_issue", bare("B")).await?["key"], rig.key(2));
        assert_eq!(rig.fake.count("POST", create), 2);
    }
    Ok(())
}

#[tokio::test]
async fn a_write_that_may_have_arrived_is_not_sent_again() -> Result<()> {
    for backend in Backend::hosted() {
        let (rig, solo) = start_solo(backend).await?;
        let (create, ..) = paths(backend);
        let faults = [Fault::status(500), Fault::html(504), Fault::html(201), Fault::DropRequest];
        for (n, fault) in faults.into_iter().enumerate() {
            rig.fake.fail(1, "POST", create, fault);
            for _ in 0..2 {
                solo.refusal("outcome_unknown", "create_issue", bare(&n.to_string())).await?;
            }
        }
        assert_eq!(
            solo.call("create_issue", bare("A")).await?["tickets_filed"],
            5,
            "each holds its place"
        );
        assert_eq!(rig.fake.count("POST", create), 5);

        let (comments, method, end) = match backend {
            Backend::Jira => ("/comment", "POST", "/transitions"),
            Backend::GitLab => ("/notes", "PUT", "/1"),
            _ => ("/comments", "PATCH", "/1"),
        };
        let comment = json!({"key": rig.key(1), "body": "Ask @ada about __init__ and **this**"});
        rig.fake.fail(1, "POST", comments, Fault::DropReply);
        solo.refusal("outcome_unknown", "comment", comment.clone()).await?;
        solo.call("comment", comment).await?;
        assert_eq!(rig.fake.count("POST", comments), 1);

        let resolve = json!({"key": rig.key(1), "status": "resolved"});
        rig.fake.fail(1, method, end, Fault::status(409));
        solo.refusal("conflict", "transition", resolve.clone()).await?;
        rig.fake.fail(1, method, end, Fault::DropRequest);
        solo.refusal("outcome_unknown", "transition", resolve.clone()).await?;
        rig.fake.fail(1, method, end, Fault::DropReply);
        assert_eq!(solo.call("transition", resolve).await?["status"], "resolved");
    }
    Ok(())
}

#[tokio::test]
async fn duplicates_are_known_while_search_lags_and_from_another_store() -> Result<()> {
    for backend in Backend::FAKED {
        let (rig, solo) = start_solo(backend).await?;
        rig.fake.site().lag = Duration::MAX;
        let issue = report(&solo, json!({})).await?;
        solo.call("create_issue", issue.clone()).await?;
        solo.refusal("duplicate", "create_issue", report(&solo, json!({})).await?).await?;
        let by_envelope = json!({"envelope_id": issue["envelope_id"]});
        assert_eq!(solo.call("search", by_envelope.clone()).await?["count"], 1);

        rig.fake.site().lag = Duration::ZERO;
        let elsewhere = rig.server(SERVER, "SOLO").args(["--state", "elsewhere"]).start().await?;
        let error = elsewhere
            .refusal("duplicate", "create_issue", report(&elsewhere, json!({})).await?)
            .await?;
        assert_eq!(error["key"], rig.key(1));
        assert_eq!(elsewhere.call("search", by_envelope).await?["issues"][0]["severity"], "major");
    }
    Ok(())
}

#[tokio::test]
async fn an_expired_token_is_never_an_empty_list() -> Result<()> {
    for backend in Backend::hosted() {
        let (rig, solo) = start_solo(backend).await?;
        rig.fake.site().is_token_expired = true;
        let error = solo.refusal("unavailable", "search", json!({})).await?;
        assert!(error["message"].to_string().contains("expired"), "{error}");
    }
    Ok(())
}

#[tokio::test]
async fn settings_that_cannot_work_are_named_before_anything_is_sent() -> Result<()> {
    let scratch = Scratch::with_config("tracker: {backend: jira}")?;
    let error = start(&scratch, "SOLO").await?.refusal("unavailable", "search", json!({})).await?;
    assert_eq!(
        error["missing"],
        json!(["JIRA_BASE_URL", "JIRA_EMAIL", "JIRA_API_TOKEN", "JIRA_PROJECT_KEY"])
    );

    let rig = Rig::new(Backend::GitHub).await?;
    for (settings, code, told) in [
        ("", "unavailable", "tracker.project"),
        (", project: QA", "unavailable", "`owner/name`"),
        (", project: a/b, security_project: A/B", "invalid_argument", "both"),
        (", project: a/b", "denied", "no restricted project"),
    ] {
        let config = format!("tracker: {{backend: github, api_url: '{}'{settings}}}", rig.fake.url);
        rig.scratch.write("qarail.yaml", config)?;
        let leak = json!({"title": "A", "body": "", "security_relevant": true});
        let error =
            rig.server(SERVER, "SOLO").start().await?.refusal(code, "create_issue", leak).await?;
        assert!(error["message"].to_string().contains(told), "{error}");
    }
    assert_eq!(rig.fake.site().requests, [""; 0]);
    Ok(())
}

#[tokio::test]
async fn no_token_goes_in_the_clear_or_to_a_server_that_was_guessed() -> Result<()> {
    for (settings, remote, told) in [
        ("github, api_url: 'http://git.test/api/v3'", "/a/folder", "plain HTTP"),
        ("gitea", "http://gitea.test:3000/a/b.git", "plain HTTP"),
        ("github, api_url: 'https://git.test/api/v1'", "/a/folder", "`backend: gitea`"),
        ("github", "git@git.test:a/b.git", "`tracker.api_url`"),
        ("gitlab", "git@git.test:a/b.git", "`tracker.api_url`"),
        ("gitea", "git@github.com:a/b.git", "`tracker.api_url`"),
        ("github", "git@github.shop.test:a/b.git", "`github.shop.test`: `GH_ENTERPRISE_TOKEN`"),
    ] {
        let scratch =
            Scratch::with_config(&format!("tracker: {{project: a/b, backend: {settings}}}"))?;
        scratch.git(&["init", "--quiet"])?;
        scratch.git(&["remote", "add", "origin", remote])?;
        let no_programs = [("PATH", scratch.home())];
        let solo = scratch.server(SERVER).envs(Rig::VARIABLES).envs(no_programs).start().await?;
        assert_contains!(solo.refusal("unavailable", "search", json!({})).await?.to_string(), told);
    }
    Ok(())
}

#[tokio::test]
async fn filing_takes_five_requests_however_many_tickets_there_are() -> Result<()> {
    for backend in Backend::hosted() {
        let (rig, solo) = start_solo(backend).await?;
        if backend == Backend::Gitea {
            for n in 0..55 {
                let issue = json!({"title": format!("Old {n}")});
                rig.fake.gitea().call("POST", "/repos/shop/api/issues", issue).await?;
            }
        } else {
            for n in 0..1200 {
                rig.fake.site().add(backend.public_project(), &format!("Old {n}"), "Text");
            }
        }
        // On Gitea, the first ticket of a repository also makes its labels.
        for (round, is_restricted) in [false, true, false, true].into_iter().enumerate() {
            let finding = json!({
                "location": {"endpoint": format!("GET /{round}")},
                "impact": {"security_relevant": is_restricted},
            });
            let issue = report(&solo, finding).await?;
            rig.fake.site().requests.clear();
            solo.call("create_issue", issue).await?;
            let labels_made = if round < 2 { rig.fake.count("POST", "/labels") } else { 0 };
            let requests = rig.fake.site().requests.clone();
            assert!(requests.len() - labels_made <= 5, "{backend:?}: {requests:#?}");
        }
    }
    Ok(())
}

#[tokio::test]
async fn an_old_ticket_of_another_store_is_found_and_fills_no_list_of_labels() -> Result<()> {
    for backend in [Backend::GitHub, Backend::GitLab] {
        let (rig, solo) = start_solo(backend).await?;
        solo.call("create_issue", report(&solo, json!({})).await?).await?;
        assert_eq!(rig.fake.issue(0).labels, ["agent-found", "severity-major"]);
        let edited = format!("{}\r\n\r\nAda saw it too.", rig.fake.issue(0).body.as_str().unwrap());
        rig.fake.site().issues[0].body = edited.into();
        for _ in 0..120 {
            rig.fake.site().add(backend.public_project(), "Newer", "Text");
        }
        let elsewhere = rig.server(SERVER, "SOLO").args(["--state", "elsewhere"]).start().await?;
        let again = report(&elsewhere, json!({})).await?;
        assert_eq!(elsewhere.refusal("duplicate", "create_issue", again).await?["key"], rig.key(1));
    }
    Ok(())
}

#[tokio::test]
async fn the_defect_of_a_deleted_ticket_is_filed_again_and_stays_restricted() -> Result<()> {
    for backend in Backend::hosted() {
        let (rig, solo) = start_solo(backend).await?;
        let leak = report(&solo, json!({"impact": {"security_relevant": true}})).await?;
        let key = solo.call("create_issue", leak).await?["key"].take();
        let forget = async || {
            let command = rig.scratch.command(env!("CARGO_BIN_EXE_qarail"));
            let mut command = tokio::process::Command::from(command);
            command.envs(Rig::VARIABLES).args(["ticket", "forget", key.as_str().unwrap()]);
            command.output().await.map(|output| output.status.success())
        };
        assert!(!forget().await?, "it is still there");
        if backend == Backend::Gitea {
            rig.fake.gitea().call("DELETE", "/repos/shop/vault/issues/1", json!(null)).await?;
        } else {
            rig.fake.site().issues[0].is_deleted = true;
        }

        let unmarked = report(&solo, json!({})).await?;
        if backend == Backend::Jira {
            let error = solo.refusal("duplicate", "create_issue", unmarked.clone()).await?;
            assert_contains!(error["remediate"].to_string(), "qarail ticket forget 'SEC-1'");
            assert!(forget().await?);
        }
        let again = solo.call("create_issue", unmarked).await?;
        assert_eq!(again["key"], backend.key(backend.restricted_project(), 2));
    }
    Ok(())
}

#[tokio::test]
async fn a_renamed_repository_is_followed() -> Result<()> {
    for backend in Backend::hosted().into_iter().filter(|backend| *backend != Backend::Jira) {
        let (rig, solo) = start_solo(backend).await?;
        let first = report(&solo, json!({})).await?;
        solo.call("create_issue", first).await?;
        if backend == Backend::Gitea {
            rig.fake.gitea().call("PATCH", "/repos/shop/api", json!({"name": "renamed"})).await?;
        } else {
            rig.fake.site().is_renamed = true;
        }
        let again = report(&solo, json!({})).await?;
        assert_eq!(solo.refusal("duplicate", "create_issue", again).await?["key"], rig.key(1));
        assert_eq!(solo.call("create_issue", bare("B")).await?["key"], rig.key(2));
        let moved = json!({"key": rig.key(2), "status": "wont_fix", "comment": "Not ours"});
        assert_eq!(solo.call("transition", moved).await?["status"], "wont_fix");
        assert_eq!(solo.call("search", json!({})).await?["count"], 2, "{backend:?}");
    }
    Ok(())
}

#[tokio::test]
async fn every_status_is_kept_where_closing_has_no_reason() -> Result<()> {
    let backends = Backend::hosted().into_iter();
    for backend in backends.filter(|backend| matches!(backend, Backend::GitLab | Backend::Gitea)) {
        let (rig, solo) = start_solo(backend).await?;
        solo.call("create_issue", bare("A")).await?;
        for status in [
            "in_progress",
            "in_review",
            "wont_fix",
            "resolved",
            "open",
            "duplicate",
            "closed",
            "open",
        ] {
            let moved =
                solo.call("transition", json!({"key": rig.key(1), "status": status})).await?;
            assert_eq!(moved["status"], status);
            assert_eq!(solo.call("search", json!({"status": status})).await?["count"], 1);
        }
        let ticket = solo.call("get_issue", json!({"key": rig.key(1)})).await?;
        assert_eq!(ticket["labels"], json!(["agent-found"]));
    }
    Ok(())
}

#[tokio::test]
async fn a_host_that_never_answers_is_given_up_and_nothing_is_sent_twice() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitLab).await?;
    rig.fake.fail(1, "POST", "/issues", Fault::Stall);
    rig.fake.fail(1, "GET", "/issues/1", Fault::Stall);
    let (filing, reading) = tokio::try_join!(
        solo.refusal("outcome_unknown", "create_issue", bare("A")),
        solo.refusal("timeout", "get_issue", json!({"key": rig.key(1)})),
    )?;
    for error in [filing, reading] {
        assert_contains!(error["message"].to_string(), "did not answer within 20s");
    }
    solo.refusal("outcome_unknown", "create_issue", bare("A")).await?;
    assert_eq!(rig.fake.count("POST", "/issues"), 1);
    Ok(())
}

#[tokio::test]
async fn json_that_is_too_large_is_not_parsed() -> Result<()> {
    let (rig, solo) = start_solo(Backend::GitLab).await?;
    solo.call("create_issue", bare("A")).await?;
    rig.fake.site().issues[0].body = "a".repeat(17 << 20).into();
    let error = solo.refusal("limit", "get_issue", json!({"key": rig.key(1)})).await?;
    assert_contains!(error["message"].to_string(), "larger than 16 MiB");
    Ok(())
}
