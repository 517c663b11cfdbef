//! The rules for checks and tickets, and the reading of test runs.
#![cfg(test)]

mod check_files;
mod checks;
mod runners;
