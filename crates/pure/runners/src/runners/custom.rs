//! Any other runner, through a command that writes JUnit XML.

use super::{KINDS, Place};
use crate::{Needs, Plan, ReportFiles, Reports, Request, Runner};

pub(crate) fn adopt(
    place: &Place<'_>,
    command: &[String],
    reports: ReportFiles,
) -> (Box<dyn Runner>, Needs) {
    // The command may start any of the known tools.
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
        for loan in more.loans {
            if matches!(loan, crate::Loan::Tree { .. }) && !needs.loans.contains(&loan) {
                needs.loans.push(loan);
            }
        }
    }
    let python = super::python::Imports::of(place);
    (Box::new(Custom { command: command.to_vec(), reports, python }), needs)
}

#[derive(Debug)]
struct Custom {
    command: Vec<String>,
    reports: ReportFiles,
    python: super::python::Imports,
}

impl Runner for Custom {
    /// Nothing is known of how it selects tests, so it always runs them all.
    fn plan(&self, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        Plan::new(self.command.clone(), Reports::Tree(self.reports.clone()))
            .variable("PYTHONPATH", self.python.search_path(folders).join(":"))
            .variable("CARGO_TARGET_DIR", format!("{}/cargo", folders.cache))
            .variable("GOCACHE", format!("{}/go", folders.cache))
            .variable("MAVEN_OPTS", format!("-Duser.home={}", folders.home))
    }
}
