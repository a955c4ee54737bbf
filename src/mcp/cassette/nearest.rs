//! Finding the recorded request that a request which was not recorded is most like.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use crate::base::value::shorten;

/// Comparing long requests is slow, so only their starts are compared.
const MAX_COMPARED_CHARACTERS: usize = 500;
/// How many requests are compared on each side, in sorted order. Comparing with all would be quadratic.
const NEIGHBOURS: usize = 4;

/// `requests` has the indexes of each request's recordings. `expected` is the request that came at this
/// point of the recording. Of equally near requests, the earliest is returned.
pub fn nearest_request<'a>(
    key: &str,
    requests: &'a BTreeMap<String, Vec<usize>>,
    expected: Option<&str>,
) -> Option<&'a String> {
    let before = requests.range::<str, _>((Unbounded, Excluded(key))).rev().take(NEIGHBOURS);
    let after = requests.range::<str, _>((Excluded(key), Unbounded)).take(NEIGHBOURS);
    let candidates =
        before.chain(after).chain(expected.and_then(|expected| requests.get_key_value(expected)));
    let start = shorten(key, MAX_COMPARED_CHARACTERS);
    let nearest = candidates.max_by_key(|(other, indexes)| {
        (Reverse(distance(&start, &shorten(other, MAX_COMPARED_CHARACTERS))), Reverse(indexes[0]))
    });
    nearest.map(|(key, _)| key)
}

/// The edit distance. What the texts share at their ends adds nothing to it, and is skipped for speed.
fn distance(left: &str, right: &str) -> usize {
    let mut left = left.as_bytes();
    let mut right = right.as_bytes();
    while let ([first, left_rest @ ..], [other, right_rest @ ..]) = (left, right)
        && first == other
    {
        (left, right) = (left_rest, right_rest);
    }
    while let ([left_rest @ .., last], [right_rest @ .., other]) = (left, right)
        && last == other
    {
        (left, right) = (left_rest, right_rest);
    }
    strsim::levenshtein(&String::from_utf8_lossy(left), &String::from_utf8_lossy(right))
}
