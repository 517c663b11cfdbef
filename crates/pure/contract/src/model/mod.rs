//! One model for Swagger 2.0 and OpenAPI 3.0 to 3.2, with references followed and defaults filled in.

pub(crate) mod digest;
pub(crate) mod extras;
mod operation;
pub(crate) mod schema;

use serde_json::Value;

pub(crate) use self::operation::Server;
pub use self::operation::{
    Body, Content, Credential, Operation, Parameter, Place, Response, Scheme, Style,
};
use self::schema::Schema;
pub use self::schema::SchemaId;
use crate::error::Location;
use crate::export;
use crate::sets::Sets;

/// An API description, read and normalised. See [`Sources`](crate::Sources) for how to get one.
#[derive(Debug)]
pub struct Spec {
    pub(crate) name: String,
    pub(crate) files: Vec<String>,
    pub(crate) operations: Vec<Operation>,
    pub(crate) webhooks: Vec<Operation>,
    pub(crate) schemas: Vec<Schema>,
    pub(crate) digests: digest::Digests,
    /// By schema, whether there may be [`Extras`](extras::Extras) in it.
    pub(crate) leads_to_extras: Vec<bool>,
    pub(crate) unread: Vec<extras::Unread>,
    pub(crate) warnings: Vec<String>,
}

impl Spec {
    /// What reports call this description: the name of its root file, unless it was renamed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Gives the description the name by which its user knows it, such as `main:openapi.yaml`.
    #[must_use]
    pub fn renamed(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The operations that a client can call, in the order of the document.
    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// What was wrong with the document, but not so wrong that it could not be read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A schema of this description as a JSON Schema 2020-12 that refers to nothing outside itself.
    ///
    /// Properties that do not travel in `direction` (`readOnly`, `writeOnly`) are not required.
    pub fn json_schema(&self, schema: SchemaId, direction: Direction) -> Value {
        export::whole(self, schema, direction)
    }

    /// Like [`json_schema`](Self::json_schema), for judging a real response. It also holds what OpenAPI
    /// adds to JSON Schema: discriminators, `writeOnly`, and the ranges of integer formats.
    pub fn reply_schema(&self, schema: SchemaId) -> Value {
        export::for_replies(self, schema)
    }

    /// The name by which the description refers to a schema, if it has one.
    pub fn schema_name(&self, schema: SchemaId) -> Option<&str> {
        self.schema(schema).name.as_deref()
    }

    /// A small value that the schema allows, if one can be found. It is `null` only as a last resort.
    pub fn sample(&self, schema: SchemaId, direction: Direction) -> Option<Value> {
        Sets::of_one(self, direction).sample(schema)
    }

    pub(crate) fn schema(&self, id: SchemaId) -> &Schema {
        &self.schemas[id.index()]
    }

    pub(crate) fn locate(&self, origin: Origin) -> Location {
        Location { file: self.files[origin.file as usize].clone(), line: origin.line.max(1) }
    }
}

/// The way that a value travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the client to the API.
    Request,
    /// From the API to the client.
    Response,
}

impl Direction {
    pub(crate) fn reversed(self) -> Self {
        match self {
            Self::Request => Self::Response,
            Self::Response => Self::Request,
        }
    }
}

/// Where something is written. `node` tells apart the things on one line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) node: u32,
}
