//! Two OpenAPI descriptions, and a file that they may refer to, with a NUL between them.

#![no_main]

use qarail_contract::evidence::{Inputs, check};
use qarail_contract::{Format, Options, Progress, Ruleset, Sources, Spec, diff};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut files = input.splitn(3, |byte| *byte == 0);
    let [old, new, other] = [(); 3].map(|()| files.next().unwrap_or_default());
    let Some(old) = read(old, other) else { return };
    for operation in old.operations() {
        let _ = check(&old, operation, &Inputs::default());
    }

    let Some(new) = read(new, other) else { return };
    let report = diff(&old, &new, &Options::new(Ruleset::Wire)).unwrap();
    for format in [Format::Text, Format::Markdown] {
        report.display(format).to_string();
    }
    let unchanged = diff(&new, &new, &Options::new(Ruleset::Wire)).unwrap();
    assert_eq!(unchanged.breaking_count, 0, "a description breaks its own clients");
});

/// Answers the first references to other files with `other`, and gives up on the later ones.
fn read(root: &[u8], other: &[u8]) -> Option<Spec> {
    let mut sources = Sources::new("api/openapi.yaml", root).ok()?;
    for _ in 0..3 {
        match sources.read().ok()? {
            Progress::Done(spec) => return Some(spec),
            Progress::Needs(files) => {
                for file in files {
                    sources.add(&file.name, other).ok()?;
                }
            }
        }
    }
    None
}
