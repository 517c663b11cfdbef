//! What a model and a shell are told about the programs.

use anyhow::Result;
use qarail_context::{Context, Options};
use qarail_testkit::Scratch;
use serde_json::json;

#[test]
fn the_tools_of_solo_take_under_32_kb_of_a_models_context() -> Result<()> {
    let scratch = Scratch::empty()?;
    let options = Options::builder().root(scratch.root()).agent("SOLO");
    let context = Context::open(options.variables(qarail_config::Variables::default()).build())?;
    let servers = [
        qarail_contract_tools::toolset(),
        qarail_env_tools::toolset(),
        qarail_vcs_tools::toolset(),
        qarail_tracker_tools::toolset(),
        qarail_flow_tools::toolset(),
    ];
    let tools = servers.iter().flat_map(|server| server.declarations(Some(&context))).map(|tool| {
        json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema})
    });
    let bytes = json!(Vec::from_iter(tools)).to_string().len();
    assert!(bytes < 32_000, "they take {bytes} bytes");
    Ok(())
}

#[test]
fn completions_offer_the_commands_whatever_the_configuration() -> Result<()> {
    let scratch = Scratch::with_config("traget: {}")?;
    let mut qarail = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    scratch.write("qarail.bash", qarail.args(["completions", "bash"]).output()?.stdout)?;

    let press_tab = "source qarail.bash; COMP_WORDS=(qarail led); COMP_CWORD=1
                     _qarail qarail led qarail; echo ${COMPREPLY[@]}";
    let offered = scratch.command("bash").args(["-c", press_tab]).output()?;
    assert_eq!(String::from_utf8(offered.stdout)?, "ledger\n");
    Ok(())
}
