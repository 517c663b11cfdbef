//! The `find_consumers` tool.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use bon::Builder;
use qarail_consumers::{Caller, Endpoint, FieldRead, Kind, Search};
use qarail_context::{Call, Code, Effect, Tool, ToolError, page};
use qarail_contract::Spec;
use qarail_contract::evidence::{locate, operations_at, split_endpoint};
use qarail_exec::heavy;
use qarail_policy::Denial;
use qarail_policy::git::{Landmarks, ReadFile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::truncate_to_fit;
use super::walk::walk;
use crate::spec::load_confined;

const MAY_MISS: &str = "A URL that is put together across files would not be found.";
/// How many characters of a line are shown.
const MAX_EXCERPT: usize = 200;

/// Find the code that calls an endpoint, likeliest first: URLs however they are interpolated or
/// concatenated, and generated clients by operationId. Heuristic: no hit does not prove no caller.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct FindConsumers {
    /// `GET /orders/{id}`, or just the path.
    pub endpoint: String,
    /// A folder to search. Default: the repository.
    pub root: Option<String>,
    /// Also list the lines near each caller that read this field.
    pub field: Option<String>,
    /// Where operationIds come from. Default: the repository's spec.
    pub spec: Option<String>,
    /// Callers to skip, to go on from `next_offset`.
    pub offset: Option<usize>,
}

/// The result of [`FindConsumers`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Consumers {
    /// The callers, likeliest first.
    pub consumers: Vec<InFile<Caller>>,
    /// The lines that read `field`, in the files of those callers.
    pub field_reads: Vec<InFile<FieldRead>>,
    /// How many callers there are, listed or not.
    pub total: usize,
    /// Whether a list was cut.
    pub truncated: bool,
    /// The `offset` of the callers that follow.
    pub next_offset: Option<usize>,
    /// The folder that was searched.
    pub searched: String,
    /// The path, and the words that a line had to hold to be looked at.
    pub terms: Vec<String>,
    /// What could not be read, and whether the spec lacks the endpoint.
    pub warnings: Vec<String>,
}

/// Something that was found in a file.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct InFile<T> {
    /// The file, relative to the repository.
    pub file: String,
    /// What was found.
    #[serde(flatten)]
    pub found: T,
}

impl Tool for FindConsumers {
    const NAME: &str = "find_consumers";
    const EFFECT: Effect = Effect::Reads;
    const OWN_THREAD: bool = true;
    const MORE: &str = "search a smaller `root`";
    const UNTRUSTED: &[&str] = &["consumers", "field_reads"];
    type Output = Consumers;

    fn notices(found: &Consumers) -> Vec<String> {
        if found.total == 0 { vec![MAY_MISS.to_owned()] } else { Vec::new() }
    }

    async fn run(self, call: &Call) -> Result<Consumers, ToolError> {
        let root = call.context().root();
        let layout = &call.config().target.layout;
        let (method, path) = split_endpoint(&self.endpoint)?;
        let folder = folder_in(root, self.root.as_deref().unwrap_or_default())?;
        require_readable(call, &folder).await?;
        let mut endpoint = Endpoint::new(path.split('?').next().unwrap_or(path));
        endpoint.method = method;

        let mut warnings = Vec::new();
        match load_confined(call, self.spec.as_deref().unwrap_or(layout.spec())).await {
            Ok(spec) => {
                // An unknown endpoint may have been removed or mistyped, so it is only a warning.
                if operations_at(&spec, &endpoint.path).is_empty()
                    && let Err(unknown) = locate(&spec, &endpoint.path, endpoint.method.as_deref())
                {
                    warnings.push(unknown.to_string());
                }
                describe(&mut endpoint, &spec);
            }
            Err(error) if self.spec.is_some() => return Err(error),
            Err(error) => warnings.push(format!("generated clients were not looked for: {error}")),
        }
        let field = self.field.as_deref().map(str::trim).filter(|field| !field.is_empty());
        let search = Search::new(&endpoint, field)?;

        let walked = {
            let folder = folder.clone();
            let exclude = layout.exclude.clone();
            let search = search.clone();
            heavy(move |stop| walk(&folder, exclude, &search, stop)).await?
        };
        warnings.extend(not_searched(walked.failures));

        let mut consumers = Vec::new();
        let mut field_reads = Vec::new();
        for (path, mut found) in walked.files {
            let calls = found.callers.iter_mut().map(|caller| &mut caller.text);
            for text in calls.chain(found.field_reads.iter_mut().map(|read| &mut read.text)) {
                *text = call.masked_head(text, MAX_EXCERPT);
            }
            let file = path.strip_prefix(root).unwrap_or(&path).display().to_string();
            consumers.extend(InFile::each(&file, found.callers));
            field_reads.extend(InFile::each(&file, found.field_reads));
        }
        consumers.sort_by(|a, b| {
            (search.rank(&a.found), &a.file).cmp(&(search.rank(&b.found), &b.file))
        });
        let total = consumers.len();
        let offset = self.offset.unwrap_or(0);
        consumers.drain(..offset.min(total));
        let has_more = truncate_to_fit(&mut consumers, 24_000);
        let next_offset = if has_more { Some(offset + consumers.len()) } else { None };
        field_reads.retain(|read| consumers.iter().any(|caller| caller.file == read.file));
        field_reads.sort_by(|a, b| a.file.cmp(&b.file));
        let has_more_reads = truncate_to_fit(&mut field_reads, 8_000);
        Ok(Consumers {
            truncated: has_more || has_more_reads,
            consumers,
            field_reads,
            total,
            next_offset,
            searched: folder.display().to_string(),
            terms: [&endpoint.path].into_iter().chain(search.terms()).cloned().collect(),
            warnings,
        })
    }
}

