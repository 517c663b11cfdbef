//! The qarail MCP server for git and pull requests.

fn main() {}
