//! Any other runner, through a command that writes JUnit XML.

use super::python::Imports;
use super::{KINDS, Place};
use crate::{Needs, Plan, PrivateView, Reports, Request, Runner};

pub(crate) fn runner(place: &Place<'_>, command: &[String], reports: Reports) -> Box<dyn Runner> {
    Box::new(Custom { command: command.to_vec(), reports, python: Imports::of(place) })
}

/// The command may start any of the known tools, so it gets what each of them needs.
pub(crate) fn needs(place: &Place<'_>) -> Needs {
    let mut needs = Needs::default();
    for kind in KINDS {
        let more = (kind.needs)(place);
        needs.readable.extend(more.readable);
        needs.installations.extend(more.installations);
        needs.variables.extend(more.variables);
        for folder in more.path {
            if !needs.path.contains(&folder) {
                needs.path.push(folder);
            }
        }
        for view in more.private_views {
            if matches!(view, PrivateView::Tree { .. }) && !needs.private_views.contains(&view) {
                needs.private_views.push(view);
            }
        }
    }
    needs
}

#[derive(Debug)]
struct Custom {
    command: Vec<String>,
    reports: Reports,
    python: Imports,
}

impl Runner for Custom {
    /// Nothing is known of how it selects tests, so it always runs them all.
    fn plan(&self, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        let mut plan = Plan::new(self.command.clone(), self.reports.clone())
            .variable("PYTHONPATH", self.python.search_path(folders).join(":"))
            .variable("CARGO_TARGET_DIR", format!("{}/cargo", folders.cache))
            .variable("GOCACHE", format!("{}/go", folders.cache));
        if let Some(home) = &folders.home {
            plan = plan.variable("MAVEN_OPTS", format!("-Duser.home={home}"));
        }
        plan
    }
}
