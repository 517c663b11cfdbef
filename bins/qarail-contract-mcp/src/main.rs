//! The qarail MCP server for API contracts.

fn main() -> std::process::ExitCode {
    qarail_mcp::main(qarail_contract_tools::toolset())
}
