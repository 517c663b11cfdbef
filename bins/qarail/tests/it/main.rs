//! The `qarail` binary.
#![cfg(test)]

mod diff;
mod doctor;
mod init;
mod policy;
mod project;
mod schema;
mod state;
mod surface;
mod task;
mod ticket;
