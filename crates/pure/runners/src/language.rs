//! The languages whose runners qarail knows, told by the extensions of their files.

use crate::path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    Rust,
    Go,
    /// Any language that Maven or Gradle compiles.
    Java,
    /// With TypeScript, and the components of Vue and Svelte.
    JavaScript,
}

impl Language {
    pub(crate) fn of(file: &str) -> Option<Self> {
        match path::extension(file) {
            "py" | "pyx" => Some(Self::Python),
            "rs" => Some(Self::Rust),
            "go" => Some(Self::Go),
            "java" | "kt" | "groovy" | "scala" => Some(Self::Java),
            "vue" | "svelte" => Some(Self::JavaScript),
            _ if is_javascript(file) => Some(Self::JavaScript),
            _ => None,
        }
    }
}

/// Whether `file` holds nothing but JavaScript or TypeScript.
pub fn is_javascript(file: &str) -> bool {
    matches!(path::extension(file), "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx")
}
