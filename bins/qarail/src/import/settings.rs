//! From `system.yaml`, `overrides.yaml` and a target profile to `qarail.yaml`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use qarail_config::{Auth, Config, DiffBudget, Environment, Layout, Target, Thresholds, Variables};
use qarail_context::{Code, ToolError};
use qarail_fault::quoted_list;
use serde_yaml::{Mapping, Value};

use super::folder::{self, Folder};
use super::summary::Summary;
use super::yaml::{self, keep_valid_keys, keep_valid_keys_in, mapping, to_text};
use super::{agents, tickets};

const HEADER: &str =
    "# Converted by `qarail import`. Each agent lists what differs from the stock one.\n";

/// The original's ceiling, where `system.yaml` sets none.
const MAX_TICKETS_PER_RUN: u32 = 100;

pub(super) struct Converted {
    pub(super) text: String,
    pub(super) parsed: Config,
}

/// A fault in the system file or the profile ends the import, since all else rests on them. So does
/// one in the overrides, which may be all that switches an agent off.
pub(super) fn convert(
    folder: &Folder,
    root: &Path,
    target: Option<String>,
    summary: &mut Summary,
) -> Result<Converted, ToolError> {
    let layers = layers(folder);
    let strongest =
        |name| layers.iter().rev().map(|layer| layer.join(name)).find(|file| file.exists());
    let read = |name| match strongest(name) {
        Some(file) => required(&file).map(|settings| (file, settings)),
        None => Ok(Default::default()),
    };
    let (system_file, mut system) = read("system.yaml")?;
    let (overrides_file, mut overrides) = read("overrides.yaml")?;

    let named = system.shift_remove("target").as_ref().map(to_text);
    let named = target.filter(|name| !name.trim().is_empty()).or(named);
    let mut document = mapping([("version", 1.into())]);
    if let Some(file) = choose_profile(&layers, named.as_deref(), summary)? {
        document.insert("target".into(), profile(&file, folder, root, summary)?.into());
    }

    let mut take_backend = |key: &str| match system.shift_remove(key) {
        Some(backend) => to_text(&backend),
        None => "local".to_owned(),
    };
    let vcs = take_backend("vcs");
    let tracker = take_backend("tracker");
    let mut tracker_section = mapping([("backend", tracker.as_str().into())]);
    if tracker == "local" {
        tracker_section.insert("project".into(), tickets::PROJECT.into());
        tracker_section.insert("security_project".into(), tickets::SECURITY_PROJECT.into());
    }
    document.insert("vcs".into(), mapping([("backend", vcs.into())]).into());
    document.insert("tracker".into(), tracker_section.into());

    let mut thresholds = mapping([("max_tickets_per_run", MAX_TICKETS_PER_RUN.into())]);
    for (file, settings) in [(&system_file, &mut system), (&overrides_file, &mut overrides)] {
        keep_valid_keys_in::<Thresholds>(settings, "thresholds", file, summary);
        if let Some(Value::Mapping(given)) = settings.shift_remove("thresholds") {
            thresholds.extend(given);
        }
    }
    document.insert("thresholds".into(), thresholds.into());
    if !system.is_empty() {
        let keys = quoted_list(system.keys().map(to_text));
        summary.not_carried_over(&system_file, format_args!("qarail has no {keys}"));
    }

    let mut folders: Vec<_> = layers.iter().map(|layer| layer.join("agents")).collect();
    if let Some(name) = &named {
        folders.extend(layers.iter().map(|layer| layer.join("agents").join(name)));
    }
    let files = by_stem(&folders, summary);
    if overrides.contains_key("agents") {
        summary.not_carried_over(&overrides_file, "of an agent's overrides, all but `enabled`");
    }
    note_unread(&layers, &folders, summary);
    let agents = agents::convert(files.values(), overrides.get("agents"), summary)?;
    let absent = agents::BUILT_IN.split(' ').filter(|name| !agents.contains_key(name));
    let absent = quoted_list(absent);
    if !absent.is_empty() {
        let what =
            format_args!("the built-in agents {absent}; add any that you use under `agents`");
        summary.not_carried_over(&folder.path().join("config"), what);
    }
    if !agents.is_empty() {
        document.insert("agents".into(), agents.into());
    }

    let text =
        HEADER.to_owned() + &serde_yaml::to_string(&document).map_err(ToolError::internal)?;
    let parsed = Config::parse(text.as_bytes(), &Variables::default())
        .map_err(|cause| unusable(&folder.path().join("config"), cause))?;
    Ok(Converted { text, parsed })
}

