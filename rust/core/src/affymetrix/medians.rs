//! Medians of many short lines at once: a comparison network with one line in each vector lane.

use std::sync::OnceLock;

use pulp::Simd;

use crate::vectors::arch;

const LANES: usize = 4;
/// Longer lines go through quickselect, whose work grows more slowly.
const LONGEST_NETWORK: usize = 1024;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Lanes([f64; LANES]);

type Network = Vec<[u16; 2]>;

/// Item `i` of line `k` is at `k * line_step + i * item_step`.
#[derive(Clone, Copy)]
pub struct Lines {
    pub length: usize,
    pub line_step: usize,
    pub item_step: usize,
}

/// The networks for each length, built on first use and shared among threads.
pub struct Networks(Vec<OnceLock<Network>>);

impl Networks {
    pub fn new() -> Self {
        Self(vec![OnceLock::new(); LONGEST_NETWORK + 1])
    }
}

pub struct Medians<'a> {
    networks: &'a Networks,
    scratch: Vec<Lanes>,
}

impl<'a> Medians<'a> {
    pub fn new(networks: &'a Networks) -> Self {
        let scratch = Vec::new();
        Self { networks, scratch }
    }

    /// Fills `medians`, one for each line. Lines are not empty, and hold no NaN.
    pub fn find(&mut self, values: &[f64], lines: Lines, medians: &mut [f64]) {
        if let Some(network) = self.networks.0.get(lines.length) {
            let network = network.get_or_init(|| median_network(lines.length));
            self.scratch.resize(LONGEST_NETWORK, Lanes::default());
            return by_network(values, lines, network, &mut self.scratch, medians);
        }
        for (line, found) in medians.iter_mut().enumerate() {
            let items = values[line * lines.line_step..]
                .iter()
                .step_by(lines.item_step);
            *found = median(&mut items.take(lines.length).copied().collect::<Vec<_>>());
        }
    }
}

pub fn median(values: &mut [f64]) -> f64 {
    let length = values.len();
    let (lower, &mut middle, _) = values.select_nth_unstable_by(length / 2, f64::total_cmp);
    match length % 2 {
        0 => 0.5 * (middle + lower.iter().copied().fold(f64::MIN, f64::max)),
        _ => middle,
    }
}

#[pulp::with_simd(by_network = arch())]
#[inline(always)]
fn by_network_with<S: Simd>(
    _: S,
    values: &[f64],
    lines: Lines,
    network: &Network,
    scratch: &mut [Lanes],
    medians: &mut [f64],
) {
    // With a fixed size and a remainder, the inner loop needs no bounds checks.
    let scratch = &mut scratch[..LONGEST_NETWORK];
    for (group, medians) in medians.chunks_mut(LANES).enumerate() {
        let starts: [usize; LANES] = std::array::from_fn(|lane| {
            (group * LANES + lane.min(medians.len() - 1)) * lines.line_step
        });
        for (item, lanes) in scratch[..lines.length].iter_mut().enumerate() {
            lanes.0 = std::array::from_fn(|lane| values[starts[lane] + item * lines.item_step]);
        }
        for pair in network {
            let low = usize::from(pair[0]) % LONGEST_NETWORK;
            let high = usize::from(pair[1]) % LONGEST_NETWORK;
            let (a, b) = (scratch[low].0, scratch[high].0);
            // A plain comparison here compiles to a masked store, which is slow on AMD.
            scratch[low].0 = std::array::from_fn(|i| a[i].min(b[i]));
            scratch[high].0 = std::array::from_fn(|i| if a[i] > b[i] { a[i] } else { b[i] });
        }
        let (lower, upper) = (scratch[(lines.length - 1) / 2], scratch[lines.length / 2]);
        for (lane, median) in medians.iter_mut().enumerate() {
            *median = 0.5 * (lower.0[lane] + upper.0[lane]);
        }
    }
}

/// Batcher's odd-even merge sort, less the comparisons that cannot reach the middle.
fn median_network(length: usize) -> Network {
    let mut network = Network::new();
    for merged in (0..length.next_power_of_two().ilog2()).map(|power| 1 << power) {
        for gap in std::iter::successors(Some(merged), |&gap| (gap > 1).then_some(gap / 2)) {
            let is_compared = |&low: &usize| {
                (low & gap == 0) == (gap == merged) && (low ^ (low + gap)) < 2 * merged
            };
            let lows = (0..length - gap).filter(is_compared);
            network.extend(lows.map(|low| [low as u16, (low + gap) as u16]));
        }
    }
    let mut matters = vec![false; length];
    matters[(length - 1) / 2..=length / 2].fill(true);
    network.reverse();
    network.retain(|pair| {
        let [low, high] = pair.map(usize::from);
        let kept = matters[low] || matters[high];
        (matters[low], matters[high]) = (kept, kept);
        kept
    });
    network.reverse();
    network
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_equal_the_middle_of_a_sort() {
        let networks = Networks::new();
        let mut state = 1u64;
        let mut draw = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            (state >> 54) as f64 - 500.0
        };
        for length in (1..140).chain([511, 1023, 1024, 1025, 1026]) {
            let values: Vec<f64> = (0..length * 23).map(|_| draw()).collect();
            for (line_step, item_step) in [(length, 1), (1, 23)] {
                let lines = Lines {
                    length,
                    line_step,
                    item_step,
                };
                let mut found = [0.0; 23];
                Medians::new(&networks).find(&values, lines, &mut found);
                for (line, found) in found.into_iter().enumerate() {
                    let item = |item| values[line * line_step + item * item_step];
                    let mut sorted: Vec<f64> = (0..length).map(item).collect();
                    sorted.sort_by(f64::total_cmp);
                    assert_eq!(found, (sorted[(length - 1) / 2] + sorted[length / 2]) / 2.0);
                }
            }
        }
    }
}
