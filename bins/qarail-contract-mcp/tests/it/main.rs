//! The contract server's binary, through an MCP client.
#![cfg(test)]

mod compare;
mod evidence;
