//! The qarail MCP server for test environments.

fn main() -> std::process::ExitCode {
    qarail_mcp::main(qarail_env_tools::toolset())
}
