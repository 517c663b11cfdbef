//! The handle on the configured tracker.

use qarail_config::{Tracker, Variables};
use qarail_exec::HttpClient;
use qarail_store::Store;
use qarail_tracker::Projects;

use crate::client::Client;
use crate::error::Result;
use crate::settings;

/// The tracker that the configuration names.
#[derive(Debug)]
pub struct Tickets<'a> {
    pub(crate) projects: Projects,
    pub(crate) store: &'a Store,
    /// `None` for the local tracker.
    pub(crate) client: Option<Client<'a>>,
    /// What the store knows this tracker by.
    pub(crate) name: String,
    pub(crate) is_dry_run: bool,
}

impl<'a> Tickets<'a> {
    /// Checks the settings. Nothing is sent.
    pub fn new(
        settings: &Tracker,
        variables: &Variables,
        store: &'a Store,
        http: &'a HttpClient,
    ) -> Result<Self> {
        let client = settings::client(settings, variables, http)?;
        let name = match &client {
            Some(client) => client.hosted.name(),
            None => "local".to_owned(),
        };
        Ok(Self {
            projects: settings::projects(settings)?,
            store,
            client,
            name,
            is_dry_run: settings::is_dry_run(variables)?,
        })
    }

    /// The projects that tickets are routed to.
    pub fn projects(&self) -> &Projects {
        &self.projects
    }

    /// Whether writes are only recorded in the ledger, and never reach the tracker.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }
}
