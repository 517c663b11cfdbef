//! What kind of files a change touches, which decides whether a gate asks for a red.

use qarail_repo::scratch::Kind;

use crate::version::{Version, text_of};
use crate::workspace::Workspace;
use crate::{ProofRequest, Result};

const MARKUP: [&str; 5] = ["adoc", "asciidoc", "markdown", "md", "rst"];

/// With no extension, or as `.txt`, a file of one of these names is for people.
const NOTICES: [&str; 9] = [
    "authors",
    "changelog",
    "changes",
    "contributing",
    "copying",
    "licence",
    "license",
    "notice",
    "readme",
];

/// These are documents only in a folder of documents. Elsewhere the program may ship them.
const ILLUSTRATIONS: [&str; 7] = ["gif", "jpeg", "jpg", "pdf", "png", "svg", "webp"];
const DOCUMENT_FOLDERS: [&str; 3] = ["doc", "docs", "documentation"];

/// What a change touches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The two versions are the same.
    Nothing,
    /// Only files that are written for people.
    Documents,
    /// Anything else.
    Code,
}

impl Scope {
    /// The scope of the change that `request` names. It goes by the files' names alone, so nothing
    /// that a change says can widen what counts as a document.
    pub async fn of(request: &ProofRequest) -> Result<Self> {
        let workspace = Workspace::open(&request.requester, &request.revisions).await?;
        let versions = &workspace.versions;
        if versions.base.checks != versions.head.checks {
            return Ok(Self::Code);
        }
        if versions.changed.is_empty() {
            return Ok(Self::Nothing);
        }
        for path in &versions.changed {
            let is_plain = |version: &Version| {
                version.files.get(path).is_none_or(|entry| entry.kind == Kind::File)
            };
            if !(is_document(&text_of(path))
                && is_plain(&versions.base)
                && is_plain(&versions.head))
            {
                return Ok(Self::Code);
            }
        }
        Ok(Self::Documents)
    }
}

fn is_document(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    // `LICENSE-MIT` is a document, and `license-keys.txt` is not.
    let names_a_licence =
        ["LICENSE-", "LICENCE-", "COPYING-"].iter().any(|it| name.starts_with(it));
    let folder = folder.to_lowercase();
    let name = name.to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    if MARKUP.contains(&extension) {
        return true;
    }
    if matches!(extension, "" | "txt") {
        return names_a_licence || NOTICES.contains(&stem);
    }
    // Further down, such a page is likely to be a route of the application.
    if extension == "mdx" {
        return folder.split('/').next().is_some_and(|top| DOCUMENT_FOLDERS.contains(&top));
    }
    ILLUSTRATIONS.contains(&extension)
        && folder.split('/').any(|folder| DOCUMENT_FOLDERS.contains(&folder))
}
