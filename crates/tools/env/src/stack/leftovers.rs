//! The stacks that runs have left on the engine, for an operator.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use qarail_compose::{Container, Project, plan};
use qarail_context::{Context, ToolError};
use qarail_store::Stage;

use super::engine::{Engine, GLANCE};
use super::error::StackError;
use super::site::{self, Memo};
use super::{job, tear_down};

/// A stack that qarail made, of any checkout and run.
#[derive(Debug)]
pub struct Leftover {
    engine: Engine,
    context: Context,
    project: Project,
    containers: Vec<Container>,
}

/// Finds every stack that qarail has on the engine. No policy applies.
pub async fn leftovers(context: &Context) -> Result<Vec<Leftover>, ToolError> {
    let engine = Engine::find(context).await?;
    let mut projects = BTreeSet::new();
    for plan in plan::projects() {
        projects.extend(Project::parse_all(&engine.run(plan, GLANCE).await?.stdout.text()));
    }
    let mut found = Vec::new();
    for project in projects {
        let containers =
            Container::parse_all(&engine.run(plan::ps(&project), GLANCE).await?.stdout.bytes)?;
        found.push(Leftover {
            engine: engine.clone(),
            context: context.clone(),
            project,
            containers,
        });
    }
    Ok(found)
}

impl Leftover {
    /// Its Compose project.
    pub fn project(&self) -> &str {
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
    pub fn containers(&self) -> usize {
        self.containers.len()
    }

    /// How many of them are running.
    pub fn running(&self) -> usize {
        self.containers.iter().filter(|container| container.is_running()).count()
    }

    /// Removes it from the engine, and from the context's store if that knows it.
    pub async fn remove(self) -> Result<(), ToolError> {
        let folder = site::folder(&self.context, &self.project);
        if !folder.exists() {
            return self.engine.remove(&self.project).await.map(drop);
        }
        let _lock = job::lock(&folder, job::LOCK, Duration::ZERO).await?.ok_or(StackError::Busy)?;
        self.engine.remove(&self.project).await?;

        let stack = site::identity(&self.context, &self.project)?;
        let mut transaction = self.context.store().write().await?;
        let memos = transaction.records::<Memo>().await?;
        for (key, mut memo) in memos.into_iter().filter(|(_, memo)| memo.stack == stack) {
            let mut stage: Stage = transaction.record(&key).await?.unwrap_or_default();
            tear_down::forget(&mut stage, &mut memo);
            transaction.put_record(&key, &stage).await?;
            transaction.remove_record::<Memo>(&key).await?;
        }
        Ok(transaction.commit().await?)
    }
}
