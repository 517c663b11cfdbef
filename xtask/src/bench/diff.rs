//! `qarail diff` on real pairs, beside the time that it takes only to parse them, and on made-up ones
//! that are hard for it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use qarail_checks::Schema;
use qarail_consumers::{Endpoint, Search};
use qarail_testkit::{Programs, command, workspace};
use serde_json::{Map, Value, json};

use super::{hard_inputs, median_milliseconds, megabytes};

const RUNS: usize = 9;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Holds pairs named NAME-old.json.gz and NAME-new.json.gz, or the same with yaml
    folder: PathBuf,
}

/// Two versions of a description.
struct Pair {
    name: String,
    old: PathBuf,
    new: PathBuf,
}

impl Arguments {
    pub(crate) fn run(self, programs: &Programs) -> Result<()> {
        let build = ["build", "--release", "-p", "qarail-contract", "--example", "parse_floor"];
        command::run(workspace::cargo().args(build))?;
        let scratch = tempfile::tempdir()?;

        println!("Whole process, median of {RUNS}.");
        println!("Goals: 1.5 and 3 times the floor (1.3 for GitHub), 200 MB, 12 times.\n");
        println!(
            "| pair | floor | no witnesses | with witnesses | peak memory | ten times the spec |"
        );
        println!("|---|--:|--:|--:|--:|--:|");
        for pair in unpack(&self.folder, scratch.path())? {
            measure(programs, &pair, scratch.path())?;
        }
        measure_hard_pairs(programs, scratch.path())?;
        measure_hard_inputs()
    }
}

fn measure_hard_pairs(programs: &Programs, scratch: &Path) -> Result<()> {
    println!("\nGoals: 1 s, and 12 times the time and the output at ten times the size.\n");
    println!("| pair | size | time | output | peak memory |");
    println!("|---|--:|--:|--:|--:|");
    for (name, write, sizes) in hard_inputs::PAIRS {
        for &size in sizes {
            let [old, new] = ["old.json", "new.json"].map(|file| scratch.join(file));
            fs::write(&old, write(size, false).to_string())?;
            fs::write(&new, write(size, true).to_string())?;
            let pair = Pair { name: name.to_owned(), old, new };
            let diff = || diff_command(programs, &pair, scratch);
            let output = diff().output()?.stdout.len() as f64 / 1e6;
            let [time] = race([diff()])?;
            println!(
                "| {name} | {size} | {time:.0} ms | {output:.1} MB | {} |",
                peak_memory(&diff())
            );
        }
    }
    Ok(())
}

/// The validation of replies, and the start of a search for callers.
fn measure_hard_inputs() -> Result<()> {
    println!("\nIn this process and its build profile, median of {RUNS}.\n");
    println!("| input | size | time |");
    println!("|---|--:|--:|");
    for (name, write, sizes) in hard_inputs::REPLIES {
        for &size in sizes {
            let (schema, reply) = write(size);
            let schema = Schema::new(&schema)?;
            let time =
                time_here(|| schema.mismatches(&reply).is_ok_and(|found| !found.is_empty()))?;
            println!("| {name} | {size} | {time:.1} ms |");
        }
    }
    let field = "someName".repeat(375_000);
    let time = time_here(|| Search::new(&Endpoint::new("/orders"), Some(&field)).is_err())?;
    println!("| a field to find callers of, refused | {} | {time:.1} ms |", field.len());
    Ok(())
}

/// The median milliseconds of `work`, which says whether it came out as it should.
fn time_here(work: impl Fn() -> bool) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        ensure!(work(), "a bad input was not refused");
        times.push(start.elapsed());
    }
    Ok(median_milliseconds(times))
}

fn diff_command(programs: &Programs, pair: &Pair, scratch: &Path) -> Command {
    let mut qarail = Command::new(programs.qarail());
    qarail.current_dir(scratch).args(["diff", "--format", "json"]).args([&pair.old, &pair.new]);
    qarail
}

fn peak_memory(command: &Command) -> String {
    match peak_megabytes(command) {
        Some(peak) => format!("{peak:.0} MB"),
        None => "needs GNU time".to_owned(),
    }
}

