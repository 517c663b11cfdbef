//! The `qarail` binary.
#![cfg(test)]

mod diff;
mod policy;
mod state;
mod task;
mod ticket;
