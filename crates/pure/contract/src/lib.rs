//! Compares OpenAPI documents and finds the changes that break clients.
