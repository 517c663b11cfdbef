//! `qarail init`

mod again;
mod clients;
mod shapes;
mod trying;

use anyhow::Result;
use qarail_config::{AuthMode, Config, Variables};
use qarail_testkit::Scratch;

use crate::project::{contents, qarail, shop, with_files};

/// Runs `init` twice, and returns what the first run printed.
fn init(scratch: &Scratch, arguments: &str) -> Result<String> {
    let (code, printed) = qarail(scratch, arguments)?;
    assert_eq!(code, 0, "{printed}");
    let once = contents(&scratch.root())?;
    let (code, again) = qarail(scratch, arguments)?;
    assert_eq!(code, 0, "{again}");
    assert_lacks!(again, "created");
    assert_lacks!(again, "updated");
    assert!(contents(&scratch.root())? == once, "the second run changed a file");
    assert!(!scratch.root().join(".qarail").exists());
    Ok(printed.replace(&scratch.root().display().to_string(), "ROOT"))
}

fn parse(text: &str) -> Result<Config> {
    Ok(Config::parse(text.as_bytes(), &Variables::default())?)
}

/// `text` with every commented setting made live.
fn uncommented(text: &str) -> String {
    let live = |line: &str| match line.split_once("  # ") {
        Some((indent, rest))
            if indent.trim().is_empty() && rest.starts_with(char::is_lowercase) =>
        {
            format!("{indent}  {rest}\n")
        }
        _ => format!("{line}\n"),
    };
    text.lines().map(live).collect()
}

#[test]
fn the_shop_is_recognised() -> Result<()> {
    let shop = shop()?;
    let printed = init(&shop, "init")?;
    let written = shop.read("qarail.yaml")?;
    insta::assert_snapshot!(format!("{printed}\n{written}"));

    assert_eq!(qarail(&shop, "policy explain FIXER write api/orders.py")?.0, 0);
    assert_eq!(qarail(&shop, "policy explain FIXER write tests/test_shop.py")?.0, 1);
    assert_eq!(shop.read("qarail.schema.json")?, qarail(&shop, "schema")?.1);

    let whole = parse(&uncommented(&written))?.target;
    assert_eq!(whole.auth.mode, AuthMode::Login);
    assert_eq!(whole.tests["api"].command, ["pytest", "-q"]);
    Ok(())
}

#[test]
fn a_configuration_is_kept_and_its_variables_are_handed_on() -> Result<()> {
    let config = "# Ours.\r\ntarget: {auth: {mode: token, token_env: SHOP_KEY}}\r\n";
    let scratch = with_files(&[("qarail.yaml", config)])?;
    assert_contains!(init(&scratch, "init")?, "kept    qarail.yaml\n  created .mcp.json");
    assert_eq!(scratch.read("qarail.yaml")?, config);
    assert_contains!(scratch.read(".mcp.json")?, r#""SHOP_KEY": "${SHOP_KEY:-}""#);
    Ok(())
}

#[test]
fn a_configuration_that_cannot_be_used_is_named_and_nothing_is_written() -> Result<()> {
    for (name, text) in [("qarail.yaml", "target: [\n"), ("qarail.yml", "version: 1\n")] {
        let scratch = with_files(&[(name, text)])?;
        let (code, printed) = qarail(&scratch, "init")?;
        assert_eq!(code, 2, "{printed}");
        assert_contains!(printed, name);
        assert_eq!(contents(&scratch.root())?, [(name.to_owned(), text.into())].into());
    }

    let scratch = Scratch::empty()?;
    std::os::unix::fs::symlink("gone.yaml", scratch.root().join("qarail.yaml"))?;
    let (code, printed) = qarail(&scratch, "init")?;
    assert_eq!(code, 2, "{printed}");
    assert_contains!(printed, "qarail.yaml");
    assert!(contents(&scratch.root())?.is_empty());
    Ok(())
}
