use anyhow::Result;
use qarail_testkit::{Scratch, check_declarations};
use serde_json::json;

use crate::vcs_server::shop::{Shop, commit, denial, fails, write};

#[tokio::test]
async fn each_agent_sees_only_the_tools_that_it_can_use() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.start("FIXER").await?;
    check_declarations(&fixer.tools())?;
    assert_eq!(fixer.tools().len(), 18);

    let reader = shop.start("READER").await?;
    assert_eq!(
        reader.tool_names().join(" "),
        "status current_branch list_branches log read_file diff list_changed_files pr_status pr_diff"
    );
    assert_eq!(denial(&reader, "push", json!({})).await?, "may_open_pr");
    assert_contains!(shop.start("VERIFIER").await?.tool_names(), &"switch_branch");
    Ok(())
}

#[tokio::test]
async fn a_fix_goes_from_a_refused_write_to_a_recorded_branch() -> Result<()> {
    let shop = Shop::new()?;
    let ticket = shop.ticket(false).await?;
    let fixer = shop.start("FIXER").await?;
    let edit = json!({"path": "api/orders.py", "old_string": "two", "new_string": "2"});
    assert_eq!(denial(&fixer, "edit_file", edit.clone()).await?, "protected_branch");
    assert_eq!(fixer.call("current_branch", json!({})).await?["writable"], false);

    fixer.call("create_branch", json!({"name": "fix/a", "ticket": ticket})).await?;
    fixer.call("edit_file", edit).await?;
    let sha = commit(&fixer).await?["sha"].take();
    fixer.call("push", json!({})).await?;
    assert_eq!(shop.run_remote("show fix/a:api/orders.py")?, "one\n2\nthree");
    assert_eq!(shop.run("status --short --branch")?, "## fix/a...origin/fix/a");

    let changed =
        fixer.call("list_changed_files", json!({"base": "main", "head": "fix/a"})).await?;
    assert_eq!([&changed["files"], &changed["count"]], [&json!(["api/orders.py"]), &json!(1)]);
    let pull =
        fixer.call("open_pr", json!({"title": "Fix", "body": "Why", "ticket": ticket})).await?;
    assert_eq!(
        [&pull["opened"], &pull["head"], &pull["base"]],
        [&json!(false), &sha, &json!("main")]
    );

    let actions = shop.ledger("vcs").await?.into_iter().map(|mut at| at["detail"]["action"].take());
    assert_eq!(
        actions.collect::<Vec<_>>(),
        ["create_branch", "edit_file", "commit", "push", "open_pr"]
    );
    assert_eq!(shop.ledger("denial").await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn the_real_default_branch_is_protected_under_every_name() -> Result<()> {
    let shop = Shop::with_config("agents: {SOLO: {policy: {branch_patterns: ['*']}}}")?;
    shop.run("switch --quiet --create live")?;
    shop.run("push --quiet origin live")?;
    shop.run_remote("symbolic-ref HEAD refs/heads/live")?;

    // The checkout's note of the default branch is stale, which only the remote can tell.
    let solo = shop.start("SOLO").await?;
    assert_eq!(denial(&solo, "push", json!({})).await?, "protected_branch");

    shop.run("remote set-head origin --delete")?;
    let file = json!({"path": "a.txt", "content": ""});
    assert_eq!(denial(&solo, "write_file", file.clone()).await?, "protected_branch");
    for name in ["LIVE", "heads/live", "origin/main", "refs/heads/main", "release-2"] {
        assert_eq!(
            denial(&solo, "create_branch", json!({"name": name})).await?,
            "protected_branch"
        );
    }

    shop.run("symbolic-ref refs/heads/alias refs/heads/main")?;
    shop.run("symbolic-ref HEAD refs/heads/alias")?;
    assert_eq!(denial(&solo, "write_file", file).await?, "protected_branch");
    assert_eq!(denial(&solo, "push", json!({"branch": "alias"})).await?, "protected_branch");
    Ok(())
}

#[tokio::test]
async fn switching_carries_no_work_onto_a_protected_branch() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("push --quiet origin main:fix/theirs")?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/orders.py", "fixed\n").await?;
    assert_eq!(denial(&fixer, "switch_branch", json!({"name": "main"})).await?, "branch_patterns");

    commit(&fixer).await?;
    assert_eq!(fixer.call("switch_branch", json!({"name": "main"})).await?["writable"], false);
    assert_eq!(shop.read("api/orders.py")?, "one\ntwo\nthree\n");
    fixer.call("switch_branch", json!({"name": "fix/theirs"})).await?;
    let listed = fixer.call("list_branches", json!({})).await?;
    assert_eq!(listed["branches"], json!(["fix/a", "fix/theirs", "main"]));

    shop.write("api/orders.py", "a person's work\n")?;
    fails(&fixer, ("switch_branch", json!({"name": "fix/a"})), "conflict", "api/orders.py").await?;
    assert_eq!(shop.read("api/orders.py")?, "a person's work\n");
    Ok(())
}

#[tokio::test]
async fn an_older_policy_cannot_be_checked_out() -> Result<()> {
    let shop = Shop::new()?;
    shop.commit_by_hand("qarail.yaml", "agents: {SOLO: {policy: {max_diff_files: 1}}}\n")?;
    shop.run("push --quiet")?;
    let create = json!({"name": "fix/a", "from_ref": "HEAD~"});
    assert_eq!(denial(&shop.start("SOLO").await?, "create_branch", create).await?, "never_write");
    Ok(())
}

#[tokio::test]
async fn bad_names_get_their_own_messages() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    let create = |name, from| ("create_branch", json!({"name": name, "from_ref": from}));
    fails(&fixer, create("fix/a", "main"), "conflict", "exists already").await?;
    fails(&fixer, create("fix/b", "--orphan"), "invalid_argument", "option").await?;
    fails(&fixer, create("fix/b", "nowhere"), "not_found", "`nowhere`").await?;
    fails(&fixer, create("fix/b;ls", "main"), "denied", "plain branch name").await?;
    fails(&fixer, ("switch_branch", json!({"name": "-"})), "not_found", "no branch").await?;
    let unknown = ("create_branch", json!({"name": "fix/b", "ticket": "QA-9"}));
    fails(&fixer, unknown, "not_found", "QA-9").await?;
    assert_eq!(shop.run("branch --format=%(refname:short)")?, "fix/a\nmain");
    Ok(())
}

