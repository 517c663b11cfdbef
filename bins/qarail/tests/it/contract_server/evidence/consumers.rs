use anyhow::Result;
use serde_json::json;

use super::{Setup, lines};

const TOOL: &str = "find_consumers";

#[tokio::test]
async fn ranks_callers_in_source_files_that_git_does_not_ignore() -> Result<()> {
    let setup = Setup::new().await?;
    let call = "get('/v1/rooms')";
    let utf16: Vec<_> =
        format!("\u{feff}{call}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    setup.scratch.write("web/wide.CS", utf16)?;
    for (file, code) in [
        ("api/rooms.py", "@app.get('/v1/rooms')"),
        ("web/add.js", "post('/v1/rooms')"),
        ("web/client.ts", "const { rooms } = await api.listRooms()\nshow(rooms[0].beds)"),
        ("web/list.js", "\u{feff}// rooms\r\nfetch(`${base}/v1/rooms`)\r\n"),
        ("web/one.js", "get(`/v1/rooms/${id}`).beds"),
        (".gitignore", "out/"),
        ("out/list.js", call),
        ("web/list.min.js", call),
        ("node_modules/a/index.js", call),
        ("README.md", call),
    ] {
        setup.scratch.write(file, code)?;
    }
    let client = setup.start("READER").await?;
    let reply = client.call(TOOL, json!({"endpoint": "GET /v1/rooms", "field": "beds"})).await?;
    assert_eq!(
        lines(&reply["consumers"], &["file", "line", "kind", "confidence"]),
        [
            "web/list.js 2 url high",
            "web/wide.CS 1 url high",
            "web/client.ts 1 client medium",
            "web/add.js 1 url low",
            "api/rooms.py 1 route low",
        ]
    );
    assert_eq!(lines(&reply["field_reads"], &["file", "line"]), ["web/client.ts 2"]);
    assert_eq!(client.call(TOOL, json!({"endpoint": "/rooms", "root": "api"})).await?["total"], 1);
    let mistyped = client.call(TOOL, json!({"endpoint": "GET /roms"})).await?;
    assert_contains!(mistyped["warnings"][0].as_str().unwrap(), "nearest: `GET /rooms`");
    Ok(())
}

#[tokio::test]
async fn pages_a_long_list_and_needs_no_spec() -> Result<()> {
    let setup = Setup::new().await?;
    std::fs::remove_file(setup.scratch.root().join("openapi.yaml"))?;
    setup.scratch.write("many.js", "get('/rooms')\n".repeat(300))?;
    let client = setup.start("READER").await?;
    let first = client.call(TOOL, json!({"endpoint": "/rooms"})).await?;
    assert_contains!(first["warnings"][0].as_str().unwrap(), "generated clients");
    let rest =
        client.call(TOOL, json!({"endpoint": "/rooms", "offset": first["next_offset"]})).await?;
    let numbers = [first, rest].map(|page| lines(&page["consumers"], &["line"])).concat();
    assert_eq!(numbers, Vec::from_iter((1..=300).map(|line| line.to_string())));
    Ok(())
}

#[tokio::test]
async fn counts_the_unsearched_files_that_it_does_not_name() -> Result<()> {
    let setup = Setup::new().await?;
    let too_large = " ".repeat(3 << 20);
    for number in 1..=7 {
        setup.scratch.write(format!("web/{number}.js"), &too_large)?;
    }
    let client = setup.start("READER").await?;
    let reply = client.call(TOOL, json!({"endpoint": "/rooms"})).await?;
    let warnings = reply["warnings"].as_array().unwrap();
    assert_eq!(warnings.len(), 6, "{warnings:?}");
    assert_contains!(warnings[0].as_str().unwrap(), "web/1.js: it is larger than");
    assert_eq!(warnings[5], "not searched: 2 more");
    Ok(())
}

#[tokio::test]
async fn stays_inside_the_root() -> Result<()> {
    let setup = Setup::new().await?;
    std::fs::write(setup.scratch.home().join("private.js"), "get('/rooms')")?;
    std::os::unix::fs::symlink(setup.scratch.home(), setup.scratch.root().join("link"))?;
    let client = setup.start("READER").await?;
    assert_eq!(client.call(TOOL, json!({"endpoint": "/rooms"})).await?["total"], 0);
    for (code, root) in [("denied", "link"), ("denied", "../gone"), ("not_found", "gone")] {
        client.refusal(code, TOOL, json!({"endpoint": "/rooms", "root": root})).await?;
    }
    Ok(())
}

#[tokio::test]
async fn an_ignore_file_above_the_repository_hides_nothing() -> Result<()> {
    let setup = Setup::new().await?;
    setup.scratch.git(&["init", "--quiet"])?;
    for (file, text) in [("../.gitignore", "*.js"), (".gitignore", "b.js")] {
        setup.scratch.write(file, text)?;
    }
    for file in ["web/a.js", "web/b.js"] {
        setup.scratch.write(file, "get('/rooms')")?;
    }
    let client = setup.start("READER").await?;
    for root in [".", "web"] {
        let reply = client.call(TOOL, json!({"endpoint": "/rooms", "root": root})).await?;
        assert_eq!(lines(&reply["consumers"], &["file"]), ["web/a.js"]);
    }
    Ok(())
}
