//! Calling the application as one of its users.

mod impersonate;
mod request;
mod steps;

pub use impersonate::{Impersonate, Impersonated};
pub use request::{Answer, HttpRequest};
pub use steps::{EarlierRequest, Expect};
