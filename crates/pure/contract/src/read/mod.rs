//! From the bytes of files to a [`Spec`].

mod composition;
mod content;
mod discriminator;
mod extras;
mod identifiers;
mod keywords;
mod operation;
mod parameter;
mod reference;
mod schema;
mod security;

use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexMap;
use qarail_fault::StopFlag;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::{Document, Node, NodeId};
use crate::error::{Location, Problem, SpecError};
use crate::limits::{MAX_BYTES, MAX_FILE_CHAIN, MAX_FILES};
use crate::model::digest::Digests;
use crate::model::extras::leading_to_extras;
use crate::model::schema::Schema;
use crate::model::{SchemaId, Spec};

/// The files of one description, gathered by a caller who does the reading.
///
/// ```
/// use qarail_contract::{Progress, Sources};
///
/// let mut sources = Sources::new("api/openapi.yaml", b"
/// openapi: 3.1.0
/// paths: {/pets: {$ref: pets.yaml}}")?;
/// let spec = loop {
///     match sources.read()? {
///         Progress::Done(spec) => break spec,
///         Progress::Needs(files) => {
///             assert_eq!(files[0].name, "api/pets.yaml");
///             sources.add(&files[0].name, b"get: {responses: {204: {}}}")?;
///         }
///     }
/// };
/// assert_eq!(spec.operations()[0].path, "/pets");
/// # Ok::<(), qarail_contract::SpecError>(())
/// ```
#[derive(Debug)]
pub struct Sources {
    /// The root comes first.
    documents: IndexMap<String, Document>,
    bytes: usize,
    is_lenient: bool,
    unreadable: FxHashSet<String>,
    /// How often reading has stopped for more files.
    rounds: AtomicUsize,
}

/// What came of an attempt to read a description.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time, and callers match on it")]
pub enum Progress {
    /// Every file that the description refers to was there, and it has been read.
    Done(Spec),
    /// The description refers to these files, which must be added first.
    Needs(Vec<Wanted>),
}

/// A file that a reference leads to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Wanted {
    /// A URL, or a path from where the root's name starts, with `/` between its parts.
    pub name: String,
    /// The first reference to it.
    pub wanted_at: Location,
}

impl Sources {
    /// Starts from the root file. `name` is its path or URL, which references are relative to.
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self, SpecError> {
        Self::new_until(name, bytes, &StopFlag::default())
    }

    /// Like [`new`](Self::new), but fails with [`Problem::Stopped`] soon after `stop` is raised.
    pub fn new_until(name: &str, bytes: &[u8], stop: &StopFlag) -> Result<Self, SpecError> {
        let mut sources = Self {
            documents: IndexMap::new(),
            bytes: 0,
            is_lenient: false,
            unreadable: FxHashSet::default(),
            rounds: AtomicUsize::new(0),
        };
        sources.add_until(name, bytes, stop)?;
        Ok(sources)
    }

    /// Makes a reference that leads nowhere a warning, and reads what is there. Such a description
    /// must not be compared, since a part of it is missing.
    #[must_use]
    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    /// Adds a file under the name by which it was [`Wanted`].
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), SpecError> {
        self.add_until(name, bytes, &StopFlag::default())
    }

    /// Like [`add`](Self::add), but fails with [`Problem::Stopped`] soon after `stop` is raised.
    pub fn add_until(
        &mut self,
        name: &str,
        bytes: &[u8],
        stop: &StopFlag,
    ) -> Result<(), SpecError> {
        self.bytes += bytes.len();
        if self.bytes > MAX_BYTES {
            return Err(Problem::Limit { limit: MAX_BYTES >> 20, what: "MiB" }.at(name, 1));
        }
        if self.documents.len() == MAX_FILES {
            return Err(Problem::Limit { limit: MAX_FILES, what: "files" }.at(name, 1));
        }
        let key = reference::join("", name);
        let file = self.documents.get_index_of(&key).unwrap_or(self.documents.len());
        self.documents.insert(key, Document::parse(name, file as u32, bytes, stop)?);
        Ok(())
    }

    /// Says that a [`Wanted`] file cannot be had, so that references to it lead nowhere.
    pub fn give_up(&mut self, name: &str) {
        self.unreadable.insert(name.to_owned());
    }

    /// Reads the description, or says which files it still needs.
    pub fn read(&self) -> Result<Progress, SpecError> {
        self.read_until(&StopFlag::default())
    }

    /// Like [`read`](Self::read), but fails with [`Problem::Stopped`] soon after `stop` is raised.
    pub fn read_until(&self, stop: &StopFlag) -> Result<Progress, SpecError> {
        let mut reader = Reader::new(self, stop)?;
        let (operations, webhooks) = reader.operations()?;
        reader.finish_schemas()?;
        if let Some((name, _)) = reader.wanted.first() {
            if self.rounds.fetch_add(1, Ordering::Relaxed) >= MAX_FILE_CHAIN {
                let what = "files that each lead to the next";
                return Err(Problem::Limit { limit: MAX_FILE_CHAIN, what }.at(name, 1));
            }
            let wanted = reader.wanted.into_iter();
            let files = wanted.map(|(name, wanted_at)| Wanted { name, wanted_at });
            return Ok(Progress::Needs(files.collect()));
        }
        reader.resolve_composition()?;
        let files: Vec<_> = self.documents.values().map(|document| document.name.clone()).collect();
        Ok(Progress::Done(Spec {
            name: files[0].clone(),
            files,
            operations,
            webhooks,
            digests: Digests::of(&reader.schemas),
            leads_to_extras: leading_to_extras(&reader.schemas),
            unread: reader.unread_of_root(),
            warnings: reader.warnings(),
            schemas: reader.schemas,
        }))
    }
}

