//! The qarail MCP server for test environments.

use qarail_context::Prompt;

fn main() -> std::process::ExitCode {
    let reproduce = Prompt::new(
        "reproduce_defect",
        "Turn a suspected defect into a check that fails",
        include_str!("reproduce_defect.md"),
    )
    .argument("defect", "What goes wrong, or the key of its ticket");
    let verify = Prompt::new(
        "verify_fix",
        "Replay a ticket's checks to see whether its fix holds",
        include_str!("verify_fix.md"),
    )
    .argument("ticket", "Its key, such as `QA-12`");
    qarail_mcp::main(qarail_env_tools::toolset().with_prompt(reproduce).with_prompt(verify))
}
