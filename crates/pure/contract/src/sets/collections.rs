//! A small array or object that meets a case's constraints.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Case, Demand, Rule, Sets, Term};
use crate::model::Origin;
use crate::model::schema::{Limit, Values};

/// No example is made with more items or properties than this.
const MAX_SIZE: u64 = 2_000;

impl Sets<'_> {
    pub(super) fn build_object(&mut self, case: &Case) -> Option<Value> {
        let (min, max) = case.sizes();
        if min.max(case.required_properties().count() as u64) > max {
            return None;
        }
        // Looking for a contradiction first is cheaper than building the properties before it.
        for (name, property) in case.required_properties() {
            if !self.may_be_sent(case, property)
                || self.shape(property.term).alternatives.is_empty()
                || !self.allows_name(case, name)
            {
                return None;
            }
        }
        // What the search asked for comes first, where the reader of a long witness will see it.
        let mut members: Vec<_> = case.required_properties().collect();
        members.sort_by_key(|(_, property)| property.required_at != Some(Origin::default()));
        let mut object = Map::new();
        for (name, property) in members {
            object.insert(name.to_string(), self.find(property.term)?);
        }
        // The smallest object may be the very value that is ruled out.
        let is_excepted = case.exceptions().any(|value| value.as_object() == Some(&object));
        self.search.is_incomplete |= is_excepted;
        let min = min.max(object.len() as u64 + u64::from(is_excepted));
        for (name, property) in &case.properties {
            if !property.is_required()
                && (object.len() as u64) < min
                && !property.is_hidden
                && self.allows_name(case, name)
                && let Some(value) = self.find(property.term)
            {
                object.insert(name.to_string(), value);
            }
        }
        if (object.len() as u64) < min {
            self.pad_object(case, &mut object, min)?;
        }
        Some(object.into())
    }

    fn allows_name(&mut self, case: &Case, name: &str) -> bool {
        case.rules().all(|rule| match rule {
            Rule::PropertyNames(term) => self.accepts(*term, &name.into()),
            _ => true,
        })
    }

    /// Adds properties that the case does not name, until there are `size`.
    fn pad_object(
        &mut self,
        case: &Case,
        object: &mut Map<String, Value>,
        size: u64,
    ) -> Option<()> {
        if size > MAX_SIZE / 10 {
            return self.give_up();
        }
        let mut case = case.clone();
        while (object.len() as u64) < size {
            let (name, value) =
                self.unnamed_properties(&case, &case).into_iter().find_map(|name| {
                    let term = self.member(&case, &name);
                    Some((name, self.find(term)?))
                })?;
            object.insert(name.to_string(), value);
            case = self.apply(&case, &Demand::Lacks(name)).pop()?;
        }
        Some(())
    }

    pub(super) fn build_array(&mut self, case: &Case) -> Option<Value> {
        let (min, max) = case.sizes();
        let is_unique = case.limits().any(|limit| *limit == Limit::UniqueItems);
        let must_repeat = case.violated_limits().any(|limit| *limit == Limit::UniqueItems);
        let is_excepted =
            case.exceptions().filter_map(Value::as_array).any(|items| items.len() as u64 <= min);
        let min = if must_repeat { min.max(2) } else { min };
        if min > max || (is_unique && must_repeat) {
            return None;
        }
        if min > MAX_SIZE {
            return self.give_up();
        }
        // Items are chosen one by one, without backtracking. That is exhaustive only if the array
        // as a whole has at most one demand on it, and that demand treats all positions alike.
        let counted = case.rules().filter(|rule| matches!(rule, Rule::Contains { .. })).count();
        let demands = counted + usize::from(is_unique) + usize::from(must_repeat);
        let is_exhaustive =
            !is_excepted && demands <= 1 && (demands == counted || case.prefix.is_empty());

        let length = (min + u64::from(is_excepted)).min(max) as usize;
        let mut slots: Vec<_> = (0..length).map(|at| case.item(at)).collect();
        if self.place_counted(case, &mut slots, max).is_some() {
            if must_repeat {
                slots[0] = self.and(slots[0], slots[1]);
                slots[1] = slots[0];
            }
            if let Some(items) = self.fill(&slots, is_unique) {
                return Some(items);
            }
        }
        if is_exhaustive || self.has_impossible_contains(case) { None } else { self.give_up() }
    }

    /// Narrows the slots, and adds some, so that each `contains` is met.
    fn place_counted(&mut self, case: &Case, slots: &mut Vec<Term>, max_length: u64) -> Option<()> {
        let counted = || {
            case.rules().filter_map(|rule| match rule {
                Rule::Contains { term, from, min, max } => Some((*term, *from, *min, *max)),
                _ => None,
            })
        };
        let mut chosen = Vec::new();
        for (term, from, min, _) in counted() {
            if min > MAX_SIZE {
                return self.give_up();
            }
            let end = slots.len().max(case.prefix.len()).max(from) as u64 + min;
            let mut placed = Vec::new();
            for at in from..end.min(max_length) as usize {
                if placed.len() as u64 == min {
                    break;
                }
                let slot = self.and(slots.get(at).copied().unwrap_or(case.item(at)), term);
                if self.find(slot).is_some() {
                    slots.extend((slots.len()..=at).map(|at| case.item(at)));
                    slots[at] = slot;
                    placed.push(at);
                }
            }
            if placed.len() as u64 != min {
                return None;
            }
            chosen.push(placed);
        }
        for ((term, from, min, max), placed) in counted().zip(chosen) {
            let Some(max) = max else { continue };
            let outside = self.not(term);
            // How many more items may be in `term` before there are too many.
            let mut spare = max.checked_sub(min)?;
            for at in (from..slots.len()).filter(|at| !placed.contains(at)) {
                let slot = self.and(slots[at], outside);
                if self.find(slot).is_some() {
                    slots[at] = slot;
                } else {
                    // Had an item that must count been chosen above, this one might have fitted.
                    self.search.is_incomplete |= spare == 0 && min > 0 && !case.prefix.is_empty();
                    spare = spare.checked_sub(1)?;
                }
            }
        }
        Some(())
    }

    fn fill(&mut self, slots: &[Term], is_unique: bool) -> Option<Value> {
        let mut items: Vec<Value> = Vec::new();
        for (at, slot) in slots.iter().enumerate() {
            let item = if is_unique && at > 0 {
                let unused =
                    Demand::Obeys(Rule::Except(Arc::new(Values::from_iter(items.clone()))));
                self.shape(*slot).cases().find_map(|case| self.find_with(case, &unused))?
            } else {
                self.find(*slot)?
            };
            items.push(item);
        }
        Some(items.into())
    }

    /// Whether some `contains` cannot be met even alone, or is at odds with another.
    fn has_impossible_contains(&mut self, case: &Case) -> bool {
        let (_, max_length) = case.sizes();
        for rule in case.rules() {
            let Rule::Contains { term, from, min: min @ 1.., .. } = rule else { continue };
            // Another `contains` may allow fewer items of a superset than this one needs.
            for other in case.rules() {
                if let Rule::Contains { term: wider, from: start, max: Some(max), .. } = other
                    && max < min
                    && start <= from
                {
                    let outside = self.not(*wider);
                    let beyond = self.and(*term, outside);
                    if self.find(beyond).is_none() {
                        return true;
                    }
                }
            }
            let mut alone = case.clone();
            alone.rules.retain(|(rule, _)| !matches!(rule, Rule::Contains { .. }));
            let alone = alone.with(rule.clone());
            if self.place_counted(&alone, &mut Vec::new(), max_length).is_none() {
                return true;
            }
        }
        false
    }
}
