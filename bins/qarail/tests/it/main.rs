//! The five programs, as built.
#![cfg(test)]

#[macro_use]
mod assertions;

mod contract_server;
mod diff;
mod doctor;
mod env_server;
mod explore;
mod frozen;
mod help;
mod import;
mod init;
mod integrations;
mod pages;
mod policy;
mod project;
mod prove;
mod refusals;
mod report;
mod safety;
mod schema;
mod state;
mod surface;
mod task;
mod text;
mod ticket;
mod tracker_server;
mod vcs_server;
