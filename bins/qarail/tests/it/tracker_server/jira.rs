//! What is particular to Jira Cloud.

use anyhow::Result;
use qarail_testkit::Dice;
use qarail_testkit::trackers::{Backend, Fault, Rig};
use serde_json::json;

use crate::tracker_server::{SERVER, bare, report, start_solo};

#[tokio::test]
async fn markdown_becomes_adf_and_reads_back() -> Result<()> {
    let (rig, solo) = start_solo(Backend::Jira).await?;
    let body = "# Steps\n\nCall __init__ on a_b_c, 2*3*4 and `x  y`\nin **bold** <b> [docs](https://shop.test/a)\n\n\
                3. one\n   - inner\n4. two\n\n> quoted\n\n```c++\nif (a) {\n\n\t*p = \"<&>\";\n}\n```";
    solo.call("create_issue", json!({"title": "A", "body": body})).await?;
    let read = solo.call("get_issue", json!({"key": "IN-1"})).await?["body"].take();
    assert_eq!(
        read.as_str().unwrap().split_once("\n\n---\n\nFiled by agent SOLO").unwrap().0,
        body
    );
    assert_eq!(rig.fake.issue(0).body["content"][4]["attrs"]["language"], "c++");
    Ok(())
}

#[tokio::test]
async fn any_markdown_is_valid_adf() -> Result<()> {
    const PIECES: [&str; 26] = [
        "\n",
        "\n\n",
        "\r\n",
        "# ",
        "- ",
        "1. ",
        "> ",
        "    ",
        "```",
        "`",
        "**",
        "*",
        "_",
        "~~",
        "~",
        "\n---\n",
        "|a||\n|-|-|\n",
        "[",
        "](https://a.test)",
        "![",
        "](x)",
        "<div>",
        "<a@b.test>",
        "é",
        "word ",
        "\0",
    ];
    let (rig, solo) = start_solo(Backend::Jira).await?;
    let mut dice = Dice(1);
    let random = (0..40).map(|_| (0..120).map(|_| PIECES[dice.below(PIECES.len())]).collect());
    for (n, body) in
        random.chain([">".repeat(9000), "- ".repeat(9000), "**`a`** *`b`*".to_owned()]).enumerate()
    {
        let key = rig.key(rig.fake.site().add("IN", "A", "B") + 1);
        solo.call("comment", json!({"key": key, "body": body})).await?;
        assert_eq!(rig.fake.issue(n).comments.len(), 1);
    }
    Ok(())
}

#[tokio::test]
async fn required_fields_are_named_and_can_be_configured() -> Result<()> {
    let screen = vec![
        json!({"fieldId": "components", "name": "Components", "required": true,
               "allowedValues": [{"id": "1", "name": "Core"}, {"id": "2", "name": "Billing"}]}),
        json!({"fieldId": "customfield_1", "name": "Team", "required": true,
               "allowedValues": [{"id": "9", "value": "Shop"}]}),
        json!({"fieldId": "environment", "name": "Environment", "required": false,
               "schema": {"type": "string", "system": "environment"}}),
    ];
    let (rig, solo) = start_solo(Backend::Jira).await?;
    rig.fake.site().fields = screen.clone();
    let error = solo.refusal("invalid_argument", "create_issue", bare("A")).await?;
    assert_eq!(error["missing"], json!(["components (Components)", "customfield_1 (Team)"]));

    let settings = "  components: [core]\n  fields: {Team: Shop, environment: staging, priority: High, labels: [ours]}";
    let rig = Rig::with_config(Backend::Jira, settings).await?;
    rig.fake.site().fields = screen;
    let solo = rig.server(SERVER, "SOLO").start().await?;
    let filed = solo.call("create_issue", bare("A")).await?;
    assert_eq!(filed["warnings"], json!(["`priority` was left out: `IN` has no such field"]));
    let sent = rig.fake.issue(0).request;
    assert_eq!(
        (&sent["components"], &sent["customfield_1"]),
        (&json!([{"id": "1"}]), &json!({"id": "9"}))
    );
    assert_eq!(
        (&sent["environment"]["type"], &sent["issuetype"]["id"]),
        (&json!("doc"), &json!("2"))
    );

    assert_eq!(rig.fake.issue(0).labels.last().unwrap(), "ours");

    let owned = report(&solo, json!({"suggested_owner": {"component": "billing"}})).await?;
    solo.call("create_issue", owned).await?;
    assert_eq!(rig.fake.issue(1).request["components"], json!([{"id": "2"}]));

    let other = rig.server(SERVER, "SOLO").envs([("JIRA_ISSUE_TYPE", "Story")]).start().await?;
    let error = other.refusal("unavailable", "create_issue", bare("B")).await?;
    assert_eq!(error["message"], "`IN` has no issue type `Story`; it has `Task`, `Bug`");
    Ok(())
}

