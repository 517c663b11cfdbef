//! Seeded property tests. The judge is `jsonschema`, on the schemas as they were written.

mod generate;

use fastrand::Rng;
use qarail_contract::model::Direction;
use qarail_contract::{Kind, Ruleset, Side};
use serde_json::{Value, json};

use crate::{compare, returning, spec, taking};

/// How many seeds each test tries. Set `QARAIL_SEEDS` when building for a longer hunt.
fn seeds() -> std::ops::Range<u64> {
    0..option_env!("QARAIL_SEEDS").map_or(400, |count| count.parse().unwrap())
}

fn document(family: &Value, direction: Direction) -> Value {
    let wrap = if direction == Direction::Request { taking } else { returning };
    let mut document = wrap(&family["allOf"][0]);
    document["components"] = family["components"].clone();
    document
}

/// A family of schemas, and the same after an edit or two.
fn edited(rng: &mut Rng) -> [Value; 2] {
    let old = generate::family(rng);
    let mut new = old.clone();
    for _ in 0..rng.u8(1..3) {
        generate::edit(rng, &mut new);
    }
    if rng.bool() { [old, new] } else { [new, old] }
}

#[test]
fn no_value_disproves_a_verdict_of_compatible() {
    let mut tried = 0;
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let [old, new] = &edited(rng);
        for (direction, sender, receiver) in
            [(Direction::Request, old, new), (Direction::Response, new, old)]
        {
            let report = compare(document(old, direction), document(new, direction), Ruleset::Wire);
            if report.breaking_count > 0 || old == new {
                continue;
            }
            let [sent, received] =
                [sender, receiver].map(|schema| jsonschema::validator_for(schema).unwrap());
            for _ in 0..60 {
                let value = generate::value(rng, sender, sender, 5);
                if !sent.is_valid(&value) {
                    continue;
                }
                assert!(
                    received.is_valid(&value),
                    "seed {seed}, {direction:?}: {value}\nold {old}\nnew {new}"
                );
                tried += 1;
            }
        }
    }
    assert!(tried > 10 * seeds().end, "only {tried} values were tried");
}

#[test]
#[expect(
    clippy::print_stdout,
    reason = "`--show-output` gives the rate, and the breaks that lower it"
)]
fn every_witness_is_true_and_nearly_every_break_has_one() {
    let mut breaks = 0;
    let mut witnessed = 0;
    for seed in seeds() {
        let [old, new] = &edited(&mut Rng::with_seed(seed));
        for (direction, sender) in
            [(Direction::Request, Side::Old), (Direction::Response, Side::New)]
        {
            let report = compare(document(old, direction), document(new, direction), Ruleset::Wire);
            for change in &report.changes {
                // A field that is no longer read breaks a client without any value being refused.
                if !change.breaking || change.kind == Kind::RequestFieldRemoved {
                    continue;
                }
                breaks += 1;
                let Some(witness) = &change.witness else {
                    println!("seed {seed} has no witness: {change}");
                    continue;
                };
                let verdicts =
                    [old, new].map(|schema| jsonschema::is_valid(schema, &witness.value));
                assert_eq!(witness.valid_in, sender, "seed {seed}");
                assert_eq!(
                    verdicts,
                    [sender == Side::Old, sender == Side::New],
                    "seed {seed}: {change}"
                );
                witnessed += 1;
            }
        }
    }
    println!("{witnessed} of {breaks} breaks have a witness");
    assert!(breaks > seeds().end / 4, "only {breaks} breaks were found");
    assert!(witnessed * 100 >= breaks * 95, "only {witnessed} of {breaks} breaks have a witness");
}

#[test]
fn renaming_reordering_and_inlining_change_nothing() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let old = generate::family(rng);
        let mut new = old.clone();
        for (index, place) in generate::places(&old).into_iter().enumerate().rev() {
            let schema = new.pointer(&place).unwrap().clone();
            let name = format!("S{index}");
            *new.pointer_mut(&place).unwrap() = match (schema["$ref"].as_str(), rng.u8(..6)) {
                (Some(reference), 0..3) => old.pointer(&reference[1..]).unwrap().clone(),
                (_, 3) => json!({"allOf": [schema], "description": "wrapped"}),
                (_, 4) => json!({"$ref": format!("#/components/schemas/{name}")}),
                _ => continue,
            };
            new["components"]["schemas"][name] = schema;
        }
        shuffle(rng, &mut new);
        for direction in [Direction::Request, Direction::Response] {
            let renamed = document(&new, direction)
                .to_string()
                .replace("schemas/A", "schemas/Z")
                .replace(r#""A":"#, r#""Z":"#);
            let report = compare(document(&old, direction), renamed, Ruleset::Wire);
            assert!(
                report.changes.is_empty(),
                "seed {seed}: {}\nold {old}\nnew {new}",
                report.changes[0]
            );
        }
    }
}

fn shuffle(rng: &mut Rng, value: &mut Value) {
    if let Value::Object(map) = value {
        let mut entries: Vec<_> = std::mem::take(map).into_iter().collect();
        rng.shuffle(&mut entries);
        for (key, mut value) in entries {
            if let Value::Array(list) = &mut value {
                for item in list.iter_mut() {
                    shuffle(rng, item);
                }
                rng.shuffle(list);
            }
            shuffle(rng, &mut value);
            map.insert(key, value);
        }
    }
}

#[test]
fn an_export_judges_as_the_original_does_and_takes_the_sample() {
    let mut sampled = 0;
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let family = generate::family(rng);
        let spec = spec(document(&family, Direction::Request));
        let schema = spec.operations()[0].body.as_ref().unwrap().content[0].schema;
        let export = spec.json_schema(schema, Direction::Request);
        let [original, exported] =
            [&family, &export].map(|schema| jsonschema::validator_for(schema).unwrap());
        for value in (0..20).map(|_| generate::value(rng, &family, &family, 5)) {
            assert_eq!(
                original.is_valid(&value),
                exported.is_valid(&value),
                "seed {seed}: {value}"
            );
        }
        if let Some(sample) = spec.sample(schema, Direction::Request) {
            assert!(original.is_valid(&sample), "seed {seed}: {sample} is not in {family}");
            sampled += 1;
        }
    }
    assert!(sampled * 10 > seeds().end * 8, "only {sampled} schemas had a sample");
}

#[test]
fn violations_lie_where_the_validator_finds_errors() {
    let mut refused = 0;
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let [old, new] = &edited(rng);
        let validator = jsonschema::options().should_validate_formats(true).build(new).unwrap();
        let schema = qarail_checks::Schema::new(new).unwrap();
        for value in (0..20).map(|_| generate::value(rng, old, old, 5)) {
            let errors: Vec<_> =
                validator.iter_errors(&value).map(|it| it.instance_path().to_string()).collect();
            let mismatches = schema.mismatches(&value).unwrap();
            for violation in mismatches.iter().map(|it| &it.violation) {
                assert_ne!(violation.kind, "schema", "seed {seed}: {value}");
                assert!(
                    errors.iter().any(|at| violation.pointer.starts_with(at)),
                    "seed {seed}: {value}"
                );
            }
            for at in &errors {
                assert!(
                    mismatches.iter().any(|it| it.violation.pointer.starts_with(at)),
                    "seed {seed}: {value}"
                );
            }
            refused += u64::from(!errors.is_empty());
        }
    }
    assert!(refused > seeds().end, "only {refused} values were refused");
}
