//! The env server's binary, through an MCP client. What needs Docker is in `cargo xtask e2e`.

mod calls;
mod replay;
mod stack;
