//! An exploration as Markdown, for a job's summary. That may be public, so what is restricted is only counted.

use std::fmt;

use qarail_contract_tools::Explored;
use qarail_markdown::{code_block, escape, paragraph, without_closing_keywords};
use qarail_proof::show::{code_span, printable};

pub(super) struct Markdown<'a>(pub(super) &'a Explored);

impl fmt::Display for Markdown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(explored) = self;
        let prose = |text: &str| escape(&printable(text));
        write!(f, "## qarail explore\n\n{}", explored.headline())?;
        if let Some(failure) = &explored.failure {
            write!(f, "\n\n**It could not be explored to the end:** {}", prose(failure))?;
        }
        let (restricted, public): (Vec<_>, Vec<_>) =
            explored.findings.iter().partition(|it| it.restricted);
        if !restricted.is_empty() {
            write!(
                f,
                "\n\n**Restricted findings: {}.** The text and JSON formats show them.",
                restricted.len()
            )?;
        }
        for finding in public {
            write!(
                f,
                "\n\n### {} {}",
                code_span(&finding.kind.to_string()),
                code_span(&finding.endpoint)
            )?;
            write!(f, "\n\n{}\n", paragraph(&prose(&finding.summary)))?;
            for (number, step) in (1..).zip(&finding.steps) {
                write!(f, "\n{number}. {}", code_span(&step.to_string()))?;
            }
            let curl = without_closing_keywords(&printable(&finding.curl));
            write!(f, "\n\n{}", code_block("sh", &curl).trim_end())?;
        }
        if !explored.unreached.is_empty() {
            f.write_str("\n\n### Not reached\n")?;
        }
        for unreached in &explored.unreached {
            write!(f, "\n- {}: {}", code_span(&unreached.endpoint), prose(&unreached.why))?;
        }
        let noise = explored.noise.to_string();
        if !noise.is_empty() {
            write!(f, "\n\nNot listed, as noise: {noise}.")?;
        }
        for warning in &explored.warnings {
            write!(f, "\n\nWarning: {}", prose(warning))?;
        }
        Ok(())
    }
}
