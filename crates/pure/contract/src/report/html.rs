//! One page with its style and script inside. It reads without the script, which only filters.

use std::collections::BTreeMap;
use std::fmt::{Formatter, Result};

use super::{ADDITIVE, Change, Report, Verdict, counted, markup};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub(super) fn write(f: &mut Formatter<'_>, report: &Report) -> Result {
    let old = markup(&report.spec_a);
    let new = markup(&report.spec_b);
    writeln!(
        f,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>API changes: {old} to {new}</title>
<style>{STYLE}</style>
<header>
<h1>API changes</h1>
<p>From <code>{old}</code> to <code>{new}</code></p>
<p><strong>{}.</strong> {}</p>"#,
        report.summary(),
        report.ruleset.question(),
    )?;
    if report.additive_count > 0 {
        writeln!(f, "<p>{}</p>", prose(ADDITIVE))?;
    }
    for warning in &report.warnings {
        writeln!(f, r#"<p class="warning">{}</p>"#, prose(warning))?;
    }
    writeln!(f, "</header>")?;
    filters(f, report)?;
    writeln!(f, "<main>")?;
    for change in &report.changes {
        article(f, change)?;
    }
    writeln!(f, "</main>\n<script>{SCRIPT}</script>\n</html>")
}

fn filters(f: &mut Formatter<'_>, report: &Report) -> Result {
    writeln!(
        f,
        r#"<form><input type="search" name="words" aria-label="Filter" placeholder="Filter by path, field or id">"#
    )?;
    let mut kinds = BTreeMap::<_, usize>::new();
    for change in &report.changes {
        *kinds.entry(change.kind.as_str()).or_default() += 1;
    }
    writeln!(f, r#"<select name="kind" aria-label="Kind"><option value="">All kinds</option>"#)?;
    for (kind, count) in kinds {
        writeln!(f, r#"<option value="{kind}">{kind} ({count})</option>"#)?;
    }
    writeln!(f, "</select>")?;
    let verdicts = [Verdict::Breaking, Verdict::Additive, Verdict::Waived, Verdict::Compatible];
    for verdict in verdicts.map(Verdict::as_str) {
        writeln!(
            f,
            r#"<label><input type="checkbox" name="{verdict}" checked> {verdict}</label>"#
        )?;
    }
    writeln!(f, r#"<output name="shown"></output></form>"#)
}

fn article(f: &mut Formatter<'_>, change: &Change) -> Result {
    let Change { id, kind, .. } = change;
    let verdict = change.verdict().as_str();
    writeln!(f, r#"<article id="{id}" class="{verdict}" data-kind="{kind}">"#)?;
    writeln!(
        f,
        "<h2><span>{verdict}</span> {} {}</h2>",
        markup(&change.method),
        markup(&change.path)
    )?;
    writeln!(f, "<p>{}</p>", prose(&change.detail))?;
    if let Some(reason) = &change.waived {
        writeln!(f, "<p>Waived: {}</p>", markup(reason))?;
    }
    if let Some(witness) = &change.witness {
        let value = format!("{:#}", witness.value);
        let open = if value.len() < 300 { " open" } else { "" };
        write!(f, "<details{open}><summary>Witness: {}</summary><pre>", witness.heading())?;
        for line in value.lines() {
            writeln!(f, "{}", markup(line))?;
        }
        writeln!(f, "</pre></details>")?;
    }
    if change.affected_count > 1 {
        write!(
            f,
            "<details><summary>Reaches {}</summary><pre>",
            counted(change.affected_count, "operation")
        )?;
        for operation in &change.affects {
            writeln!(f, "{}", markup(operation))?;
        }
        if change.affects.len() < change.affected_count {
            write!(f, "…")?;
        }
        writeln!(f, "</pre></details>")?;
    }
    write!(
        f,
        r##"<footer><abbr title="{}">{kind}</abbr> <a href="#{id}">{id}</a>"##,
        markup(kind.reason())
    )?;
    for (side, at) in [("old", &change.location.old), ("new", &change.location.new)] {
        if let Some(at) = at {
            write!(f, " <span>{side} {}:{}</span>", markup(&at.file), at.line)?;
        }
    }
    writeln!(f, "</footer></article>")
}

/// A sentence whose quoted parts become code.
fn prose(text: &str) -> String {
    let parts = text.split('`').enumerate().map(|(index, part)| {
        let is_quoted = index % 2 == 1;
        if is_quoted { format!("<code>{}</code>", markup(part)) } else { markup(part).to_string() }
    });
    parts.collect()
}
