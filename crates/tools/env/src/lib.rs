//! Tools that start, seed, reset and call the application under test.
