use anyhow::Result;
use qarail_testkit::Client;
use serde_json::json;

use crate::vcs_server::shop::{Shop, commit, denial, fails, token, write};

/// A fixer on `fix/a`, with one commit that is within its policy.
async fn ready(shop: &Shop) -> Result<Client> {
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/a.py", "a\n").await?;
    commit(&fixer).await?;
    Ok(fixer)
}

#[tokio::test]
async fn every_commit_is_judged_even_one_that_was_reverted() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = ready(&shop).await?;
    let before = shop.remote_refs()?;
    let [good, blob] =
        ["HEAD", "HEAD:api/a.py"].map(|name| shop.git(&["rev-parse", name]).unwrap());
    shop.write("../home/key", format!("KEY = '{}'\n", token()))?;
    let key = shop.run("hash-object -w ../home/key")?;
    for (entry, rule) in [
        (format!("100644,{blob},api/auth.py"), "forbidden_paths"),
        (format!("100644,{blob},.github/workflows/ci.yml"), "never_write"),
        (format!("120000,{blob},api/link"), "links"),
        (format!("160000,{good},api/module"), "submodules"),
        (format!("100644,{key},api/a.py"), "credentials"),
    ] {
        shop.run(&format!("update-index --add --cacheinfo {entry}"))?;
        shop.run("commit --quiet --message Bad")?;
        shop.run(&format!("read-tree {good}"))?;
        shop.run("commit --quiet --message Revert")?;
        assert_eq!(denial(&fixer, "push", json!({})).await?, rule);
        shop.run(&format!("reset --quiet {good}"))?;
    }
    shop.run(&format!("commit --quiet --allow-empty --message {}", token()))?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "credentials");
    assert_eq!(shop.remote_refs()?, before);
    Ok(())
}

#[tokio::test]
async fn one_commit_that_adds_too_much_is_not_read_whole() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = ready(&shop).await?;
    shop.write("../home/large", "a".repeat(30 << 20))?;
    let blob = shop.run("hash-object -w ../home/large")?;
    for number in 0..9 {
        shop.run(&format!("update-index --add --cacheinfo 100644,{blob},api/{number}.txt"))?;
    }
    // Reading this one would give another error.
    shop.run(&format!(
        "update-index --add --info-only --cacheinfo 100644,{},api/z.txt",
        "1".repeat(40)
    ))?;
    let tree = shop.run("write-tree --missing-ok")?;
    let commit = shop.run(&format!("commit-tree -p HEAD -m Large {tree}"))?;
    shop.run(&format!("update-ref HEAD {commit}"))?;

    let error = fixer.refusal("limit", "push", json!({})).await?;
    assert_contains!(error["message"].to_string(), "more than 256 MiB");
    Ok(())
}

#[tokio::test]
async fn local_refs_cannot_hide_a_commit() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = ready(&shop).await?;
    shop.commit_by_hand("api/auth.py", "open\n")?;
    shop.run("replace HEAD HEAD~")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "forbidden_paths");
    shop.run("update-ref refs/heads/main HEAD")?;
    shop.run("update-ref refs/remotes/origin/main HEAD")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "forbidden_paths");
    Ok(())
}

#[tokio::test]
async fn a_merge_answers_for_what_it_adds_or_undoes() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = ready(&shop).await?;
    shop.run("switch --quiet main")?;
    shop.commit_by_hand("api/auth.py", "hardened\n")?;
    shop.run("push --quiet")?;
    shop.run("switch --quiet fix/a")?;

    shop.run("merge --quiet --strategy=ours --message Merge main")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "forbidden_paths");
    shop.run("reset --quiet --hard HEAD~")?;
    shop.run("merge --quiet --no-commit main")?;
    shop.commit_by_hand("README.md", "slipped in\n")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "write_paths");
    shop.run("reset --quiet --hard HEAD~")?;
    shop.run("merge --quiet --message Merge main")?;
    assert_eq!(fixer.call("push", json!({})).await?["commits"], 2);
    Ok(())
}

