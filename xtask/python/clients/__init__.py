"""Drives real MCP clients with a scripted model. `cargo xtask clients` runs it."""
