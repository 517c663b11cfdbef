//! Finding the way to start and migrate the application.

use qarail_config::{Mode, WebUrl};
use qarail_context::{Code, Context, ToolError};
use qarail_env_tools::{Outline, SpinUp, TearDown};
use qarail_fault::quoted_list;

use super::{Report, Trial, failure};
use crate::doctor::{Verdict, target};
use crate::init::application::Command;
use crate::init::config::{compose_mode, in_service, key, list, scalar};
use crate::init::detect::Compose;
use crate::init::draft::{Draft, Entry};
use crate::init::record::Basis::Tried;

/// A wrong guess takes time, so only the likeliest are tried.
const MAX_GUESSES: usize = 3;
/// A process that listens on another port than it was given never answers, so the wait is short.
const PROCESS_TIMEOUT_S: i64 = 60;

/// An application that answers.
pub(super) struct Application {
    pub(super) context: Context,
    pub(super) url: WebUrl,
    /// The Compose service that serves the API.
    pub(super) service: Option<String>,
    /// The path that this service's health check asks for.
    pub(super) checked_path: Option<String>,
}

/// One way to start the application.
struct Start {
    /// The settings that say so.
    draft: Draft,
    title: String,
    /// The folder that a process runs in. There is none for Compose.
    folder: Option<String>,
    service: Option<String>,
    checked_path: Option<String>,
    timeout_s: Option<i64>,
}

