//! The stacks that runs have left on the engine, for an operator.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use qarail_compose::{Project, plan};
use qarail_store::Store;

use super::engine::Engine;
use crate::folder::{Lock, StackFolder};
use crate::{Host, Result, record};

/// Finds every stack that qarail has on the engine. Docker's programs run in `folder`.
pub async fn leftovers<'a>(host: &Host<'a>, folder: &'a Path) -> Result<Vec<Leftover<'a>>> {
    let engine = Engine::find(host, folder).await?;
    let mut projects = BTreeSet::new();
    for plan in plan::projects() {
        let output = engine.query(plan).await?;
        projects.extend(Project::parse_all(&output.stdout.text()));
    }
    let mut leftovers = Vec::new();
    for project in projects {
        let states = engine.names(plan::states(&project)).await?;
        leftovers.push(Leftover { engine: engine.clone(), store: host.store, project, states });
    }
    Ok(leftovers)
}

/// A stack that qarail made, of any checkout and run.
#[derive(Debug)]
pub struct Leftover<'a> {
    engine: Engine<'a>,
    store: &'a Store,
    project: Project,
    /// The state of each container, in Docker's words.
    states: Vec<String>,
}

impl Leftover<'_> {
    /// The name of its Compose project.
    pub fn name(&self) -> &str {
        self.project.name()
    }

    /// The checkout that it was built from, which may be gone.
    pub fn root(&self) -> &Path {
        self.project.root()
    }

    /// The run that started it.
    pub fn run(&self) -> &str {
        self.project.run()
    }

    /// How many containers it has.
    pub fn container_count(&self) -> usize {
        self.states.len()
    }

    /// How many of them are running.
    pub fn running_count(&self) -> usize {
        self.states.iter().filter(|state| *state == "running").count()
    }

    /// Whether a live server may be using it. Of one that runs from another state folder, that cannot
    /// be told.
    pub fn may_be_in_use(&self) -> bool {
        if StackFolder::new(self.store, &self.project).exists() {
            return self.store.is_attended(self.run()) && self.root().exists();
        }
        self.running_count() > 0 && self.root().exists()
    }

    /// Removes it from the engine, and from the store if that knows it. No policy applies.
    pub async fn remove(self) -> Result<()> {
        let folder = StackFolder::new(self.store, &self.project);
        if !folder.exists() {
            // It was started with another state folder, so there is no lock or record here.
            self.engine.remove(&self.project).await?;
            return Ok(());
        }
        let _lock = folder.lock(Lock::Job, Duration::ZERO).await?;
        self.engine.remove(&self.project).await?;
        let _ = std::fs::remove_dir_all(folder.copy());
        record::delete(self.store, &self.project).await
    }
}
