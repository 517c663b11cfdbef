use std::fs;

use anyhow::Result;
use serde_json::json;

use crate::vcs_server::shop::{Shop, commit, denial, fails, write};

#[tokio::test]
async fn a_path_is_judged_where_it_leads() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    shop.link("api/home", "../../home")?;
    shop.link("api/dangling", "../../home/new.txt")?;
    shop.link("api/git", "../.git")?;
    shop.link("api/innocent.py", "auth.py")?;
    shop.link("api/.env", "orders.py")?;
    shop.run("init --quiet api/vendored")?;
    let outside = shop.home().join("new.txt").display().to_string();
    for (path, rule) in [
        ("../home/new.txt", "inside_repository"),
        (&outside, "inside_repository"),
        ("api/home/new.txt", "inside_repository"),
        ("api/home/../new.txt", "inside_repository"),
        ("api/nowhere/../dangling", "inside_repository"),
        ("api/git/config", "never_write"),
        ("api/.env", "never_write"),
        ("api/innocent.py", "forbidden_paths"),
        ("api/../README.md", "write_paths"),
        ("api/vendored/lib.py", "submodules"),
    ] {
        let arguments = json!({"path": path, "content": "x"});
        assert_eq!(denial(&fixer, "write_file", arguments).await?, rule, "{path}");
    }
    assert!(!shop.has("../home/new.txt"));

    let inside = shop.root().join("api/./deep//../new.py");
    assert_eq!(write(&fixer, inside.to_str().unwrap(), "x").await?["path"], "api/new.py");
    Ok(())
}

#[tokio::test]
async fn settings_reserve_their_files_whatever_they_are_called() -> Result<()> {
    let shop = Shop::new()?;
    shop.write("rules.yaml", "target: {environment: {compose_file: ops/stack.yml}}\n")?;
    shop.run("config core.hooksPath tools/on-commit")?;
    shop.link("AGENTS.md", "README.md")?;
    let options = ["--config", "rules.yaml", "--state", "var/state"];
    let solo = shop.launch("SOLO").args(options).start().await?;
    solo.call("create_branch", json!({"name": "fix/a"})).await?;
    for path in
        ["rules.yaml", "var/state/x", "ops/stack.yml", "tools/on-commit/pre-push", "README.md"]
    {
        let arguments = json!({"path": path, "content": "x"});
        assert_eq!(denial(&solo, "write_file", arguments).await?, "never_write", "{path}");
    }
    Ok(())
}

#[tokio::test]
async fn a_write_keeps_the_mode_and_never_passes_through_a_hard_link() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    fs::hard_link(shop.root().join("README.md"), shop.root().join("api/notes.md"))?;
    shop.commit_by_hand("api/notes.md", "one\ntwo\nthree\n")?;
    write(&fixer, "api/notes.md", "changed").await?;
    assert_eq!(shop.read("README.md")?, "one\ntwo\nthree\n");

    shop.script("api/run.sh", "true")?;
    shop.commit_by_hand("api/run.sh", "true")?;
    write(&fixer, "api/run.sh", "#!/bin/sh\nfalse\n").await?;
    commit(&fixer).await?;
    assert!(shop.run("ls-tree HEAD api/run.sh")?.starts_with("100755"));
    Ok(())
}

#[tokio::test]
async fn an_edit_changes_nothing_but_what_it_names() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    shop.write("api/old.py", b"\xef\xbb\xbfcaf\xe9\r\naaa\r\nb\r\n")?;
    shop.run("add api")?;
    shop.run("commit --quiet --message Old")?;
    let edit = |old, new| json!({"path": "api/old.py", "old_string": old, "new_string": new});
    fails(&fixer, ("edit_file", edit("aa", "x")), "conflict", "2 times").await?;
    fails(&fixer, ("edit_file", edit("z", "x")), "not_found", "not UTF-8").await?;
    fails(&fixer, ("edit_file", edit("", "x")), "invalid_argument", "empty").await?;

    fixer.call("edit_file", edit("a\nb", "a\nc\nd")).await?;
    let mut everywhere = edit("a", "$0");
    everywhere["replace_all"] = true.into();
    fixer.call("edit_file", everywhere).await?;
    let edited = fs::read(shop.root().join("api/old.py"))?;
    assert_eq!(edited, b"\xef\xbb\xbfc$0f\xe9\r\n$0$0$0\r\nc\r\nd\r\n");
    assert_eq!(write(&fixer, "api/old.py", "plain\n").await?["line_endings_changed"], true);
    Ok(())
}

