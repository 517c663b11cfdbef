//! Whether a set holds a value.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::numbers::{compare, format_bounds, is_multiple};
use super::{Case, Rule, Sets, Term};
use crate::model::schema::{Limit, Name, Type};

impl Sets<'_> {
    pub(super) fn accepts(&mut self, term: Term, value: &Value) -> bool {
        if term == Term::ANY {
            return true;
        }
        let shape = self.shape(term);
        self.search.is_incomplete |= shape.is_approximate;
        let verdict = self.nested(|sets| Some(shape.cases().any(|case| sets.fits(case, value))));
        verdict.unwrap_or(false)
    }

    pub(super) fn fits(&mut self, case: &Case, value: &Value) -> bool {
        if case.ty != Type::of(value) {
            return false;
        }
        if case.values.as_ref().is_some_and(|values| !values.contains(value)) {
            return false;
        }
        self.children_fit(case, value) && case.rules().all(|rule| self.obeys(rule, value))
    }

    /// Whether the items of an array, or the properties of an object, are as the case demands.
    fn children_fit(&mut self, case: &Case, value: &Value) -> bool {
        match value {
            Value::Array(items) => {
                items.iter().enumerate().all(|(at, item)| self.accepts(case.item(at), item))
            }
            Value::Object(members) => {
                case.required_properties().all(|(name, _)| members.contains_key(&**name))
                    && members.iter().all(|(name, member)| {
                        let term = self.member(case, name);
                        self.accepts(term, member)
                    })
            }
            _ => true,
        }
    }

    pub(super) fn obeys(&mut self, rule: &Rule, value: &Value) -> bool {
        let is_whole = || value.as_f64().is_some_and(|number| number.fract() == 0.0);
        match rule {
            Rule::Limit(limit) => self.is_within(limit, value),
            Rule::Violates(limit) => !self.is_within(limit, value),
            Rule::Integer => is_whole(),
            Rule::Fraction => !is_whole(),
            Rule::Except(values) => !values.contains(value),
            Rule::Outside(case) => !self.fits(case, value),
            Rule::ContentSchema(_) => true,
            Rule::Contains { term, from, min, max } => {
                let items = value.as_array().into_iter().flatten().skip(*from);
                let count = items.filter(|item| self.accepts(*term, item)).count() as u64;
                (*min..=max.unwrap_or(u64::MAX)).contains(&count)
            }
            Rule::PropertyNames(term) => {
                let mut names = value.as_object().into_iter().flatten();
                names.all(|(name, _)| self.accepts(*term, &name.as_str().into()))
            }
            Rule::Condition { when, then, otherwise, .. } => {
                let applies = if self.accepts(*when, value) { then } else { otherwise };
                self.accepts(*applies, value)
            }
            Rule::Alone { branches, own } => self.overlapping(branches, *own, value).is_none(),
        }
    }

    /// A branch of a `oneOf` that holds the value besides its `own`.
    pub(super) fn overlapping(
        &mut self,
        branches: &[Term],
        own: usize,
        value: &Value,
    ) -> Option<Term> {
        if self.ignores_overlap(branches[own]) {
            return None;
        }
        for (index, &branch) in branches.iter().enumerate() {
            if index != own && self.accepts(branch, value) {
                return Some(branch);
            }
        }
        None
    }

    /// What cannot be checked, such as an unknown format, is taken to hold.
    fn is_within(&mut self, limit: &Limit, value: &Value) -> bool {
        let number = value.as_f64();
        let size = || match value {
            Value::String(text) => text.chars().count() as u64,
            Value::Array(items) => items.len() as u64,
            _ => value.as_object().map_or(0, |members| members.len() as u64),
        };
        match (limit, value) {
            (Limit::Minimum { value: min, exclusive }, Value::Number(number)) => {
                let order = compare(number, min);
                order.is_gt() || (order.is_eq() && !exclusive)
            }
            (Limit::Maximum { value: max, exclusive }, Value::Number(number)) => {
                let order = compare(number, max);
                order.is_lt() || (order.is_eq() && !exclusive)
            }
            (Limit::MultipleOf(step), Value::Number(number))
                if let (Some(number), Some(step @ 1..)) = (number.as_i128(), step.as_i128()) =>
            {
                number % step == 0
            }
            (Limit::MultipleOf(step), _) => {
                number.zip(step.as_f64()).is_some_and(|(number, step)| is_multiple(number, step))
            }
            (Limit::MinSize(_, min), _) => size() >= *min,
            (Limit::MaxSize(_, max), _) => size() <= *max,
            (Limit::UniqueItems, Value::Array(items)) => {
                items.iter().collect::<FxHashSet<_>>().len() == items.len()
            }
            (Limit::Pattern(pattern), Value::String(text)) => self.matches(pattern, text),
            (Limit::Format(_), Value::String(_)) => {
                self.patterns.check(limit, value).unwrap_or(true)
            }
            (Limit::Format(name), Value::Number(number)) => {
                format_bounds(name).is_none_or(|[min, max]| {
                    compare(number, &min).is_ge() && compare(number, &max).is_le()
                })
            }
            _ => true,
        }
    }

    pub(super) fn matches(&mut self, pattern: &Name, text: &str) -> bool {
        let verdict = self.patterns.check(&Limit::Pattern(pattern.clone()), &text.into());
        self.search.is_incomplete |= verdict.is_none();
        verdict.unwrap_or(true)
    }
}
