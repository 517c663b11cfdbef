//! Loading an OpenAPI description from a path, a URL or a git revision, with the files it refers to.

mod bounds;
mod error;
mod revision;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use http::header::{ACCEPT, LOCATION};
use qarail_context::{Call, ToolError};
use qarail_contract::{MAX_BYTES, Progress, Sources, Spec, SpecError};
use qarail_exec::{HttpClient, Limits, heavy};
use url::{Origin, Url};

use self::bounds::Bounds;
use self::error::LoadError;
use self::revision::Revision;

const MAX_REDIRECTS: usize = 5;
/// For one document, with its redirects.
const FETCH_TIMEOUT: Duration = Duration::from_secs(30);
const FETCH_LIMITS: Limits = Limits::new(FETCH_TIMEOUT, MAX_BYTES + 1);

/// Loads the description at `address` for a tool: from inside the root, from the target, or from
/// `contract.allowed_urls`. Anything else is denied before it is touched.
pub async fn load_confined(call: &Call, address: &str) -> Result<Spec, ToolError> {
    Loader::confined(call).load(address).await
}

/// Loads what can be read of the description at `address`, with a warning for each broken reference.
/// The operator may name any address.
pub(crate) async fn load_in_part(call: &Call, address: &str) -> Result<Spec, ToolError> {
    Loader::lenient(call).load(address).await
}

/// The same for a description that the application at `url` has sent as `bytes`. What it refers to
/// is fetched only from there.
pub(crate) async fn read_in_part(
    call: &Call,
    url: &Url,
    bytes: Vec<u8>,
) -> Result<Spec, ToolError> {
    let loader = Loader { only_origin: Some(url.origin()), ..Loader::lenient(call) };
    loader.read_from(url.as_str(), url.to_string(), bytes, None).await
}

/// The address at which the running application publishes its description.
pub(crate) async fn live_address(call: &Call) -> Result<String, ToolError> {
    match call.config().target.environment.live_spec() {
        url if is_url(url) => Ok(url.into()),
        path => Ok(format!("{}/{}", call.target_url().await?, path.trim_start_matches('/'))),
    }
}

/// Loads a description from any path, URL or `REV:PATH`, starting from the working directory.
///
/// No policy applies, so this is for an operator's own input and never for an agent's.
pub async fn load_unconfined(http: &HttpClient, address: &str) -> Result<Spec, ToolError> {
    Loader::unconfined(http).load(address).await
}

struct Loader<'a> {
    folder: &'a Path,
    http: &'a HttpClient,
    bounds: Option<Bounds<'a>>,
    only_origin: Option<Origin>,
    /// Whether a reference that cannot be followed is skipped.
    is_lenient: bool,
}

impl<'a> Loader<'a> {
    fn unconfined(http: &'a HttpClient) -> Self {
        Self { folder: Path::new(""), http, bounds: None, only_origin: None, is_lenient: false }
    }

    fn confined(call: &'a Call) -> Self {
        let context = call.context();
        Self {
            folder: context.root(),
            bounds: Some(Bounds::of(call)),
            ..Self::unconfined(context.http())
        }
    }

    fn lenient(call: &'a Call) -> Self {
        let loader = if call.agent().is_operator() {
            Self::unconfined(call.context().http())
        } else {
            Self::confined(call)
        };
        Self { is_lenient: true, ..loader }
    }

    async fn load(&self, address: &str) -> Result<Spec, ToolError> {
        let (revision, name) = match address.split_once(':') {
            Some((revision, path)) if !is_url(address) && !self.folder.join(address).exists() => {
                // An agent's paths start at the root. The operator's mean what they mean to git.
                let is_from_folder =
                    self.bounds.is_some() || path.starts_with("./") || path.starts_with("../");
                (Some(Revision::find(self.folder, revision, is_from_folder).await?), path)
            }
            _ => (None, address),
        };
        let (name, bytes) = self.read(name, revision.as_ref()).await?;
        self.read_from(address, name, bytes, revision).await
    }

