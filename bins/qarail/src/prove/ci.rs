//! `qarail prove --ci`: the gate on a pull request.
//!
//! Only a label waives anything, since a label is not among the files that are being judged.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use qarail_config::Variables;
use qarail_context::{Code, ToolError};
use qarail_proof::show::{self, Format};
use qarail_proof::{Judgement, ReasonKind, Verdict};
use qarail_prover::{ProofRequest, Scope, Trust};

use super::job::Job;

const NO_REGRESSION: &str = "qarail:no-regression";
const ACCEPT_REVIEW: &str = "qarail:accept-review";

/// Judges the job's pull request, and writes the outcome to `summary` or to the job's own summary.
pub(super) async fn gate(
    request: ProofRequest,
    summary: Option<PathBuf>,
) -> Result<Judgement, ToolError> {
    let variables: Variables = request.requester.variables.clone().into_iter().collect();
    let outcome = judge(request, &variables).await;
    if let Some(path) = summary.or(variables.get("GITHUB_STEP_SUMMARY").map(PathBuf::from)) {
        // A verdict is still worth printing if its summary is lost.
        if let Err(cause) = summarise(&outcome, &path) {
            crate::output::warn(format_args!("could not write `{}`: {cause}", path.display()));
        }
    }
    outcome
}

async fn judge(mut request: ProofRequest, variables: &Variables) -> Result<Judgement, ToolError> {
    if request.requester.config.is_some() {
        return Err(ToolError::new(
            Code::InvalidArgument,
            "`--ci` takes its settings from the base, so that a change cannot loosen its own judge",
            "leave out `--config` and `QARAIL_CONFIG`, and merge qarail.yaml first",
        ));
    }
    let job = Job::read(variables)?;
    request.revisions = job.revisions(&request.requester.folder).await?;
    if job.has_label(ACCEPT_REVIEW) {
        request.requester.trust = Trust::Reviewed;
    }

    let mut notes = Vec::new();
    if Scope::of(&request).await? == Scope::Documents {
        request.no_regression = true;
        notes.push("only documents change, so `--no-regression` applies".to_owned());
    } else if job.has_label(NO_REGRESSION) {
        request.no_regression = true;
        notes.push(format!("the label `{NO_REGRESSION}` waived the need for a failing test"));
    }

    let mut judgement = super::judge(request).await?;
    if judgement.verdict == Verdict::Review {
        if job.has_label(ACCEPT_REVIEW) {
            judgement.accept_review();
            notes.push(format!("the label `{ACCEPT_REVIEW}` waived the review"));
        } else {
            notes.push(format!("here the label `{ACCEPT_REVIEW}` stands for `--accept-review`"));
        }
    }
    if judgement.reasons.iter().any(|reason| reason.kind == ReasonKind::NoRed) {
        notes.push(format!("here the label `{NO_REGRESSION}` stands for `--no-regression`"));
    }
    judgement.provenance.notes.extend(notes);
    Ok(judgement)
}

fn summarise(outcome: &Result<Judgement, ToolError>, path: &Path) -> io::Result<()> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) {
        let xml = match outcome {
            Ok(judgement) => judgement.display(Format::Junit).to_string(),
            Err(error) => junit_of(error),
        };
        // This replaces any report, or link, that the change has committed under the same name.
        return qarail_exec::write_atomically(&std::path::absolute(path)?, xml.as_bytes());
    }
    let markdown = match outcome {
        Ok(judgement) => judgement.display(Format::Markdown).to_string(),
        Err(error) => {
            let lines: Vec<String> = explained(error).lines().map(show::printable).collect();
            format!(
                "**No verdict.**\n\n{}\n",
                qarail_markdown::code_block("text", &lines.join("\n"))
            )
        }
    };
    // Earlier commands of the same step may have written there.
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    write!(file, "\n## qarail prove\n\n{markdown}")
}

fn junit_of(error: &ToolError) -> String {
    let cause = show::xml(&explained(error));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="qarail prove" tests="1" errors="1">
  <testcase classname="qarail prove" name="no verdict"><error>{cause}</error></testcase>
</testsuite>
"#
    )
}

fn explained(error: &ToolError) -> String {
    format!("{error}\nNext: {}", error.remedy())
}
