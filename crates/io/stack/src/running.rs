//! A locked stack that is up.

use std::collections::BTreeSet;

use qarail_compose::{Container, Database, DatabaseError, Details, Model, Readiness};
use qarail_proof::Conditions;

use crate::{
    Change, Fixture, LockedStack, ResetOutcome, Result, SeedOutcome, ServiceContainer, StackError,
    database,
};

/// A stack that has containers, for work on its data and in its services.
#[derive(Debug)]
pub struct RunningStack<'a> {
    pub(crate) locked: &'a LockedStack<'a>,
    /// The model of the services that have containers.
    pub(crate) model: Model,
    pub(crate) containers: Vec<Container>,
    pub(crate) details: Vec<Details>,
    pub(crate) side_effects: database::SideEffects,
    /// The services that a start brings up when it is given none.
    default_services: BTreeSet<String>,
}

impl<'a> RunningStack<'a> {
    pub(crate) async fn inspect(locked: &'a LockedStack<'a>) -> Result<Self> {
        let compose = locked.compose();
        let inspect_containers = async {
            let containers = compose.containers().await?;
            if containers.is_empty() {
                return Err(StackError::Down);
            }
            let details = compose.details(&containers).await?;
            Ok((containers, details))
        };
        let ((containers, details), default_model) =
            tokio::try_join!(inspect_containers, compose.model(&compose.environment.services))?;
        let default_services = default_model.services().keys().cloned().collect();
        Ok(Self {
            locked,
            model: compose.model_of(&containers, default_model).await?,
            containers,
            details,
            side_effects: database::SideEffects::default(),
            default_services,
        })
    }

    /// The locked stack that this is a view of.
    pub fn locked(&self) -> &'a LockedStack<'a> {
        self.locked
    }

    /// Loads `fixture` on top of what the database holds.
    pub async fn seed(&mut self, fixture: &Fixture) -> Result<SeedOutcome> {
        database::seed(self, fixture).await
    }

    /// Makes `change`, and replaces the database with a migrated one that holds only `fixture`.
    pub async fn reset(
        &mut self,
        fixture: Option<&Fixture>,
        change: Change,
    ) -> Result<ResetOutcome> {
        database::reset(self, fixture, change).await
    }

    /// Puts the application back into the `conditions` of a check.
    pub async fn restore(&mut self, conditions: &Conditions) -> Result<()> {
        let change = Change::to_conditions(conditions)?;
        let mut fixtures = Vec::new();
        for name in conditions.fixtures() {
            fixtures.push(self.locked.stack().fixture(name).await?);
        }
        let mut fixtures = fixtures.iter();
        if matches!(self.database(), Err(DatabaseError::NoneFound)) {
            // There is nothing to wipe, so a fixture's command has to clear what it replaces.
            self.locked.switch(change).await?;
        } else {
            self.reset(fixtures.next(), change).await?;
        }
        for fixture in fixtures {
            database::load(self, fixture).await?;
        }
        Ok(())
    }

    /// A container of `service` to run commands in. If none is running, a temporary one is started.
    pub async fn container(&self, service: &str) -> Result<ServiceContainer<'_>> {
        ServiceContainer::open(self, service).await
    }

    /// Where the API answers this machine.
    pub fn api_url(&self) -> Option<String> {
        Some(self.locked.compose().endpoint(&self.model, &self.containers)?.url)
    }

    /// Where the API answers the stack's own services.
    pub fn inner_api_url(&self) -> Option<String> {
        self.locked.compose().inner_api_url(&self.model)
    }

    pub(crate) fn database(&self) -> Result<Database, DatabaseError> {
        self.locked.compose().database(&self.model)
    }

    /// Whether every default service has a container, all are ready, and the API has not exited.
    pub(crate) fn is_complete(&self) -> bool {
        let api = self.locked.compose().api(&self.model);
        let is_ready = |container: &Container| match container.readiness() {
            Readiness::Healthy | Readiness::Running => true,
            Readiness::Finished => api.is_none_or(|api| api.service != container.service),
            Readiness::Pending | Readiness::Failed => false,
        };
        self.default_services.iter().all(|name| self.model.services().contains_key(name))
            && self.containers.iter().all(is_ready)
    }

    /// The services that a start has to be given so that none keeps its old code. That is none,
    /// which means the default ones, unless one was started from a profile.
    pub(crate) fn services_to_rebuild(&self) -> Vec<String> {
        let present: BTreeSet<_> = self.model.services().keys().cloned().collect();
        if present.is_subset(&self.default_services) {
            return Vec::new();
        }
        present.union(&self.default_services).cloned().collect()
    }
}
