//! Development tasks: demo, end-to-end tests, lints, benchmarks and generated docs.

fn main() {}
