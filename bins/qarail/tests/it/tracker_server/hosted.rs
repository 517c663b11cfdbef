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
    for backend in Backend::HOSTED {
        let (rig, solo) = start_solo(backend).await?;
        let (_, search, method) = paths(backend);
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
            (Fault::Answer(302, vec![("location", "/login")], String::new()), "not_found", "moved"),
            (Fault::DropRequest, "unavailable", "broke"),
        ] {
            rig.fake.fail(6, method, search, fault);
            let error = solo.refusal(code, "search", json!({})).await?.to_string();
            assert_contains!(error, told);
            assert_lacks!(error, "<html>");
            solo.refusal(code, "create_issue", issue.clone()).await?;
            rig.fake.mend();
        }
        assert!(rig.fake.site().issues.is_empty());
    }
    Ok(())
}

#[tokio::test]
async fn reads_outlast_a_short_fault_and_follow_short_pages() -> Result<()> {
    for backend in Backend::HOSTED {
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
    for backend in Backend::HOSTED {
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
    for backend in Backend::HOSTED {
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
        assert_eq!((rig.fake.count("POST", create), rig.fake.site().issues.len()), (7, 1));
    }
    Ok(())
}

#[tokio::test]
async fn after_a_lost_reply_the_outcome_is_unknown_until_the_marker_is_seen() -> Result<()> {
    for backend in Backend::HOSTED {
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
    for backend in Backend::HOSTED {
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

        let is_jira = backend == Backend::Jira;
        let comment = json!({"key": rig.key(1), "body": "Ask @ada about __init__ and **this**"});
        rig.fake.fail(1, "POST", if is_jira { "/comment" } else { "/comments" }, Fault::DropReply);
        solo.refusal("outcome_unknown", "comment", comment.clone()).await?;
        solo.call("comment", comment).await?;
        assert_eq!(rig.fake.issue(0).comments.len(), 1);

        let (method, end) = if is_jira { ("POST", "/transitions") } else { ("PATCH", "/1") };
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
    for backend in Backend::HOSTED {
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
    for backend in Backend::HOSTED {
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