#[tokio::test]
async fn transitions_are_chosen_by_destination_with_a_resolution() -> Result<()> {
    let rig = Rig::with_config(Backend::Jira, "  statuses: {in_review: Peer Check}").await?;
    let solo = rig.server(SERVER, "SOLO").start().await?;
    solo.call("create_issue", bare("A")).await?;
    let to = |status| json!({"key": "IN-1", "status": status, "comment": "Why"});
    let error = solo.refusal("conflict", "transition", to("in_review")).await?;
    assert!(
        error["message"].as_str().unwrap().ends_with("`Done`, `Blocked`, `In Progress`"),
        "{error}"
    );

    for (asked, read, name, resolution) in [
        ("in_progress", "in_progress", "In Progress", None),
        ("in_review", "in_review", "Peer Check", None),
        ("duplicate", "duplicate", "Done", Some("Duplicate")),
        ("open", "open", "To Do", None),
        ("closed", "resolved", "Done", Some("Done")),
    ] {
        let moved = solo.call("transition", to(asked)).await?;
        assert_eq!([&moved["status"], &moved["status_name"]], [read, name]);
        assert_eq!(rig.fake.issue(0).resolution.as_deref(), resolution);
        assert_eq!(solo.call("search", json!({"status": read})).await?["count"], 1);
    }
    assert_eq!(rig.fake.issue(0).comments.len(), 5);
    Ok(())
}

#[tokio::test]
async fn an_issue_that_people_could_not_reproduce_was_not_fixed() -> Result<()> {
    let (rig, solo) = start_solo(Backend::Jira).await?;
    rig.fake.site().add("IN", "A", "B");
    rig.fake.site().issues[0].status = "Done".to_owned();
    rig.fake.site().issues[0].resolution = Some("Cannot Reproduce".to_owned());
    assert_eq!(solo.call("get_issue", json!({"key": "IN-1"})).await?["status"], "wont_fix");
    Ok(())
}

#[tokio::test]
async fn links_point_the_way_that_they_read() -> Result<()> {
    for (kind, name, subject, object) in [
        ("blocks", "Blocks", 0, 1),
        ("blocked-by", "Blocks", 1, 0),
        ("duplicates", "Duplicate", 0, 1),
        ("caused-by", "Problem/Incident", 1, 0),
    ] {
        let (rig, solo) = start_solo(Backend::Jira).await?;
        for title in ["A", "B"] {
            rig.fake.site().add("IN", title, "Text");
        }
        for _ in 0..2 {
            solo.call("link", json!({"key": "IN-1", "to": "IN-2", "type": kind})).await?;
        }
        assert_eq!(rig.fake.site().links, [(name.to_owned(), subject, object)]);
        let read = solo.call("get_issue", json!({"key": "IN-1"})).await?;
        assert_eq!(read["links"], json!([{"type": kind, "to": "IN-2"}]));
    }
    Ok(())
}

