//! From a ticket to its verdict, on an application that runs as a process.

pub(crate) mod applications;
mod cheats;
mod merging;
mod ordinary_day;
pub(crate) mod shop_defects;
pub(crate) mod team;
