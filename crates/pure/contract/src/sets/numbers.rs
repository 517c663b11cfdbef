//! A small number that meets a case's limits.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use serde_json::{Number, Value};

use super::{Case, Rule, Sets};
use crate::document::number;
use crate::model::schema::Limit;

/// Past this, neighbouring integers are the same `f64`.
const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The result of trying the multiples of a step.
struct GridSearch {
    value: Option<Value>,
    /// Whether every multiple within the case's range was tried.
    is_exhaustive: bool,
}

impl Sets<'_> {
    pub(super) fn build_number(&mut self, case: &Case) -> Option<Value> {
        let (low, high) = range(case);
        if low >= MAX_EXACT || high <= -MAX_EXACT {
            return self.build_large_number(case, low > 0.0);
        }
        if case.limits().chain(case.violated_limits()).filter_map(step_of).any(|it| it >= MAX_EXACT)
        {
            return self.first_number(case, [0.0, 1.0]).or_else(|| self.give_up());
        }
        if low >= high {
            return self.first_number(case, [low]);
        }
        // "Is an integer" is treated as "is a multiple of 1", and "is a fraction" as its opposite.
        let is_whole = case.rules().any(|rule| matches!(rule, Rule::Integer));
        let mut steps = case.limits().filter_map(step_of).chain(is_whole.then_some(1.0));
        let Some(first) = steps.next() else {
            let steps = [1.0, 0.5, 0.1, 0.01, 0.001];
            let rounded = steps.into_iter().find_map(|step| self.on_grid(case, step).value);
            let edges = [low.midpoint(high), low, high, low * 2.0, high * 2.0];
            return rounded.or_else(|| self.first_number(case, edges)).or_else(|| self.give_up());
        };
        let step = steps.try_fold(first, common_multiple).or_else(|| self.give_up())?;
        let is_fraction = case.rules().any(|rule| matches!(rule, Rule::Fraction));
        let mut refused =
            case.violated_limits().filter_map(step_of).chain(is_fraction.then_some(1.0));
        if refused.any(|other| is_multiple(step, other)) {
            return None;
        }
        let grid = self.on_grid(case, step);
        if grid.value.is_some() {
            return grid.value;
        }
        let is_checkable = case.violated_limits().all(|limit| step_of(limit).is_some());
        if grid.is_exhaustive && is_checkable { None } else { self.give_up() }
    }

    /// A number where floats are too coarse, tried from the end of its range that is nearer to zero.
    fn build_large_number(&mut self, case: &Case, is_positive: bool) -> Option<Value> {
        const TRIES: usize = 64;
        let is_whole = case.rules().any(|rule| matches!(rule, Rule::Integer));
        if has_crossed_bounds(case) {
            return None;
        }
        let (low, high) = whole_range(case);
        let tries = (TRIES + case.exceptions().count()) as i128;
        let step = case.limits().filter_map(step_of).fold(1.0, f64::max) as i128;
        let (start, step) = if is_positive { (low, step) } else { (high, -step) };
        let first = start - start.checked_rem(step).unwrap_or(0);
        let whole = (0..=tries).filter_map(|times| first.checked_add(step.checked_mul(times)?));
        let whole = whole.filter_map(Number::from_i128).map(Value::from);
        let (least, most) = range(case);
        let floats = [least, most, least.midpoint(most), least * 2.0, most * 2.0];
        if let Some(value) =
            self.first_plain(case, whole).or_else(|| self.first_number(case, floats))
        {
            return Some(value);
        }
        let is_exhaustive = is_whole
            && step.abs() == 1
            && high.saturating_sub(low) < tries
            && Number::from_i128(low).and(Number::from_i128(high)).is_some();
        if is_exhaustive { None } else { self.give_up() }
    }

    /// Tries the multiples of `step`, outward from the one in range that is nearest to `step`
    /// itself.
    fn on_grid(&mut self, case: &Case, step: f64) -> GridSearch {
        let (low, high) = range(case);
        let first = (low / step).floor();
        let last = (high / step).ceil();
        let start = 1_f64.max(first).min(last);
        let reach = 32 + case.exceptions().count();
        let offsets = (0..=reach).flat_map(|offset| [offset as f64, -(offset as f64)]).skip(1);
        // Multiples of a decimal step have rounding errors, which a validator takes for a
        // remainder.
        let round =
            |value: f64| if step.fract() == 0.0 { value } else { (value * 1e12).round() / 1e12 };
        let value = self.first_number(case, offsets.map(|offset| round((start + offset) * step)));
        GridSearch { value, is_exhaustive: last - first <= reach as f64 && start.abs() < MAX_EXACT }
    }

    fn first_number(
        &mut self,
        case: &Case,
        numbers: impl IntoIterator<Item = f64>,
    ) -> Option<Value> {
        self.first_plain(case, numbers.into_iter().filter_map(number).map(Value::from))
    }

    /// The first value to obey those rules of the case that involve no other set.
    pub(super) fn first_plain(
        &mut self,
        case: &Case,
        mut values: impl Iterator<Item = Value>,
    ) -> Option<Value> {
        let is_plain = |rule: &&Rule| {
            !matches!(rule, Rule::Outside(_) | Rule::Condition { .. } | Rule::Alone { .. })
        };
        values.find(|value| case.rules().filter(is_plain).all(|rule| self.obeys(rule, value)))
    }
}

