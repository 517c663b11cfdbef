//! An integer argument with bounds.

use std::borrow::Cow;

use qarail_fault::Code;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::ToolError;

/// An integer argument from `MIN` to `MAX`. The bounds are in its schema, and hold for Rust callers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "i64")]
pub struct Bounded<const MIN: u32, const MAX: u32>(u32);

impl<const MIN: u32, const MAX: u32> Bounded<MIN, MAX> {
    /// The number, which is known to be within the bounds.
    pub fn get(self) -> u32 {
        self.0
    }
}

impl<const MIN: u32, const MAX: u32> TryFrom<i64> for Bounded<MIN, MAX> {
    type Error = ToolError;

    fn try_from(number: i64) -> Result<Self, ToolError> {
        if let Ok(number) = u32::try_from(number)
            && (MIN..=MAX).contains(&number)
        {
            return Ok(Self(number));
        }
        let message = format!("`{number}` is not from {MIN} to {MAX}");
        Err(ToolError::new(Code::InvalidArgument, message, "choose a number in that range"))
    }
}

impl<const MIN: u32, const MAX: u32> JsonSchema for Bounded<MIN, MAX> {
    fn schema_name() -> Cow<'static, str> {
        format!("From{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "minimum": MIN, "maximum": MAX})
    }
}
