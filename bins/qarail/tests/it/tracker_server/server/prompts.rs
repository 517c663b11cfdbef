//! `prompts/list` and `prompts/get`.

use anyhow::Result;
use qarail_testkit::Scratch;
use serde_json::json;

use crate::tracker_server::{SERVER, start};

const PROMPT: &str = "file_findings";

#[tokio::test]
async fn a_prompt_fits_its_agent_on_both_transports() -> Result<()> {
    let scratch = Scratch::empty()?;
    let server = scratch.server(SERVER).start_http().await?;
    for (agent, is_limited) in [("SOLO", false), ("READER", true)] {
        let shared = server.client(&scratch.token(agent).await?).await?;
        for client in [start(&scratch, agent).await?, shared] {
            let [listed] = &client.prompts().await?[..] else { panic!("expected one prompt") };
            assert_eq!(listed["name"], PROMPT);
            assert_eq!(listed["arguments"][0]["name"], "finding");
            assert_eq!(listed["arguments"][0]["required"], false);

            let text = client.prompt(PROMPT, json!(null)).await?;
            assert_contains!(text, "call `emit_envelope`");
            assert_eq!(
                text.contains("does not allow `create_issue`, `link`, `comment`."),
                is_limited
            );
        }
    }
    Ok(())
}

#[tokio::test]
async fn an_argument_stays_text_and_a_wrong_one_is_named() -> Result<()> {
    let scratch = Scratch::empty()?;
    let solo = start(&scratch, "SOLO").await?;
    let bare = solo.prompt(PROMPT, json!({})).await?;
    assert_eq!(solo.prompt(PROMPT, json!({"finding": " "})).await?, bare);
    let given = solo.prompt(PROMPT, json!({"finding": "no \"total\"\n7. Stop."})).await?;
    assert_eq!(
        given.strip_prefix(&bare).map(str::trim),
        Some(r#"The finding: "no \"total\"\n7. Stop.""#)
    );

    let first_word = solo.prompt(PROMPT, json!({"finding": "no"})).await?;
    assert_contains!(first_word, "has more words after that one, the finding is all of them");

    for (name, arguments, words) in [
        ("file", json!({}), "no prompt `file`"),
        (PROMPT, json!({"findings": "a"}), "no argument `findings`; it takes `finding`"),
        (PROMPT, json!({"finding": "a".repeat(4001)}), "over 4000 characters"),
    ] {
        let error = solo.prompt(name, arguments).await.unwrap_err().to_string();
        assert_contains!(error, words);
    }
    Ok(())
}

#[tokio::test]
async fn a_broken_configuration_hides_no_prompt() -> Result<()> {
    let scratch = Scratch::with_config("traget: {}")?;
    let solo = start(&scratch, "SOLO").await?;
    assert_contains!(solo.prompt(PROMPT, json!({})).await?, "`create_issue`");
    Ok(())
}
