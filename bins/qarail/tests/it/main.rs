//! The `qarail` binary.
#![cfg(test)]

mod diff;
mod doctor;
mod frozen;
mod import;
mod init;
mod policy;
mod project;
mod prove;
mod report;
mod schema;
mod state;
mod surface;
mod task;
mod ticket;
