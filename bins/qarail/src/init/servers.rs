//! Adding the four servers to a client's settings, and keeping every byte that is there.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use qarail_config::Config;
use qarail_context::{Context, Options};
use serde_json::Value;
use toml_edit::{Document, Item};

use super::client::Client;
use super::config::double_quoted;
use super::variables;
use crate::doctor::SERVERS;

/// The stock agent for one person's assistant.
pub(super) const AGENT: &str = "SOLO";

/// Codex waits one minute by default, and `spin_up` may take ten.
const CODEX_TIMEOUT_S: u32 = 660;

/// JSON with comments and final commas, as the editors read it.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// How a client is to start each server.
pub(super) struct Launch {
    client: Client,
    arguments: Vec<String>,
    /// The variables to hand on. Their values are never written.
    variables: Vec<String>,
    /// Whether `init` has run in this project, so that the person may have removed a server or a variable.
    pub(super) has_run_before: bool,
}

impl Launch {
    /// `folder` is where the client starts.
    pub(super) fn new(
        client: Client,
        folder: &Path,
        context: &Context,
        options: &Options,
        config: &Config,
    ) -> Self {
        let is_editor = matches!(client, Client::Cursor | Client::Vscode);
        let base = Path::new(if is_editor { "${workspaceFolder}" } else { "." });
        let mut arguments = vec!["--agent".to_owned(), AGENT.to_owned()];
        // `--root` is needed where a server would find another root: an editor may start it
        // anywhere, and one that is started here looks upwards for the top of the repository.
        let repository = folder.ancestors().find(|above| above.join(".git").exists());
        let is_in_subfolder = repository.is_some_and(|top| top != folder);
        if is_editor || is_in_subfolder {
            arguments.extend(["--root".to_owned(), base.display().to_string()]);
        }
        if let Some(file) = options.config.as_ref().and_then(|file| file.canonicalize().ok()) {
            // A file outside `folder` stays absolute, since `join` then ignores `base`.
            let file = base.join(file.strip_prefix(folder).unwrap_or(&file));
            arguments.extend(["--config".to_owned(), file.display().to_string()]);
        }
        let variables = match client {
            // Codex hands a server only the variables that are listed.
            Client::Codex => variables::all(config, context.variables(), context.root()),
            _ => variables::credentials(config, context.variables()),
        };
        Self {
            client,
            arguments,
            variables: variables.into_iter().collect(),
            has_run_before: false,
        }
    }

    /// `text` with the servers that it lacks. One that it has, under any name, only gains the
    /// variables and the arguments that have become necessary.
    pub(super) fn add_to(&self, text: &str) -> Result<String, String> {
        match self.client {
            Client::Codex => self.add_to_toml(text),
            Client::Vscode => self.add_to_json(text, "servers"),
            Client::Claude | Client::Cursor => self.add_to_json(text, "mcpServers"),
        }
    }

    fn add_to_json(&self, text: &str, key: &str) -> Result<String, String> {
        let document = CstRootNode::parse(text, &JSONC).map_err(|cause| cause.to_string())?;
        // Claude Code reads plain JSON only, so servers added to anything else would never load.
        if self.client == Client::Claude
            && !text.trim().is_empty()
            && let Err(cause) = serde_json::from_str::<Value>(text)
        {
            return Err(format!(
                "Claude Code reads no comment and no final comma, and as JSON, {cause}"
            ));
        }
        let top = document.object_value_or_create().ok_or("it is not a JSON object")?;
        // With the key there twice, the client might read the one that was not edited.
        let names = top.properties().into_iter().filter_map(|property| property.decoded_name());
        if names.filter(|name| name == key).count() > 1 {
            return Err(format!("it has `{key}` twice"));
        }
        let servers = top.object_value_or_create(key).ok_or(format!("`{key}` is not an object"))?;

        let mut present = Vec::new();
        let mut own = Vec::new();
        for property in servers.properties() {
            let server = ListedServer {
                name: property.decoded_name(),
                command: property.object_value().and_then(command_of),
            };
            own.extend(property.object_value().filter(|_| server.is_qarails()));
            present.push(server);
        }
        self.update_json_entries(&own);
        for (name, command) in self.to_add(&present) {
            servers.append(name, self.json_entry(command));
        }
        Ok(document.to_string())
    }

    /// A server that the person has taken away stays away.
    fn to_add(&self, present: &[ListedServer]) -> Vec<(&'static str, &'static str)> {
        if self.has_run_before && present.iter().any(ListedServer::is_qarails) {
            return Vec::new();
        }
        missing(present)
    }

    fn update_json_entries(&self, entries: &[CstObject]) {
        let lists: Vec<_> = entries.iter().filter_map(|entry| entry.object_value("env")).collect();
        for name in self.new_variables(|name| lists.iter().any(|list| list.get(name).is_some())) {
            for list in &lists {
                list.append(&name, self.reference(&name));
            }
        }
        for list in entries.iter().filter_map(|entry| entry.array_value("args")) {
            let words = list.elements().into_iter();
            let words: Vec<_> =
                words.map(|word| word.as_string_lit()?.decoded_value().ok()).collect();
            for argument in self.new_arguments(&words) {
                list.append(argument.as_str().into());
            }
        }
    }

    /// The variables that no server is given yet. One that only some lack was taken from those on
    /// purpose, and so was one that is missing from among those that were written with it.
    fn new_variables(&self, is_listed: impl Fn(&str) -> bool) -> Vec<String> {
        let was_removed = |name: &str| {
            self.has_run_before && variables::written_with(name).into_iter().any(&is_listed)
        };
        self.variables
            .iter()
            .filter(|name| !is_listed(name) && !was_removed(name))
            .cloned()
            .collect()
    }

