//! Patterns and formats: checking a string against one, and deciding what several allow together.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use jsonschema::Validator;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::Answer;
use crate::model::schema::Limit;

/// How many states of the combined automaton a search may visit.
const MAX_STATES: usize = 50_000;
const MAX_AUTOMATON_BYTES: usize = 8 << 20;

/// The patterns that are wanted, those that are refused, and the lengths.
type Question = (Vec<String>, Vec<String>, RangeInclusive<u64>);

/// Compiled patterns and formats. `None` marks one that does not compile.
#[derive(Default)]
pub(super) struct Patterns {
    validators: FxHashMap<Limit, Option<Validator>>,
    /// A change is searched for once to judge it, and again for its witness.
    shortest: FxHashMap<Question, Answer>,
}

impl Patterns {
    /// Whether `value` has this pattern or format, if that can be checked.
    pub(super) fn check(&mut self, limit: &Limit, value: &Value) -> Option<bool> {
        let validator = self.validators.entry(limit.clone()).or_insert_with(|| {
            let (keyword, argument) = limit.spelling();
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            options.build(&json!({keyword: argument})).ok()
        });
        Some(validator.as_ref()?.is_valid(value))
    }

    /// A shortest string of one of these lengths that has every `wanted` pattern and no `refused` one.
    pub(super) fn shortest(
        &mut self,
        wanted: &[&str],
        refused: &[String],
        lengths: RangeInclusive<u64>,
    ) -> Answer {
        let question =
            (wanted.iter().map(|it| it.to_string()).collect(), refused.to_vec(), lengths.clone());
        let answer = self.shortest.entry(question).or_insert_with(|| {
            // The empty pattern is there to admit only valid UTF-8.
            let wanted = [""].iter().chain(wanted).map(|pattern| Machine::new(pattern, true));
            let refused = refused.iter().map(|pattern| Machine::new(pattern, false));
            let machines: Option<Vec<_>> = wanted.chain(refused).collect();
            machines
                .and_then(|mut machines| explore(&mut machines, &lengths))
                .unwrap_or(Answer::Unknown)
        });
        answer.clone()
    }
}

/// A pattern as an automaton over the bytes of a whole string.
struct Machine {
    dfa: DFA,
    cache: Cache,
    must_match: bool,
}

impl Machine {
    /// Fails on what no automaton can do, such as looking ahead.
    fn new(pattern: &str, must_match: bool) -> Option<Self> {
        let pattern = jsonschema_regex::to_rust_regex(pattern).ok()?;
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(MAX_AUTOMATON_BYTES)
            // Clearing the cache would void the states that the search holds.
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config)
            .thompson(thompson::Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES)))
            .build(&format!("(?s:.)*(?:{pattern})(?s:.)*$"))
            .ok()?;
        Some(Self { cache: dfa.create_cache(), dfa, must_match })
    }

    fn start(&mut self) -> Option<LazyStateID> {
        self.dfa.start_state(&mut self.cache, &start::Config::new().anchored(Anchored::Yes)).ok()
    }

    fn next(&mut self, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        self.dfa.next_state(&mut self.cache, state, byte).ok()
    }

    fn is_satisfied_at(&mut self, state: LazyStateID) -> Option<bool> {
        Some(self.dfa.next_eoi_state(&mut self.cache, state).ok()?.is_match() == self.must_match)
    }
}

/// Runs the machines side by side over ever longer strings. `None` if it had to give up.
fn explore(machines: &mut [Machine], lengths: &RangeInclusive<u64>) -> Option<Answer> {
    let alphabet = alphabet(machines);
    let start: Vec<_> = machines.iter_mut().map(Machine::start).collect::<Option<_>>()?;
    // A key is the state of each machine and the length so far, capped at the least that is
    // wanted. Its value is the index of the previous state and the byte that led from it.
    let mut states = IndexMap::<_, _, FxBuildHasher>::from_iter([((start, 0), None)]);
    let mut queue = VecDeque::from([(0, 0)]);
    while let Some((index, length)) = queue.pop_front() {
        let ((here, _), _) = states.get_index(index)?;
        let here = here.clone();
        let mut is_found = lengths.contains(&length);
        for (machine, state) in machines.iter_mut().zip(&here) {
            is_found &= machine.is_satisfied_at(*state)?;
        }
        if is_found {
            let mut bytes = Vec::new();
            let mut at = index;
            while let Some((previous, byte)) = states[at] {
                bytes.push(byte);
                at = previous;
            }
            bytes.reverse();
            return Some(Answer::Found(String::from_utf8(bytes).ok()?.into()));
        }
        // Most steps lead to a state that is known, so one key is used to look them all up.
        let mut key = (here.clone(), 0);
        for &byte in &alphabet {
            let starts_character = byte & 0xc0 != 0x80;
            let length = length + u64::from(starts_character);
            let mut is_dead = false;
            for ((machine, state), next) in machines.iter_mut().zip(&here).zip(&mut key.0) {
                *next = machine.next(*state, byte)?;
                is_dead |= machine.must_match && next.is_dead();
            }
            key.1 = length.min(*lengths.start());
            if is_dead || length > *lengths.end() || states.contains_key(&key) {
                continue;
            }
            let (next_index, _) = states.insert_full(key.clone(), Some((index, byte)));
            // A continuation byte adds no length, so it goes first to keep the queue sorted by
            // length.
            if starts_character {
                queue.push_back((next_index, length));
            } else {
                queue.push_front((next_index, length));
            }
        }
        if states.len() > MAX_STATES {
            return None;
        }
    }
    Some(Answer::Empty)
}

/// One byte of each class that the machines tell apart, the most readable first.
fn alphabet(machines: &[Machine]) -> Vec<u8> {
    let readable = (b'a'..=b'z').chain(b'0'..=b'9').chain(b'A'..=b'Z').chain(b'!'..=b'~');
    let mut seen = FxHashSet::default();
    let class = |byte| {
        machines.iter().map(|machine| machine.dfa.byte_classes().get(byte)).collect::<Vec<_>>()
    };
    readable.chain(b' '..=u8::MAX).chain(0..b' ').filter(|byte| seen.insert(class(*byte))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortest(wanted: &str, refused: &str, lengths: RangeInclusive<u64>) -> Answer {
        Patterns::default().shortest(&[wanted], &[refused.into()], lengths)
    }

    #[test]
    fn decides_whether_one_pattern_is_within_another() {
        assert_eq!(shortest(r"^\d{3}$", "^[0-9]+$", 0..=9), Answer::Empty);
        assert_eq!(shortest("^[0-9]+$", r"^\d{1,3}$", 0..=9), Answer::Found("0000".into()));
        assert_eq!(shortest("^[0-9]+$", r"^\d{1,3}$", 0..=3), Answer::Empty);
        assert_eq!(shortest("^é+$", "x", 2..=2), Answer::Found("éé".into()));
        assert_eq!(shortest("^(?=a)", "b", 0..=9), Answer::Unknown);
    }
}