#[tokio::test]
async fn no_configuration_redirects_a_push() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = ready(&shop).await?;
    let main = shop.run("rev-parse main")?;
    shop.run("tag --annotate --message Tag v1")?;
    shop.run("tag fix/a main")?;
    shop.script("../home/receive", "touch ran; exit 1")?;
    for setting in [
        "remote.origin.push +refs/heads/fix/a:refs/heads/main",
        "remote.origin.fetch +refs/heads/fix/a:refs/heads/main",
        "remote.origin.mirror true",
        "remote.origin.receivepack ../home/receive",
        "branch.fix/a.merge refs/heads/main",
        "branch.fix/a.pushRemote .",
        "push.default upstream",
        "push.followTags true",
        "push.pushOption merge_request.create",
    ] {
        shop.run(&format!("config {setting}"))?;
    }
    let sha = fixer.call("push", json!({})).await?["sha"].take();
    let expected = format!("refs/heads/fix/a={}\nrefs/heads/main={main}", sha.as_str().unwrap());
    assert_eq!(shop.remote_refs()?, expected);
    assert_eq!(shop.run("rev-parse main")?, main);

    let url = shop.run("remote get-url origin")?;
    shop.run(&format!("config remote.other.url {url}"))?;
    shop.run("config remote.origin.pushurl other")?;
    fails(&fixer, ("push", json!({})), "unavailable", "another remote").await?;
    shop.run("config --unset remote.origin.pushurl")?;

    shop.run_remote("symbolic-ref refs/heads/fix/a refs/heads/main")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "protected_branch");
    for branch in ["fix/a:main", "+fix/a", "--mirror", "fix/*"] {
        assert_eq!(denial(&fixer, "push", json!({"branch": branch})).await?, "branch_name");
    }
    Ok(())
}

#[tokio::test]
async fn a_default_branch_that_has_moved_on_is_fetched() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = ready(&shop).await?;
    let theirs = shop.run_remote("commit-tree -p main -m Theirs main^{tree}")?;
    shop.run_remote(&format!("update-ref refs/heads/main {theirs}"))?;
    assert_eq!(fixer.call("push", json!({})).await?["commits"], 1);
    assert_ne!(shop.run("rev-parse main")?, theirs);
    Ok(())
}

#[tokio::test]
async fn a_restricted_ticket_is_never_published() -> Result<()> {
    let shop = Shop::new()?;
    let secret = shop.ticket(true).await?;
    let public = shop.ticket(false).await?;
    let fixer = shop.start("FIXER").await?;
    let before = shop.remote_refs()?;
    let created = fixer.call("create_branch", json!({"name": "fix/a", "ticket": secret})).await?;
    assert_eq!(created["restricted"], true);
    write(&fixer, "api/a.py", "a\n").await?;
    commit(&fixer).await?;
    shop.run("branch fix/copy")?;
    shop.run("branch fix/sec_1-leak main")?;
    shop.run("switch --quiet --create fix/told main")?;
    shop.run(&format!("commit --quiet --allow-empty --message {secret}"))?;
    shop.run("switch --quiet --create fix/plain main")?;
    shop.commit_by_hand("api/b.py", "b\n")?;

    let later = shop.launch("FIXER").args(["--run", "later"]).start().await?;
    for branch in ["fix/a", "fix/copy", "fix/sec_1-leak", "fix/told"] {
        assert_eq!(denial(&later, "push", json!({"branch": branch})).await?, "restricted_ticket");
    }
    for (branch, ticket, body) in
        [("fix/a", &public, "Why"), ("fix/plain", &secret, "Why"), ("fix/plain", &public, &secret)]
    {
        let pull = json!({"title": "Fix", "body": body, "ticket": ticket, "branch": branch});
        assert_eq!(denial(&later, "open_pr", pull).await?, "restricted_ticket");
    }
    let pull = json!({"title": secret, "body": "Why", "ticket": public});
    fails(&later, ("open_pr", pull), "denied", "take out its key").await?;
    assert_eq!(shop.remote_refs()?, before);
    Ok(())
}

