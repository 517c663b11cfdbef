//! Pairing the members of two lists.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::sets::Side;

/// A thing in both documents, or in only one.
pub(super) enum Match<'a, T> {
    Both([&'a T; 2]),
    Only(Side, &'a T),
}

impl<'a, T> Match<'a, T> {
    pub(super) fn first(&self) -> &'a T {
        let (Self::Both([first, _]) | Self::Only(_, first)) = self;
        first
    }

    pub(super) fn each(&self) -> [Option<&'a T>; 2] {
        match *self {
            Self::Both(both) => both.map(Some),
            Self::Only(side, only) => side.pair(Some(only), None),
        }
    }

    pub(super) fn map<U>(self, part: impl Fn(&'a T) -> &'a U) -> Match<'a, U> {
        match self {
            Self::Both(both) => Match::Both(both.map(part)),
            Self::Only(side, only) => Match::Only(side, part(only)),
        }
    }
}

/// Pairs two lists by ever looser keys.
pub(super) struct Matching<'a, T> {
    pairs: Vec<[&'a T; 2]>,
    left: [Vec<&'a T>; 2],
}

impl<'a, T> Matching<'a, T> {
    pub(super) fn of(lists: [&'a [T]; 2]) -> Self {
        Self { pairs: Vec::new(), left: lists.map(|list| list.iter().collect()) }
    }

    /// Pairs those still left that have one of their `keys` in common.
    pub(super) fn by<K: Hash + Eq, I: IntoIterator<Item = K>>(
        self,
        keys: impl Fn(&'a T) -> I,
    ) -> Self {
        self.by_side(|_, item| keys(item))
    }

    pub(super) fn by_side<K: Hash + Eq, I: IntoIterator<Item = K>>(
        mut self,
        mut keys: impl FnMut(Side, &'a T) -> I,
    ) -> Self {
        let [mut old, new] = self.left;
        let mut places = FxHashMap::<_, VecDeque<_>>::default();
        for (place, item) in new.iter().enumerate() {
            for key in keys(Side::New, item) {
                places.entry(key).or_default().push_back(place);
            }
        }
        let mut new: Vec<_> = new.into_iter().map(Some).collect();
        old.retain(|item| {
            for key in keys(Side::Old, item) {
                let Some(places) = places.get_mut(&key) else { continue };
                while let Some(place) = places.pop_front() {
                    // An item with several keys may have been taken under another of them.
                    if let Some(partner) = new[place].take() {
                        self.pairs.push([*item, partner]);
                        return false;
                    }
                }
            }
            true
        });
        Self { pairs: self.pairs, left: [old, new.into_iter().flatten().collect()] }
    }

    pub(super) fn all(self) -> impl Iterator<Item = Match<'a, T>> {
        let left = Side::BOTH.into_iter().zip(self.left);
        let only = left
            .flat_map(|(side, items)| items.into_iter().map(move |item| Match::Only(side, item)));
        self.pairs.into_iter().map(Match::Both).chain(only)
    }
}
