//! Detecting a project's settings from its files and its remote, without running any program.

use std::collections::BTreeSet;
use std::path::Path;

use qarail_config::{Config, Environment, Mode};
use qarail_context::Context;
use qarail_fault::quoted_list;
use qarail_host_client::recognise;
use qarail_hosts::{CodeHost, Site};
use qarail_repo::{Repo, Settings};

use super::application::{Command, Project};
use super::files::{self, File, MAX_FILES, is_among, read_text};
use super::layout::{Layout, TESTS};
use crate::spec::{Inspect, Login};

/// How much of a file is searched for the key that makes it an OpenAPI document. Sorted keys put
/// that one far down, so a file with a promising path is searched further.
const HEAD_BYTES: usize = 4 << 10;
const PROMISING_BYTES: usize = 4 << 20;
const MAX_SPECS_TRIED: usize = 5;

#[derive(Default)]
pub(super) struct Detected {
    pub(super) name: Option<String>,
    pub(super) layout: Layout,
    pub(super) spec: Option<String>,
    pub(super) login: Option<Login>,
    pub(super) compose: Compose,
    /// The commands that may start the application as a process.
    pub(super) starts: Vec<Command>,
    /// The commands that may migrate its database.
    pub(super) migrations: Vec<Command>,
    pub(super) seed: Option<String>,
    pub(super) remote: Option<Remote>,
    /// Whether there are tickets for `qarail import`.
    pub(super) has_old_tickets: bool,
    /// What the user should know, that the configuration does not show.
    notes: Vec<String>,
}

#[derive(Default)]
pub(super) enum Compose {
    #[default]
    None,
    /// Compose finds the file, and its override, by itself.
    Default,
    Named(Vec<String>),
}

pub(super) struct Remote {
    pub(super) name: String,
    /// The vendor of its server, where that is known.
    pub(super) host: Option<&'static CodeHost>,
    /// Its repository there.
    pub(super) repository: Option<String>,
}

impl Detected {
    pub(super) async fn in_project(context: &Context) -> Self {
        let root = context.root();
        let mut files = files::list(root);
        let mut detected = Self { layout: Layout::of(&files), ..Self::default() };
        if files.is_empty() {
            detected.note("there are no files here yet; run `qarail init` again once there are");
        }
        if files.len() == MAX_FILES {
            detected.notes.push(format!("only the first {MAX_FILES} files were looked at"));
        }
        files.retain(|file| file.under(TESTS).is_none());
        detected.name = root.file_name().and_then(|name| name.to_str()).map(Into::into);
        detected.compose = compose(root, &files);
        let project = Project::new(root, &files);
        detected.starts = project.starts(&detected.layout.frontend);
        detected.migrations = project.migrations();
        detected.note_several_applications();
        detected.notes.extend(project.unreadable_manifests());
        detected.seed = seed(&files).map(|file| file.path().to_owned());
        detected.find_spec(context, &files).await;
        detected.find_remote(context).await;
        let ignored = read_text(&root.join(".dockerignore"));
        let ignores_git =
            ignored.lines().any(|line| line.trim().trim_end_matches(['/', '*']).ends_with(".git"));
        if root.join("Dockerfile").exists() && !(ignores_git && ignored.contains(".qarail")) {
            detected.note("add `.git` and `.qarail*` to .dockerignore, or the image may hold tickets and worktrees");
        }
        detected.has_old_tickets = root.join(".qaas/tickets").is_dir();
        if root.join(".qaas").is_dir() {
            detected.note(
                "`qarail import` brings in `.qaas`; to use its settings, delete qarail.yaml first",
            );
        }
        detected
    }

    /// What the user should know, given the `config` that came of all this.
    pub(super) fn notes(&self, config: &Config) -> Vec<String> {
        let mut notes = self.notes.clone();
        let environment = &config.target.environment;
        if self.spec.is_none() && !environment.names_live_spec() {
            notes.push(
                "there is no OpenAPI document: if the app serves one, save it as `spec`".into(),
            );
        }
        if environment.mode(matches!(self.compose, Compose::Default)) == Mode::None {
            notes.push(match self.starts.first() {
                Some(start) => format!("there is no compose file, but {start} may start the app"),
                None => "there is no compose file for development: set `start`, or `api_url` to a running app".into(),
            });
        }
        notes
    }

    fn note_several_applications(&mut self) {
        const MAX_NAMED: usize = 5;
        let folders = self.starts.iter().map(|start| start.folder.as_str());
        let folders: BTreeSet<_> = folders.map(|it| if it.is_empty() { "." } else { it }).collect();
        if folders.len() > 1 && matches!(self.compose, Compose::None) {
            self.notes.push(format!(
                "{} folders hold an application, among them {}, and a configuration describes one: \
                 choose it with `target.environment.folder`",
                folders.len(),
                quoted_list(folders.iter().take(MAX_NAMED)),
            ));
        }
    }

    fn note(&mut self, note: &str) {
        self.notes.push(note.to_owned());
    }

