//! Exact ranks of doubles without a sort.
//!
//! One pass deals the values into buckets of about one value each. A value is then at most a few
//! places from where it belongs, so comparing it with its neighbours, in vector code and without
//! a branch, gives its rank. The few crowded buckets are settled one by one.

use pulp::Simd;

use crate::lanes::{Lanes, WIDTH, each, nearest_whole};
use crate::vectors::arch;

/// A bucket of up to `REACH + 1` values lies wholly within each member's neighbourhood.
const REACH: usize = 4;
const PROBES: usize = 127;
/// In a crowded bucket, counting is quicker than sorting while the distinct values are few.
const MOST_COUNTED: usize = 12;

/// Buffers for ranking many vectors of one length. Each serves twice, to stay in the cache.
pub struct Ranker {
    /// The values, and once they are dealt, the doubled ranks in the order of `dealt`.
    values: Vec<f64>,
    /// For each value its bucket, then its place in `dealt`, and in the end its doubled rank.
    places: Vec<Lanes>,
    length: usize,
    /// For each bucket its size, then its end, then its start. The last bucket holds the gaps.
    starts: Vec<u32>,
    dealt: Vec<f64>,
    crowded: Vec<u32>,
    sorted: Vec<f64>,
}

/// Twice each value's rank, so that the mean rank of a tie is whole. A gap has 0.
pub struct Ranks<'a> {
    pub doubled: &'a [u32],
    /// The same, filled out with gaps.
    pub(crate) strips: &'a [Lanes],
    pub present: usize,
}

impl Ranker {
    pub fn new(length: usize) -> Self {
        Self {
            values: vec![0.0; length + WIDTH],
            places: vec![Lanes::default(); length.div_ceil(WIDTH)],
            length,
            starts: vec![0; length * 3 / 4 + 2],
            dealt: vec![f64::NAN; length + WIDTH + 2 * REACH],
            crowded: Vec::new(),
            sorted: Vec::new(),
        }
    }

    /// Rank 1 goes to the least value.
    pub fn rank(&mut self, values: &[f64]) -> Ranks<'_> {
        self.rank_excess(&vec![0.0; values.len()], values)
    }

    /// Rank 1 goes to the gene in which `first` exceeds `second` by most.
    pub fn rank_excess(&mut self, first: &[f64], second: &[f64]) -> Ranks<'_> {
        let gap_bucket = self.starts.len() - 1;
        subtract_into_buckets(
            [second, first],
            gap_bucket,
            &mut self.values,
            bytemuck::cast_slice_mut(&mut self.places),
        );
        self.deal();
        let present = self.starts[gap_bucket] as usize;
        let ranks: &mut [u32] = bytemuck::cast_slice_mut(&mut self.values);
        rank_among_neighbours(
            &self.dealt,
            ranks[..present.next_multiple_of(WIDTH)].as_chunks_mut().0,
        );
        ranks[present..self.length].fill(0);
        for &bucket in self
            .crowded
            .iter()
            .filter(|&&bucket| bucket as usize != gap_bucket)
        {
            let (start, end) = (
                self.starts[bucket as usize],
                self.starts[bucket as usize + 1],
            );
            let span = start as usize..end as usize;
            rank_crowd(
                &self.dealt[REACH..][span.clone()],
                start,
                &mut ranks[span],
                &mut self.sorted,
            );
        }
        let places: &mut [u32] = bytemuck::cast_slice_mut(&mut self.places);
        for place in &mut places[..self.length] {
            *place = ranks[*place as usize];
        }
        Ranks {
            doubled: &bytemuck::cast_slice(&self.places)[..self.length],
            strips: &self.places,
            present,
        }
    }

    fn deal(&mut self) {
        let starts = &mut self.starts[..];
        starts.fill(0);
        self.crowded.clear();
        let places: &mut [u32] = &mut bytemuck::cast_slice_mut(&mut self.places)[..self.length];
        for &bucket in &*places {
            starts[bucket as usize] += 1;
            if starts[bucket as usize] == REACH as u32 + 2 {
                self.crowded.push(bucket);
            }
        }
        let mut total = 0;
        for end in starts.iter_mut() {
            total += *end;
            *end = total;
        }
        let dealt = &mut self.dealt[REACH..];
        let mut touched = 0;
        for (place, &value) in places.iter_mut().zip(&self.values) {
            let free = starts[*place as usize] - 1;
            starts[*place as usize] = free;
            *place = free;
            // Stores wait for the cache one by one, while loads overlap: this load is a prefetch.
            touched |= std::mem::replace(&mut dealt[free as usize], value).to_bits();
        }
        std::hint::black_box(touched);
    }
}

/// The middle of the values and a width for them, from a sample. Only speed depends on these.
fn centre_and_spread([from, amounts]: [&[f64]; 2]) -> (f64, f64) {
    let mut probes = [0.0; PROBES];
    let mut count = 0;
    let sample = (0..from.len())
        .step_by((from.len() / PROBES).max(8))
        .map(|i| from[i] - amounts[i]);
    for (probe, value) in probes
        .iter_mut()
        .zip(sample.filter(|value| value.is_finite()))
    {
        (*probe, count) = (value, count + 1);
    }
    let probes = &mut probes[..count.max(1)];
    let centre = *probes.select_nth_unstable_by(count / 2, f64::total_cmp).1;
    let deviation = probes
        .iter()
        .map(|probe| (probe - centre).abs())
        .sum::<f64>();
    (
        centre,
        (1.4 * deviation / probes.len() as f64).clamp(1e-300, 1e300),
    )
}

