//! Turns an operation into a check of a running server, or into the source of a test.
