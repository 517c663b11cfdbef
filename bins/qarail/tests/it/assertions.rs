//! Assertions that show the whole text when they fail.
//!
//! As in `assert_eq!`, the `match` keeps the temporaries of the first argument alive.

/// Asserts that a text or a collection contains `part`.
macro_rules! assert_contains {
    ($whole:expr, $part:expr $(,)?) => {
        match &$whole {
            whole => assert!(whole.contains($part), "no {} in {whole:?}", stringify!($part)),
        }
    };
}

/// Asserts that a text or a collection does not contain `part`.
macro_rules! assert_lacks {
    ($whole:expr, $part:expr $(,)?) => {
        match &$whole {
            whole => assert!(!whole.contains($part), "{} is in {whole:?}", stringify!($part)),
        }
    };
}