    /// Reads the description whose root file is called `name` and holds `bytes`.
    async fn read_from(
        &self,
        address: &str,
        name: String,
        bytes: Vec<u8>,
        revision: Option<Revision>,
    ) -> Result<Spec, ToolError> {
        let invalid = |error: SpecError| match &revision {
            Some(revision) => ToolError::from(LoadError::InRevision(revision.name.clone(), error)),
            None => error.into(),
        };

        let mut sources =
            heavy(move |stop| Sources::new_until(&name, &bytes, stop)).await.map_err(invalid)?;
        if self.is_lenient {
            sources = sources.lenient();
        }
        loop {
            let progress;
            (progress, sources) = heavy(move |stop| (sources.read_until(stop), sources)).await;
            let wanted = match progress.map_err(invalid)? {
                Progress::Done(spec) => return Ok(spec.renamed(address)),
                Progress::Needs(wanted) => wanted,
            };
            for file in wanted {
                // A malformed address stays as it was written, and may then look like a path.
                let read = if is_url(&file.wanted_at.file) {
                    self.fetch(&file.name).await
                } else {
                    self.read(&file.name, revision.as_ref()).await
                };
                let bytes = match read {
                    Ok((_, bytes)) => bytes,
                    Err(_) if self.is_lenient => {
                        sources.give_up(&file.name);
                        continue;
                    }
                    Err(cause) => return Err(LoadError::Referred(file.wanted_at, cause).into()),
                };
                let name = file.name.clone();
                let added;
                (added, sources) =
                    heavy(move |stop| (sources.add_until(&file.name, &bytes, stop), sources)).await;
                match added {
                    Err(_) if self.is_lenient => sources.give_up(&name),
                    added => added.map_err(invalid)?,
                }
            }
        }
    }

    /// The bytes of a file, and the name that its references start from, which a redirect changes.
    async fn read(
        &self,
        name: &str,
        revision: Option<&Revision>,
    ) -> Result<(String, Vec<u8>), ToolError> {
        if is_url(name) {
            return self.fetch(name).await;
        }
        let bytes = match (revision, &self.bounds) {
            (Some(revision), Some(bounds)) => {
                revision.read(&bounds.committed_file(revision.commit(), name).await?).await?
            }
            (Some(revision), None) => revision.read(name).await?,
            (None, bounds) => {
                let path = match bounds {
                    Some(bounds) => bounds.file(name).await?,
                    None => name.into(),
                };
                let read = heavy(move |_| read_file(&path)).await;
                read.map_err(|cause| LoadError::File(name.into(), cause))?
            }
        };
        Ok((name.into(), bytes))
    }

    async fn fetch(&self, address: &str) -> Result<(String, Vec<u8>), ToolError> {
        let fetched = tokio::time::timeout(FETCH_TIMEOUT, self.follow(address)).await;
        fetched.map_err(|_| LoadError::Slow)?
    }

    async fn follow(&self, address: &str) -> Result<(String, Vec<u8>), ToolError> {
        let mut url = Url::parse(address).map_err(LoadError::BadUrl)?;
        for _ in 0..=MAX_REDIRECTS {
            if let Some(bounds) = &self.bounds {
                bounds.url(&url).await?;
            }
            if self.only_origin.as_ref().is_some_and(|origin| *origin != url.origin()) {
                return Err(LoadError::OffTarget.into());
            }
            if !matches!(url.scheme(), "http" | "https") || url.authority().contains('@') {
                return Err(LoadError::NotWeb.into());
            }
            url.set_fragment(None);
            let request = http::Request::get(url.as_str())
                .header(ACCEPT, "application/json, application/yaml, */*;q=0.5")
                .body(Vec::new())
                .map_err(|_| LoadError::NotWeb)?;
            let response = self.http.send(request, FETCH_LIMITS).await?;
            let status = response.status();
            match response.headers().get(LOCATION).and_then(|location| location.to_str().ok()) {
                Some(next) if status.is_redirection() => {
                    url = url.join(next).map_err(LoadError::BadUrl)?
                }
                _ if status.is_success() => return Ok((url.into(), response.into_body().bytes)),
                _ => return Err(LoadError::Status(url.into(), status).into()),
            }
        }
        Err(LoadError::Redirects(address.into()).into())
    }
}

fn is_url(address: &str) -> bool {
    address.contains("://")
}

/// Reads a file, or a pipe, to at most one byte past the limit, for the engine to refuse.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_BYTES as u64 {
        let cause = format!("it is over the limit of {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
