//! Checks as self-contained data, and their outcomes.