impl<T> InFile<T> {
    fn each(file: &str, found: Vec<T>) -> impl Iterator<Item = Self> {
        found.into_iter().map(|found| Self { file: file.to_owned(), found })
    }
}

/// A warning for each of the first few `failures`, and one that counts the rest.
fn not_searched(mut failures: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 5;
    // The walk's threads report in no fixed order.
    failures.sort();
    let mut warnings = Vec::new();
    for failure in failures.iter().take(SHOWN) {
        warnings.push(format!("not searched: {failure}"));
    }
    if failures.len() > SHOWN {
        warnings.push(format!("not searched: {} more", failures.len() - SHOWN));
    }
    warnings
}

/// Adds what `spec` knows about `endpoint`, which may well have been removed from it.
fn describe(endpoint: &mut Endpoint, spec: &Spec) {
    let mut operations = operations_at(spec, &endpoint.path);
    // `/orders/7` means `/orders/{id}`, but an `/orders/export` that is gone does not.
    let is_value = |segment: &&str| {
        segment.contains('{') || segment.starts_with(|c| matches!(c, ':' | '0'..='9'))
    };
    let values = endpoint.path.split('/').filter(is_value).count();
    operations.retain(|operation| operation.placeholders().count() <= values);
    let is_meant = |method: &String| endpoint.method.as_ref().is_none_or(|asked| asked == method);
    let meant = operations.iter().filter(|operation| is_meant(&operation.method));
    endpoint.operation_ids = meant.filter_map(|operation| operation.id.clone()).collect();
    if let Some(operation) = operations.first() {
        endpoint.prefixes.clone_from(&operation.prefixes);
        endpoint.path.clone_from(&operation.path);
    }
    endpoint.other_paths =
        spec.operations().iter().map(|operation| operation.path.clone()).collect();
    endpoint.other_paths.dedup();
}

/// The real path of `folder`, which has to be inside `root`.
fn folder_in(root: &Path, folder: &str) -> Result<PathBuf, ToolError> {
    let path = root.join(folder);
    let shown = folder.escape_debug();
    let climbs = path.components().any(|part| part == Component::ParentDir);
    match path.canonicalize() {
        Ok(real) if real.starts_with(root) => Ok(real),
        Err(cause) if path.starts_with(root) && !climbs => {
            let message = format!("cannot search `{shown}`: {cause}");
            Err(ToolError::new(Code::NotFound, message, "give a folder of the repository"))
        }
        _ => {
            let reason = format!("`{shown}` is outside the repository");
            Err(Denial::new("inside_root", reason, "give a folder inside it").into())
        }
    }
}

/// A walk skips hidden and ignored folders, but not the one that it starts in.
async fn require_readable(call: &Call, folder: &Path) -> Result<(), ToolError> {
    let root = call.context().root();
    qarail_prover::marks::require_visible_checkout(call.context()).await?;
    let Some(Ok(path)) = folder.strip_prefix(root).ok().and_then(Path::to_str).map(str::parse)
    else {
        return Ok(());
    };
    let landmarks = Landmarks::default();
    let mut read = ReadFile::new(&landmarks, path);
    if folder != root && qarail_repo::is_ignored(root, folder).await? {
        read = read.of_ignored_file(&call.config().vcs.read_ignored);
    }
    Ok(call.permit(read).map(drop)?)
}

impl fmt::Display for Consumers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { total, searched, .. } = self;
        write!(f, "Possible callers in {searched}: {total}.")?;
        if *total == 0 {
            write!(f, " {MAY_MISS}")?;
        }
        for InFile { file, found } in &self.consumers {
            let Caller { line, text, confidence, .. } = found;
            let note = if found.kind == Kind::Route { ", the server's route" } else { "" };
            write!(f, "\n{file}:{line} ({confidence}{note})  {text}")?;
        }
        if !self.field_reads.is_empty() {
            write!(f, "\nThe field is read at:")?;
        }
        for InFile { file, found } in &self.field_reads {
            write!(f, "\n{file}:{}  {}", found.line, found.text)?;
        }
        for warning in &self.warnings {
            write!(f, "\nWarning: {warning}")?;
        }
        match self.next_offset {
            None if self.truncated => write!(f, "\n[Cut. For all reads, search a smaller `root`.]"),
            next => page::write_more(f, next),
        }
    }
}
