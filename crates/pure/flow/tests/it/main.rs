//! The table, played by teams in memory.
#![cfg(test)]

mod random;
mod rules;
mod walk;
mod world;