#[tokio::test]
async fn restricted_work_does_not_follow_the_agent_to_its_next_branch() -> Result<()> {
    let shop = Shop::new()?;
    let secret = shop.ticket(true).await?;
    let fixer = shop.start("FIXER").await?;
    shop.run("branch fix/other")?;
    fixer.call("create_branch", json!({"name": "fix/a", "ticket": secret})).await?;
    write(&fixer, "api/a.py", "a\n").await?;
    for (tool, name) in [("create_branch", "fix/b"), ("switch_branch", "fix/other")] {
        assert_eq!(denial(&fixer, tool, json!({"name": name})).await?, "restricted_ticket");
    }

    shop.commit_by_hand("api/a.py", "a\n")?;
    assert_eq!(fixer.call("create_branch", json!({"name": "fix/b"})).await?["restricted"], true);
    assert_eq!(denial(&fixer, "push", json!({})).await?, "restricted_ticket");
    let afresh = json!({"name": "fix/c", "from_ref": "main"});
    assert_eq!(fixer.call("create_branch", afresh).await?["restricted"], false);
    Ok(())
}

#[tokio::test]
async fn a_dry_run_applies_the_rules_and_sends_nothing() -> Result<()> {
    let shop = Shop::new()?;
    let _ = ready(&shop).await?;
    let before = shop.remote_refs()?;
    let fixer = shop.launch("FIXER").envs([("QARAIL_DRY_RUN", "yes")]).start().await?;
    assert_eq!(fixer.call("push", json!({})).await?["dry_run"], true);
    assert_eq!(shop.remote_refs()?, before);
    assert_eq!(shop.ledger("dry_run").await?[0]["detail"]["branch"], "fix/a");
    shop.commit_by_hand("README.md", "")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "write_paths");
    Ok(())
}

#[tokio::test]
async fn failed_pushes_get_their_own_messages() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = ready(&shop).await?;
    let push = || ("push", json!({}));
    fails(&fixer, ("push", json!({"branch": "fix/no"})), "not_found", "no branch").await?;

    shop.script("../remote.git/hooks/pre-receive", "echo commits must be signed; exit 1")?;
    fails(&fixer, push(), "conflict", "commits must be signed").await?;
    shop.script("../remote.git/hooks/pre-receive", "true")?;

    let theirs = shop.run_remote("commit-tree -p main -m Theirs main^{tree}")?;
    shop.run_remote(&format!("update-ref refs/heads/fix/a {theirs}"))?;
    fails(&fixer, push(), "conflict", "has commits that this checkout lacks").await?;

    shop.run_remote("update-ref -d refs/heads/main")?;
    fails(&fixer, push(), "conflict", "whole history").await?;
    shop.run("remote set-url origin ../nowhere.git")?;
    fails(&fixer, push(), "unavailable", "could not reach").await?;

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    shop.run(&format!(
        "remote set-url origin http://pat:expired@{}/a.git",
        listener.local_addr()?
    ))?;
    let refuses = axum::Router::new().fallback(async || axum::http::StatusCode::UNAUTHORIZED);
    tokio::spawn(axum::serve(listener, refuses).into_future());
    fails(&fixer, push(), "unavailable", "did not accept the credentials").await?;

    shop.run("remote remove origin")?;
    fails(&fixer, push(), "unavailable", "no remote `origin`").await
}

#[tokio::test]
async fn large_files_are_uploaded_first_or_nothing_is_pushed() -> Result<()> {
    let shop = Shop::new()?;
    let path = format!("{}:{}", shop.home().display(), std::env::var("PATH")?);
    let fixer = shop.launch("FIXER").envs([("PATH", path)]).start().await?;
    shop.run("switch --quiet --create fix/a")?;
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 1\n", 0);
    shop.commit_by_hand("api/logo.png", &pointer)?;

    shop.script("../home/git-lfs", "exit 1")?;
    fails(&fixer, ("push", json!({})), "unavailable", "Git LFS").await?;
    assert_lacks!(shop.remote_refs()?, "fix/a");
    shop.script("../home/git-lfs", r#"echo "$@" > ../home/asked"#)?;
    fixer.call("push", json!({})).await?;
    assert_eq!(
        shop.read("../home/asked")?,
        format!("push origin {}\n", shop.run("rev-parse HEAD")?)
    );
    Ok(())
}
