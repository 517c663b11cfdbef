//! Sorting a project's source folders into the parts of `target.layout`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::files::{File, is_among};

pub(super) const TESTS: &str = "test tests __tests__ e2e cypress integration-tests";
const MIGRATIONS: &str = "migrations migration migrate alembic";
const SUPPORT_FOLDERS: &str =
    "doc docs scripts tools deploy infra ops ci docker k8s helm terraform";
const FRONT_FOLDERS: &str = "web frontend client ui www static public assets webapp";

pub(super) const MANIFESTS: &str = "package.json pyproject.toml requirements.txt go.mod pom.xml build.gradle \
    build.gradle.kts cargo.toml gemfile composer.json mix.exs";
const SERVER_CODE: &str = "py go java kt scala rb php rs cs ex";
const SCRIPTS: &str = "js mjs cjs ts mts";
const COMPONENTS: &str = "jsx tsx vue svelte astro";

#[derive(Default)]
pub(super) struct Layout {
    pub(super) backend: Vec<String>,
    pub(super) frontend: Vec<String>,
    pub(super) tests: Vec<String>,
    pub(super) migrations: Vec<String>,
}

/// How many files of a folder can only be for a server, and only for a browser.
#[derive(Default)]
struct FileCounts {
    server: usize,
    browser: usize,
}

impl Layout {
    pub(super) fn of(files: &[File]) -> Self {
        let manifests = files.iter().filter(|file| is_among(&file.name(), MANIFESTS));
        let packages: BTreeSet<_> = manifests.map(File::folder).collect();
        let mut tests = BTreeSet::new();
        let mut migrations = BTreeSet::new();
        let mut sources = BTreeMap::<_, FileCounts>::new();
        for file in files {
            let is_server = file.stem(SERVER_CODE).is_some();
            let is_browser = file.stem(COMPONENTS).is_some();
            let is_script = file.stem(SCRIPTS).is_some();
            let is_sql = file.stem("sql").is_some();
            let is_code = is_server || is_browser || is_script;
            let package = package_of(file, &packages);
            // `spec` also holds OpenAPI documents, so only code makes it a folder of tests.
            if let Some(folder) = file.under(TESTS).or(file.under("spec")) {
                // Only the tests of the root or of a package are listed; those beside each module
                // would be too many.
                let above = folder.rsplit_once('/').map_or("", |(above, _)| above);
                let owner = above.trim_end_matches("src").trim_end_matches('/');
                if is_code && (owner.is_empty() || owner == package) {
                    tests.insert(folder);
                }
            } else if let Some(folder) = file.under(MIGRATIONS)
                && (is_code || is_sql)
            {
                migrations.insert(folder);
            } else if is_code
                && !is_among(package.split('/').next().unwrap_or(package), SUPPORT_FOLDERS)
            {
                let counts = sources.entry(package).or_default();
                counts.server += usize::from(is_server);
                counts.browser += usize::from(is_browser);
            }
        }
        // Beside source folders, the root's own files are settings.
        if sources.len() > 1 {
            sources.remove(".");
        }
        let (frontend, backend): (Vec<_>, Vec<_>) = sources.iter().partition(|(folder, counts)| {
            let is_named = folder.split(['/', '-', '_']).any(|word| is_among(word, FRONT_FOLDERS));
            counts.browser > counts.server || (is_named && counts.server == 0)
        });
        Self {
            backend: outermost(backend.into_iter().map(|(folder, _)| *folder)),
            frontend: outermost(frontend.into_iter().map(|(folder, _)| *folder)),
            tests: outermost(tests),
            migrations: outermost(migrations),
        }
    }
}

/// The package below the root that `file` is part of, or else its top folder.
fn package_of<'f>(file: &'f File, packages: &BTreeSet<&str>) -> &'f str {
    let path = file.path();
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let top = folders.clone().find(|folder| *folder != "src" || !path.starts_with("src/main/"));
    folders.rfind(|folder| packages.contains(folder)).or(top).unwrap_or(".")
}

/// The sorted `folders`, without those that are inside another.
fn outermost<'f>(folders: impl IntoIterator<Item = &'f str>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for folder in folders {
        if !kept.iter().any(|outer| Path::new(folder).starts_with(outer)) {
            kept.push(folder.to_owned());
        }
    }
    kept
}
