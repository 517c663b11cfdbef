//! `qarail init`

mod application;
mod client;
mod config;
mod detect;
mod draft;
mod edit;
mod files;
mod layout;
mod lines;
mod record;
mod servers;
mod trial;
mod variables;

use std::path::Path;
use std::process::ExitCode;

use qarail_config::{Config, Mode};
use qarail_context::{Context, Options, ToolError};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::client::Client;
use self::detect::Detected;
use self::draft::Draft;
use self::edit::Edit;
use self::files::read_text;
use self::servers::Launch;
use self::trial::{Report, Trial};
use crate::doctor::{self, Status};
use crate::output::print;
use crate::schema;

const AFTER_HELP: &str = "\
A second run updates the lines that it wrote, and keeps those that you wrote or changed.

Exit status: 0 done, 1 something that was tried failed, 2 nothing was written.

Examples:
  qarail init --try              run the application and its tests once, and write what works
  qarail init --client cursor    only read the project's files, and set up Cursor";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Arguments {
    /// Start the application, log in and run the tests, apart from your own data
    #[arg(long = "try")]
    tries: bool,

    /// Whose settings get the servers
    #[arg(long, value_enum, ignore_case = true, default_value_t = Client::Claude)]
    client: Client,
}

impl Arguments {
    pub(crate) async fn run(
        self,
        options: Options,
        interrupt: &CancellationToken,
    ) -> Result<ExitCode, ToolError> {
        let folder = options.find_root()?;
        let context = Context::open(options.clone())?;
        let file = context.config_file();
        let before = file.exists().then(|| read_text(file));

        let detected = Detected::in_project(&context).await;
        let mut draft = match &before {
            Some(text) => Draft::new(text, Edit::can_update(&folder, file)),
            None => config::create(&detected),
        };
        let has_run_before = before.is_some() && draft.was_made_by_init();
        if has_run_before {
            config::update(&mut draft, &detected);
        }
        let prepare = |draft: &Draft| -> Result<_, ToolError> {
            let config = draft.config(context.variables())?;
            let mut launch = Launch::new(self.client, &folder, &context, &options, &config);
            launch.has_run_before = has_run_before;
            let mut edits = config_edits(&folder, file, before.as_deref(), draft)?;
            edits.push(Edit::update(&folder, self.client.file(), |text| launch.add_to(text))?);
            Ok((config, edits))
        };

        // Every edit is prepared before any is applied, so that one unusable file leaves all
        // unchanged. That is known before a trial takes its time.
        let (mut config, mut edits) = prepare(&draft)?;
        let mut report = Report::new();
        if self.tries {
            let trial = Trial::new(&folder, &detected, context.variables(), interrupt.clone())?;
            report = trial.run(&mut draft).await?;
        }
        if interrupt.is_cancelled() {
            print("Nothing was written.")?;
            return Ok(ExitCode::from(2));
        }
        if self.tries {
            (config, edits) = prepare(&draft)?;
            print("Tried:")?;
        }
        let has_failed = report.iter().any(|(_, verdict)| verdict.status == Status::Fail);
        let mut left = Vec::new();
        for (step, verdict) in report {
            let verdict = verdict.redacted(context.redactor());
            let detail = verdict.detail.replace('\n', &format!("\n{:19}| ", ""));
            print(format_args!("  {:<6}{step:<11}{detail}", verdict.status.as_str()))?;
            let next = verdict.next.map(|next| format!("{step}: {next}"));
            left.extend(next.filter(|next| !left.contains(next)));
        }

        print(format_args!("In {}:", folder.display()))?;
        for (index, edit) in edits.iter().enumerate() {
            edit.apply()?;
            print(format_args!("  {edit}"))?;
            if index == 0 && before.is_some() {
                draft
                    .changes()
                    .iter()
                    .try_for_each(|line| print(format_args!("{:10}{line}", "")))?;
            }
        }
        if before.is_none() || self.tries {
            for note in detected.notes(&config) {
                print(format_args!("note: {note}"))?;
            }
        }
        for setting in draft.unwritten() {
            left.push(format!(
                "add `{setting}` to the configuration, which `init` cannot edit there"
            ));
        }
        let servers = doctor::servers(context.variables()).await;
        left.extend(servers.next.map(|next| format!("servers: {}; {next}", servers.detail)));
        print(self.next_steps(&left, &config, context.root()))?;
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn next_steps(&self, left: &[String], config: &Config, root: &Path) -> String {
        let mut state = String::new();
        if !left.is_empty() {
            state = format!("Left to do:\n  {}\n\n", left.join("\n  "));
        } else if self.tries {
            state += "Nothing is left to do.\n\n";
        }
        if !self.tries {
            state += "Nothing was run. `qarail init --try` starts the app and its tests, and writes what works.\n\n";
        }
        format!(
            "\n{state}{}, and try this prompt:\n\n  {}\n\n\
             qarail's rules bind only its own tools. {}",
            self.client.start(),
            first_prompt(config, root),
            self.client.shell_rules(),
        )
    }
}

/// The edit of the configuration `file`, which held `before`, and then any of its schema.
fn config_edits(
    folder: &Path,
    file: &Path,
    before: Option<&str>,
    draft: &Draft,
) -> Result<Vec<Edit>, ToolError> {
    let schema_file = folder.join(schema::FILE);
    let new_schema = format!("{:#}\n", schema::schema());
    let mut edits = vec![match before {
        None => Edit::create(folder, file, draft.text()),
        Some(before) if before == draft.text() => Edit::keep(folder, file),
        Some(before) => Edit::update(folder, file, |text| {
            if text == before {
                Ok(draft.text())
            } else {
                Err("it has changed meanwhile".to_owned())
            }
        })?,
    }];

    let old_schema: Value = serde_json::from_str(&read_text(&schema_file)).unwrap_or_default();
    let is_outdated =
        old_schema["title"] == schema::schema()["title"] && old_schema != schema::schema();
    if is_outdated && Edit::can_update(folder, &schema_file) {
        edits.push(Edit::update(folder, &schema_file, |_| Ok(new_schema))?);
    } else if before.is_none() {
        edits.push(Edit::create(folder, &schema_file, new_schema));
    }
    Ok(edits)
}

/// A task that this project has all the parts for.
fn first_prompt(config: &Config, root: &Path) -> String {
    let has_spec = root.join(config.target.layout.spec()).exists();
    let is_compose = detect::has_default_compose_file(root);
    let environment = &config.target.environment;
    let (start, task) = match (environment.mode(is_compose), has_spec) {
        (Mode::None, true) => ("", "compare the OpenAPI document with its last version in git"),
        (Mode::None, false) => ("", "read the code that changed last"),
        (Mode::Compose | Mode::Process, true) => {
            ("start the app, ", "compare it with its OpenAPI document")
        }
        (Mode::Compose | Mode::Process, false) if environment.names_live_spec() => {
            ("start the app, ", "explore it")
        }
        (Mode::Compose | Mode::Process, false) => ("start the app, ", "call its main endpoints"),
        (_, true) => ("", "compare the running app with its OpenAPI document"),
        (_, false) => ("", "call the running app's main endpoints"),
    };
    format!("With the qarail tools, {start}{task}, and file the worst defect with its evidence.")
}