#[tokio::test]
async fn awkward_checkouts_get_their_own_messages() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("switch --quiet --create fix/a")?;
    let fixer = shop.start("FIXER").await?;
    let committing = || ("commit", json!({"message": "Fix"}));
    write(&fixer, "api/new.py", "new\n").await?;

    shop.write(".git/index.lock", "")?;
    fails(&fixer, committing(), "conflict", "index.lock").await?;
    std::fs::remove_file(shop.root().join(".git/index.lock"))?;

    shop.run("switch --quiet --detach")?;
    assert_eq!(fixer.call("current_branch", json!({})).await?["branch"], "HEAD");
    fails(&fixer, committing(), "conflict", "detached").await?;
    shop.commit_by_hand("README.md", "theirs\n")?;

    shop.run("switch --quiet fix/a")?;
    shop.run("merge --quiet --no-ff --no-commit HEAD@{1}")?;
    fails(&fixer, committing(), "conflict", "merge is in progress").await?;
    assert_eq!(fixer.call("status", json!({})).await?["operation"], "merge");
    shop.run("merge --abort")?;

    shop.run("symbolic-ref HEAD refs/heads/fix/unborn")?;
    fails(&fixer, committing(), "conflict", "unborn").await?;
    fails(&fixer, ("log", json!({})), "conflict", "unborn").await?;
    assert_eq!(fixer.call("status", json!({})).await?["sha"], json!(null));

    shop.run("symbolic-ref HEAD refs/heads/fix/a")?;
    assert_eq!(commit(&fixer).await?["files"], json!(["api/new.py"]));
    Ok(())
}

#[tokio::test]
async fn a_linked_worktree_is_a_checkout_of_its_own() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("worktree add --quiet -b fix/w ../linked")?;
    let fixer = shop.launch("FIXER").args(["--root", "../linked"]).start().await?;
    write(&fixer, "api/orders.py", "fixed\n").await?;
    assert!(commit(&fixer).await?["worktree"].as_str().unwrap().ends_with("/linked"));
    fixer.call("push", json!({})).await?;

    assert_eq!(shop.run("status --short")?, "");
    assert_eq!(
        denial(&fixer, "write_file", json!({"path": ".git", "content": ""})).await?,
        "never_write"
    );
    fails(&fixer, ("switch_branch", json!({"name": "main"})), "conflict", "another worktree").await
}

#[tokio::test]
async fn the_server_outlives_a_missing_repository_or_program() -> Result<()> {
    let bare = Scratch::empty()?;
    let reader = bare.server(env!("CARGO_BIN_EXE_qarail-vcs-mcp")).start().await?;
    fails(&reader, ("status", json!({})), "unavailable", "git checkout").await?;

    let shop = Shop::new()?;
    let inside = shop.launch("SOLO").args(["--root", "api"]).start().await?;
    let create = || ("create_branch", json!({"name": "fix/a"}));
    fails(&inside, create(), "unavailable", "not the top").await?;
    let without_git = shop.launch("SOLO").envs([("PATH", shop.home())]).start().await?;
    fails(&without_git, create(), "unavailable", "install `git`").await
}
