//! The qarail MCP server for findings and tickets.

fn main() -> std::process::ExitCode {
    qarail_mcp::main(qarail_tracker_tools::toolset())
}
