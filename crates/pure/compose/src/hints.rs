//! What a project's own settings say of how it is meant to be used.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::document::{append, field};
use crate::model::{escape, unescape};
use crate::{Model, OutputError};

const TEST_FOLDERS: [&str; 4] = ["tests", "test", "spec", "__tests__"];

impl Model {
    /// `service`, with those that it depends on or names in a variable, and theirs in turn.
    pub fn needed_by(&self, service: &str) -> BTreeSet<String> {
        let mut needed = BTreeSet::new();
        let mut pending = vec![service];
        while let Some(name) = pending.pop() {
            let Some(service) = self.services.get(name) else { continue };
            if needed.insert(name.to_owned()) {
                pending.extend(service.depends_on.keys().map(String::as_str));
                let values = service.environment.values().flatten();
                pending
                    .extend(values.flat_map(|value| value.split([':', '/', '@', ',', '=', ';'])));
            }
        }
        needed
    }

    /// The path that the health check of `service` asks for over HTTP.
    pub fn checked_path(&self, service: &str) -> Option<String> {
        let test = self.document["services"][service]["healthcheck"]["test"].as_array()?;
        let (_, url) = test.iter().find_map(|word| word.as_str()?.split_once("http://"))?;
        let url = url.split([' ', '"', '\'', ')']).next()?;
        Some(url[url.find('/')?..].to_owned())
    }

    /// The model with a mount for each folder of tests that `compose watch` would copy into a
    /// container. An image often leaves its tests out, and gets them only in that way.
    pub fn with_watched_tests(
        self,
        is_folder: impl Fn(&Path) -> bool,
    ) -> Result<Self, OutputError> {
        let mut document = self.document;
        for (name, service) in &self.services {
            let entry = field(field(&mut document, "services"), name);
            let rules = entry["develop"]["watch"].as_array().cloned().unwrap_or_default();
            let mut targets: Vec<_> = service
                .volumes
                .iter()
                .map(|mount| PathBuf::from(unescape(&mount.target)))
                .collect();
            for (source, target) in rules.iter().flat_map(synced_tests) {
                if is_folder(&source) && !targets.iter().any(|mounted| target.starts_with(mounted))
                {
                    let [from, to] = [&source, &target].map(|path| escape(&path.to_string_lossy()));
                    append(
                        field(entry, "volumes"),
                        json!({"type": "bind", "source": from, "target": to}),
                    );
                    targets.push(target);
                }
            }
        }
        Self::from_document(document)
    }
}

/// Where a `rule` of `develop.watch` would find tests, and where it would put them.
fn synced_tests(rule: &Value) -> Vec<(PathBuf, PathBuf)> {
    let path = |key: &str| rule[key].as_str().map(|path| PathBuf::from(unescape(path)));
    let syncs = rule["action"].as_str().is_some_and(|action| action.starts_with("sync"));
    let (true, Some(source), Some(target)) = (syncs, path("path"), path("target")) else {
        return Vec::new();
    };
    if TEST_FOLDERS.iter().any(|name| source.ends_with(name)) {
        return vec![(source, target)];
    }
    let ignored = rule["ignore"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let ignored: Vec<_> = ignored.map(|pattern| pattern.trim_end_matches(['/', '*'])).collect();
    let names =
        TEST_FOLDERS.iter().filter(|name| !ignored.iter().any(|it| Path::new(it).ends_with(name)));
    names.map(|name| (source.join(name), target.join(name))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(api: Value) -> Model {
        let services =
            json!({"api": api, "db": {}, "mail": {}, "proxy": {"depends_on": {"api": {}}}});
        Model::from_document(json!({"services": services})).unwrap()
    }

    #[test]
    fn an_api_needs_what_it_names_but_not_what_names_it() {
        let check =
            json!({"test": ["CMD-SHELL", "curl -f 'http://localhost:80/v1/up/' || exit 1"]});
        let variables = json!({"SMTP_URL": "smtp://mail:1025", "MODE": "behind-a-proxy"});
        let model = model(
            json!({"depends_on": {"db": {}}, "environment": variables, "healthcheck": check}),
        );
        assert_eq!(Vec::from_iter(model.needed_by("api")), ["api", "db", "mail"]);
        assert_eq!(model.checked_path("api").as_deref(), Some("/v1/up/"));
    }

    #[test]
    fn only_tests_that_are_synced_and_not_mounted_yet_get_a_mount() {
        let rule = |action, path, ignore| json!({"action": action, "path": path, "target": format!("/app{path}"), "ignore": [ignore]});
        let watch = [
            rule("sync", "/a", ".venv"),
            rule("rebuild", "/b", ".venv"),
            rule("sync+restart", "/c", "tests/"),
            rule("sync", "/d", ".venv"),
        ];
        let volumes = json!([{"type": "bind", "source": "/d", "target": "/app/d"}]);
        let model = model(json!({"develop": {"watch": watch}, "volumes": volumes}));
        let model = model.with_watched_tests(|path| path.ends_with("tests")).unwrap();
        let mounted: Vec<_> = model.services()["api"].mounted_paths().collect();
        assert_eq!(mounted, [Path::new("/d"), Path::new("/a/tests")]);
    }
}