#[tokio::test]
async fn deleting_a_link_spares_its_target() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    shop.link("api/alias.py", "auth.py")?;
    shop.run("add api")?;
    shop.run("commit --quiet --message Link")?;
    fixer.call("delete_file", json!({"path": "api/alias.py"})).await?;
    assert!(shop.has("api/auth.py"));
    assert!(!shop.has("api/alias.py"));
    assert_eq!(
        denial(&fixer, "delete_file", json!({"path": "api/auth.py"})).await?,
        "forbidden_paths"
    );

    fixer.call("delete_file", json!({"path": "api/orders.py"})).await?;
    commit(&fixer).await?;
    assert_eq!(shop.run("show --name-status --format=")?, "D\tapi/alias.py\nD\tapi/orders.py");
    Ok(())
}

#[tokio::test]
async fn unusable_paths_and_sizes_are_named() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    shop.link("api/loop", "loop")?;
    let writing = |path: &str| ("write_file", json!({"path": path, "content": "x"}));
    fails(&fixer, writing(""), "invalid_argument", "blank").await?;
    fails(&fixer, writing("api/a\0b"), "invalid_argument", "NUL").await?;
    fails(&fixer, writing(&"api/".repeat(2000)), "invalid_argument", "too long").await?;
    fails(&fixer, writing("api/loop"), "invalid_argument", "loop").await?;
    fails(&fixer, writing("api"), "invalid_argument", "folder").await?;
    fails(&fixer, writing("api/orders.py/x"), "unavailable", "folders are folders").await?;
    fails(&fixer, ("delete_file", json!({"path": "api/no.py"})), "not_found", "no file").await?;
    let large = json!({"path": "api/a.py", "content": "x".repeat(512_001)});
    fails(&fixer, ("write_file", large), "limit", "512000").await?;
    assert_eq!(fixer.call("status", json!({})).await?["budget"]["files"], 0);
    Ok(())
}

#[tokio::test]
async fn a_change_is_undone_by_writing_back_what_head_has() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    fixer.call("delete_file", json!({"path": "api/orders.py"})).await?;
    let old = fixer.call("read_file", json!({"path": "api/orders.py", "ref": "HEAD"})).await?;
    let undone = write(&fixer, "api/orders.py", old["content"].as_str().unwrap()).await?;
    assert_eq!(undone["budget"]["files"], 0);
    assert_eq!(shop.run("status --short")?, "");
    fails(&fixer, ("read_file", json!({"path": "api", "ref": "HEAD"})), "not_found", "no file")
        .await
}

#[tokio::test]
async fn every_write_of_a_long_series_stays_the_agents_own() -> Result<()> {
    let shop = Shop::new()?;
    let solo = shop.at_work("SOLO").await?;
    for file in 0..70 {
        write(&solo, &format!("api/many/{file}.py"), "A = 1").await?;
    }
    // The store keeps the early writes apart from the late ones.
    for path in ["api/many/0.py", "api/many/69.py"] {
        write(&solo, path, "A = 2").await?;
    }
    shop.write("api/many/1.py", "PERSONS = 1")?;
    let over_theirs = json!({"path": "api/many/1.py", "content": "A = 2"});
    assert_eq!(denial(&solo, "write_file", over_theirs).await?, "persons_work");

    let committed = commit(&solo).await?;
    assert_eq!(committed["files"].as_array().map(Vec::len), Some(69));
    assert_eq!(committed["left"][0]["path"], "api/many/1.py");
    Ok(())
}

#[tokio::test]
async fn deeply_nested_folders_are_not_made_and_do_not_end_the_server() -> Result<()> {
    let shop = Shop::new()?;
    let solo = shop.at_work("SOLO").await?;
    // Other systems have no room for such a path.
    let depth = if cfg!(target_os = "linux") { 1500 } else { 300 };
    let path = format!("api/{}deep.py", "a/".repeat(depth));
    let arguments = json!({"path": path, "content": ""});
    fails(&solo, ("write_file", arguments), "invalid_argument", "nested too deeply").await?;

    shop.write(&path, "")?;
    assert_eq!(solo.call("status", json!({})).await?["total"], 1);
    // The project's own clean-up keeps a folder open for each level.
    assert!(shop.command("rm").args(["-rf", "api/a"]).status()?.success());
    Ok(())
}
