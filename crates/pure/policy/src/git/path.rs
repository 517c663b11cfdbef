//! Paths inside a repository, and the spellings that mean the same file.

use std::fmt::{self, Write};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A path below the repository's root, as git names it: bytes, joined by `/`, with no `.` or `..`.
///
/// The empty path is the root. A name that is not plain UTF-8 is written in double quotes with
/// octal escapes, as git writes it, and parses back from that form.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String", inline, description = "")]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    /// Resolves `.`, `..` and doubled slashes in `bytes` by their spelling alone.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, InvalidPath> {
        let invalid = || InvalidPath(Self(bytes.to_vec()).to_string());
        if bytes.starts_with(b"/") || bytes.contains(&0) {
            return Err(invalid());
        }
        let mut segments = Vec::new();
        for segment in bytes.split(|&byte| byte == b'/') {
            match segment {
                b"" | b"." => {}
                b".." => {
                    if segments.pop().is_none() {
                        return Err(invalid());
                    }
                }
                name => segments.push(name),
            }
        }
        Ok(Self(segments.join(&b'/')))
    }

    /// The bytes that `text` stands for: itself, unless it is in the quoted form.
    pub fn unquote(text: &str) -> Vec<u8> {
        let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        quoted.and_then(unescape_octal).unwrap_or_else(|| text.into())
    }

    /// The name as git stores it.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether this is the repository's root.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this is `folder`, or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        let rest = self.0.strip_prefix(folder.as_bytes());
        folder.is_root() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }

    /// The name that this path has when `target` is reached through `link`.
    pub(super) fn through(&self, link: &Self, target: &Self) -> Option<Self> {
        if !self.is_within(target) {
            return None;
        }
        let rest = self.0.get(target.0.len()..)?;
        Self::from_bytes(&[link.as_bytes(), b"/", rest].concat()).ok()
    }

    /// The form in which deny rules compare paths.
    pub(super) fn folded(&self) -> String {
        fold(&String::from_utf8_lossy(&self.0))
    }
}

/// Decodes escapes such as `\303`. `None` if a backslash does not start one.
fn unescape_octal(text: &str) -> Option<Vec<u8>> {
    let mut pieces = text.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(3)?;
        bytes.push(u8::from_str_radix(digits, 8).ok()?);
        bytes.extend(rest.as_bytes());
    }
    Some(bytes)
}

/// Whether macOS ignores `c` in a file name.
fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}'
    )
}

/// Normalises a path, so that two spellings are equal if a common file system takes them for the
/// same file. macOS ignores case and certain invisible characters, and Windows also ignores
/// trailing dots and spaces.
pub(super) fn fold(text: &str) -> String {
    let lower: String = text
        .chars()
        .filter(|&c| !is_invisible(c))
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .collect();
    let segments = lower.split(['/', '\\']).map(|segment| segment.trim_end_matches(['.', ' ']));
    segments.filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("/")
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match str::from_utf8(&self.0) {
            Ok("") => return f.write_char('.'),
            Ok(text) if !text.starts_with('"') && !text.contains(char::is_control) => {
                return f.write_str(text);
            }
            _ => {}
        }
        f.write_char('"')?;
        for &byte in &self.0 {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    }
}

/// A path that is absolute, climbs out of the repository or holds a NUL.
#[derive(Debug, Clone, thiserror::Error)]
#[error("`{0}` is not a path inside the repository")]
pub struct InvalidPath(String);

impl FromStr for RepoPath {
    type Err = InvalidPath;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::from_bytes(&Self::unquote(text))
    }
}

impl TryFrom<String> for RepoPath {
    type Error = InvalidPath;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> Self {
        path.to_string()
    }
}
