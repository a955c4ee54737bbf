use std::str::FromStr;

use super::LoadedRondo;

/// One of several parts of a suite, counted from 1.
#[derive(Clone, Copy)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(number, count)| number.trim().parse().ok().zip(count.trim().parse().ok()));
        match numbers {
            Some((0, _)) => Err("shards count from 1; add 1 to an index that counts from 0"),
            Some((number, count)) if number <= count => Ok(Self { number, count }),
            _ => Err("expected I/N with I from 1 to N, as in 2/4"),
        }
    }
}

impl Shard {
    /// The rondos are dealt out by their paths, so every machine comes to the same parts.
    pub fn keep(self, scores: &mut Vec<LoadedRondo>) {
        let mut paths: Vec<_> = scores.iter().map(|score| score.path.clone()).collect();
        paths.sort();
        scores.retain(|score| {
            paths.binary_search(&score.path).is_ok_and(|index| index % self.count + 1 == self.number)
        });
    }
}
