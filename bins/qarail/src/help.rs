//! The layout of `qarail --help`, and the examples in each command's help.

use clap::Command;

/// Every command that a person types, in the order in which a newcomer needs them.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Start here", &["prove", "explore"]),
    ("Check an API", &["diff", "replay"]),
    ("Set up an assistant", &["init", "doctor", "serve", "schema", "completions"]),
    ("Give agents work", &["ticket", "task", "run"]),
    ("See what agents do", &["report", "ledger", "policy"]),
    ("Maintain", &["env", "token", "state", "import"]),
];

const FIRST_STEPS: &str = "\
Examples:
  qarail prove                          does this change fix something?
  qarail explore http://localhost:8000  what is wrong with this API?

`qarail COMMAND --help` gives a command's options, and examples.";

/// A command shows those that start with its name. One that has none here brings its own.
const EXAMPLES: &[(&str, &str)] = &[
    ("diff old.yaml new.yaml", "two files"),
    ("diff main:openapi.yaml openapi.yaml", "your edits, against a branch"),
    ("replay QA-12", "the checks that a ticket cites"),
    ("replay qa/checks", "all the committed checks"),
    ("doctor", "what is left to set up?"),
    ("serve vcs --agent SOLO", "the same as qarail-vcs-mcp --agent SOLO"),
    ("schema > qarail.schema.json", "save it for an editor"),
    ("ticket new \"Totals ignore the quantity\"", "file one"),
    ("ticket list --status open", "those that are open"),
    ("ticket show QA-12", "read one"),
    ("ticket move QA-12 wont_fix", "close one with no fix"),
    ("ticket pending", "the filings in doubt"),
    ("ticket settle FILING --key QA-12", "that filing made QA-12"),
    ("ticket forget QA-12", "it was deleted"),
    ("task new \"Mend the total\" --ticket QA-12", "work on a ticket"),
    ("task list --all", "the ended ones too"),
    ("task show T-3", "read one"),
    ("task approve T-3", "accept the work"),
    ("task send-back T-3 --reason \"No test\"", "ask for more"),
    ("task release T-3", "let another agent take it"),
    ("task cancel T-3", "give it up"),
    ("run new nightly", "start afresh, with full caps"),
    ("run list", "all runs so far"),
    ("report", "as Markdown"),
    ("report --format html > report.html", "as one page"),
    ("ledger", "what was done and refused"),
    ("ledger verify", "has an entry been altered?"),
    ("policy explain FIXER write api/orders.py", "may FIXER write this file?"),
    ("env list", "what is running"),
    ("env prune --dry-run", "what could be removed"),
    ("token new FIXER", "make one for an agent"),
    ("token list", "all, by id"),
    ("token revoke FIXER", "all of that agent's"),
    ("state copy .git/qarail ../backup", "back the store up"),
    ("import", "the folder .qaas"),
    ("import ../old/.qaas --target staging", "one profile of another folder"),
];

/// `qarail` with its commands in groups, and with their examples.
pub(crate) fn arrange(qarail: Command) -> Command {
    let styles = qarail.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let completions = qarail_program::completions(qarail.get_name());

    // clap has one heading for all commands, so the list is written into its template.
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        template += &format!("\n{header}{heading}:{header:#}\n");
        for name in names {
            let mut commands = qarail.get_subcommands().chain([&completions]);
            let command = commands.find(|command| command.get_name() == *name);
            let about = command.and_then(Command::get_about).cloned().unwrap_or_default();
            template += &format!("  {literal}{name:<13}{literal:#}{about}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    let qarail = qarail.help_template(template).after_help(FIRST_STEPS);
    qarail.mut_subcommands(|command| with_examples(command, ""))
}

/// `above` names the commands that `command` lies in, each with a space after it.
fn with_examples(command: Command, above: &str) -> Command {
    let path = format!("{above}{} ", command.get_name());
    let mut examples = EXAMPLES.to_vec();
    examples.retain(|(line, _)| format!("{line} ").starts_with(&path));
    let Some(width) = examples.iter().map(|(line, _)| line.len()).max() else { return command };

    let mut text = command.get_after_help().map(|own| format!("{own}\n\n")).unwrap_or_default();
    text += "Examples:";
    for (line, purpose) in examples {
        text += &format!("\n  qarail {line:<width$}  {purpose}");
    }
    command.after_help(text).mut_subcommands(|inner| with_examples(inner, &path))
}
