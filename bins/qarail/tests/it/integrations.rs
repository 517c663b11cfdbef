//! The files by which the MCP registry and Claude Code start the servers.

use std::fs;
use std::process::Command;

use anyhow::Result;
use qarail_testkit::{Programs, Scratch, Server, command};
use serde_json::Value;

use crate::project::{qarail, source};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn read(path: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(source(path))?)?)
}

pub(crate) fn plugin() -> Result<Value> {
    let marketplace = read(".claude-plugin/marketplace.json")?;
    let folder = marketplace["plugins"][0]["source"].as_str().unwrap();
    read(&format!("{folder}/.claude-plugin/plugin.json"))
}

fn programs() -> Programs {
    Programs::beside(env!("CARGO_BIN_EXE_qarail"))
}

/// Asserts that `launch` starts `server` as the agent `SOLO`.
fn assert_starts(launch: &mut Command, server: Server, scratch: &Scratch) -> Result<()> {
    let mut direct = scratch.command(programs().server(server));
    let tools = command::output(direct.args(["--agent", "SOLO", "tools"]))?;
    assert!(command::output(launch.arg("tools"))? == tools, "{launch:?} is not {server}");
    Ok(())
}

#[test]
fn each_entry_for_the_registry_starts_its_server() -> Result<()> {
    let scratch = Scratch::empty()?;
    for server in Server::ALL {
        let entry = read(&format!("integrations/mcp-registry/{server}/server.json"))?;
        let package = &entry["packages"][0];
        assert_eq!([&entry["version"], &package["version"]], [VERSION; 2]);

        // A client runs the program that is named after the package.
        let mut launch = scratch.command(programs().named(package["identifier"].as_str().unwrap()));
        for argument in package["packageArguments"].as_array().unwrap() {
            launch.args(argument["name"].as_str());
            launch.arg(argument["value"].as_str().or(argument["default"].as_str()).unwrap_or("."));
        }
        assert_starts(&mut launch, server, &scratch)?;
    }
    Ok(())
}

#[test]
fn serve_loses_no_option() -> Result<()> {
    let scratch = Scratch::empty()?;
    assert_contains!(qarail(&scratch, "serve vcs --root nowhere tools")?.1, "cannot use `nowhere`");
    let (code, printed) = qarail(&scratch, "--root nowhere serve vcs tools")?;
    assert_eq!(code, 2);
    assert_contains!(printed, "put them after `qarail serve vcs`");
    Ok(())
}

#[test]
fn the_plugin_starts_each_server() -> Result<()> {
    let scratch = Scratch::empty()?;
    let plugin = plugin()?;
    assert_eq!(plugin["version"], VERSION);
    for server in Server::ALL {
        let entry = &plugin["mcpServers"][server.to_string()];
        let mut launch = scratch.command(programs().named(entry["command"].as_str().unwrap()));
        launch.args(entry["args"].as_array().unwrap().iter().filter_map(Value::as_str));
        assert_starts(&mut launch, server, &scratch)?;
    }
    Ok(())
}
