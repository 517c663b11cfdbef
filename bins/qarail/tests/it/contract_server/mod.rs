//! The contract server's binary, through an MCP client.

mod compare;
mod evidence;
