//! A small array or object that meets a case's constraints.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Breach, Case, Rule, Sets, Term};
use crate::model::Origin;
use crate::model::schema::{Limit, Values};

/// No example is made with more items or properties than this.
const MAX_SIZE: u64 = 2_000;

impl Sets<'_> {
    pub(super) fn build_object(&mut self, case: &Case) -> Option<Value> {
        let (min, max) = case.sizes();
        let required = || case.properties.iter().filter(|(_, it)| it.is_required());
        if min.max(required().count() as u64) > max {
            return None;
        }
        // A contradiction is cheaper to see than the properties before it are to build.
        for (name, property) in required() {
            if !self.may_be_sent(case, property)
                || self.shape(property.term).alternatives.is_empty()
                || !self.allows_name(case, name)
            {
                return None;
            }
        }
        // What the search asked for comes first, where the reader of a long witness will see it.
        let mut members: Vec<_> = required().collect();
        members.sort_by_key(|(_, property)| property.required_at != Some(Origin::default()));
        let mut object = Map::new();
        for (name, property) in members {
            object.insert(name.to_string(), self.find(property.term)?);
        }
        // The smallest object may be the very value that is ruled out.
        let is_excepted = case.exceptions().any(|it| it.as_object() == Some(&object));
        self.search.is_doubtful |= is_excepted;
        let min = min.max(object.len() as u64 + u64::from(is_excepted));
        for (name, property) in case.properties.iter().filter(|(_, it)| !it.is_required()) {
            if (object.len() as u64) < min && !property.is_hidden && self.allows_name(case, name) {
                object.extend(self.find(property.term).map(|value| (name.to_string(), value)));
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
            return self.doubt();
        }
        let mut case = case.clone();
        while (object.len() as u64) < size {
            let (name, value) =
                self.unnamed_properties(&case, &case).into_iter().find_map(|name| {
                    let term = self.member(&case, &name);
                    Some((name, self.find(term)?))
                })?;
            object.insert(name.to_string(), value);
            case = self.apply(&case, &Breach::Lacks(name)).pop()?;
        }
        Some(())
    }

    pub(super) fn build_array(&mut self, case: &Case) -> Option<Value> {
        let (min, max) = case.sizes();
        let is_unique = case.limits().any(|limit| *limit == Limit::UniqueItems);
        let must_repeat = case.violated_limits().any(|limit| *limit == Limit::UniqueItems);
        let is_excepted =
            case.exceptions().any(|it| it.as_array().is_some_and(|it| it.len() as u64 <= min));
        let min = min.max(if must_repeat { 2 } else { 0 });
        if min > max || (is_unique && must_repeat) {
            return None;
        }
        if min > MAX_SIZE {
            return self.doubt();
        }
        // Items are chosen one by one, with no going back. That misses nothing while only one thing
        // is asked of the array as a whole, and is asked of each of its positions alike.
        let counted = case.rules().filter(|rule| matches!(rule, Rule::Contains { .. })).count();
        let demands = counted + usize::from(is_unique) + usize::from(must_repeat);
        let is_exhaustive =
            !is_excepted && demands <= 1 && (demands == counted || case.prefix.is_empty());

        let length = (min + u64::from(is_excepted)).min(max) as usize;
        let mut slots: Vec<_> = (0..length).map(|at| case.item(at)).collect();
        let items = self.place_counted(case, &mut slots, max).and_then(|()| {
            if must_repeat {
                slots[0] = self.and(slots[0], slots[1]);
                slots[1] = slots[0];
            }
            self.fill(&slots, is_unique)
        });
        items.or_else(|| if is_exhaustive || self.is_hopeless(case) { None } else { self.doubt() })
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
                return self.doubt();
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
            chosen.push((placed.len() as u64 == min).then_some(placed)?);
        }
        for ((term, from, min, max), placed) in counted().zip(chosen) {
            let Some(max) = max else { continue };
            let (outside, mut spare) = (self.not(term), max.checked_sub(min)?);
            for at in (from..slots.len()).filter(|at| !placed.contains(at)) {
                let slot = self.and(slots[at], outside);
                if self.find(slot).is_some() {
                    slots[at] = slot;
                } else {
                    // Had an item that must count been chosen above, this one might have fitted.
                    self.search.is_doubtful |= spare == 0 && min > 0 && !case.prefix.is_empty();
                    spare = spare.checked_sub(1)?;
                }
            }
        }
        Some(())
    }

    fn fill(&mut self, slots: &[Term], is_unique: bool) -> Option<Value> {
        let mut items: Vec<Value> = Vec::new();
        for (at, slot) in slots.iter().enumerate() {
            items.push(if is_unique && at > 0 {
                let unused =
                    Breach::Obeys(Rule::Except(Arc::new(Values::from_iter(items.clone()))));
                self.shape(*slot).cases().find_map(|case| self.find_with(case, &unused))?
            } else {
                self.find(*slot)?
            });
        }
        Some(items.into())
    }

    /// Whether some `contains` cannot be met even alone, or is at odds with another.
    fn is_hopeless(&mut self, case: &Case) -> bool {
        let is_counted = |rule: &Rule| matches!(rule, Rule::Contains { .. });
        case.rules().any(|rule| {
            let Rule::Contains { term, from, min: min @ 1.., .. } = rule else { return false };
            let is_capped = case.rules().any(|other| match other {
                Rule::Contains { term: wider, from: start, max: Some(max), .. }
                    if max < min && start <= from =>
                {
                    let outside = self.not(*wider);
                    let beyond = self.and(*term, outside);
                    self.find(beyond).is_none()
                }
                _ => false,
            });
            let mut alone = case.clone();
            alone.rules.retain(|(rule, _)| !is_counted(rule));
            is_capped
                || self
                    .place_counted(&alone.with(rule.clone()), &mut Vec::new(), case.sizes().1)
                    .is_none()
        })
    }
}
