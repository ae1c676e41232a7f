//! Cox's partial likelihood with Efron's ties, and Newton's step towards its maximum.

use std::f64::consts::LN_2;
use std::ops::Range;

use super::table::{Table, require_finite, runs};
use super::wide::{ONE, Wide, ZERO, add_multiple, dot, sum};
use crate::Result;

/// Log risks are held within this, so that sums of risks stay finite.
const MOST_LOG_RISK: f64 = 300.0;
/// A column is aliased when its information is below this share of the terms that made it.
const ALIASED: Wide = Wide::all(1e-11);

/// Who was at risk when. In each block, samples stand from the longest time to the shortest.
pub struct RiskSets {
    /// For each block, the places of the events at each time. All before them are at risk too.
    events: Vec<Vec<Range<usize>>>,
    blocks: Vec<Range<usize>>,
}

impl RiskSets {
    /// Puts the table's samples in that order.
    pub fn new(table: &mut Table, time: &[f64], event: &[bool]) -> Result<Self> {
        table.require_one_each("times", time.len())?;
        table.require_one_each("events", event.len())?;
        require_finite("times", time)?;
        // Times that differ only by rounding, as after a change of unit, are ties.
        let time: Vec<f64> = merged(time);
        let mut events = vec![];
        for block in &table.blocks {
            let samples = &mut table.order[block.clone()];
            samples.sort_by(|&a, &b| time[b].total_cmp(&time[a]).then(event[a].cmp(&event[b])));
            let alike = |a: usize, b: usize| (time[a], event[a]) == (time[b], event[b]);
            let mut tied = runs(samples, block.start, alike);
            tied.retain(|run| event[table.order[run.start]]);
            events.push(tied);
        }
        let blocks = table.blocks.clone();
        Ok(Self { events, blocks })
    }
}

/// Each time, or the least of the times that it equals but for rounding.
fn merged(time: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..time.len()).collect();
    order.sort_by(|&a, &b| time[a].total_cmp(&time[b]));
    let mut merged = time.to_vec();
    for run in order.chunk_by(|&a, &b| time[b] - time[a] <= 1e-12 * time[b].abs()) {
        run.iter().for_each(|&sample| merged[sample] = time[run[0]]);
    }
    merged
}

/// The likelihood at some coefficients, and where Newton's method would go from there.
#[derive(Clone)]
pub struct Point {
    pub log_likelihood: Wide,
    pub step: Vec<Wide>,
    /// The step's squared length, in standard errors.
    pub distance: Wide,
    /// The last column's information given the others; zero where it is aliased.
    pub information: Wide,
}

/// The likelihood of a model, with room to evaluate it again and again.
pub struct Likelihood<'a> {
    sets: &'a RiskSets,
    present: &'a [Wide],
    pub columns: &'a [Vec<Wide>],
    risks: Vec<Wide>,
    /// The events that the model expects of each sample, over its risk until `expect` is done.
    expected: Vec<Wide>,
    /// For each event: one over the risk at that time, and each column's mean among those at risk.
    hazards: Vec<Wide>,
    means: Vec<Vec<Wide>>,
    /// For each event: the share of the tied events that Efron's method keeps at risk.
    shares: Vec<Wide>,
    /// One for each event, and each column's sum over the events.
    counted: Vec<Wide>,
    observed: Vec<Wide>,
}

impl<'a> Likelihood<'a> {
    #[inline(always)]
    pub fn new(sets: &'a RiskSets, present: &'a [Wide], columns: &'a [Vec<Wide>]) -> Self {
        let (mut shares, mut counted) = (vec![], vec![]);
        let mut observed = vec![ZERO; columns.len()];
        for tied in sets.events.iter().flatten() {
            let all = sum(&present[tied.clone()]);
            let mut left = all;
            for place in tied.clone() {
                shares.push(left.over(all));
                counted.push(present[place]);
                left -= present[place];
                for (total, column) in observed.iter_mut().zip(columns) {
                    *total += column[place];
                }
            }
        }
        Self {
            sets,
            present,
            columns,
            risks: vec![ZERO; present.len()],
            expected: vec![ZERO; present.len()],
            hazards: vec![ZERO; shares.len()],
            means: vec![vec![ZERO; shares.len()]; columns.len()],
            shares,
            counted,
            observed,
        }
    }

    #[inline(always)]
    pub fn at(&mut self, coefficients: &[Wide]) -> Point {
        let log_likelihood = self.set_risks(coefficients) - self.set_hazards();
        self.set_expected();
        let (mut score, mut information, mut scales) = (vec![], vec![], vec![]);
        let mut weighted = self.expected.clone();
        for (j, column) in self.columns.iter().enumerate() {
            let means = &mut self.means[j];
            sum_at_risk(
                self.sets,
                &self.shares,
                |place| self.risks[place] * column[place],
                means,
            );
            for (mean, &hazard) in means.iter_mut().zip(&self.hazards) {
                *mean = *mean * hazard;
            }
            for ((slot, &expected), &value) in weighted.iter_mut().zip(&self.expected).zip(column) {
                *slot = expected * value;
            }
            score.push(self.observed[j] - sum(&weighted));
            let (mut row, mut squares) = (Vec::with_capacity(j + 1), ZERO);
            for i in 0..=j {
                squares = dot(&weighted, &self.columns[i]);
                row.push(squares - dot(&self.means[j], &self.means[i]));
            }
            information.push(row);
            scales.push(squares);
        }
        newton(log_likelihood, score, information, &scales)
    }

