//! Searches what runners and compilers print, and source code, for facts that they offer only as text.

use std::sync::LazyLock;

use regex::Regex;

use crate::Project;

/// How package managers say that they would have to download something.
const OFFLINE: [&str; 11] = [
    "no matching package named",
    "failed to download",
    "--offline was specified",
    "you are in the offline mode",
    "offline mode (--offline)",
    "module lookup disabled by GOPROXY=off",
    "missing go.sum entry",
    "toolchain not available",
    "in offline mode",
    "available for offline mode",
    "not found relative to rootDir",
];

/// How Python and Node say that they cannot import something.
const NO_MODULE: &str = r#"(?:No module named|Cannot find (?:module|package)) ['"]?([^'"\s]+)"#;

/// How they say that a name does not exist.
const NO_NAME: &str = concat!(
    r#"(?:has no attribute|does not have the attribute|cannot import name|export named|= hasattr\(.*,) '(\w+)'"#,
    r"|(\w+)\)? is not (?:a function|a constructor|defined)",
);

/// Whether `message` says that something which the project depends on is not installed.
/// `projects` are its versions, whose own modules are no dependencies.
pub fn lacks_dependency(message: &str, projects: &[&Project]) -> bool {
    if OFFLINE.iter().any(|phrase| message.contains(phrase)) {
        return true;
    }
    let Some(module) = missing_module(message) else { return false };
    // Paths, and the aliases that JavaScript projects give their own folders.
    if module.starts_with(['.', '/', '#', '~']) || module.starts_with("@/") {
        return false;
    }
    let package = module.split(['.', '/']).next().unwrap_or(module);
    !projects.iter().any(|project| project.has_module(package))
}

/// The function, class or module that `message` says does not exist.
pub fn missing_name(message: &str) -> Option<&str> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NO_NAME).ok());
    if let Some(module) = missing_module(message) {
        // The last name of `shop.cart` or of `./shop/cart.js`.
        return names_in(module).filter(|name| !["js", "mjs", "cjs", "ts"].contains(name)).last();
    }
    let captures = PATTERN.as_ref()?.captures(message)?;
    Some(captures.get(1).or(captures.get(2))?.as_str())
}

/// The names that the Python or JavaScript `source` declares for others to use.
pub fn declared_names(source: &str) -> impl Iterator<Item = &str> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let starts = r"\s*(?:async )?(?:def|class|function) |export (?:const|let|function|class) |(?:module\.)?exports\.";
        Regex::new(&format!(r"(?m)^(?:{starts})(\w+)|^(\w+) *[:=]")).ok()
    });
    captured(&PATTERN, source)
}

/// The test functions that the Python, Go or Rust `source` declares.
pub fn declared_tests(source: &str) -> impl Iterator<Item = &str> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r"\b(?:def|func) ([Tt]est\w+)|#\[(?:\w+::)*test\]\s*(?:#\[.*\]\s*)*(?:async )?fn (\w+)",
        )
        .ok()
    });
    captured(&PATTERN, source)
}

/// What either of the two groups of `pattern` holds, in each of its matches.
fn captured<'t>(pattern: &'static Option<Regex>, text: &'t str) -> impl Iterator<Item = &'t str> {
    let matches = pattern.iter().flat_map(move |pattern| pattern.captures_iter(text));
    matches.filter_map(|groups| Some(groups.get(1).or(groups.get(2))?.as_str()))
}

/// The identifiers in `text`.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

fn missing_module(message: &str) -> Option<&str> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NO_MODULE).ok());
    Some(PATTERN.as_ref()?.captures(message)?.get(1)?.as_str())
}

/// The first `limit` bytes of `message`, without colours, blank lines and stack frames.
pub(crate) fn tidy(message: &str, limit: usize) -> String {
    static COLOUR: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").ok());
    let plain = match &*COLOUR {
        Some(colour) => colour.replace_all(message, ""),
        None => message.into(),
    };
    let mut tidied = String::new();
    for line in plain.trim().lines().map(str::trim_end) {
        let is_frame = line.starts_with([' ', '\t']) && line.trim_start().starts_with("at ");
        if line.is_empty() || is_frame {
            continue;
        }
        if !tidied.is_empty() {
            tidied.push('\n');
        }
        let room = limit.saturating_sub(tidied.len());
        tidied.push_str(&line[..line.floor_char_boundary(room)]);
        if line.len() > room {
            tidied.push('…');
            break;
        }
    }
    tidied
}

/// `output` from its first error on, since what comes before that is progress.
pub(crate) fn from_first_error(output: &str) -> &str {
    static ERROR: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let starts = r"error\b|\[ERROR\]|E  |\S*(?:Error|Exception)\b|\S+: error\b|\* What went";
        Regex::new(&format!("(?m)^ ?(?:{starts})")).ok()
    });
    match ERROR.as_ref().and_then(|pattern| pattern.find(output)) {
        Some(error) => &output[error.start()..],
        None => output,
    }
}
