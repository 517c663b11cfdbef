//! The qarail MCP server for git and pull requests.

use qarail_context::Prompt;

fn main() -> std::process::ExitCode {
    let fix = Prompt::new(
        "fix_ticket",
        "Fix a ticket, prove it red then green, and open a draft pull request",
        include_str!("fix_ticket.md"),
    )
    .argument("ticket", "Its key, such as `QA-12`");
    qarail_mcp::main(qarail_vcs_tools::toolset().with_prompt(fix))
}
