//! The qarail MCP server for test environments.

fn main() {}
