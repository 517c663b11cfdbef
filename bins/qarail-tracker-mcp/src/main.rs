//! The qarail MCP server for findings and tickets.

fn main() {}
