//! Scratch repositories and an MCP client, for qarail's own tests and demo.
