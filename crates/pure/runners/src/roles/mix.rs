//! Joins the code of one version of a file with the tests of another.

use std::ops::Range;

use super::{manifest, python, rust};
use crate::path;

/// The [mixed](super::Role::Mixed) file at `file` with the code of one version and the tests of another.
/// `None` stands for a version that lacks the file.
pub fn mix(file: &str, code: Option<&[u8]>, tests: Option<&[u8]>) -> Option<Vec<u8>> {
    // A version with no such file has no settings in it.
    if manifest::may_be_empty(path::name(file)) && (code.is_none() || tests.is_none()) {
        let mixed = mix(file, Some(code.unwrap_or_default()), Some(tests.unwrap_or_default()))?;
        return if code.is_none() && mixed.is_empty() { None } else { Some(mixed) };
    }
    let Some(code) = code else {
        // A Rust module does nothing until it is declared, and only tests may declare this one.
        return if is_rust_submodule(file) { tests.map(<[u8]>::to_vec) } else { None };
    };
    let Some(tests) = tests else { return Some(code.to_vec()) };
    let Ok(code_text) = str::from_utf8(code) else { return Some(code.to_vec()) };

    let tests_text = String::from_utf8_lossy(tests);
    // An editor's byte order mark is no part of either side.
    let code_text = code_text.trim_start_matches('\u{feff}');
    let tests_text = tests_text.trim_start_matches('\u{feff}');
    let mixed = match path::extension(file) {
        "rs" => rust::mix(code_text, tests_text),
        "py" => Some(python::mix(code_text, tests_text)),
        _ => manifest::mix(path::name(file), code_text, tests_text),
    };
    match mixed {
        Some(mixed) if mixed != code_text => Some(mixed.into_bytes()),
        _ => Some(code.to_vec()),
    }
}

/// Whether `file` is Rust that cargo does not build by itself, as it does a target.
fn is_rust_submodule(file: &str) -> bool {
    let is_target = ["lib.rs", "main.rs", "build.rs", "mod.rs"].contains(&path::name(file))
        || ["bin", "examples", "benches"].contains(&path::name(path::parent(file)));
    path::extension(file) == "rs" && !is_target
}

/// Replaces a range of a file.
pub(super) struct Edit {
    pub(super) range: Range<usize>,
    pub(super) text: String,
}

/// `source` after `edits`, which do not overlap.
pub(super) fn apply(source: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut edited = String::new();
    let mut copied = 0;
    for edit in edits {
        edited.push_str(source.get(copied..edit.range.start).unwrap_or_default());
        edited.push_str(&edit.text);
        copied = copied.max(edit.range.end);
    }
    edited + source.get(copied..).unwrap_or_default()
}
