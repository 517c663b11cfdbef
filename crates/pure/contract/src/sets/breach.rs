//! The ways in which a value of one case can fall outside another.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::numbers::format_range;
use super::{Case, Property, Rule, Sets, Term};
use crate::document::number;
use crate::model::Origin;
use crate::model::schema::{Limit, Name, Type};

/// A further demand on a value, made so that some constraint refuses it.
#[derive(Debug, Clone)]
pub(crate) enum Breach {
    Obeys(Rule),
    Within(Term),
    Fits(Rc<Case>),
    Lacks(Name),
    /// It has this property, with a value in this set.
    Has(Name, Term),
    HasItem(usize, Term),
    All(Vec<Breach>),
}

impl Sets<'_> {
    /// The values of `case` that meet the demand.
    pub(super) fn apply(&mut self, case: &Case, breach: &Breach) -> Vec<Case> {
        let mut case = case.clone();
        match breach {
            Breach::Obeys(rule) => case = case.with(rule.clone()),
            Breach::Within(Term::ANY) => {}
            Breach::Within(term) => {
                let shape = self.shape(*term);
                self.search.is_doubtful |= shape.is_rough;
                return shape.cases().filter_map(|other| self.meet(&case, other)).collect();
            }
            Breach::Fits(other) => return Vec::from_iter(self.meet(&case, other)),
            Breach::All(demands) => {
                return demands.iter().fold(vec![case], |cases, demand| {
                    cases.iter().flat_map(|case| self.apply(case, demand)).collect()
                });
            }
            Breach::Lacks(name) => {
                let property = Property { term: Term::NEVER, ..self.property(&case, name) };
                case.properties.insert(name.clone(), property);
            }
            Breach::Has(name, term) => {
                let mut property = self.property(&case, name);
                property.term = self.and(property.term, *term);
                (property.required_at, property.known_to) = (Some(Origin::default()), [true; 2]);
                case.properties.insert(name.clone(), property);
            }
            Breach::HasItem(position, term) => {
                case.prefix =
                    (0..case.prefix.len().max(position + 1)).map(|at| case.item(at)).collect();
                case.prefix[*position] = self.and(case.prefix[*position], *term);
                case = case.with(Rule::Limit(Limit::MinSize(Type::Array, *position as u64 + 1)));
            }
        }
        vec![case]
    }

    /// Every way for a value of `case` to be outside `other`. None at all means that it is inside.
    pub(super) fn breaches(&mut self, case: &Case, other: &Case) -> Vec<Breach> {
        let mut breaches = Vec::new();
        breaches.extend(other.values.clone().map(|values| Breach::Obeys(Rule::Except(values))));
        match case.of {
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

    fn breach_members(&mut self, case: &Case, other: &Case, breaches: &mut Vec<Breach>) {
        let only_in_case = case.properties.keys().filter(|it| !other.properties.contains_key(*it));
        for name in other.properties.keys().chain(only_in_case) {
            let [own, theirs] = [case, other].map(|it| self.property(it, name));
            if theirs.is_required() && !own.is_required() {
                breaches.push(Breach::Lacks(name.clone()));
            }
            if self.may_be_sent(case, &own) {
                breaches.extend(
                    self.beyond(own.term, theirs.term).map(|it| Breach::Has(name.clone(), it)),
                );
            }
        }
        if other.others.iter().any(|others| !self.has_others(case, others)) {
            for name in self.unnamed_properties(case, other) {
                let [own, theirs] = [case, other].map(|it| self.member(it, &name));
                breaches.extend(self.beyond(own, theirs).map(|it| Breach::Has(name, it)));
            }
        }
    }

    fn breach_items(&mut self, case: &Case, other: &Case, breaches: &mut Vec<Breach>) {
        let from = other.prefix.len();
        for at in 0..from {
            breaches.extend(
                self.beyond(case.item(at), other.item(at)).map(|it| Breach::HasItem(at, it)),
            );
        }
        let positions = from..=case.prefix.len().max(from);
        if let Some(term) =
            positions.into_iter().find_map(|at| self.beyond(case.item(at), other.item(from)))
        {
            breaches.push(Breach::Obeys(Rule::Contains { term, from, min: 1, max: None }));
        }
    }

    /// The complement of `theirs`, unless it is plain that nothing of `own` is in it.
    fn beyond(&mut self, own: Term, theirs: Term) -> Option<Term> {
        let outside = self.not(theirs);
        (!self.same(own, theirs) && self.and(own, outside) != Term::NEVER).then_some(outside)
    }

    pub(super) fn breach_rule(&mut self, case: &Case, rule: &Rule) -> Vec<Breach> {
        let contains = |term: &Term, from: &usize, min, max| {
            Breach::Obeys(Rule::Contains { term: *term, from: *from, min, max })
        };
        match rule {
            Rule::Limit(limit) => {
                opposites(limit, case.of).into_iter().map(Breach::Obeys).collect()
            }
            Rule::Violates(limit) => vec![Breach::Obeys(Rule::Limit(limit.clone()))],
            Rule::Integer => vec![Breach::Obeys(Rule::Fraction)],
            Rule::Fraction => vec![Breach::Obeys(Rule::Integer)],
            Rule::Outside(other) => vec![Breach::Fits(Rc::clone(other))],
            Rule::Except(values) => {
                let values = Some(Arc::clone(values));
                vec![Breach::Fits(Rc::new(Case { values, ..Case::all(case.of, None) }))]
            }
            Rule::Contains { term, from, min, max } => {
                let fewer = min.checked_sub(1).map(|max| contains(term, from, 0, Some(max)));
                let more = max.map(|max| contains(term, from, max.saturating_add(1), None));
                fewer.into_iter().chain(more).collect()
            }
            Rule::Condition { when, then, otherwise, .. } => {
                let [unless, not_then, not_otherwise] =
                    [when, then, otherwise].map(|it| self.not(*it));
                let terms = [self.and(*when, not_then), self.and(unless, not_otherwise)];
                terms.into_iter().filter(|term| *term != Term::NEVER).map(Breach::Within).collect()
            }
            Rule::Alone { branches, own } => {
                let mut breaches = Vec::new();
                for (index, branch) in branches.iter().enumerate() {
                    if index != *own
                        && !self.ignores_overlap(*branch)
                        && !self.is_apart_from(case, *branch)
                    {
                        breaches.push(Breach::Within(*branch));
                    }
                }
                breaches
            }
            Rule::PropertyNames(allowed) => {
                let refused = self.not(*allowed);
                let mut names: Vec<_> = case.properties.keys().cloned().collect();
                names.retain(|name| !self.accepts(*allowed, &Value::from(&**name)));
                names.extend(self.unused_name(case, case, Vec::new(), refused));
                names.into_iter().map(|name| Breach::Has(name, Term::ANY)).collect()
            }
            Rule::ContentSchema(_) => self.doubt().unwrap_or_default(),
        }
    }

    /// A name for each class of property that the two cases do not name but may treat differently.
    pub(super) fn unnamed_properties(&mut self, case: &Case, other: &Case) -> Vec<Name> {
        const MAX_OVERLAPPING: usize = 4;
        let others = case.others.iter().chain(&other.others);
        let mut patterns: Vec<_> = others.flat_map(|it| &it.patterns).map(|it| &it.0).collect();
        patterns.sort();
        patterns.dedup();
        let count = patterns.len();
        let classes: Vec<Vec<bool>> = if count <= MAX_OVERLAPPING {
            (0..1 << count).map(|bits| (0..count).map(|at| bits >> at & 1 == 1).collect()).collect()
        } else {
            self.search.is_doubtful = true;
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
        let name = rules.into_iter().fold(Case::all(Type::String, None).with(unused), Case::with);
        let allowed = case.rules().fold(within, |allowed, rule| match rule {
            Rule::PropertyNames(term) => self.and(allowed, *term),
            _ => allowed,
        });
        // A name that explains itself in a witness, and that no other alternative is likely to have.
        let telling = self.exactly("extra".into());
        let choices = [self.and(allowed, telling), allowed];
        let name = choices.into_iter().find_map(|it| self.find_with(&name, &Breach::Within(it)))?;
        Some(name.as_str()?.into())
    }
}

/// Rules of which a value obeys at least one exactly when it is outside the limit.
fn opposites(limit: &Limit, of: Type) -> Vec<Rule> {
    let limits = match limit {
        Limit::Minimum { value, exclusive } => {
            vec![Limit::Maximum { value: value.clone(), exclusive: !exclusive }]
        }
        Limit::Maximum { value, exclusive } => {
            vec![Limit::Minimum { value: value.clone(), exclusive: !exclusive }]
        }
        Limit::MinSize(of, size) => {
            Vec::from_iter(size.checked_sub(1).map(|it| Limit::MaxSize(*of, it)))
        }
        Limit::MaxSize(of, size) => {
            Vec::from_iter(size.checked_add(1).map(|it| Limit::MinSize(*of, it)))
        }
        Limit::Format(name) if let (Type::Number, Some(range)) = (of, format_range(name)) => {
            let above = number(*range.end()).map(|value| Limit::Minimum { value, exclusive: true });
            let below =
                number(*range.start()).map(|value| Limit::Maximum { value, exclusive: true });
            above.into_iter().chain(below).collect()
        }
        _ => return vec![Rule::Violates(limit.clone())],
    };
    limits.into_iter().map(Rule::Limit).collect()
}
