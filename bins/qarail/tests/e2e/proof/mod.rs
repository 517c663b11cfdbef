//! Proofs and test runs on a real Docker engine. The rules that need none are in `tickets`.

mod stacks;
mod test_runs;