/// A value's bucket follows a bell-shaped distribution function, every step of which keeps order
/// even after rounding.
#[pulp::with_simd(subtract_into_buckets = arch())]
#[inline(always)]
fn subtract_into_buckets_with<S: Simd>(
    _: S,
    pair: [&[f64]; 2],
    gap_bucket: usize,
    values: &mut [f64],
    buckets: &mut [u32],
) {
    let (centre, spread) = centre_and_spread(pair);
    let (per_spread, half) = (1.0 / spread, (gap_bucket - 1) as f32 / 2.0);
    for (((bucket, value), from), amount) in
        buckets.iter_mut().zip(values).zip(pair[0]).zip(pair[1])
    {
        *value = from - amount;
        let distance = ((*value - centre) * per_spread) as f32;
        let tail = half / (1.0 + distance.abs() + distance * distance);
        let position = half + (half - tail).copysign(distance);
        let position = if position.is_nan() {
            gap_bucket as f32
        } else {
            position
        };
        *bucket = nearest_whole(position);
    }
}

/// Neighbours in other buckets are already on the right side, and gaps compare false.
#[pulp::with_simd(rank_among_neighbours = arch())]
#[inline(always)]
fn rank_among_neighbours_with<S: Simd>(simd: S, dealt: &[f64], ranks: &mut [[u32; WIDTH]]) {
    let width = size_of::<S::f64s>() / size_of::<f64>();
    for (strip, ranks) in ranks.iter_mut().enumerate() {
        let window = &dealt[strip * WIDTH..][..WIDTH + 2 * REACH];
        let at = |place: usize| -> S::f64s {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&window[place..][..width]))
        };
        let mut moves = Lanes64([0; WIDTH]);
        for (part, moves) in bytemuck::cast_slice_mut::<_, S::u64s>(&mut moves.0)
            .iter_mut()
            .enumerate()
        {
            let place = part * width + REACH;
            let value = at(place);
            for step in 1..=REACH {
                let (before, after) = (at(place - step), at(place + step));
                *moves = simd.add_u64s(*moves, minus_precedence(simd, value, before));
                *moves = simd.sub_u64s(*moves, minus_precedence(simd, after, value));
            }
        }
        *ranks = each(|i| (2 * (strip * WIDTH + i) as u32 + 2).wrapping_add(moves.0[i] as u32));
    }
}

#[repr(align(64))]
struct Lanes64([u64; WIDTH]);

/// -2 where `a` is less than `b`, -1 where they are equal, and otherwise 0.
#[inline(always)]
fn minus_precedence<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> S::u64s {
    let masks = [
        simd.less_than_f64s(a, b),
        simd.less_than_or_equal_f64s(a, b),
    ];
    simd.add_u64s(
        minus_one_where(simd, masks[0]),
        minus_one_where(simd, masks[1]),
    )
}

/// A vector's mask is already that number; the scalar fallback's is a bool.
#[inline(always)]
fn minus_one_where<S: Simd>(simd: S, mask: S::m64s) -> S::u64s {
    if size_of::<S::m64s>() == size_of::<S::u64s>() {
        bytemuck::cast(mask)
    } else {
        simd.select_u64s(mask, simd.splat_u64s(u64::MAX), simd.splat_u64s(0))
    }
}

/// Ranks one bucket, which has `below` smaller values before it.
#[pulp::with_simd(rank_crowd = arch())]
#[inline(always)]
fn rank_crowd_with<S: Simd>(
    _: S,
    values: &[f64],
    below: u32,
    ranks: &mut [u32],
    sorted: &mut Vec<f64>,
) {
    ranks.fill(0);
    let mut next = 0;
    for _ in 0..MOST_COUNTED {
        let value = values[next];
        let count = |&other: &f64| u64::from(other < value) + u64::from(other <= value);
        let doubled = 2 * below + 1 + values.iter().map(count).sum::<u64>() as u32;
        for (rank, &other) in ranks.iter_mut().zip(values) {
            *rank |= if other == value { doubled } else { 0 };
        }
        match ranks[next..].iter().position(|&rank| rank == 0) {
            Some(further) => next += further,
            None => return,
        }
    }
    sorted.clear();
    sorted.extend_from_slice(values);
    sorted.sort_unstable_by(f64::total_cmp);
    for (rank, &value) in ranks.iter_mut().zip(values).filter(|(rank, _)| **rank == 0) {
        let less = sorted.partition_point(|&other| other < value);
        let at_most = sorted.partition_point(|&other| other <= value);
        *rank = 2 * below + 1 + (less + at_most) as u32;
    }
}

#[test]
fn a_processor_without_vectors_gets_the_same_ranks() {
    let dealt: Vec<f64> = (0..WIDTH + 2 * REACH)
        .map(|i| (i / 4 * 4 + i * 7 % 3) as f64)
        .collect();
    let (mut vector, mut scalar) = ([[0; WIDTH]], [[0; WIDTH]]);
    rank_among_neighbours(&dealt, &mut vector);
    rank_among_neighbours_with(pulp::Scalar, &dealt, &mut scalar);
    assert_eq!(vector, scalar);
}