    /// The arguments that follow the `listed` ones, if those are as `init` wrote them.
    fn new_arguments(&self, listed: &[Option<String>]) -> &[String] {
        match self.arguments.split_at_checked(listed.len()) {
            Some((first, rest))
                if !first.is_empty()
                    && first.iter().map(Some).eq(listed.iter().map(Option::as_ref)) =>
            {
                rest
            }
            _ => &[],
        }
    }

    /// What makes the client hand on its own variable `name`.
    fn reference(&self, name: &str) -> CstInputValue {
        match self.client {
            // With a default, since Claude Code complains of a variable that is not set.
            Client::Claude => format!("${{{name}:-}}").into(),
            _ => format!("${{env:{name}}}").into(),
        }
    }

    fn json_entry(&self, command: &str) -> CstInputValue {
        let reference = |name: &String| (name.clone(), self.reference(name));
        let fields = [
            ("type", "stdio".into()),
            ("command", command.into()),
            ("args", self.arguments.clone().into()),
            ("env", CstInputValue::Object(self.variables.iter().map(reference).collect())),
        ];
        CstInputValue::Object(fields.map(|(key, value)| (key.to_owned(), value)).into())
    }

    fn add_to_toml(&self, text: &str) -> Result<String, String> {
        let document = Document::parse(text).map_err(|cause| {
            // Its own `Display` quotes the line, which may hold a token.
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("{} on line {}", cause.message(), before.split('\n').count())
        })?;
        let mut present = Vec::new();
        let mut own = Vec::new();
        if let Some(servers) = document.get("mcp_servers").and_then(Item::as_table_like) {
            for (name, entry) in servers.iter() {
                let server = ListedServer {
                    name: Some(name.to_owned()),
                    command: entry.get("command").and_then(Item::as_str).map(str::to_owned),
                };
                own.extend(server.is_qarails().then_some(entry));
                present.push(server);
            }
        }

        // The tables are appended as text, so that nothing above them is reformatted.
        let arguments = toml_list(&self.arguments);
        let variables = toml_list(&self.variables);
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut text = self.update_toml_entries(text, &own);
        for (name, command) in self.to_add(&present) {
            let gap = match text.chars().next_back() {
                None => "",
                Some('\n') => "\n",
                Some(_) => "\n\n",
            };
            // Without approval Codex asks before every write, and `codex exec` refuses it. The
            // agent's policy decides instead.
            let table = format!(
                "{gap}[mcp_servers.{name}]\ncommand = \"{command}\"\nargs = [{arguments}]\n\
                 env_vars = [{variables}]\ntool_timeout_sec = {CODEX_TIMEOUT_S}\n\
                 default_tools_approval_mode = \"approve\"\n"
            );
            text += &table.replace('\n', newline);
        }
        // Appending breaks the file if `mcp_servers` is, say, an inline table, so check the result.
        match Document::parse(text.as_str()) {
            Ok(whole) if whole.get("mcp_servers").is_some_and(Item::is_table_like) => Ok(text),
            _ => Err("`mcp_servers` is not written as `[mcp_servers.NAME]` tables".to_owned()),
        }
    }

    fn update_toml_entries(&self, text: &str, entries: &[&Item]) -> String {
        let lists = |key| entries.iter().filter_map(move |entry| entry.get(key)?.as_array());
        let is_listed =
            |name: &str| lists("env_vars").flatten().any(|it| it.as_str() == Some(name));
        let variables = self.new_variables(is_listed);
        let mut additions: Vec<_> = lists("env_vars").map(|list| (list, &variables[..])).collect();
        for list in lists("args") {
            let words: Vec<_> = list.iter().map(|word| word.as_str().map(str::to_owned)).collect();
            additions.push((list, self.new_arguments(&words)));
        }

        let mut insertions = Vec::new();
        for (list, items) in additions {
            // A list that is empty was emptied on purpose.
            if let Some(last) = list.iter().last().and_then(toml_edit::Value::span)
                && !items.is_empty()
            {
                insertions.push((last.end, format!(", {}", toml_list(items))));
            }
        }
        insertions.sort();
        let mut text = text.to_owned();
        for (at, insertion) in insertions.iter().rev() {
            text.insert_str(*at, insertion);
        }
        text
    }
}

fn command_of(server: CstObject) -> Option<String> {
    server.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
}

/// What goes between the brackets of a TOML array of `items`.
fn toml_list(items: &[String]) -> String {
    items.iter().map(|item| double_quoted(item)).collect::<Vec<_>>().join(", ")
}

/// A server that a client's settings have already.
struct ListedServer {
    name: Option<String>,
    command: Option<String>,
}

impl ListedServer {
    fn runs(&self, program: &str) -> bool {
        self.command.as_ref().is_some_and(|command| Path::new(command).ends_with(program))
    }

    fn is_qarails(&self) -> bool {
        SERVERS.iter().any(|program| self.runs(program))
    }
}

/// The name and command of each of qarail's servers that is still to be added. A server counts as
/// `present` if an entry has its name or runs its program.
fn missing(present: &[ListedServer]) -> Vec<(&'static str, &'static str)> {
    let mut missing = Vec::new();
    for command in SERVERS {
        let name = command.trim_end_matches("-mcp");
        let is_present = present
            .iter()
            .any(|server| server.name.as_deref() == Some(name) || server.runs(command));
        if !is_present {
            missing.push((name, command));
        }
    }
    missing
}
