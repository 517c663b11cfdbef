//! The sizes past which a document is refused.

/// The most bytes in all the files of one description.
pub const MAX_BYTES: usize = 256 << 20;
/// The most files in one description.
pub(crate) const MAX_FILES: usize = 5_000;
/// The most files between the root and another, by the shortest way. Each means reading all again.
pub(crate) const MAX_FILE_CHAIN: usize = 100;
/// The deepest nesting of lists and maps in a file. It is also `serde_json`'s own limit.
pub(crate) const MAX_DEPTH: usize = 127;
/// The most values that the YAML aliases of one file may stand for.
pub(crate) const MAX_ALIASED_VALUES: usize = 5_000_000;
/// The longest chain of schemas that apply to one value, through `allOf`, `oneOf` and the like.
pub(crate) const MAX_COMPOSITION_DEPTH: usize = 64;
/// The most operations in one description, counting each use of a shared callback.
pub(crate) const MAX_OPERATIONS: usize = 200_000;
