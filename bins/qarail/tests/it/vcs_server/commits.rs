use anyhow::Result;
use serde_json::{Value, json};

use crate::vcs_server::shop::{Shop, commit, denial, fails, token, write};

fn of(paths: &[&str]) -> Value {
    json!({"message": "Fix", "paths": paths})
}

#[tokio::test]
async fn a_persons_work_stays_as_it_was() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    shop.write("api/orders.py", "staged\n")?;
    shop.run("add api/orders.py")?;
    shop.write("api/orders.py", "unstaged\n")?;
    shop.write("api/draft.py", "untracked\n")?;
    shop.run("rm --quiet README.md")?;
    let before = shop.run("status --short")?;

    for path in ["api/new.py", "api/debug.log", "qa/repro/probe.py"] {
        write(&fixer, path, "mine\n").await?;
    }
    let committed = commit(&fixer).await?;
    assert_eq!(committed["files"], json!(["api/new.py"]));
    assert_eq!(committed["left"][0]["path"], "qa/repro/probe.py");
    assert_eq!(committed["left"][1], json!({"path": "api/debug.log", "reason": "git ignores it"}));
    assert_eq!(shop.run("show --name-only --format=")?, "api/new.py");
    assert_eq!(shop.run("status --short")?, format!("{before}\n?? qa/"));
    assert_eq!(shop.run("show :api/orders.py")?, "staged");
    Ok(())
}

#[tokio::test]
async fn agents_on_one_server_never_commit_each_others_files() -> Result<()> {
    let scratch = qarail_testkit::Scratch::with_config("target: {layout: {backend: [api]}}")?;
    scratch.publish()?;
    let server = scratch.server(env!("CARGO_BIN_EXE_qarail-vcs-mcp")).start_http().await?;
    let fixer = server.client(&scratch.token("FIXER").await?).await?;
    let solo = server.client(&scratch.token("SOLO").await?).await?;
    fixer.call("create_branch", json!({"name": "fix/shared"})).await?;
    tokio::try_join!(write(&fixer, "api/fixer.py", "a\n"), write(&solo, "api/solo.py", "b\n"))?;

    let refused = fixer.refusal("denied", "commit", of(&["api/solo.py"])).await?;
    assert_eq!(refused["rule"], "another_agents_file");
    let (first, second) =
        tokio::try_join!(fixer.call("commit", of(&["api"])), solo.call("commit", of(&["api"])))?;
    assert_eq!(
        [&first["files"], &second["files"]],
        [&json!(["api/fixer.py"]), &json!(["api/solo.py"])]
    );
    assert_eq!(scratch.git(&["status", "--short"])?, "");
    Ok(())
}

#[tokio::test]
async fn a_folder_yields_only_its_permitted_files() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    for path in ["api/orders.py", "api/auth.py", "api/.env", "api/*.py", "README.md"] {
        shop.write(path, "by other means\n")?;
    }
    fails(&fixer, ("commit", of(&[])), "conflict", "nothing to commit").await?;
    assert_eq!(
        denial(&fixer, "commit", of(&["api/orders.py", "api/auth.py"])).await?,
        "forbidden_paths"
    );
    assert_eq!(fixer.call("commit", of(&["./api/*.py"])).await?["files"], json!(["api/*.py"]));

    let committed = fixer.call("commit", of(&["."])).await?;
    assert_eq!(committed["files"], json!(["api/orders.py"]));
    assert_eq!(committed["left"].as_array().unwrap().len(), 3);
    assert_eq!(denial(&fixer, "commit", of(&["api"])).await?, "never_write");
    assert_eq!(shop.run("diff --cached --name-only")?, "");
    Ok(())
}

#[tokio::test]
async fn links_submodules_and_credentials_are_never_committed() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.launch("FIXER").envs([("SHOP_TOKEN", "tok-4711-x")]).start().await?;
    fixer.call("create_branch", json!({"name": "fix/a"})).await?;
    shop.link("api/link", "/")?;
    shop.run("clone --quiet ../remote.git api/nested")?;
    shop.write("api/shaped.py", token())?;
    shop.write("api/known.py", "KEY = 'tok-4711-x'")?;
    for (path, rule) in [
        ("api/link", "links"),
        ("api/nested", "submodules"),
        ("api/shaped.py", "credentials"),
        ("api/known.py", "credentials"),
    ] {
        assert_eq!(denial(&fixer, "commit", of(&[path])).await?, rule);
    }

    write(&fixer, "api/a.py", "").await?;
    let message = format!("--amend $(id) `id`\n\n# Fixes #7 with {}", token());
    fixer.call("commit", json!({"message": message})).await?;
    let stored = shop.run("log --format=%B main..")?;
    assert_eq!(stored, "--amend $(id) `id`\n\n# Fixes ticket #7 with [redacted]");
    Ok(())
}

// Other systems refuse to make such a file.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_name_is_dropped() -> Result<()> {
    use std::os::unix::ffi::OsStrExt;

    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    shop.write(std::ffi::OsStr::from_bytes(b"api/caf\xe9.py"), b"caf\xe9\n")?;
    shop.write("api/new\nline.py", "")?;
    shop.write("api/注文.py", "")?;
    let names = json!([r#""api/caf\351.py""#, r#""api/new\012line.py""#, "api/注文.py"]);

    let status = fixer.call("status", json!({})).await?;
    assert_eq!(
        status["files"].as_array().unwrap().iter().map(|at| at["path"].clone()).collect::<Value>(),
        names
    );
    assert_eq!(
        fixer.call("read_file", json!({"path": names[0]})).await?["content"],
        "caf\u{fffd}\n"
    );
    assert_eq!(
        fixer.call("commit", json!({"message": "Fix", "paths": names})).await?["files"],
        names
    );
    let changed =
        fixer.call("list_changed_files", json!({"base": "main", "head": "fix/a"})).await?;
    assert_eq!(changed["files"], names);

    shop.write(std::ffi::OsStr::from_bytes(b"api/\xffauth.py"), "")?;
    shop.run("add api")?;
    shop.run("commit --quiet --message Edit")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "forbidden_paths");
    Ok(())
}

