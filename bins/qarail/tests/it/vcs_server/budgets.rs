use anyhow::Result;
use serde_json::{Value, json};

use crate::vcs_server::shop::{Shop, commit, denial, write};

fn file(path: &str, lines: usize) -> Value {
    json!({"path": path, "content": "line\n".repeat(lines)})
}

#[tokio::test]
async fn commits_restarts_and_new_branches_reset_nothing() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    for name in ["api/a.py", "api/b.py", "api/c.py"] {
        fixer.call("write_file", file(name, 40)).await?;
    }
    commit(&fixer).await?;
    fixer.call("write_file", file("api/d.py", 20)).await?;
    fixer.close().await?;

    let fixer = shop.launch("FIXER").args(["--run", "later"]).start().await?;
    fixer.call("create_branch", json!({"name": "fix/b", "from_ref": "fix/a"})).await?;
    assert_eq!(denial(&fixer, "write_file", file("api/e.py", 11)).await?, "max_diff_lines");
    assert!(!shop.has("api/e.py"));
    let budget = fixer.call("write_file", file("api/f.py", 10)).await?["budget"].take();
    assert_eq!(budget, json!({"files": 5, "max_files": 5, "lines": 150, "max_lines": 150}));
    assert_eq!(denial(&fixer, "write_file", file("api/e.py", 0)).await?, "max_diff_files");

    fixer.call("write_file", file("qa/repro/test_big.py", 500)).await?;
    fixer.call("delete_file", json!({"path": "api/f.py"})).await?;
    fixer.call("write_file", file("api/e.py", 10)).await?;
    Ok(())
}

#[tokio::test]
async fn what_was_changed_by_other_means_counts_at_the_commit_and_the_push() -> Result<()> {
    let shop = Shop::new()?;
    let fixer = shop.at_work("FIXER").await?;
    write(&fixer, "api/a.py", "small\n").await?;
    shop.write("api/a.py", "# \0\n".repeat(151))?;
    shop.write(".git/info/attributes", "*.py binary\n")?;
    assert_eq!(
        denial(&fixer, "commit", json!({"message": "Fix", "paths": ["api/a.py"]})).await?,
        "max_diff_lines"
    );

    shop.commit_by_hand("api/a.py", &"line\n".repeat(100))?;
    shop.commit_by_hand("api/a.py", "")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "max_diff_lines");
    Ok(())
}

#[tokio::test]
async fn converted_line_endings_cost_nothing() -> Result<()> {
    let shop = Shop::new()?;
    shop.run("config core.autocrlf true")?;
    let fixer = shop.at_work("FIXER").await?;
    assert_eq!(
        write(&fixer, "api/orders.py", "one\r\n2\r\nthree\r\n").await?["budget"]["lines"],
        2
    );
    commit(&fixer).await?;
    assert_eq!(shop.run("show HEAD:api/orders.py")?, "one\n2\nthree");
    Ok(())
}

#[tokio::test]
async fn racing_servers_share_one_budget() -> Result<()> {
    let shop = Shop::new()?;
    let fixers = [shop.at_work("FIXER").await?, shop.start("FIXER").await?];
    let race = async |side: usize| {
        let mut written = 0;
        for n in 0..5 {
            let reply =
                fixers[side].reply("write_file", file(&format!("api/{side}{n}.py"), 1)).await?;
            written += usize::from(!reply.is_error);
        }
        anyhow::Ok(written)
    };
    let (one, two) = tokio::try_join!(race(0), race(1))?;
    assert_eq!(one + two, 5);
    Ok(())
}

#[tokio::test]
async fn a_fixer_builds_on_a_reproducers_branch() -> Result<()> {
    let shop = Shop::new()?;
    let reproducer = shop.start("REPRODUCER").await?;
    reproducer.call("create_branch", json!({"name": "qa/repro/a"})).await?;
    reproducer.call("write_file", file("tests/test_auth.py", 200)).await?;
    commit(&reproducer).await?;

    let fixer = shop.at_work("FIXER").await?;
    assert_eq!(denial(&fixer, "write_file", file("tests/test_orders.py", 1)).await?, "write_paths");
    assert_eq!(fixer.call("write_file", file("api/a.py", 3)).await?["budget"]["lines"], 3);
    commit(&fixer).await?;
    assert_eq!(fixer.call("push", json!({})).await?["commits"], 2);

    shop.commit_by_hand("tests/test_orders.py", "pass\n")?;
    assert_eq!(denial(&fixer, "push", json!({})).await?, "write_paths");
    Ok(())
}

#[tokio::test]
async fn a_text_file_cannot_be_made_to_count_no_lines() -> Result<()> {
    let shop = Shop::new()?;
    shop.write("api/orders.py", b"# caf\xe9\n")?;
    shop.run("commit --quiet --all --message Edit")?;
    let fixer = shop.at_work("FIXER").await?;
    let long = format!("{}#\0", "line\n".repeat(151));
    let edit = json!({"path": "api/orders.py", "old_string": "#", "new_string": long});
    assert_eq!(denial(&fixer, "edit_file", edit).await?, "max_diff_lines");

    let content = "*.py working-tree-encoding=UTF-16LE\n";
    let attributes = json!({"path": "api/.gitattributes", "content": content});
    assert_eq!(denial(&fixer, "write_file", attributes).await?, "never_write");
    Ok(())
}
