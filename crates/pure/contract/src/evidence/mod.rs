//! Operations turned into checks, and checks into tests.
//!
//! ```
//! use qarail_contract::Spec;
//! use qarail_contract::evidence::{Inputs, check, locate};
//!
//! let text = "openapi: 3.1.0\npaths: {'/orders/{id}': {get: {responses: {'200': {}}}}}";
//! let spec = Spec::parse("openapi.yaml", text.as_bytes())?;
//!
//! let (operation, path_params) = locate(&spec, "GET /orders/7", None)?;
//! let inputs = Inputs { path_params, ..Inputs::default() };
//! assert_eq!(check(&spec, operation, &inputs)?.steps[0].request.path_and_query(), "/orders/7");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod error;
mod ids;
mod locate;
mod pytest;
mod request;
mod shape;
mod wire;

pub use check::{
    Inputs, RequiredFields, check, expected, required_fields, response_for, token_place,
};
pub use error::EvidenceError;
pub use ids::{Ids, lists_above};
pub use locate::{locate, operations_at, split_endpoint};
pub use pytest::{Login, TestSetting, pytest};
pub use shape::Shape;
pub use wire::{Arguments, Wire};