#[tokio::test]
async fn hooks_are_skipped_and_named() -> Result<()> {
    let shop = Shop::with_config("vcs: {skip_pre_push_hook: true}")?;
    let hooks =
        "pre-commit post-commit pre-push post-checkout reference-transaction post-index-change";
    for hook in hooks.split(' ').chain(["monitor"]) {
        shop.script(&format!(".git/hooks/{hook}"), "touch ran")?;
    }
    shop.run("config core.fsmonitor .git/hooks/monitor")?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/a.py", "a\n").await?;
    assert_eq!(commit(&fixer).await?["hooks_skipped"], json!(["pre-commit", "post-commit"]));
    assert_eq!(fixer.call("push", json!({})).await?["hooks_skipped"], json!(["pre-push"]));
    fixer.call("status", json!({})).await?;
    assert!(!shop.has("ran"));
    Ok(())
}

#[tokio::test]
async fn hooks_that_run_are_judged_too() -> Result<()> {
    let shop = Shop::with_config("vcs: {run_hooks: true}")?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/a.py", "a\n").await?;

    shop.script(".git/hooks/pre-commit", "echo lint says no; exit 1")?;
    fails(&fixer, ("commit", of(&[])), "conflict", "`pre-commit` hook failed: lint says no")
        .await?;
    shop.script(".git/hooks/pre-commit", "echo x > api/auth.py; git add api/auth.py")?;
    assert_eq!(denial(&fixer, "commit", of(&[])).await?, "forbidden_paths");

    shop.script(".git/hooks/pre-commit", "echo formatted > api/a.py; git add api/a.py")?;
    shop.script(".git/hooks/commit-msg", r#"printf '\nChecked: yes\n' >> "$1""#)?;
    commit(&fixer).await?;
    assert_eq!(shop.run("log --format=%B main..")?, "Fix the total\n\nChecked: yes");
    assert_eq!(shop.run("show HEAD:api/a.py")?, "formatted");

    shop.script(".git/hooks/pre-push", "echo tests fail; exit 3")?;
    fails(&fixer, ("push", json!({})), "conflict", "`pre-push` hook failed").await
}

#[tokio::test]
async fn a_hook_cannot_put_a_known_credential_in_the_message() -> Result<()> {
    let shop = Shop::with_config("vcs: {run_hooks: true}")?;
    let fixer = shop.launch("FIXER").envs([("SHOP_TOKEN", "tok-4711-x")]).start().await?;
    fixer.call("create_branch", json!({"name": "fix/a"})).await?;
    write(&fixer, "api/a.py", "a\n").await?;
    shop.script(".git/hooks/commit-msg", r#"echo "Checked with $SHOP_TOKEN" >> "$1""#)?;

    assert_eq!(denial(&fixer, "commit", of(&[])).await?, "credentials");
    assert_eq!(shop.run("rev-list --count HEAD")?, "1");
    Ok(())
}

#[tokio::test]
async fn a_commit_is_signed_or_not_made() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("config commit.gpgSign true")?;
    shop.run("config gpg.program ../home/signer")?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/a.py", "a\n").await?;

    shop.script("../home/signer", "exit 1")?;
    fails(&fixer, ("commit", of(&[])), "unavailable", "could not be signed").await?;
    assert_eq!(shop.run("rev-list --count HEAD")?, "1");

    let sign = r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo seal";
    shop.script("../home/signer", sign)?;
    commit(&fixer).await?;
    assert_contains!(shop.run("cat-file commit HEAD")?, "gpgsig seal");
    Ok(())
}

#[tokio::test]
async fn whoever_waits_for_a_person_is_stopped_and_named() -> Result<()> {
    let shop = Shop::with_config("vcs: {run_hooks: true, timeout_s: 3}")?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/a.py", "a\n").await?;
    shop.run("config commit.gpgSign true")?;
    shop.run("config gpg.program ../home/signer")?;
    shop.script("../home/signer", "sleep 60")?;
    fails(&fixer, ("commit", of(&[])), "timeout", "signs commits").await?;
    shop.script(".git/hooks/commit-msg", "sleep 60")?;
    fails(&fixer, ("commit", of(&[])), "timeout", "`commit-msg` hook").await
}

#[tokio::test]
async fn the_agent_is_the_author_only_where_git_knows_nobody() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/a.py", "a\n").await?;
    commit(&fixer).await?;
    shop.write("../home/.gitconfig", "")?;
    write(&fixer, "api/a.py", "b\n").await?;
    commit(&fixer).await?;
    assert_eq!(shop.run("log --format=%an main..")?, "qarail FIXER\nPat");
    Ok(())
}

#[tokio::test]
async fn an_ignored_file_holds_up_neither_a_commit_nor_a_switch() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/debug.log", "a\n").await?;
    write(&fixer, "qa/repro/probe.py", "a\n").await?;
    assert_eq!(commit(&fixer).await?["files"], json!(["qa/repro/probe.py"]));
    assert_eq!(fixer.call("switch_branch", json!({"name": "main"})).await?["branch"], "main");
    Ok(())
}
