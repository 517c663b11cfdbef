//! Where a tool may read a description from.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use qarail_context::{Call, ToolError};
use qarail_policy::Denial;
use qarail_policy::git::{CommitId, Landmarks, ReadFile, RepoPath, Reserved};
use url::Url;

use super::error::LoadError;

pub(super) struct Bounds<'a> {
    call: &'a Call,
    landmarks: Landmarks,
}

impl<'a> Bounds<'a> {
    pub(super) fn of(call: &'a Call) -> Self {
        let root = call.context().root();
        let state = call.context().state_dir();
        let state = state.canonicalize().unwrap_or_else(|_| state.into());
        let mut landmarks = Landmarks::default();
        if let Some(state) = inside(root, &state) {
            landmarks.reserved.push((state, Reserved::State));
        }
        Self { call, landmarks }
    }

    /// The real path of the file `name`, if policy allows both that path and the name given.
    pub(super) async fn file(&self, name: &str) -> Result<PathBuf, ToolError> {
        let path = self.call.context().root().join(name);
        // A missing file is judged by its nearest existing folder, so that the error does not
        // reveal what exists outside the project.
        let real = path.ancestors().find_map(|part| part.canonicalize().ok()).unwrap_or_default();
        self.permit(name, &real)?;
        if Path::new(name).is_relative() {
            self.permit(name, &path)?;
        }
        let unreadable = |cause| LoadError::File(name.into(), cause);
        // Reading a pipe could block for ever.
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(unreadable(io::Error::other("it is not a file")).into());
        }
        let root = self.call.context().root();
        let config = self.call.config();
        let published = root.join(config.target.layout.spec());
        let is_named = path == published || may_be_part_of(&published, &real, root);
        if !is_named && qarail_repo::is_ignored(root, &real).await? {
            let read = ReadFile::new(&self.landmarks, self.permit(name, &real)?);
            self.call.permit(read.of_ignored_file(&config.vcs.read_ignored)).map(drop)?;
        }
        Ok(real)
    }

    /// The path from the root of the file `name`, if it may be read from `commit`.
    pub(super) async fn committed_file(
        &self,
        commit: &CommitId,
        name: &str,
    ) -> Result<String, ToolError> {
        qarail_prover::marks::require_visible(self.call.context(), commit).await?;
        let path = self.permit(name, &self.call.context().root().join(name))?;
        Ok(String::from_utf8_lossy(path.as_bytes()).into())
    }

    fn permit(&self, name: &str, path: &Path) -> Result<RepoPath, Denial> {
        let path = inside(self.call.context().root(), path).ok_or_else(|| {
            let remedy = "name a file inside the project, or have the operator run `qarail diff`";
            Denial::new("inside_root", format!("`{name}` is outside the project"), remedy)
        })?;
        Ok(self.call.permit(ReadFile::new(&self.landmarks, path))?.redeem().path)
    }

    pub(super) async fn url(&self, url: &Url) -> Result<(), Denial> {
        let mut allowed = self.call.config().contract.allowed_urls.iter();
        if allowed.any(|allowed| is_under(url, allowed.as_url()))
            || self
                .call
                .target_url()
                .await
                .is_ok_and(|target| target.as_url().origin() == url.origin())
        {
            return Ok(());
        }
        // The user name, password and query are left out, since they may hold a credential.
        let address = format!(
            "{}://{}{}",
            url.scheme(),
            url.authority().rsplit('@').next().unwrap_or_default(),
            url.path()
        );
        let reason =
            format!("`{address}` is neither on the target nor under `contract.allowed_urls`");
        Err(Denial::new(
            "allowed_urls",
            reason,
            "ask the operator to add it to `contract.allowed_urls`",
        ))
    }
}

/// Whether the description `published` may refer to `file`. A generated one is ignored with all its parts.
fn may_be_part_of(published: &Path, file: &Path, root: &Path) -> bool {
    let ending = file.extension().unwrap_or_default().to_ascii_lowercase();
    let is_in_its_folder =
        published.parent().is_some_and(|folder| folder != root && file.starts_with(folder));
    is_in_its_folder && matches!(ending.to_str(), Some("json" | "yaml" | "yml"))
}

fn inside(root: &Path, path: &Path) -> Option<RepoPath> {
    RepoPath::from_bytes(path.strip_prefix(root).ok()?.as_os_str().as_bytes()).ok()
}

/// Whether `url` is `base` or below it, by whole segments.
fn is_under(url: &Url, base: &Url) -> bool {
    let folder = base.path().trim_end_matches('/');
    if url.origin() != base.origin() {
        return false;
    }
    let Some(rest) = url.path().strip_prefix(folder) else {
        return false;
    };
    // Some servers decode these to `/` or `..`, which could lead out of the folder.
    let rest = rest.to_ascii_lowercase();
    let may_climb = ["%2f", "%5c", "%2e", "..;"].iter().any(|escape| rest.contains(escape));
    (rest.is_empty() || rest.starts_with('/')) && (folder.is_empty() || !may_climb)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowed_url_covers_whole_segments_of_one_origin() {
        let base = "https://docs.test/api/".parse().unwrap();
        let is_allowed = |url: &str| is_under(&url.parse().unwrap(), &base);
        assert!(is_allowed("https://DOCS.test:443/api/v1.json"));
        for url in [
            "http://docs.test/api/v1.json",
            "https://docs.test.other.test/api/v1.json",
            "https://docs.test@other.test/api/v1.json",
            "https://docs.test/api-private/v1.json",
            "https://docs.test/api/../v1.json",
            "https://docs.test/api/..%2Fv1.json",
        ] {
            assert!(!is_allowed(url), "{url}");
        }
    }
}
