//! The `qarail` binary.
#![cfg(test)]

mod diff;
mod doctor;
mod init;
mod policy;
mod project;
mod schema;
mod state;
mod task;
mod ticket;