    /// Returns the sum of the events' log risks.
    #[inline(always)]
    fn set_risks(&mut self, coefficients: &[Wide]) -> Wide {
        self.risks.fill(ZERO);
        for (column, &coefficient) in self.columns.iter().zip(coefficients) {
            add_multiple(&mut self.risks, coefficient, column);
        }
        for risk in &mut self.risks {
            *risk = risk.map(|log| log.clamp(-MOST_LOG_RISK, MOST_LOG_RISK));
        }
        let mut total = ZERO;
        for tied in self.sets.events.iter().flatten() {
            total += sum(&self.risks[tied.clone()]);
        }
        for (risk, &here) in self.risks.iter_mut().zip(self.present) {
            *risk = risk.exp() * here;
        }
        total
    }

    /// Returns the sum, over the events, of the log of the risk at that time.
    #[inline(always)]
    fn set_hazards(&mut self) -> Wide {
        sum_at_risk(
            self.sets,
            &self.shares,
            |place| self.risks[place],
            &mut self.hazards,
        );
        // A product, with its powers of two set aside, needs only one logarithm.
        let (mut product, mut doublings) = (ONE, ZERO);
        for (hazard, &counted) in self.hazards.iter_mut().zip(&self.counted) {
            let risk = counted.choose(*hazard, ONE);
            let (factor, power) = (product * risk).split();
            (product, doublings) = (factor, doublings + power);
            *hazard = counted / risk;
        }
        product.map(libm::log) + doublings * Wide::all(LN_2)
    }

    #[inline(always)]
    fn set_expected(&mut self) {
        let mut event = self.hazards.len();
        for (block, events) in self.sets.blocks.iter().zip(&self.sets.events).rev() {
            let (mut cumulative, mut end) = (ZERO, block.end);
            for tied in events.iter().rev() {
                let own = event - tied.len()..event;
                self.expected[tied.end..end].fill(cumulative);
                let hazards = &self.hazards[own.clone()];
                let while_tied = dot(hazards, &self.shares[own.clone()]);
                self.expected[tied.clone()].fill(cumulative + while_tied);
                cumulative += sum(hazards);
                (event, end) = (own.start, tied.start);
            }
            self.expected[block.start..end].fill(cumulative);
        }
        for (expected, &risk) in self.expected.iter_mut().zip(&self.risks) {
            *expected = *expected * risk;
        }
    }
}

/// For each event, the sum of `term` over the samples at risk, with tied events by their share.
#[inline(always)]
fn sum_at_risk(sets: &RiskSets, shares: &[Wide], term: impl Fn(usize) -> Wide, sums: &mut [Wide]) {
    let mut event = 0;
    for (block, events) in sets.blocks.iter().zip(&sets.events) {
        let (mut later, mut start) = (ZERO, block.start);
        for tied in events {
            let mut now = ZERO;
            for place in start..tied.start {
                later += term(place);
            }
            for place in tied.clone() {
                now += term(place);
            }
            for _ in tied.clone() {
                sums[event] = later + shares[event] * now;
                event += 1;
            }
            (later, start) = (later + now, tied.end);
        }
    }
}

/// Solves for the step by elimination in `rows`, the information's lower triangle. An aliased
/// column does not move.
#[inline(always)]
fn newton(
    log_likelihood: Wide,
    score: Vec<Wide>,
    mut rows: Vec<Vec<Wide>>,
    scales: &[Wide],
) -> Point {
    let (mut step, mut distance, mut pivot) = (score, ZERO, ZERO);
    for j in 0..step.len() {
        pivot = rows[j][j]
            .exceeds(scales[j] * ALIASED)
            .choose(rows[j][j], ZERO);
        let (inverse, score) = (ONE.over(pivot), step[j]);
        for i in (j + 1..step.len()).rev() {
            let (above, below) = rows.split_at_mut(i);
            let row = &mut below[0];
            let factor = row[j] * inverse;
            for (slot, other) in row[j + 1..].iter_mut().zip(&above[j + 1..]) {
                *slot -= factor * other[j];
            }
            let own = factor * row[j];
            row[i] -= own;
            row[j] = factor;
            step[i] -= factor * score;
        }
        step[j] = score * inverse;
        distance += score * step[j];
    }
    for j in (0..step.len()).rev() {
        for i in j + 1..step.len() {
            let part = rows[i][j] * step[i];
            step[j] -= part;
        }
    }
    Point {
        log_likelihood,
        step,
        distance,
        information: pivot,
    }
}