fn range(case: &Case) -> (f64, f64) {
    let mut low = f64::NEG_INFINITY;
    let mut high = f64::INFINITY;
    for limit in case.limits() {
        match limit {
            Limit::Minimum { value, .. } if let Some(min) = value.as_f64() => low = low.max(min),
            Limit::Maximum { value, .. } if let Some(max) = value.as_f64() => high = high.min(max),
            Limit::Format(name) if let Some(range) = format_range(name) => {
                low = low.max(*range.start());
                high = high.min(*range.end());
            }
            _ => {}
        }
    }
    (low, high)
}

/// A case's lower bounds and its upper ones, each with whether it is exclusive.
fn bounds(case: &Case) -> [Vec<(Number, bool)>; 2] {
    let mut lower = Vec::new();
    let mut upper = Vec::new();
    for limit in case.limits() {
        match limit {
            Limit::Minimum { value, exclusive } => lower.push((value.clone(), *exclusive)),
            Limit::Maximum { value, exclusive } => upper.push((value.clone(), *exclusive)),
            Limit::Format(name) if let Some([min, max]) = format_bounds(name) => {
                lower.push((min, false));
                upper.push((max, false));
            }
            _ => {}
        }
    }
    [lower, upper]
}

fn has_crossed_bounds(case: &Case) -> bool {
    let [lower, upper] = bounds(case);
    lower.iter().any(|(min, is_min_exclusive)| {
        upper.iter().any(|(max, is_max_exclusive)| match compare(min, max) {
            Ordering::Less => false,
            Ordering::Equal => *is_min_exclusive || *is_max_exclusive,
            Ordering::Greater => true,
        })
    })
}

/// The least and the greatest integer of a case. It is exact for bounds past [`MAX_EXACT`], which
/// have no fraction, until they pass 128 bits.
fn whole_range(case: &Case) -> (i128, i128) {
    let [lower, upper] = bounds(case);
    let lows = lower.iter().map(|(min, exclusive)| whole(min).saturating_add((*exclusive).into()));
    let highs = upper.iter().map(|(max, exclusive)| whole(max).saturating_sub((*exclusive).into()));
    (lows.max().unwrap_or(i128::MIN), highs.min().unwrap_or(i128::MAX))
}

fn whole(number: &Number) -> i128 {
    number.as_i128().unwrap_or_else(|| number.as_f64().unwrap_or_default() as i128)
}

/// Orders two numbers exactly, also where both round to one float.
pub(super) fn compare(a: &Number, b: &Number) -> Ordering {
    let roughly = a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal);
    roughly.then_with(|| whole(a).cmp(&whole(b)))
}

fn step_of(limit: &Limit) -> Option<f64> {
    if let Limit::MultipleOf(step) = limit { step.as_f64() } else { None }
}

fn common_multiple(a: f64, b: f64) -> Option<f64> {
    let mut multiples = (1..=10_000).map(|times| a.max(b) * f64::from(times));
    multiples.find(|multiple| is_multiple(*multiple, a.min(b)))
}

pub(super) fn is_multiple(value: f64, step: f64) -> bool {
    if step.fract() == 0.0 {
        return value % step == 0.0;
    }
    let times = value / step;
    (times - times.round()).abs() <= times.abs() * 1e-14
}

/// The range of a numeric format such as `int32`, or `None` for any other format.
pub(super) fn format_range(format: &str) -> Option<RangeInclusive<f64>> {
    let signed = |bits| -(2_f64.powi(bits - 1))..=2_f64.powi(bits - 1) - 1.0;
    let unsigned = |bits| 0.0..=2_f64.powi(bits) - 1.0;
    let bits =
        |prefix| format.strip_prefix(prefix)?.parse().ok().filter(|bits| (8..=64).contains(bits));
    match format {
        "float" => Some(f64::from(f32::MIN)..=f64::from(f32::MAX)),
        "double" => Some(f64::NEG_INFINITY..=f64::INFINITY),
        _ => bits("int").map(signed).or_else(|| bits("uint").map(unsigned)),
    }
}

/// The exact least and greatest value of a numeric format, if it has them.
pub(super) fn format_bounds(format: &str) -> Option<[Number; 2]> {
    if let Some((min, max)) = integer_range(format) {
        return Some([min.into(), max.into()]);
    }
    let range = format_range(format)?;
    Some([number(*range.start())?, number(*range.end())?])
}

/// The exact least and greatest value of an integer format such as `int32`.
pub(crate) fn integer_range(format: &str) -> Option<(i64, u64)> {
    let unused_bits = |prefix| {
        let bits: u32 = format.strip_prefix(prefix)?.parse().ok()?;
        if (8..=64).contains(&bits) { Some(64 - bits) } else { None }
    };
    if let Some(unused) = unused_bits("int") {
        return Some((i64::MIN >> unused, u64::MAX >> (unused + 1)));
    }
    Some((0, u64::MAX >> unused_bits("uint")?))
}
