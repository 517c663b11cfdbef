//! Finding where a project's tests run: confined on this machine, or in the API's container.

use qarail_config::TestCommand;
use qarail_context::{Context, ToolError};
use qarail_env_tools::RunTest;
use qarail_prover::{Requester, recognise_tests};

use super::{Report, Trial, failure};
use crate::doctor::{Status, Verdict};
use crate::init::config::{in_service, key, list, scalar};
use crate::init::draft::Draft;
use crate::init::record::Basis::Tried;

/// How to run one suite, as an entry under `target.tests`.
struct Place {
    entry: String,
    is_container: bool,
}

impl Trial<'_> {
    /// Runs each suite. `service` is the API's, if that is up under Compose.
    pub(super) async fn tests(
        &self,
        service: Option<&str>,
        draft: &mut Draft,
        report: &mut Report,
    ) -> Result<(), ToolError> {
        let context = self.open(draft)?;
        let configured = &context.config().target.tests;
        if draft.is_persons(key::TESTS) && !configured.is_empty() {
            for (name, command) in configured {
                let verdict = match (&command.service, service) {
                    (Some(_), None) => Verdict::skip(format!("`{name}` needs the stack")),
                    _ => self.run_tests(&context, name, &format!("`{name}`")).await.0,
                };
                report.push(("tests", verdict));
            }
            return Ok(());
        }

        let suites = match recognise_tests(&Requester::of(&context)).await {
            Ok(suites) => suites,
            Err(error) => {
                report.push(("tests", ToolError::from(error).into()));
                return Ok(());
            }
        };
        if suites.is_empty() {
            let next = format!("if there are tests, name their command under `{}`", key::TESTS);
            report.push(("tests", Verdict::warn("no test runner is recognised", next)));
            return Ok(());
        }
        let mut entries = Vec::new();
        let mut needs_container = false;
        for (number, (title, command)) in (1..).zip(&suites) {
            let is_whole_project =
                command.command.is_empty() && command.folder.as_deref().is_none_or(str::is_empty);
            if suites.len() > 1 && is_whole_project {
                let detail =
                    format!("{title} cannot be run apart from the others; `prove` runs them all");
                report.push(("tests", Verdict::skip(detail)));
                continue;
            }
            let mut name = title.replace(" in ", "-").replace(['/', ' '], "-");
            if suites.iter().filter(|(other, _)| other == title).count() > 1 {
                name += &format!("-{number}");
            }
            // The container has one project's tests, so it cannot stand for two with the same command.
            let alike = suites.iter().filter(|(_, other)| other.command == command.command).count();
            let service =
                service.filter(|&name| alike == 1 || command.folder.as_deref() == Some(name));

            let (verdict, place) = self.try_suite(title, command, service, draft).await?;
            if let Some(Place { entry, is_container }) = place {
                needs_container |= is_container;
                entries.push(format!("{}: {entry}", scalar(&name)));
            }
            report.push(("tests", verdict));
        }
        // A proof runs only the suites that are named, and would pass over the rest and any that is
        // added later. So they are named only if recognising them will not do, and then all of them.
        let named = format!("{{{}}}", entries.join(", "));
        if entries.len() == suites.len() {
            draft.put(key::TESTS, needs_container.then_some(named), Tried);
        } else if needs_container {
            let detail = "not written, since a proof would then leave out the other suites";
            let next = format!("set `{}: {named}`, and add the other suites there", key::TESTS);
            report.push(("tests", Verdict::warn(detail, next)));
        }
        Ok(())
    }

    /// Returns where the suite worked, if it did.
    async fn try_suite(
        &self,
        title: &str,
        command: &TestCommand,
        service: Option<&str>,
        draft: &Draft,
    ) -> Result<(Verdict, Option<Place>), ToolError> {
        let here = Place { entry: on_this_machine(command), is_container: false };
        let mut places = vec![(format!("{title}, on this machine"), here)];
        if let Some(service) = service.filter(|_| !command.command.is_empty()) {
            let place =
                Place { entry: in_service(Some(service), &command.command), is_container: true };
            places.push((format!("{title}, in the container of `{service}`"), place));
        }

        let mut attempts = Vec::new();
        for (heading, place) in places {
            let mut draft = draft.clone();
            draft.insist(key::TESTS, format!("{{{}: {}}}", scalar(title), place.entry));
            let (verdict, passed) = self.run_tests(&self.open(&draft)?, title, &heading).await;
            if verdict.status == Status::Ok {
                return Ok((verdict, Some(place)));
            }
            attempts.push((passed, verdict, place));
        }
        // The place where most tests pass is the one that they were written for.
        Ok(match attempts.into_iter().max_by_key(|(passed, ..)| *passed) {
            Some((passed, verdict, place)) => (verdict, (passed > 0).then_some(place)),
            None => (Verdict::skip(title), None),
        })
    }

    /// Runs the command `name`, and returns how many tests passed beside the verdict.
    async fn run_tests(&self, context: &Context, name: &str, title: &str) -> (Verdict, usize) {
        let run = match self.call(context, RunTest::builder().name(name).build()).await {
            Ok(run) => run,
            Err(error) => {
                let mut verdict = failure(title, &error);
                if let Some(next) = &mut verdict.next {
                    *next += &format!("; or give the command that you use under `{}`", key::TESTS);
                }
                return (verdict, 0);
            }
        };
        let verdict = match run.failures.first() {
            None => Verdict::ok(format!("{title}: {} passed", run.passed)),
            Some(first) => Verdict::warn(
                format!("{title}: {} passed, {} failed", run.passed, run.failed + run.errors),
                format!("see whether `{}` fails for you too", first.test),
            ),
        };
        (verdict, run.passed)
    }
}

fn on_this_machine(command: &TestCommand) -> String {
    let mut fields = Vec::new();
    if !command.command.is_empty() {
        fields.push(format!("command: {}", list(&command.command)));
    }
    if let Some(folder) = command.folder.as_deref().filter(|folder| !folder.is_empty()) {
        fields.push(format!("folder: {}", scalar(folder)));
    }
    format!("{{{}}}", fields.join(", "))
}
