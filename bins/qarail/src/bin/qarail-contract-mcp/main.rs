//! The qarail MCP server for API contracts.

use qarail_context::Prompt;

fn main() -> std::process::ExitCode {
    let find = Prompt::new(
        "find_defects",
        "Find where the API breaks its OpenAPI contract, with evidence",
        include_str!("find_defects.md"),
    )
    .argument("endpoint", "Only this operation, such as `GET /orders`");
    qarail_mcp::main(qarail_contract_tools::toolset().with_prompt(find))
}