    /// Takes the likeliest document that loads, or else one that is named like a spec.
    async fn find_spec(&mut self, context: &Context, files: &[File]) {
        let mut candidates: Vec<_> =
            files.iter().filter(|file| is_spec(context.root(), file)).collect();
        // JSON beside YAML is usually generated from it.
        candidates.sort_by_key(|file| {
            (!is_named_as_spec(file), file.depth(), file.stem("json").is_some())
        });
        let Some(likeliest) = candidates.first() else { return };
        if is_named_as_spec(likeliest) {
            self.spec = Some(likeliest.path().to_owned());
        }
        let mut untried = candidates.iter().map(|file| file.path());
        for path in untried.by_ref().take(MAX_SPECS_TRIED) {
            match context.unrecorded().call(Inspect(path.to_owned())).await {
                Ok(inspected) => {
                    self.spec = Some(path.to_owned());
                    self.login = inspected.login;
                    break;
                }
                Err(error) => self.note(&format!("`{path}` cannot be read: {error}")),
            }
        }
        if let Some(other) = untried.next() {
            match untried.count() {
                0 => self.note(&format!("`{other}` could also be the `spec`")),
                more => self.note(&format!("`{other}` and {more} more could also be the `spec`")),
            }
        }
    }

    async fn find_remote(&mut self, context: &Context) {
        let root = context.root();
        let mut settings = Settings::default();
        let remotes = match Repo::open(root, settings.clone()) {
            Ok(repo) => repo.remotes(),
            Err(error) => return self.note(&format!("the vcs tools will not work: {error}")),
        };
        let usual = remotes.iter().find(|name| **name == settings.remote);
        let Some(name) = usual.or(remotes.first()) else {
            return self.note("git has no remote, so branches cannot be pushed");
        };
        settings.remote.clone_from(name);
        let urls = Repo::open(root, settings).map(|repo| repo.remote_urls()).unwrap_or_default();
        let mut remote = Remote { name: name.clone(), host: None, repository: None };
        if let Some(address) = qarail_hosts::Remote::first_of(&urls)
            && let Some(host) = recognise(&address, context.http()).await
        {
            remote.host = Some(host);
            match Site::of_remote(host, &address).and_then(|site| site.repository_of(&address)) {
                Ok(repository) => remote.repository = Some(repository.to_string()),
                Err(error) => self.note(&format!("set `vcs.api_url` or `vcs.repository`: {error}")),
            }
        }
        self.remote = Some(remote);
    }
}

fn is_named_as_spec(file: &File) -> bool {
    let stem = file.stem("yaml yml json").unwrap_or_default();
    stem.rsplit(['.', '-', '_']).next().is_some_and(|word| is_among(word, "openapi swagger"))
}

fn is_spec(root: &Path, file: &File) -> bool {
    file.stem("yaml yml json").is_some()
        && file.under("fixtures").is_none()
        && (is_named_as_spec(file) || declares_openapi_version(root, file))
}

fn declares_openapi_version(root: &Path, file: &File) -> bool {
    let mut words = file.path().split(|c: char| !c.is_ascii_alphabetic());
    let is_promising = words.any(|word| is_among(word, "api apis openapi swagger spec contract"));
    let limit = if is_promising { PROMISING_BYTES } else { HEAD_BYTES };
    let Ok(head) = qarail_exec::read_at_most(&root.join(file.path()), limit) else { return false };
    // Without quotes and spaces, the entry reads the same in JSON and in YAML.
    let head = encoding_rs::UTF_8.decode(&head).0.replace(['"', '\'', ' '], "");
    head.split(['\n', '{', ','])
        .map(str::trim_start)
        .any(|entry| entry.starts_with("openapi:3.") || entry.starts_with("swagger:2."))
}

pub(super) fn has_default_compose_file(root: &Path) -> bool {
    Environment::DEFAULT_COMPOSE_FILES.iter().any(|name| root.join(name).exists())
}

/// A plain compose file with its variant for development, or such a variant alone. One for
/// production is never taken.
fn compose(root: &Path, files: &[File]) -> Compose {
    if has_default_compose_file(root) {
        return Compose::Default;
    }
    let variant = |file: &File| {
        let stem = file.stem("yaml yml")?;
        let rest = stem.trim_start_matches("docker-").strip_prefix("compose")?;
        if file.under("prod production staging").is_some() {
            return None;
        }
        Some(rest.trim_start_matches(['.', '-']).to_owned())
    };
    let find = |variants: &str, folder: Option<&str>| {
        let mut near =
            files.iter().filter(|file| folder.is_none_or(|folder| folder == file.folder()));
        near.find(|file| variant(file).is_some_and(|variant| is_among(&variant, variants)))
    };
    // The plain file is the variant with no name.
    let base = find("", None);
    let local = find("override dev development local", base.map(File::folder));
    let chosen: Vec<_> = base.into_iter().chain(local).map(|file| file.path().into()).collect();
    if chosen.is_empty() { Compose::None } else { Compose::Named(chosen) }
}

fn seed(files: &[File]) -> Option<&File> {
    const SEEDS: &str = "seed seeds fixtures";
    let is_named = |file: &&File| file.stem("sql").is_some_and(|stem| is_among(&stem, SEEDS));
    let is_inside = |file: &&File| file.stem("sql").is_some() && file.under(SEEDS).is_some();
    files.iter().find(is_named).or_else(|| files.iter().find(is_inside))
}
