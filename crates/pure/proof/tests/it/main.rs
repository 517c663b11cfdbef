//! The pairing of replays, and the reading of test runs.
#![cfg(test)]

mod rule;
mod runners;