impl Spec {
    /// Reads a description that is all in one file. A reference to another file is an error.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, SpecError> {
        match Sources::new(name, bytes)?.read()? {
            Progress::Done(spec) => Ok(spec),
            Progress::Needs(mut files) => {
                let Wanted { name, wanted_at } = files.swap_remove(0);
                Err(SpecError { location: wanted_at, problem: Problem::Dangling(name) })
            }
        }
    }
}

/// Fails where a reference leads nowhere, which the typed model does not rule out.
impl TryFrom<&openapiv3::OpenAPI> for Spec {
    type Error = SpecError;

    fn try_from(api: &openapiv3::OpenAPI) -> Result<Self, SpecError> {
        const NAME: &str = "openapi.json";
        let json = serde_json::to_vec_pretty(api).map_err(|error| {
            Problem::Syntax { format: "JSON", cause: error.to_string() }.at(NAME, 1)
        })?;
        Self::parse(NAME, &json)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Version {
    Swagger,
    OpenApi30,
    /// 3.1 and later, whose schemas are JSON Schema 2020-12.
    OpenApi31,
}

impl Version {
    fn of(root: Node<'_>) -> Result<Self, SpecError> {
        let node = root.get("openapi").or_else(|| root.get("swagger")).ok_or_else(|| {
            root.error(Problem::NotOpenApi("it has no `openapi` or `swagger` version"))
        })?;
        let text = node.to_text().unwrap_or_default();
        let mut parts = text.trim().split('.');
        match (parts.next(), parts.next().unwrap_or("0")) {
            (Some("2"), "0") => Ok(Self::Swagger),
            (Some("3"), "0") => Ok(Self::OpenApi30),
            (Some("3"), "1" | "2") => Ok(Self::OpenApi31),
            _ => Err(node.error(Problem::Version(text))),
        }
    }
}

/// The state of one attempt to read. Its methods are spread over this module by subject.
struct Reader<'a> {
    sources: &'a Sources,
    stop: &'a StopFlag,
    root: Node<'a>,
    version: Version,
    references: reference::Index<'a>,
    wanted: IndexMap<String, Location>,
    schemas: Vec<Schema>,
    schema_ids: FxHashMap<NodeId, SchemaId>,
    /// Schemas that have an id but are not read yet. They wait here because reading them
    /// recursively could overflow the stack.
    waiting: Vec<(SchemaId, Node<'a>)>,
    /// Found when the first discriminator needs them.
    subtypes: Option<discriminator::Subtypes<'a>>,
    operation_count: usize,
    /// Keyed by the text of the warning.
    warnings: IndexMap<String, Occurrences>,
    /// With their repeats.
    warning_count: usize,
}

struct Occurrences {
    first: Location,
    count: usize,
}

impl<'a> Reader<'a> {
    fn new(sources: &'a Sources, stop: &'a StopFlag) -> Result<Self, SpecError> {
        let root = sources.documents[0].root();
        let mut reader = Self {
            sources,
            stop,
            root,
            version: Version::of(root)?,
            references: reference::Index::default(),
            wanted: IndexMap::new(),
            schemas: schema::constants(root.origin()),
            schema_ids: FxHashMap::default(),
            waiting: Vec::new(),
            subtypes: None,
            operation_count: 0,
            warnings: IndexMap::new(),
            warning_count: 0,
        };
        for document in sources.documents.values() {
            for (key, line) in &document.repeated_keys {
                let location = Location { file: document.name.clone(), line: *line };
                let message = format!("the key `{key}` is repeated; the last one counts");
                reader.warn_at(location, message);
            }
        }
        Ok(reader)
    }

    /// Fails at `node` if the reading has been asked to stop.
    fn go_on(&self, node: Node<'_>) -> Result<(), SpecError> {
        if self.stop.is_raised() { Err(node.error(Problem::Stopped)) } else { Ok(()) }
    }

    fn warn(&mut self, node: Node<'_>, message: impl Into<String>) {
        self.warn_at(locate(node), message.into());
    }

    fn warn_at(&mut self, location: Location, message: String) {
        let seen =
            self.warnings.entry(message).or_insert(Occurrences { first: location, count: 0 });
        seen.count += 1;
        self.warning_count += 1;
    }

    fn warnings(&self) -> Vec<String> {
        const SHOWN: usize = 20;
        let mut warnings = Vec::new();
        for (message, Occurrences { first, count }) in self.warnings.iter().take(SHOWN) {
            warnings.push(match count {
                1 => format!("{first}: {message}"),
                _ => format!("{first}: {message} (and {} more like it)", count - 1),
            });
        }
        if self.warnings.len() > SHOWN {
            let more = self.warnings.len() - SHOWN;
            warnings.push(format!("{}: {more} more warnings", self.root.document.name));
        }
        warnings
    }
}

fn locate(node: Node<'_>) -> Location {
    Location { file: node.document.name.clone(), line: node.origin().line }
}
