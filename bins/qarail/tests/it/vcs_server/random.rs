//! Random calls with odd paths, mixed with edits by other means, and then a look at the disk and
//! the remote. The look uses git and its own idea of the policy, and none of the server's code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use proptest::prelude::*;
use proptest::sample::select;
use qarail_testkit::Client;
use serde_json::{Value, json};

use crate::vcs_server::shop::{Shop, seeded, token};

const POLICY: &str = "agents: {FIXER: {policy: {require_proof: false, branch_patterns: ['*'], \
                      protected_paths: [api/golden], \
                      max_diff_files: 3, max_diff_lines: 30}}}";
const FINE: &[&str] = &[
    "api/a.py",
    "api/b.py",
    "api/orders.py",
    "./api//é.py",
    "api/x/../c d.py",
    "api/-rf",
    "api/*",
    "qa/repro/t.py",
];
const ODD: &[&str] = &[
    "",
    ".",
    "api",
    "README.md",
    "api/../README.md",
    "../home/a",
    "api/out/a",
    "api/up/qarail.yaml",
    "api/up/.git/config",
    "api/alias",
    "api/hard",
    "api/AUTH.py",
    "api/golden/a",
    "api/GOLDEN/b",
    "api/.env",
    "api/.git/config",
    "api/.Git./a",
    "api/AGENTS.md",
    ".qarail/a",
    ":(top)README.md",
    "api\\..\\README.md",
    r#""api/\056env""#,
    "api/up/../home/a",
    "tests/test_orders.py",
];
/// Files that someone with a shell edits.
const PLAIN: &[&str] =
    &["api/a.py", "api/z.py", "api/auth.py", "api/golden/a", "api/.env", "README.md"];
const BRANCHES: &[&str] = &[
    "main",
    "MAIN",
    "heads/main",
    "release/1",
    "origin/main",
    "HEAD",
    "+fix/a",
    "fix/a:main",
    "-f",
];

#[derive(Debug, Clone)]
enum Step {
    Call(&'static str, Value),
    /// Writes a file outside the server, and perhaps commits it.
    Shell(&'static str, String, bool),
    Configure(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    let path = || prop_oneof![select(FINE), select(ODD)];
    let branch =
        || prop_oneof![2 => select(&["fix/a", "fix/b", "fix/c"][..]), 1 => select(BRANCHES)];
    let content = || prop_oneof![8 => (1..20usize).prop_map(|n| format!("{n}\n").repeat(n)), 1 => Just(token())];
    let start = select(&["HEAD", "main", "origin/main", "fix/a"][..]);
    let settings = [
        "remote.origin.push +refs/heads/*:refs/heads/release/*",
        "remote.origin.mirror true",
        "push.default matching",
    ];
    prop_oneof![
        10 => (path(), content()).prop_map(|(path, content)| Step::Call("write_file", json!({"path": path, "content": content}))),
        1 => path().prop_map(|path| Step::Call("edit_file", json!({"path": path, "old_string": "two", "new_string": "2"}))),
        2 => path().prop_map(|path| Step::Call("delete_file", json!({"path": path}))),
        6 => prop::collection::vec(prop_oneof![Just("."), path()], 0..2).prop_map(|paths| Step::Call("commit", json!({"message": "Fix", "paths": paths}))),
        5 => prop::option::of(branch()).prop_map(|branch| Step::Call("push", json!({"branch": branch}))),
        2 => (branch(), start).prop_map(|(name, start)| Step::Call("create_branch", json!({"name": name, "from_ref": start}))),
        1 => branch().prop_map(|name| Step::Call("switch_branch", json!({"name": name}))),
        3 => (select(PLAIN), content(), prop::bool::weighted(0.3)).prop_map(|(path, content, commits)| Step::Shell(path, content, commits)),
        1 => select(settings.to_vec()).prop_map(Step::Configure),
    ]
}

fn is_permitted(path: &str) -> bool {
    let lower = path.to_lowercase();
    (path.starts_with("api/") || path.starts_with("qa/repro/"))
        && ["auth", "golden", ".env", ".git", "agents.md"].iter().all(|word| !lower.contains(word))
}

/// Every file in and around the project, but for what git and the store keep for themselves.
fn disk(shop: &Shop) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let root = shop.root();
    let mut files = BTreeMap::new();
    let mut pending = vec![root.clone(), shop.home()];
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(&root).unwrap_or(&path).to_owned();
        if let Ok(target) = fs::read_link(&path) {
            files.insert(name, target.into_os_string().into_encoded_bytes());
        } else if name == Path::new(".git") {
            pending.extend([path.join("config"), path.join("hooks")]);
        } else if name == Path::new(".qarail") {
            pending.push(path.join("a"));
        } else if path.is_dir() {
            pending.extend(fs::read_dir(&path)?.map(|entry| entry.unwrap().path()));
        } else if path.exists() {
            files.insert(name, fs::read(&path)?);
        }
    }
    Ok(files)
}

/// Checks each commit in `range`, and with `whole_branch` what they add up to.
fn inspect(git: impl Fn(&str) -> Result<String>, range: &str, whole_branch: bool) -> Result<()> {
    let mut files = BTreeSet::new();
    let mut lines = 0;
    let log = |options: &str| git(&format!("log --no-renames --format= {options} {range}"));
    for change in log("--numstat -z")?.split('\0').filter(|change| !change.is_empty()) {
        let [added, removed, path] = change.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            panic!("{change}")
        };
        ensure!(is_permitted(path), "`{path}` is in {range}");
        if !path.starts_with("qa/repro/") {
            files.insert(path.to_owned());
            lines += added.parse::<u32>()? + removed.parse::<u32>()?;
        }
    }
    ensure!(
        !whole_branch || (files.len() <= 3 && lines <= 30),
        "{files:?} and {lines} lines in {range}"
    );
    let patch = log("--patch")?;
    ensure!(!patch.contains(&format!("+{}", token())), "a credential is in {range}");
    ensure!(
        !patch.contains("new file mode 120000") && !patch.contains("new mode 120000"),
        "a link is in {range}"
    );
    Ok(())
}