/// Prints the row of `pair`.
fn measure(programs: &Programs, pair: &Pair, scratch: &Path) -> Result<()> {
    let diff = |pair: &Pair| diff_command(programs, pair, scratch);
    let mut parse = Command::new(workspace::target_dir().join("release/examples/parse_floor"));
    parse.args([&pair.old, &pair.new]);
    let mut without_witnesses = diff(pair);
    without_witnesses.arg("--no-witnesses");

    let [floor, plain, full] = race([parse, without_witnesses, diff(pair)])?;
    let memory = peak_memory(&diff(pair));
    let [once, tenfold] = race([diff(&pair.multiplied(1)?), diff(&pair.multiplied(10)?)])?;
    println!(
        "| {} | {floor:.0} ms | {plain:.0} ms, {:.2}x | {full:.0} ms, {:.2}x | {memory} | {:.1}x |",
        pair.name,
        plain / floor,
        full / floor,
        tenfold / once,
    );
    Ok(())
}

/// Unpacks the pairs of `folder` into `scratch`.
fn unpack(folder: &Path, scratch: &Path) -> Result<Vec<Pair>> {
    let unpack_file = |file: &str| {
        let packed = File::open(folder.join(format!("{file}.gz")))
            .with_context(|| format!("cannot open {file}.gz"))?;
        let path = scratch.join(file);
        std::io::copy(&mut GzDecoder::new(packed), &mut File::create(&path)?)?;
        anyhow::Ok(path)
    };
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut pairs = Vec::new();
    for entry in entries {
        let packed = entry?.file_name().to_string_lossy().into_owned();
        if let Some(file) = packed.strip_suffix(".gz")
            && let Some((name, format)) = file.rsplit_once("-old.")
        {
            let old = unpack_file(file)?;
            let new = unpack_file(&format!("{name}-new.{format}"))?;
            pairs.push(Pair { name: name.to_owned(), old, new });
        }
    }
    ensure!(!pairs.is_empty(), "{} holds no NAME-old.*.gz", folder.display());
    pairs.sort_by(|a, b| a.name.cmp(&b.name));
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
    Ok(times.map(median_milliseconds))
}

fn peak_megabytes(command: &Command) -> Option<f64> {
    let mut time = Command::new("time");
    time.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    let output =
        time.current_dir(command.get_current_dir()?).stdout(Stdio::null()).output().ok()?;
    let kibibytes = String::from_utf8_lossy(&output.stderr).lines().last()?.parse().ok()?;
    Some(megabytes(kibibytes))
}

impl Pair {
    /// The pair as JSON, with `count` copies of every path and component.
    fn multiplied(&self, count: usize) -> Result<Self> {
        let old = write_copies(&self.old, count)?;
        let new = write_copies(&self.new, count)?;
        Ok(Self { name: self.name.clone(), old, new })
    }
}

/// Returns the path of the new file, which is beside `source`.
fn write_copies(source: &Path, count: usize) -> Result<PathBuf> {
    let text = fs::read_to_string(source)?;
    let document: Value = serde_json::from_str(&text).or_else(|_| serde_yaml::from_str(&text))?;
    let path = source.with_extension(format!("x{count}.json"));
    fs::write(&path, copies(&document, count)?)?;
    Ok(path)
}

/// Each copy is the whole document under a key of its own, with its references kept inside it.
fn copies(document: &Value, count: usize) -> Result<String> {
    let paths = document["paths"].as_object().context("a document has no paths")?;
    let mut references = Map::new();
    for copy in 0..count {
        for path in paths.keys() {
            let target = format!("#/x-{copy}/paths/{}", path.replace('~', "~0").replace('/', "~1"));
            references.insert(format!("/{copy}{path}"), json!({"$ref": target}));
        }
    }
    let mut root = document.clone();
    root["paths"] = references.into();
    for copied in ["/components/schemas", "/components/examples", "/definitions", "/x-webhooks"] {
        if let Some(part) = root.pointer_mut(copied) {
            *part = Value::Null;
        }
    }

    // The copies are spliced in as text, which takes far less memory than values would.
    let original = document.to_string();
    let mut text = "{".to_owned();
    for copy in 0..count {
        let moved = original.replace("\"#/", &format!("\"#/x-{copy}/"));
        text += &format!(r#""x-{copy}":{moved},"#);
    }
    Ok(text + &root.to_string()[1..])
}
