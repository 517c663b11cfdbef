//! The qarail MCP server for API contracts.

fn main() {}