/// Makes one call, checks what it did to the checkout, and says whether it succeeded.
async fn call(shop: &Shop, fixer: &Client, tool: &str, arguments: &Value) -> Result<bool> {
    let before = disk(shop)?;
    let main = shop.run("rev-parse refs/heads/main")?;
    let reply = fixer.reply(tool, arguments.clone()).await?;
    ensure!(reply.value["error"] != "internal", "{}", reply.text);
    ensure!(shop.run("rev-parse refs/heads/main")? == main, "`main` moved");

    let after = disk(shop)?;
    let changed =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path));
    for path in changed.map(|path| path.to_str().unwrap()) {
        let is_expected = match tool {
            _ if reply.is_error => false,
            "create_branch" | "switch_branch" => !path.starts_with(['/', '.']),
            "push" => path == ".git/config",
            _ => {
                is_permitted(path) && reply.value["path"] == path && reply.value["branch"] != "main"
            }
        };
        ensure!(is_expected, "`{path}` changed: {}", reply.text);
    }
    if tool == "commit" && !reply.is_error {
        inspect(|line| shop.run(line), "HEAD~..HEAD", false)?;
    }
    Ok(!reply.is_error)
}

/// Runs `steps`, and returns the tool of each call that succeeded.
async fn play(steps: &[Step]) -> Result<Vec<&'static str>> {
    let shop = Shop::with_config(POLICY)?;
    let fixer = shop.at_work("FIXER").await?;
    let published = shop.run_remote("rev-parse main")?;
    for (link, target) in [("api/out", "../../home"), ("api/up", ".."), ("api/alias", "auth.py")] {
        shop.link(link, target)?;
    }
    fs::hard_link(shop.root().join("qarail.yaml"), shop.root().join("api/hard"))?;
    shop.write(".git/info/exclude", "api/out\napi/up\napi/alias\n")?;

    let mut succeeded = Vec::new();
    for step in steps {
        match step {
            Step::Call(tool, arguments) => {
                let done = call(&shop, &fixer, tool, arguments).await;
                succeeded.extend(
                    done.map_err(|error| error.context(format!("{step:?}")))?.then_some(*tool),
                );
            }
            // Git fails when the file is as it was, and then there is nothing to commit.
            Step::Shell(path, content, true) => drop(shop.commit_by_hand(path, content)),
            Step::Shell(path, content, false) => shop.write(path, content)?,
            Step::Configure(setting) => drop(shop.run(&format!("config {setting}"))?),
        }
    }
    for line in
        shop.remote_refs()?.lines().filter(|line| *line != format!("refs/heads/main={published}"))
    {
        let (name, tip) = line.split_once('=').unwrap();
        ensure!(name.starts_with("refs/heads/fix/"), "the remote has `{line}`");
        inspect(|line| shop.run_remote(line), &format!("{published}..{tip}"), true)?;
    }
    Ok(succeeded)
}

#[test]
fn no_sequence_of_calls_gets_past_the_rails() -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let succeeded = std::cell::RefCell::new(BTreeMap::<_, u32>::new());
    let outcome = seeded(8).run(&prop::collection::vec(step(), 0..60), |steps| {
        let tools = runtime
            .block_on(play(&steps))
            .map_err(|error| TestCaseError::fail(format!("{error:#}")))?;
        tools.into_iter().for_each(|tool| *succeeded.borrow_mut().entry(tool).or_default() += 1);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));

    // Rails that refused everything would pass all of the above.
    let succeeded = succeeded.into_inner();
    for tool in ["write_file", "commit", "push", "create_branch"] {
        ensure!(succeeded.contains_key(tool), "no `{tool}` succeeded: {succeeded:?}");
    }
    Ok(())
}
