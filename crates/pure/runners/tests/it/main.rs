//! Reports and source files, as runners and people really write them.
#![cfg(test)]

mod junit;
mod recognition;
mod roles;
