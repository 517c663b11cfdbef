//! From a ticket to its verdict, on an application that runs as a process.

pub(crate) mod applications;
mod cheats;
mod merging;
mod on_gitea;
mod ordinary_day;
pub(crate) mod shop_defects;
pub(crate) mod team;