/// The folders that the original took its configuration from, weakest first.
fn layers(folder: &Folder) -> Vec<PathBuf> {
    let outer = folder.project().join("config");
    let system = folder::text(&outer.join("system.yaml")).unwrap_or_default();
    let is_the_originals = system.lines().any(|line| line.starts_with("run_modes:"));
    let inner = folder.path().join("config");
    if is_the_originals { vec![outer, inner] } else { vec![inner] }
}

/// The YAML files of `folders`. Of two with one name, the later replaces the earlier.
fn by_stem(folders: &[PathBuf], summary: &mut Summary) -> BTreeMap<String, PathBuf> {
    let files = folders.iter().flat_map(|folder| folder::files(folder, "yaml", summary));
    files.map(|file| (folder::stem(&file), file)).collect()
}

/// Names what else the `layers` hold, such as prompts, or the agents of other targets.
fn note_unread(layers: &[PathBuf], agent_folders: &[PathBuf], summary: &mut Summary) {
    let read = ["system.yaml", "overrides.yaml", "agents", "targets"];
    for layer in layers {
        let mut unread = folder::list(layer, summary);
        unread.retain(|path| !read.iter().any(|name| path.ends_with(name)));
        let agents = folder::list(&layer.join("agents"), summary).into_iter();
        unread.extend(agents.filter(|path| path.is_dir() && !agent_folders.contains(path)));
        for path in &unread {
            summary.not_carried_over(path, "it has no bearing on this target's settings");
        }
    }
}

fn choose_profile(
    layers: &[PathBuf],
    named: Option<&str>,
    summary: &mut Summary,
) -> Result<Option<PathBuf>, ToolError> {
    let folders: Vec<_> = layers.iter().map(|layer| layer.join("targets")).collect();
    let mut profiles = by_stem(&folders, summary);
    let remedy = if profiles.is_empty() {
        "put the profile in `config/targets`, or stop naming it".to_owned()
    } else {
        format!("pass `--target` with one of {}", quoted_list(profiles.keys()))
    };
    let refuse = |message| ToolError::new(Code::InvalidArgument, message, &remedy);
    let chosen = match named {
        Some(name) => match profiles.remove(name) {
            Some(file) => Some(file),
            None => return Err(refuse(format!("there is no target profile `{name}`"))),
        },
        None if profiles.len() > 1 => {
            return Err(refuse("there are several target profiles, and none is named".to_owned()));
        }
        None => profiles.pop_first().map(|(_, file)| file),
    };
    for file in profiles.values() {
        summary.not_carried_over(file, "a configuration has one target");
    }
    Ok(chosen)
}

fn profile(
    file: &Path,
    folder: &Folder,
    root: &Path,
    summary: &mut Summary,
) -> Result<Mapping, ToolError> {
    let mut target = mapping([("name", folder::stem(file).into())]);
    target.extend(required(file)?);
    keep_valid_keys_in::<Layout>(&mut target, "layout", file, summary);
    keep_valid_keys_in::<DiffBudget>(&mut target, "diff_budget", file, summary);
    keep_valid_keys_in::<Environment>(&mut target, "environment", file, summary);
    keep_valid_keys_in::<Auth>(&mut target, "auth", file, summary);
    keep_valid_keys::<Target>(&mut target, "", file, summary);

    // With no mode the original ran nothing, where qarail would start any compose file.
    let environment = target.entry("environment".into()).or_insert_with(|| Mapping::new().into());
    if let Some(environment) = environment.as_mapping_mut() {
        environment.entry("mode".into()).or_insert_with(|| "none".into());
    }

    // A folder outside the root is a copy, whose profile still means this project.
    let project = if folder.project().starts_with(root) { folder.project() } else { root };
    let given = target.get("root").map(to_text).unwrap_or_default();
    let checkout = project.join(&given).canonicalize().ok().filter(|path| path.is_dir());
    if checkout.is_none() {
        summary.not_carried_over(
            file,
            format_args!("`root`: there is no folder `{given}` on this machine"),
        );
    }
    if let Some(checkout) = checkout
        && checkout != root
    {
        let path = match checkout.strip_prefix(root) {
            Ok(inside) => inside.display().to_string(),
            Err(_) => given,
        };
        target.insert("root".into(), path.into());
    } else {
        target.shift_remove("root");
    }
    Ok(target)
}

fn required(file: &Path) -> Result<Mapping, ToolError> {
    yaml::read(file).map_err(|cause| unusable(file, cause))
}

fn unusable(path: &Path, cause: impl Display) -> ToolError {
    let message = format!("{}: {cause}", path.display());
    ToolError::new(Code::InvalidArgument, message, "mend it and import again; nothing was changed")
}
