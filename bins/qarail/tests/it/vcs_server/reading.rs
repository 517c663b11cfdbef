use anyhow::Result;
use serde_json::{Value, json};

use crate::vcs_server::shop::{Shop, denial, fails};

#[tokio::test]
async fn a_diff_is_gits_own_with_new_files_added() -> Result<()> {
    let shop = Shop::new()?;
    let numbers: String = (0..40).map(|n| format!("{n}\n")).collect();
    shop.commit_by_hand("api/long.py", &numbers)?;
    shop.write("api/long.py", numbers.replace("\n3\n", "\nx\r\n").replace("39\n", "39"))?;
    shop.write("api/new.py", "new\n")?;
    shop.write("api/empty.py", "")?;
    shop.write("api/logo.png", b"\x89PNG\0")?;
    shop.script("README.md", "true")?;
    shop.link("api/link", "orders.py")?;
    shop.run("rm --quiet api/auth.py")?;

    let reader = shop.start("READER").await?;
    let mut patches = Vec::new();
    for base in ["HEAD", "HEAD~"] {
        patches.push((base, reader.call("diff", json!({"ref": base})).await?));
    }
    shop.run("add --all")?;
    for (base, ours) in patches {
        let theirs = shop.run(&format!("diff --cached --no-renames {base}"))?;
        let theirs = theirs.split('\n').filter(|line| !line.starts_with("index "));
        assert_eq!(ours["patch"], theirs.flat_map(|line| [line, "\n"]).collect::<String>());
    }
    Ok(())
}

#[tokio::test]
async fn a_branch_is_compared_from_where_it_forked() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("switch --quiet --create fix/a")?;
    shop.commit_by_hand("api/a.py", "ours\n")?;
    shop.run("switch --quiet main")?;
    shop.commit_by_hand("README.md", "theirs\n")?;
    let reader = shop.start("READER").await?;
    assert_eq!(reader.call("diff", json!({})).await?["empty"], true);

    shop.write("api/orders.py", "uncommitted\n")?;
    for (arguments, files) in [
        (json!({"ref": "main", "head": "fix/a"}), 1),
        (json!({"ref": "main...fix/a"}), 1),
        (json!({"ref": "main..fix/a"}), 2),
        (json!({"ref": "fix/a"}), 3),
        (json!({"ref": "fix/a", "paths": ["api/"]}), 2),
    ] {
        assert_eq!(reader.call("diff", arguments).await?["total"], files);
    }
    fails(&reader, ("diff", json!({"ref": "--output=x"})), "invalid_argument", "option").await
}

#[tokio::test]
async fn secrets_are_never_shown() -> Result<()> {
    let shop = Shop::new()?;
    shop.commit_by_hand(".env", "PASSWORD=committed\n")?;
    let solo = shop.at_work("SOLO").await?;
    shop.write("api/.env.local", "PASSWORD=untracked\n")?;
    shop.write("../home/test_orders.py", "PASSWORD=outside\n")?;
    shop.link("notes.txt", ".env")?;
    std::fs::remove_dir_all(shop.root().join("tests"))?;
    shop.link("tests", "../home")?;

    for path in [".env", "api/../.ENV", "notes.txt", ".qarail/.gitignore", ".git/config"] {
        assert_eq!(denial(&solo, "read_file", json!({"path": path})).await?, "never_read");
    }
    let committed = json!({"path": ".env", "ref": "HEAD"});
    assert_eq!(denial(&solo, "read_file", committed).await?, "never_read");
    assert_eq!(denial(&solo, "diff", json!({"paths": [".env"]})).await?, "never_read");
    let outside = json!({"path": "tests/test_orders.py"});
    assert_eq!(denial(&solo, "read_file", outside).await?, "inside_repository");
    let diff = solo.reply("diff", json!({"ref": "HEAD~"})).await?;
    assert_eq!([&diff.value["total"], &diff.value["withheld"]], [3, 2]);
    assert!(!diff.text.contains("PASSWORD"), "{}", diff.text);
    fails(&solo, ("diff", json!({"ref": "HEAD:.env"})), "not_found", "no commit").await
}

#[tokio::test]
async fn long_answers_come_in_pages() -> Result<()> {
    let shop = Shop::new()?;
    let huge = "é\"\n".repeat(40_000);
    for (name, content) in
        [("a", &huge[..20_000]), ("b", &huge[..20_000]), ("c", &huge), ("d", "d\n")]
    {
        shop.write(name, content)?;
    }
    (0..900).try_for_each(|n| shop.write(format!("many/file-{n:040}"), ""))?;
    let reader = shop.start("READER").await?;
    let pages = async |tool, mut arguments: Value| {
        let mut pages = vec![reader.call(tool, arguments.clone()).await?];
        while let Some(next) = pages.last().unwrap()["next_offset"].as_u64() {
            arguments["offset"] = next.into();
            pages.push(reader.call(tool, arguments.clone()).await?);
        }
        anyhow::Ok(pages)
    };

    let file = pages("read_file", json!({"path": "c"})).await?;
    assert_eq!(file.iter().map(|page| page["content"].as_str().unwrap()).collect::<String>(), huge);
    let status = pages("status", json!({})).await?;
    assert_eq!(
        status.iter().map(|page| page["files"].as_array().unwrap().len()).sum::<usize>(),
        904
    );

    let diff = pages("diff", json!({})).await?;
    let headers = |page: &Value| page["patch"].as_str().unwrap().matches("diff --git").count();
    assert_eq!([headers(&diff[0]), headers(&diff[1]), diff.iter().map(headers).sum()], [1, 1, 904]);
    assert_contains!(diff[2]["notes"][0].as_str().unwrap(), "was cut");
    Ok(())
}

#[tokio::test]
async fn the_log_follows_a_path() -> Result<()> {
    let shop = Shop::new()?;
    shop.commit_by_hand("api/a.py", "a")?;
    let wanted = shop.run("rev-parse HEAD")?;
    shop.commit_by_hand("README.md", "b")?;
    let reader = shop.start("READER").await?;
    let log = reader.call("log", json!({"path": "api", "limit": 1})).await?;
    assert_eq!([&log["commits"][0]["sha"], &log["next_offset"]], [&json!(wanted), &json!(1)]);
    let rest = reader.call("log", json!({"path": "api", "offset": 1})).await?;
    assert_eq!(
        [&rest["commits"][0]["subject"], &rest["next_offset"]],
        [&json!("Start"), &json!(null)]
    );
    Ok(())
}

#[tokio::test]
async fn a_range_of_lines_is_read() -> Result<()> {
    let shop = Shop::new()?;
    let reader = shop.start("READER").await?;
    let lines = |start, end| json!({"path": "README.md", "start_line": start, "end_line": end});
    let page = reader.call("read_file", lines(2, 2)).await?;
    assert_eq!([&page["content"], &page["lines"]], [&json!("two\n"), &json!(3)]);
    assert_eq!(reader.call("read_file", lines(2, 99)).await?["content"], "two\nthree\n");
    reader.refusal("invalid_argument", "read_file", lines(4, 5)).await?;
    Ok(())
}