impl Trial<'_> {
    /// Starts the application in the first way that works, and leaves it running.
    pub(super) async fn start(
        &self,
        draft: &mut Draft,
        report: &mut Report,
    ) -> Result<Option<Application>, ToolError> {
        let context = self.open(draft)?;
        let mode = context.mode();
        if let (Mode::External, Some(url)) =
            (mode, context.config().target.environment.external_url())
        {
            report.push(("start", Verdict::skip(format!("someone else runs it, at {url}"))));
            let url = url.clone();
            return Ok(Some(Application { context, url, service: None, checked_path: None }));
        }

        let mut failures = Report::new();
        let starts = self.starts(&context, draft, &mut failures).await;
        for start in starts {
            if let Some((application, worked)) =
                self.try_start(start, &mut failures, report).await?
            {
                *draft = worked;
                return Ok(Some(application));
            }
        }
        // With this line, every proof would start a stack that does not work.
        if !draft.was_tried(key::MODE) {
            draft.put(key::MODE, Entry::Nothing, Tried);
        }
        if failures.is_empty() {
            let next =
                "a library needs none; otherwise set `target.environment.start` or `api_url`";
            failures.push(("start", Verdict::warn("no way to start one is recognised", next)));
        }
        report.extend(failures);
        Ok(None)
    }

    /// Compose, where it runs the project's own code, and else the commands that may start a process.
    async fn starts(&self, context: &Context, draft: &Draft, failures: &mut Report) -> Vec<Start> {
        let mode = context.mode();
        let processes = self.process_starts(context, draft);
        let is_chosen =
            [key::MODE, key::START, key::SERVICES].iter().any(|it| draft.is_persons(it))
                || (mode == Mode::Compose && draft.is_persons(key::COMPOSE_FILE));
        let has_compose_file = !matches!(self.detected.compose, Compose::None);
        match (is_chosen, mode) {
            (true, Mode::Process) => return processes,
            (true, _)
                if draft.is_persons(key::START)
                    && !draft.is_persons(key::MODE)
                    && !processes.is_empty() =>
            {
                return processes;
            }
            (true, Mode::None) => return Vec::new(),
            (false, _) if !has_compose_file => return processes,
            _ => {}
        }
        // Compose is not given up because it fails today, if it has worked before.
        let is_settled = is_chosen || draft.was_tried(key::MODE) || processes.is_empty();
        match self.compose_start(draft).await {
            Ok((start, runs_own_code)) if runs_own_code || is_settled => return vec![start],
            Ok(_) => {}
            Err(error) => failures.push(("start", failure("Compose", &error))),
        }
        if is_settled { Vec::new() } else { processes }
    }

    /// The whole stack, or only what the API needs where the whole would reach outside the run.
    /// Also returns whether that API is the project's own code, and not a database's console, say.
    async fn compose_start(&self, draft: &Draft) -> Result<(Start, bool), ToolError> {
        let mut draft = draft.clone();
        draft.put(key::MODE, compose_mode(), Tried);
        draft.put(key::START, Entry::Nothing, Tried);
        draft.put(key::FOLDER, Entry::Nothing, Tried);
        let mut whole = draft.clone();
        whole.put(key::SERVICES, Entry::Nothing, Tried);
        self.progress.set("reading the compose files");
        let outline = self.call(&self.open(&whole)?, Outline).await?;

        let can_narrow = !outline.for_api.is_empty() && !draft.is_persons(key::SERVICES);
        let mut services = outline.services;
        if outline.refusal.is_some() && can_narrow {
            services = outline.for_api;
            let remark = "The whole stack would reach outside the run.";
            draft.put(key::SERVICES, Some(format!("{}  # {remark}", list(&services))), Tried);
        } else {
            draft = whole;
        }
        let start = Start {
            draft,
            title: format!("Compose, with {}", quoted_list(&services)),
            folder: None,
            service: outline.api,
            checked_path: outline.checked_path,
            timeout_s: None,
        };
        Ok((start, outline.runs_own_code))
    }

    fn process_starts(&self, context: &Context, draft: &Draft) -> Vec<Start> {
        let environment = &context.config().target.environment;
        let configured = Command {
            folder: environment.folder.clone().unwrap_or_default(),
            words: environment.start.clone(),
        };
        let mut commands = self.detected.starts.clone();
        if draft.is_persons(key::START) {
            commands.clear();
        } else if draft.is_persons(key::FOLDER) {
            commands.retain(|command| command.folder == configured.folder);
        }
        commands.truncate(MAX_GUESSES);
        if !configured.words.is_empty() {
            commands.retain(|command| *command != configured);
            commands.insert(0, configured);
        }

        let mut starts = Vec::new();
        for command in commands {
            let mut draft = draft.clone();
            let may_be_slow = draft.is_persons(key::START)
                || environment.startup_timeout_s.is_some()
                || command.builds();
            draft.put(key::MODE, Entry::Nothing, Tried);
            draft.put(key::API_URL, Entry::Nothing, Tried);
            draft.put(key::START, Some(list(&command.words)), Tried);
            draft.put(
                key::FOLDER,
                (!command.folder.is_empty()).then(|| scalar(&command.folder)),
                Tried,
            );
            starts.push(Start {
                draft,
                title: command.to_string(),
                folder: Some(command.folder),
                service: None,
                checked_path: None,
                timeout_s: (!may_be_slow).then_some(PROCESS_TIMEOUT_S),
            });
        }
        starts
    }

    /// Tries `start` with each migration that may fit it, and then with none. Returns the settings
    /// that worked.
    async fn try_start(
        &self,
        start: Start,
        failures: &mut Report,
        report: &mut Report,
    ) -> Result<Option<(Application, Draft)>, ToolError> {
        let mut failed_migrations = Report::new();
        for draft in self.with_each_migration(&start) {
            let context = self.open(&draft)?;
            let migrate = context.config().target.environment.migrate.as_ref();
            let migration = migrate.map(|migrate| format!("`{}`", migrate.command.join(" ")));
            let error = match self.spin_up(&context, &start).await {
                Ok(url) => {
                    // Once all works, what failed before only says why this way was chosen.
                    let all_works = migration.is_some() || failed_migrations.is_empty();
                    for (step, verdict) in failures.drain(..) {
                        report
                            .push((step, if all_works { verdict.passed_over() } else { verdict }));
                    }
                    report.push(("start", Verdict::ok(&start.title)));
                    match migration {
                        Some(migration) => report.push(("migrate", Verdict::ok(migration))),
                        None if failed_migrations.is_empty() => {
                            report.push(("migrate", Verdict::skip("no migration is recognised")));
                        }
                        None => report.extend(failed_migrations),
                    }
                    let Start { service, checked_path, .. } = start;
                    return Ok(Some((Application { context, url, service, checked_path }, draft)));
                }
                Err(error) => error,
            };
            // If this fails too, it is for the reason that is about to be given.
            let _ = self.stop(&context).await;
            let first_line = error.message().lines().next().unwrap_or_default();
            match migration {
                Some(migration) if first_line.contains("`migrate`") => {
                    failed_migrations.push(("migrate", failure(&migration, &error)));
                }
                _ => {
                    failures.push(("start", failure(&start.title, &error)));
                    break;
                }
            }
        }
        failures.extend(failed_migrations);
        Ok(None)
    }

    fn with_each_migration(&self, start: &Start) -> Vec<Draft> {
        if start.draft.is_persons(key::MIGRATE) {
            return vec![start.draft.clone()];
        }
        let fits = |migration: &&Command| match &start.folder {
            Some(folder) => migration.folder == *folder,
            None => start.service.is_some(),
        };
        let with = |entry: Option<String>| {
            let mut draft = start.draft.clone();
            draft.put(key::MIGRATE, entry, Tried);
            draft
        };
        let migrations = self.detected.migrations.iter().filter(fits).take(MAX_GUESSES);
        let mut drafts: Vec<_> = migrations
            .map(|migration| with(Some(in_service(start.service.as_deref(), &migration.words))))
            .collect();
        // A migration that has worked before is not dropped because it fails today.
        if drafts.is_empty() || !start.draft.was_tried(key::MIGRATE) {
            drafts.push(with(None));
        }
        drafts
    }

    async fn spin_up(&self, context: &Context, start: &Start) -> Result<WebUrl, ToolError> {
        self.stop(context).await?;
        let mut spin_up = SpinUp::default();
        spin_up.timeout_s = start.timeout_s.map(TryInto::try_into).transpose()?;
        let spun_up = self.call(context, spin_up).await?;
        // Compose counts as up even if the API does not answer.
        let url = spun_up.api_url.ok_or_else(|| {
            let remedy =
                "add `ports` to the API's service, and name it in `target.environment.api_service`";
            ToolError::new(Code::NotFound, "no service publishes a port for the API", remedy)
        })?;
        let url: WebUrl = url.parse()?;
        if !target(context, url.clone()).is_serving().await {
            let remedy = "name the API's service in `target.environment.api_service`";
            return Err(ToolError::new(Code::Unavailable, "the API does not answer", remedy));
        }
        Ok(url)
    }

    /// Removes the trial's application and its data, even after an interrupt.
    pub(super) async fn stop(&self, context: &Context) -> Result<(), ToolError> {
        if context.mode() != Mode::External {
            context.call_for(self.progress.caller(), TearDown::default()).await?;
        }
        Ok(())
    }
}
