//! The qarail MCP server for findings, tickets and tasks.

fn main() -> std::process::ExitCode {
    qarail_mcp::main(qarail_flow_tools::add_to(qarail_tracker_tools::toolset()))
}
