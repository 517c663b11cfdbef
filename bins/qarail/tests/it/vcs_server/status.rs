use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use proptest::prelude::*;
use proptest::sample::select;
use qarail_testkit::Client;
use serde_json::json;

use crate::vcs_server::shop::{Shop, seeded};

#[tokio::test]
async fn status_tells_staged_from_unstaged() -> Result<()> {
    let shop = Shop::new()?;
    let reader = shop.start("READER").await?;
    assert_eq!(reader.call("status", json!({})).await?["clean"], true);

    shop.run("config status.showUntrackedFiles no")?;
    shop.run("mv README.md NOTES.md")?;
    for path in ["NOTES.md", "api/new/a.py", "api/a.log"] {
        shop.write(path, "x")?;
    }
    std::fs::remove_file(shop.root().join("api/auth.py"))?;
    let reply = reader.reply("status", json!({})).await?;
    assert_eq!(
        reply.text.lines().skip(1).collect::<Vec<_>>(),
        [
            "added (staged), modified: NOTES.md",
            "deleted (staged): README.md",
            "deleted: api/auth.py",
            "untracked: api/new/a.py"
        ]
    );
    assert!(!shop.has(".git/qarail"), "reading left state behind");
    Ok(())
}

#[tokio::test]
async fn a_sparse_checkout_misses_nothing() -> Result<()> {
    let shop = Shop::new()?;
    shop.commit_by_hand("tests/deep/test_a.py", "a\n")?;
    shop.run("sparse-checkout set --sparse-index api")?;
    let reader = shop.start("READER").await?;
    shop.write("api/a.py", "a\n")?;
    agrees_with_git(&shop, &reader).await?;
    shop.run("reset --quiet --soft HEAD~")?;
    agrees_with_git(&shop, &reader).await
}

#[tokio::test]
async fn a_folder_that_was_listed_before_is_listed_again_once_it_changes() -> Result<()> {
    let shop = Shop::new()?;
    let reader = shop.start("READER").await?;
    // Only a folder that has been still for a while is remembered.
    tokio::time::sleep(Duration::from_secs(3)).await;
    shop.run("status")?;
    agrees_with_git(&shop, &reader).await?;
    shop.write("api/new.py", "")?;
    shop.write("tests/test_orders.py", "ONE\ntwo\nthree\n")?;
    fs::remove_file(shop.root().join("README.md"))?;
    agrees_with_git(&shop, &reader).await
}

#[derive(Debug, Clone, Copy)]
enum Change {
    Write(&'static str),
    Remove,
    MakeExecutable,
    Link,
    Nest,
    Git(&'static str),
}

#[test]
fn status_agrees_with_git_after_any_changes() -> Result<()> {
    let paths = select(vec![
        "api",
        "api/orders.py",
        "api/orders.py/in",
        "api/a",
        "api/a/b",
        "api/a/b/c",
        "api/a.b",
        "api/a-b",
        "api/x.log",
        "api/y.log/z",
        "api/é",
        "api/[a]",
        "api/.gitignore",
        "tests",
        "new/deep/file",
    ]);
    let changes = select(vec![
        Change::Write("one\ntwo\nthree\n"),
        Change::Write("one\nTWO\nthree\n"),
        Change::Write("a\n"),
        Change::Write(""),
        Change::Remove,
        Change::MakeExecutable,
        Change::Link,
        Change::Nest,
        Change::Git("add --all"),
        Change::Git("add --all"),
        Change::Git("add --force"),
        Change::Git("add --intent-to-add"),
        Change::Git("rm -r --cached"),
        Change::Git("commit -m Edit"),
    ]);
    let runtime = tokio::runtime::Runtime::new()?;
    let play = async |steps: Vec<(Change, &str)>| {
        let shop = Shop::new()?;
        let reader = shop.start("READER").await?;
        for (change, path) in steps {
            // A change that cannot be made, such as a write below a file, is no change.
            drop(apply(&shop, change, path));
            agrees_with_git(&shop, &reader).await?;
        }
        anyhow::Ok(())
    };
    let outcome = seeded(6).run(&prop::collection::vec((changes, paths), 0..40), |steps| {
        runtime.block_on(play(steps)).map_err(|error| TestCaseError::fail(error.to_string()))
    });
    outcome.map_err(|failure| anyhow::anyhow!("{failure}"))
}

fn apply(shop: &Shop, change: Change, path: &str) -> Result<()> {
    let file = shop.root().join(path);
    match change {
        Change::Write(content) => {
            shop.write(path, content)?;
            // An older file, once staged, is one whose size and times git trusts.
            File::open(file)?.set_modified(SystemTime::now() - Duration::from_secs(60))?;
        }
        Change::Remove => fs::remove_file(&file).or_else(|_| fs::remove_dir_all(&file))?,
        Change::MakeExecutable => shop.script(path, "true")?,
        Change::Link => {
            drop(apply(shop, Change::Remove, path));
            shop.link(path, shop.home().to_str().unwrap())?;
        }
        Change::Nest if !shop.has(path) => drop(shop.run(&format!("init --quiet {path}"))?),
        Change::Nest => {}
        Change::Git(command) => {
            drop(shop.run(&format!("--literal-pathspecs {command} -- {path}"))?)
        }
    }
    Ok(())
}

async fn agrees_with_git(shop: &Shop, reader: &Client) -> Result<()> {
    let mut ours = BTreeSet::new();
    for file in reader.call("status", json!({})).await?["files"].as_array().unwrap() {
        for side in ["staged", "unstaged"] {
            let state = file[side].as_str().map(|state| state.as_bytes()[0].to_ascii_uppercase());
            ours.extend(
                state.map(|state| {
                    (file["path"].as_str().unwrap().to_owned(), side, char::from(state))
                }),
            );
        }
    }
    let mut theirs = BTreeSet::new();
    let listing = shop.run("--no-optional-locks status -z --no-renames --untracked-files=all")?;
    for line in listing.split_terminator('\0') {
        let states = line[..2].replace("??", " U").replace('T', "M");
        let sides = ["staged", "unstaged"]
            .into_iter()
            .zip(states.chars())
            .filter(|(_, state)| *state != ' ');
        theirs.extend(
            sides.map(|(side, state)| (line[3..].trim_end_matches('/').to_owned(), side, state)),
        );
    }
    ensure!(ours == theirs, "ours: {ours:?}\ngit's: {theirs:?}");
    Ok(())
}
