//! The operator's command for qarail.

fn main() {}
