//! The `.env` files that an application may load by itself, unknown to Compose.

use std::fs;
use std::path::Path;

use ignore::gitignore::GitignoreBuilder;
use qarail_compose::Service;

/// Those that frameworks load in development.
const NAMES: [&str; 5] =
    [".env", ".env.local", ".env.dev", ".env.development", ".env.development.local"];

/// The text of those that `service` has in its mounts or its image.
pub(super) fn read_by(service: &Service) -> String {
    let mut files = Vec::new();
    for path in service.mounted_paths() {
        files.extend(NAMES.map(|name| path.join(name)));
        if NAMES.iter().any(|name| path.ends_with(name)) {
            files.push(path);
        }
    }
    if let (Some(context), Some(dockerfile)) = (service.build_context(), service.dockerfile()) {
        let dockerfile = read(&dockerfile);
        // For a name at the top, Docker's rules agree with git's.
        let mut rules = GitignoreBuilder::new(&context);
        rules.add(context.join(".dockerignore"));
        let rules = rules.build().ok();
        for name in NAMES {
            let is_left_out =
                rules.as_ref().is_some_and(|rules| rules.matched(name, false).is_ignore());
            if !is_left_out && copies(&dockerfile, name) {
                files.push(context.join(name));
            }
        }
    }
    files.iter().map(|file| read(file)).collect::<Vec<_>>().join("\n")
}

fn read(file: &Path) -> String {
    if !file.is_file() {
        return String::new();
    }
    encoding_rs::UTF_8.decode(&fs::read(file).unwrap_or_default()).0.into_owned()
}

/// Whether `dockerfile` copies the file `name` from the top of its context.
fn copies(dockerfile: &str, name: &str) -> bool {
    dockerfile.lines().any(|line| {
        let words: Vec<_> =
            line.split([' ', '\t', '[', ']', ',', '"']).filter(|word| !word.is_empty()).collect();
        let [instruction, sources @ .., _destination] = &words[..] else { return false };
        let takes_it = |source: &&str| match source.trim_start_matches("./") {
            "" | "." => true,
            source => {
                source == name
                    || source.strip_suffix('*').is_some_and(|start| name.starts_with(start))
            }
        };
        ["COPY", "ADD"].iter().any(|known| instruction.eq_ignore_ascii_case(known))
            && !line.contains("--from=")
            && sources.iter().any(takes_it)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_copied_by_its_name_or_with_its_folder() {
        for line in
            ["COPY . .", "copy --chown=app ./ /app", r#"COPY [".", "/app"]"#, "ADD .env* /app/"]
        {
            assert!(copies(line, ".env"), "{line}");
        }
        for line in
            ["COPY src .", "COPY .env.example /app/.env", "COPY --from=build . .", "RUN cp . ."]
        {
            assert!(!copies(line, ".env"), "{line}");
        }
    }
}
