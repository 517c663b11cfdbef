//! Calling the application as one of its users.

mod impersonate;
mod request;

pub use impersonate::{Impersonate, Impersonated};
pub use request::{Answer, Expect, HttpRequest};
