//! Loading OpenAPI documents.
