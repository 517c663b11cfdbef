//! Calling the application as one of its users.

mod impersonate;
mod request;

pub use impersonate::{Impersonate, Impersonated};
use qarail_context::Toolset;
pub use request::{Answer, Expect, HttpRequest};

pub(crate) fn add_to(tools: Toolset) -> Toolset {
    tools.with::<Impersonate>().with::<HttpRequest>()
}
