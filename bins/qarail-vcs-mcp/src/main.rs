//! The qarail MCP server for git and pull requests.

fn main() -> std::process::ExitCode {
    qarail_mcp::main(qarail_vcs_tools::toolset())
}
