//! The ways in which a value of one case can fall outside another.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::numbers::{format_bounds, format_range};
use super::{Case, Property, Rule, Sets, Term};
use crate::model::Origin;
use crate::model::schema::{Limit, Name, Type};

/// An extra requirement that narrows a search. A breach is a demand chosen so that some constraint
/// refuses every value that meets it.
#[derive(Debug, Clone)]
pub(crate) enum Demand {
    Obeys(Rule),
    Within(Term),
    Fits(Rc<Case>),
    /// It does not have this property.
    Lacks(Name),
    /// It has this property, with a value in this set.
    Has(Name, Term),
    /// It has an item at this position, with a value in this set.
    HasItem(usize, Term),
    All(Vec<Demand>),
}

impl Sets<'_> {
    /// The values of `case` that meet the demand.
    pub(super) fn apply(&mut self, case: &Case, demand: &Demand) -> Vec<Case> {
        let mut case = case.clone();
        match demand {
            Demand::Obeys(rule) => case = case.with(rule.clone()),
            Demand::Within(Term::ANY) => {}
            Demand::Within(term) => {
                let shape = self.shape(*term);
                self.search.is_incomplete |= shape.is_approximate;
                return shape.cases().filter_map(|other| self.meet(&case, other)).collect();
            }
            Demand::Fits(other) => return Vec::from_iter(self.meet(&case, other)),
            Demand::All(demands) => {
                let mut cases = vec![case];
                for demand in demands {
                    cases = cases.iter().flat_map(|case| self.apply(case, demand)).collect();
                }
                return cases;
            }
            Demand::Lacks(name) => {
                let property = Property { term: Term::NEVER, ..self.property(&case, name) };
                case.properties.insert(name.clone(), property);
            }
            Demand::Has(name, term) => {
                let mut property = self.property(&case, name);
                property.term = self.and(property.term, *term);
                property.required_at = Some(Origin::default());
                property.known_to = [true; 2];
                case.properties.insert(name.clone(), property);
            }
            Demand::HasItem(position, term) => {
                case.prefix =
                    (0..case.prefix.len().max(position + 1)).map(|at| case.item(at)).collect();
                case.prefix[*position] = self.and(case.prefix[*position], *term);
                case = case.with(Rule::Limit(Limit::MinSize(Type::Array, *position as u64 + 1)));
            }
        }
        vec![case]
    }

    /// Every way for a value of `case` to be outside `other`. If there is none, `case` is a subset.
    pub(super) fn breaches(&mut self, case: &Case, other: &Case) -> Vec<Demand> {
        let mut breaches = Vec::new();
        if let Some(values) = &other.values {
            breaches.push(Demand::Obeys(Rule::Except(Arc::clone(values))));
        }
        match case.ty {
            Type::Object => self.breach_members(case, other, &mut breaches),
            Type::Array => self.breach_items(case, other, &mut breaches),
            _ => {}
        }
        for rule in other.rules() {
            if !self.has_rule(case, rule) {
                breaches.extend(self.breach_rule(case, rule));
            }
        }
        breaches
    }

    fn breach_members(&mut self, case: &Case, other: &Case, breaches: &mut Vec<Demand>) {
        let only_in_case =
            case.properties.keys().filter(|name| !other.properties.contains_key(*name));
        for name in other.properties.keys().chain(only_in_case) {
            let own = self.property(case, name);
            let theirs = self.property(other, name);
            if theirs.is_required() && !own.is_required() {
                breaches.push(Demand::Lacks(name.clone()));
            }
            if self.may_be_sent(case, &own)
                && let Some(outside) = self.beyond(own.term, theirs.term)
            {
                breaches.push(Demand::Has(name.clone(), outside));
            }
        }
        if other.others.iter().any(|others| !self.has_others(case, others)) {
            for name in self.unnamed_properties(case, other) {
                let own = self.member(case, &name);
                let theirs = self.member(other, &name);
                if let Some(outside) = self.beyond(own, theirs) {
                    breaches.push(Demand::Has(name, outside));
                }
            }
        }
    }

    fn breach_items(&mut self, case: &Case, other: &Case, breaches: &mut Vec<Demand>) {
        let from = other.prefix.len();
        for at in 0..from {
            if let Some(outside) = self.beyond(case.item(at), other.item(at)) {
                breaches.push(Demand::HasItem(at, outside));
            }
        }
        // Past its prefix `other` treats all items alike, so one demand covers every position.
        for at in from..=case.prefix.len().max(from) {
            if let Some(term) = self.beyond(case.item(at), other.item(from)) {
                breaches.push(Demand::Obeys(Rule::Contains { term, from, min: 1, max: None }));
                break;
            }
        }
    }

    /// The complement of `theirs`, unless it is plain that nothing of `own` is in it.
    fn beyond(&mut self, own: Term, theirs: Term) -> Option<Term> {
        let outside = self.not(theirs);
        if self.same(own, theirs) || self.and(own, outside) == Term::NEVER {
            return None;
        }
        Some(outside)
    }

    pub(super) fn breach_rule(&mut self, case: &Case, rule: &Rule) -> Vec<Demand> {
        let contains = |term: &Term, from: &usize, min, max| {
            Demand::Obeys(Rule::Contains { term: *term, from: *from, min, max })
        };
        match rule {
            Rule::Limit(limit) => {
                opposites(limit, case.ty).into_iter().map(Demand::Obeys).collect()
            }
            Rule::Violates(limit) => vec![Demand::Obeys(Rule::Limit(limit.clone()))],
            Rule::Integer => vec![Demand::Obeys(Rule::Fraction)],
            Rule::Fraction => vec![Demand::Obeys(Rule::Integer)],
            Rule::Outside(other) => vec![Demand::Fits(Rc::clone(other))],
            Rule::Except(values) => {
                let values = Some(Arc::clone(values));
                vec![Demand::Fits(Rc::new(Case { values, ..Case::all(case.ty, None) }))]
            }
            Rule::Contains { term, from, min, max } => {
                let fewer = min.checked_sub(1).map(|max| contains(term, from, 0, Some(max)));
                let more = max.map(|max| contains(term, from, max.saturating_add(1), None));
                fewer.into_iter().chain(more).collect()
            }
            Rule::Condition { when, then, otherwise, .. } => {
                let unless = self.not(*when);
                let not_then = self.not(*then);
                let not_otherwise = self.not(*otherwise);
                let terms = [self.and(*when, not_then), self.and(unless, not_otherwise)];
                terms.into_iter().filter(|term| *term != Term::NEVER).map(Demand::Within).collect()
            }
            Rule::Alone { branches, own } => {
                let mut breaches = Vec::new();
                if self.spend(branches.len() / 4).is_none() {
                    return breaches;
                }
                for (index, branch) in branches.iter().enumerate() {
                    if index != *own
                        && !self.ignores_overlap(*branch)
                        && !self.is_apart_from(case, *branch)
                    {
                        breaches.push(Demand::Within(*branch));
                    }
                }
                breaches
            }
            Rule::PropertyNames(allowed) => {
                let refused = self.not(*allowed);
                let mut names: Vec<_> = case.properties.keys().cloned().collect();
                names.retain(|name| !self.accepts(*allowed, &Value::from(&**name)));
                names.extend(self.unused_name(case, case, Vec::new(), refused));
                names.into_iter().map(|name| Demand::Has(name, Term::ANY)).collect()
            }
            Rule::ContentSchema(_) => self.give_up().unwrap_or_default(),
        }
    }

    /// A name for each class of property that the two cases do not name but may treat differently.
    pub(super) fn unnamed_properties(&mut self, case: &Case, other: &Case) -> Vec<Name> {
        const MAX_OVERLAPPING: usize = 4;
        let others = case.others.iter().chain(&other.others);
        let mut patterns: Vec<_> =
            others.flat_map(|others| &others.patterns).map(|(pattern, _)| pattern).collect();
        patterns.sort();
        patterns.dedup();
        let count = patterns.len();
        // A class says which of the patterns a name matches. With few patterns every combination
        // is tried; with more, only each pattern alone, and none.
        let classes: Vec<Vec<bool>> = if count <= MAX_OVERLAPPING {
            (0..1 << count).map(|bits| (0..count).map(|at| bits >> at & 1 == 1).collect()).collect()
        } else {
            self.search.is_incomplete = true;
            (0..=count).map(|only| (0..count).map(|at| at == only).collect()).collect()
        };
        let names = classes.into_iter().filter_map(|class| {
            let rules = patterns.iter().zip(class).map(|(pattern, is_matched)| {
                let limit = Limit::Pattern(Name::clone(pattern));
                if is_matched { Rule::Limit(limit) } else { Rule::Violates(limit) }
            });
            self.unused_name(case, other, rules.collect(), Term::ANY)
        });
        names.collect()
    }

    /// A name in `within` that obeys `rules`, that `case` allows, and that neither case has.
    pub(super) fn unused_name(
        &mut self,
        case: &Case,
        other: &Case,
        rules: Vec<Rule>,
        within: Term,
    ) -> Option<Name> {
        let used = case.properties.keys().chain(other.properties.keys());
        let unused = Rule::Except(Arc::new(used.map(|name| Value::from(&**name)).collect()));
        let mut names = Case::all(Type::String, None).with(unused);
        for rule in rules {
            names = names.with(rule);
        }
        let mut allowed = within;
        for rule in case.rules() {
            if let Rule::PropertyNames(term) = rule {
                allowed = self.and(allowed, *term);
            }
        }
        // A name that explains itself in a witness, and that no other alternative is likely to have.
        let preferred = self.exactly("extra".into());
        let choices = [self.and(allowed, preferred), allowed];
        let name = choices
            .into_iter()
            .find_map(|choice| self.find_with(&names, &Demand::Within(choice)))?;
        Some(name.as_str()?.into())
    }
}

/// Rules of which a value obeys at least one exactly when it is outside the limit.
fn opposites(limit: &Limit, ty: Type) -> Vec<Rule> {
    let limits = match limit {
        Limit::Minimum { value, exclusive } => {
            vec![Limit::Maximum { value: value.clone(), exclusive: !exclusive }]
        }
        Limit::Maximum { value, exclusive } => {
            vec![Limit::Minimum { value: value.clone(), exclusive: !exclusive }]
        }
        Limit::MinSize(ty, size) => {
            Vec::from_iter(size.checked_sub(1).map(|max| Limit::MaxSize(*ty, max)))
        }
        Limit::MaxSize(ty, size) => {
            Vec::from_iter(size.checked_add(1).map(|min| Limit::MinSize(*ty, min)))
        }
        Limit::Format(name) if ty == Type::Number && format_range(name).is_some() => {
            // A `double` holds every number.
            let Some([min, max]) = format_bounds(name) else { return Vec::new() };
            vec![
                Limit::Minimum { value: max, exclusive: true },
                Limit::Maximum { value: min, exclusive: true },
            ]
        }
        _ => return vec![Rule::Violates(limit.clone())],
    };
    limits.into_iter().map(Rule::Limit).collect()
}
