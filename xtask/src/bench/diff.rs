//! `qarail diff` on real pairs, beside the time that it takes only to parse them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use serde_json::Value;

use super::median;
use crate::workspace::{self, Programs};

const RUNS: usize = 9;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Holds pairs named NAME-old.json.gz and NAME-new.json.gz, or the same with yaml
    folder: PathBuf,
}

type Pair = [PathBuf; 2];

impl Arguments {
    pub(crate) async fn run(self, programs: &Programs) -> Result<()> {
        let example = ["build", "--release", "-p", "qarail-contract", "--example", "parse_floor"];
        workspace::run(workspace::cargo().args(example))?;
        let parser = workspace::target_dir().join("release/examples/parse_floor");
        let scratch = tempfile::tempdir()?;
        let diff = |pair: &Pair, flags: &[&str]| {
            let mut command = Command::new(programs.qarail());
            command
                .current_dir(scratch.path())
                .args(["diff", "--format", "json"])
                .args(pair)
                .args(flags);
            command
        };

        println!(
            "Whole process, median of {RUNS}. Goals: 1.5 and 3 times the floor, 200 MB, 12 times.\n"
        );
        println!(
            "| pair | floor | no witnesses | with witnesses | peak memory | ten times the spec |"
        );
        println!("|---|--:|--:|--:|--:|--:|");
        for (name, pair) in unpack(&self.folder, scratch.path())? {
            let mut floor = Command::new(&parser);
            floor.args(&pair);
            let [floor, plain, full] =
                race([floor, diff(&pair, &["--no-witnesses"]), diff(&pair, &[])])?;
            let memory = peak_kib(&diff(&pair, &[]))
                .map_or("needs GNU time".into(), |kib| format!("{} MB", kib * 1024 / 1_000_000));
            let [one, ten] = race(multiplied(&pair)?.map(|pair| diff(&pair, &[])))?;
            println!(
                "| {name} | {floor:.0} ms | {plain:.0} ms, {:.2}x | {full:.0} ms, {:.2}x | {memory} | {:.1}x |",
                plain / floor,
                full / floor,
                ten / one,
            );
        }
        Ok(())
    }
}

fn unpack(folder: &Path, scratch: &Path) -> Result<Vec<(String, Pair)>> {
    let mut pairs = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some((name, format)) = file.strip_suffix(".gz").and_then(|it| it.rsplit_once("-old."))
        else {
            continue;
        };
        let files = ["old", "new"].map(|side| format!("{name}-{side}.{format}"));
        for file in &files {
            let packed = File::open(folder.join(format!("{file}.gz")))
                .with_context(|| format!("cannot open {file}.gz"))?;
            std::io::copy(&mut GzDecoder::new(packed), &mut File::create(scratch.join(file))?)?;
        }
        pairs.push((name.to_owned(), files.map(|file| scratch.join(file))));
    }
    ensure!(!pairs.is_empty(), "{} holds no NAME-old.*.gz", folder.display());
    pairs.sort();
    Ok(pairs)
}

/// The median milliseconds of each command. They take turns, so that a busy moment slows all alike.
fn race<const N: usize>(mut commands: [Command; N]) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..RUNS {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let start = Instant::now();
            let status = command.stdout(Stdio::null()).status()?;
            times.push(start.elapsed());
            ensure!(matches!(status.code(), Some(0 | 1)), "{command:?} failed: {status}");
        }
    }
    Ok(times.map(|times| median(times).as_secs_f64() * 1000.0))
}

fn peak_kib(command: &Command) -> Option<u64> {
    let mut time = Command::new("time");
    time.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    let output =
        time.current_dir(command.get_current_dir()?).stdout(Stdio::null()).output().ok()?;
    String::from_utf8_lossy(&output.stderr).lines().last()?.parse().ok()
}

/// The pair as JSON, once as it is and once with ten copies of every path and component.
fn multiplied(pair: &Pair) -> Result<[Pair; 2]> {
    let outputs = [1, 10]
        .map(|copies| pair.clone().map(|path| path.with_extension(format!("x{copies}.json"))));
    for (side, path) in pair.iter().enumerate() {
        let text = fs::read_to_string(path)?;
        let document: Value =
            serde_json::from_str(&text).or_else(|_| serde_yaml::from_str(&text))?;
        fs::write(&outputs[0][side], copies(&document, 1)?)?;
        fs::write(&outputs[1][side], copies(&document, 10)?)?;
    }
    Ok(outputs)
}

/// Each copy is the whole document under a key of its own, with its references kept inside it.
fn copies(document: &Value, count: usize) -> Result<String> {
    let text = document.to_string();
    let mut root = document.clone();
    let paths = document["paths"].as_object().context("a document has no paths")?;
    let references = (0..count).flat_map(|copy| {
        paths.keys().map(move |path| {
            let target = format!("#/x-{copy}/paths/{}", path.replace('~', "~0").replace('/', "~1"));
            (format!("/{copy}{path}"), serde_json::json!({"$ref": target}))
        })
    });
    root["paths"] = references.collect();
    for shared in ["/components/schemas", "/components/examples", "/definitions", "/x-webhooks"] {
        root.pointer_mut(shared).map(Value::take);
    }
    let copies = (0..count)
        .map(|copy| format!(r#""x-{copy}":{},"#, text.replace("\"#/", &format!("\"#/x-{copy}/"))));
    Ok(format!("{{{}{}", copies.collect::<String>(), &root.to_string()[1..]))
}
