//! Results as a model is shown them. The test client holds each to the limit of size.

use anyhow::Result;
use qarail_testkit::{Client, Reply, Scratch};
use serde_json::{Value, json};

const SECRET: &str = "S3cr3t";

/// Texts that each grow in JSON in another way, or when a credential is masked.
fn awkward_texts() -> [String; 5] {
    [
        "say \"a\\b\"\n".repeat(6_000),
        "\u{1}\u{1b}\u{7f}".repeat(6_000),
        "漢字😀é\n".repeat(3_000),
        "\n".repeat(40_000),
        format!("{SECRET} ").repeat(9_000),
    ]
}

async fn start(scratch: &Scratch, program: &str) -> Result<Client> {
    scratch.server(program).agent("SOLO").envs([("SHOP_TOKEN", SECRET)]).start().await
}

/// Every page of a call, asked for as its notices say.
pub(crate) async fn pages(client: &Client, tool: &str, mut arguments: Value) -> Result<Vec<Value>> {
    let mut pages = Vec::new();
    loop {
        let Reply { value: page, is_error, bytes, .. } =
            client.reply(tool, arguments.clone()).await?;
        assert!(!is_error, "{page}");
        // A ticket is kept in one piece where it can be, so only its JSON is held to the limit.
        assert!(bytes <= 40_000 || tool == "get_issue", "the whole reply has {bytes} bytes");
        pages.push(page.clone());
        let notices = page["notices"].to_string();
        assert_lacks!(notices, "cut to fit");
        if let Some(offset) = page["next_text_offset"].as_u64() {
            assert_contains!(notices, &format!("with `text_offset` {offset}."));
            arguments["text_offset"] = offset.into();
        } else if let Some(offset) = page["next_offset"].as_u64() {
            assert_contains!(notices, &format!("with `offset` {offset}"));
            arguments["offset"] = offset.into();
            arguments.as_object_mut().unwrap().remove("text_offset");
        } else {
            assert_lacks!(notices, "was cut");
            return Ok(pages);
        }
    }
}

/// The texts under `key`, each of which has to be named as untrusted.
pub(crate) fn joined(pages: &[Value], key: &str) -> String {
    let mut whole = String::new();
    for page in pages {
        let text = page[key].as_str().unwrap();
        if !text.is_empty() {
            let notice = page["notices"][0].as_str().unwrap();
            assert!(notice.contains(key) && notice.contains("is untrusted"), "{notice}");
        }
        whole += text;
    }
    whole
}

#[tokio::test]
async fn files_and_patches_lose_nothing() -> Result<()> {
    let scratch = Scratch::empty()?;
    scratch.publish()?;
    let reader = start(&scratch, env!("CARGO_BIN_EXE_qarail-vcs-mcp")).await?;
    for (number, text) in awkward_texts().iter().enumerate() {
        let path = format!("{number}.txt");
        scratch.write(&path, text)?;
        scratch.write(format!("{number}-short.txt"), "short\n")?;
        let read = pages(&reader, "read_file", json!({"path": path})).await?;
        assert!(read.len() > 1);
        assert!(joined(&read, "content") == text.replace(SECRET, "[redacted]"), "{path} differs");
    }

    let ours = joined(&pages(&reader, "diff", json!({})).await?, "patch");
    scratch.git(&["add", "--all"])?;
    let theirs = scratch.git(&["diff", "--cached", "--text"])?.replace(SECRET, "[redacted]");
    let theirs = theirs.lines().filter(|line| !line.starts_with("index "));
    assert!(ours.lines().eq(theirs), "the patch is not git's");
    Ok(())
}

#[tokio::test]
async fn tickets_and_artifacts_lose_nothing() -> Result<()> {
    let scratch = Scratch::empty()?;
    let solo = start(&scratch, env!("CARGO_BIN_EXE_qarail-tracker-mcp")).await?;
    for text in awkward_texts() {
        let stored = solo.call("put_artifact", json!({"name": "a.log", "content": text})).await?;
        let read = pages(&solo, "get_artifact", json!({"uri": stored["uri"]})).await?;
        assert!(joined(&read, "content") == text.replace(SECRET, "[redacted]"));
    }

    let body = "漢".repeat(20_000);
    let key =
        solo.call("create_issue", json!({"title": "Long", "body": body})).await?["key"].take();
    let comments = ["Oldest".to_owned(), "é".repeat(20_000), "Newest".to_owned()];
    for comment in &comments {
        solo.call("comment", json!({"key": key, "body": comment})).await?;
    }
    let read = pages(&solo, "get_issue", json!({"key": key})).await?;
    assert!(joined(&read, "body") == body);
    let mut newest_first = String::new();
    for page in &read {
        for event in page["history"].as_array().unwrap().iter().rev() {
            newest_first += event["comment"].as_str().unwrap_or_default();
        }
    }
    assert!(newest_first == format!("Newest{}Oldestfiled", comments[1]));
    Ok(())
}

#[tokio::test]
async fn a_list_of_names_that_grow_loses_nothing() -> Result<()> {
    let scratch = Scratch::empty()?;
    scratch.publish()?;
    for number in 0..200 {
        scratch.write(format!("{}{number}", "é".repeat(100)), "")?;
    }
    let reader = start(&scratch, env!("CARGO_BIN_EXE_qarail-vcs-mcp")).await?;
    let listed = pages(&reader, "status", json!({})).await?;
    let counts = listed.iter().map(|page| page["files"].as_array().unwrap().len());
    assert_eq!(counts.sum::<usize>(), 200);
    Ok(())
}

#[tokio::test]
async fn a_warning_and_a_next_step_are_in_the_json() -> Result<()> {
    let scratch = Scratch::empty()?;
    scratch.write("latin.txt", b"caf\xe9")?;
    scratch.publish()?;
    let reader = start(&scratch, env!("CARGO_BIN_EXE_qarail-vcs-mcp")).await?;
    let read = reader.call("read_file", json!({"path": "latin.txt"})).await?;
    assert_contains!(read["notices"].to_string(), "writing this text back would damage it");
    assert_eq!(read.as_object().unwrap().keys().next().unwrap(), "notices");

    // Claude Code shows only the first and the last 5,000 characters of an error.
    let failure = reader.reply("diff", json!({"ref": "no-such-ref ".repeat(9_000)})).await?;
    assert!(failure.text.len() < 5_000);
    assert!(failure.text.ends_with(failure.value["remediate"].as_str().unwrap()));

    let tracker = scratch.server(env!("CARGO_BIN_EXE_qarail-tracker-mcp")).agent("SOLO");
    let tracker = tracker.envs([("QARAIL_DRY_RUN", "1")]).start().await?;
    let rehearsed = tracker.call("create_issue", json!({"title": "A", "body": "B"})).await?;
    assert_contains!(rehearsed["notices"].to_string(), "Do not report this as done");
    Ok(())
}
