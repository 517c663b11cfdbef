//! `qarail init`

mod client;
mod config;
mod detect;
mod edit;
mod files;
mod layout;
mod servers;
mod variables;

use std::path::Path;
use std::process::ExitCode;

use qarail_config::{AuthMode, Config, Mode};
use qarail_context::{Context, Options, ToolError};

use self::client::Client;
use self::detect::Detected;
use self::edit::Edit;
use self::servers::Launch;
use crate::output::print;
use crate::schema;

#[derive(clap::Args)]
#[command(after_help = "What is there already is kept, so running it twice changes nothing.")]
pub(crate) struct Arguments {
    /// Whose settings get the servers
    #[arg(long, value_enum, ignore_case = true, default_value_t = Client::Claude)]
    client: Client,
}

impl Arguments {
    pub(crate) async fn run(self, options: Options) -> Result<ExitCode, ToolError> {
        let folder = options.find_root()?;
        let context = Context::open(options.clone())?;

        // Every edit is prepared before any is applied, so that one unusable file leaves all
        // unchanged.
        let mut edits = Vec::new();
        let mut notes = Vec::new();
        if context.config_file().exists() {
            edits.push(Edit::keep(&folder, context.config_file()));
        } else {
            let detected = Detected::in_project(&context).await;
            edits.push(Edit::create(&folder, context.config_file(), config::write(&detected)));
            let schema = format!("{:#}\n", schema::schema());
            edits.push(Edit::create(&folder, &folder.join(schema::FILE), schema));
            notes = detected.notes;
        }
        let config = match edits[0].text() {
            Some(text) => Config::parse(text.as_bytes(), context.variables())?,
            None => context.config().clone(),
        };
        let launch = Launch::new(self.client, &folder, context.root(), &options, &config);
        edits.push(Edit::update(&folder, self.client.file(), |text| launch.add_to(text))?);

        print(format_args!("In {}:", folder.display()))?;
        for edit in &edits {
            edit.apply()?;
            print(format_args!("  {edit}"))?;
        }
        for note in &notes {
            print(format_args!("note: {note}"))?;
        }
        print(self.next_steps(&config, context.root()))?;
        Ok(ExitCode::SUCCESS)
    }

    fn next_steps(&self, config: &Config, root: &Path) -> String {
        let auth = &config.target.auth;
        let needs_account = auth.login_path().is_some() && auth.mode == AuthMode::None;
        let account = if needs_account { "Name a test account under `auth`. " } else { "" };
        format!(
            "\nRead the configuration: what was found is a guess. {account}Then run `qarail doctor`.\n\n\
             {}, and try this prompt:\n\n  {}\n\n\
             qarail's rules bind only its own tools. {}",
            self.client.start(),
            first_prompt(config, root),
            self.client.shell_rules(),
        )
    }
}

/// A task that this project has all the parts for.
fn first_prompt(config: &Config, root: &Path) -> String {
    let has_spec = root.join(config.target.layout.spec()).exists();
    let is_compose = detect::default_compose_file(root).is_some();
    let (start, task) = match (config.target.environment.mode(is_compose), has_spec) {
        (Mode::None, true) => ("", "compare the OpenAPI document with its last version in git"),
        (Mode::None, false) => ("", "read the code that changed last and look for a defect"),
        (Mode::Compose | Mode::Process, true) => {
            ("start the app, ", "compare it with its OpenAPI document")
        }
        (Mode::Compose | Mode::Process, false) => ("start the app, ", "call its main endpoints"),
        (_, true) => ("", "compare the running app with its OpenAPI document"),
        (_, false) => ("", "call the running app's main endpoints"),
    };
    format!("With the qarail tools, {start}{task}, and file the worst defect with its evidence.")
}