#[tokio::test]
async fn evidence_is_attached_and_a_failed_upload_does_not_lose_the_ticket() -> Result<()> {
    let (rig, solo) = start_solo(Backend::Jira).await?;
    let mut evidence = vec![json!({"type": "log", "uri": "file:///qarail.yaml"})];
    for name in ["big.log", "api.log"] {
        let stored =
            solo.call("put_artifact", json!({"name": name, "content": "--\r\n500 é"})).await?;
        evidence.push(json!({"type": "log", "uri": stored["uri"]}));
    }
    rig.fake.fail(1, "POST", "/attachments", Fault::html(413));
    let filed =
        solo.call("create_issue", report(&solo, json!({"evidence": evidence})).await?).await?;
    assert!(filed["warnings"][0].as_str().unwrap().starts_with("attaching `big.log` failed"));
    assert_eq!(rig.fake.issue(0).attachments, [("api.log".to_owned(), "--\r\n500 é".to_owned())]);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn evidence_that_a_killed_filer_did_not_attach_is_pending_until_it_is() -> Result<()> {
    let (rig, solo) = start_solo(Backend::Jira).await?;
    let stored = solo.call("put_artifact", json!({"name": "api.log", "content": "500"})).await?;
    let issue = report(&solo, json!({"evidence": [{"type": "log", "uri": stored["uri"]}]})).await?;
    rig.fake.fail(1, "POST", "/attachments", Fault::Stall);
    let kill = async {
        while rig.fake.count("POST", "/attachments") == 0 {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        qarail_testkit::command::run(
            rig.scratch.command("kill").args(["-9", &solo.process_id().to_string()]),
        )
    };
    let (filed, killed) = tokio::join!(solo.call("create_issue", issue), kill);
    assert!(filed.is_err() && killed.is_ok());

    let qarail = |arguments: &[&str]| {
        qarail_testkit::command::output(
            rig.scratch.command(env!("CARGO_BIN_EXE_qarail")).envs(Rig::VARIABLES).args(arguments),
        )
    };
    let pending = tokio::task::block_in_place(|| qarail(&["ticket", "pending"]))?;
    assert_contains!(pending, "lacks_evidence");
    tokio::task::block_in_place(|| {
        qarail(&["ticket", "settle", pending.split(' ').next().unwrap()])
    })?;
    assert_eq!(rig.fake.issue(0).attachments.len(), 1);
    assert_eq!(qarail(&["ticket", "pending"])?, "no filing is pending\n");
    Ok(())
}

#[tokio::test]
async fn an_issue_is_judged_by_where_it_has_moved_to() -> Result<()> {
    let (rig, solo) = start_solo(Backend::Jira).await?;
    let [first, second, third, foreign, secret] =
        ["IN", "IN", "IN", "OPS", "SEC"].map(|project| rig.fake.site().add(project, "A", "B"));
    rig.fake.site().issues[first].moved_to = Some(foreign);
    rig.fake.site().issues[second].moved_to = Some(secret);
    rig.fake.site().links.push(("Relates".to_owned(), third, secret));
    solo.refusal("denied", "comment", json!({"key": "IN-1", "body": "A"})).await?;
    assert_eq!(solo.call("get_issue", json!({"key": "IN-2"})).await?["key"], "SEC-1");
    let reader = rig.server(SERVER, "READER").start().await?;
    reader.refusal("denied", "get_issue", json!({"key": "IN-2"})).await?;
    assert_eq!(reader.call("get_issue", json!({"key": "IN-3"})).await?["links"], json!([]));
    Ok(())
}

#[tokio::test]
async fn tokens_scoped_or_expired_and_odd_searches() -> Result<()> {
    let rig = Rig::new(Backend::Jira).await?;
    rig.scratch.write("qarail.yaml", "")?;
    let gateway = format!("{}/ex/jira/cloud-1/", rig.fake.url);
    let site = format!("{}/site", rig.fake.url);
    let variables = [
        ("QAAS_TRACKER", "Jira"),
        ("JIRA_PROJECT_KEY", "in "),
        ("JIRA_BASE_URL", &site),
        ("JIRA_API_URL", &gateway),
    ];
    let solo = rig.server(SERVER, "SOLO").envs(variables).start().await?;
    assert_eq!(solo.call("create_issue", bare("A")).await?["url"], format!("{site}/browse/IN-1"));
    assert!(rig.fake.site().requests.iter().all(|it| it.contains(" /ex/jira/cloud-1/rest/api/3/")));

    let hostile = json!({"label": "a\\\" OR project = \"SEC"});
    assert_eq!(solo.call("search", hostile).await?["count"], 0);

    let looping =
        json!({"issues": [{"key": "IN-1", "fields": {"status": {}}}], "nextPageToken": "same"});
    rig.fake.fail(9, "POST", "/jql", Fault::Answer(200, Vec::new(), looping.to_string()));
    let before = rig.fake.count("POST", "/jql");
    let found = solo.call("search", json!({})).await?;
    assert_eq!((&found["count"], &found["partial"]), (&json!(1), &json!(true)));
    assert_eq!(rig.fake.count("POST", "/jql") - before, 2);
    rig.fake.mend();

    let anonymous = vec![("x-seraph-loginreason", "AUTHENTICATED_FAILED")];
    rig.fake.fail(
        1,
        "POST",
        "/jql",
        Fault::Answer(200, anonymous, json!({"issues": []}).to_string()),
    );
    let error = solo.refusal("unavailable", "search", json!({})).await?;
    assert_contains!(error["remediate"].to_string(), "scoped token");
    Ok(())
}

#[tokio::test]
async fn a_token_that_may_not_read_its_user_is_not_called_expired() -> Result<()> {
    let (rig, solo) = start_solo(Backend::Jira).await?;
    let refusal = json!({"code": 401, "message": "Unauthorized; scope does not match"});
    rig.fake.fail(9, "GET", "/myself", Fault::Answer(401, Vec::new(), refusal.to_string()));
    assert_eq!(solo.call("search", json!({})).await?["count"], 0);
    assert_eq!(solo.call("create_issue", bare("A")).await?["key"], "IN-1");
    Ok(())
}

#[tokio::test]
async fn a_team_is_asked_for_by_its_id() -> Result<()> {
    let rig = Rig::with_config(Backend::Jira, "  fields: {Team: Checkout}").await?;
    rig.fake.site().fields = vec![
        json!({"fieldId": "customfield_1", "name": "Team", "required": false, "schema": {"type": "team"}}),
    ];
    let solo = rig.server(SERVER, "SOLO").start().await?;
    let error = solo.refusal("unavailable", "create_issue", bare("A")).await?;
    assert_contains!(error["message"].to_string(), "takes a team's id for `Team`");
    Ok(())
}
