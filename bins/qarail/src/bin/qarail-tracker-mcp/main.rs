//! The qarail MCP server for findings, tickets and tasks.

use qarail_context::Prompt;
use qarail_flow_tools::FlowService;

fn main() -> std::process::ExitCode {
    let file = Prompt::new(
        "file_findings",
        "Record findings with their evidence, and file each defect once",
        include_str!("file_findings.md"),
    )
    .argument("finding", "Only this finding, or the id of its envelope");
    qarail_mcp::main(FlowService::new(qarail_tracker_tools::toolset().with_prompt(file)))
}
