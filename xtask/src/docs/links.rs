//! Finds the links in the manual that lead nowhere.

use std::fs;
use std::path::Path;

use anyhow::Result;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use qarail_testkit::workspace;

/// Each broken link in the README, the changelog and `docs/`, with the page that has it.
pub(super) fn broken() -> Result<Vec<String>> {
    let root = workspace::root();
    let mut pages = vec![root.join("README.md"), root.join("CHANGELOG.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }

    let mut broken = Vec::new();
    for page in pages {
        for event in Parser::new_ext(&fs::read_to_string(&page)?, Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
                && !leads_somewhere(&page, &dest_url)
            {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    Ok(broken)
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let Some((file, anchor)) = link.split_once('#') else {
        return page.with_file_name(link).exists();
    };
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    fs::read_to_string(target).is_ok_and(|text| anchors(&text).iter().any(|known| known == anchor))
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut heading = String::new();
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn a_link_needs_its_file_and_its_heading() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let page = folder.path().join("a.md");
    fs::write(&page, "# `qarail prove`: what now?\n\n```sh\n# comment\n```\n")?;
    for link in ["a.md", "#qarail-prove-what-now", "a.md#qarail-prove-what-now"] {
        assert!(leads_somewhere(&page, link), "{link} is called broken");
    }
    for link in ["b.md", "#comment", "a.md#qarail", "b.md#qarail-prove-what-now"] {
        assert!(!leads_somewhere(&page, link), "{link} is let through");
    }
    Ok(())
}
