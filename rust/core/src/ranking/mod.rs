//! Exact ranks of doubles without a sort.
//!
//! One pass deals the values into buckets of about one value each. A value is then at most a few
//! places from where it belongs, so comparing it with its neighbours, in vector code and without
//! a branch, gives its rank. The few crowded buckets are settled one by one.

mod spread;

use pulp::Simd;

use crate::lanes::{Lanes, WIDTH, by_eights, each};
use crate::vectors::arch;
use spread::Bell;

/// A bucket of up to `REACH + 1` values lies wholly within each member's neighbourhood.
const REACH: usize = 4;
/// In a crowded bucket, counting is quicker than sorting while the distinct values are few.
const MOST_COUNTED: usize = 12;

/// Buffers for ranking many vectors of one length.
pub struct Ranker {
    length: usize,
    /// For each value its bucket, then its place in `dealt`, and in the end its doubled rank.
    places: Vec<Lanes>,
    /// For each bucket its size, then its end, then its start. The last bucket holds the gaps.
    starts: Vec<u32>,
    dealt: Vec<f64>,
    /// Doubled, in the order of `dealt`.
    ranks: Vec<u32>,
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
            length,
            places: vec![Lanes::default(); length.div_ceil(WIDTH)],
            starts: vec![0; length * 3 / 4 + 2],
            dealt: vec![f64::NAN; length + WIDTH + 2 * REACH],
            ranks: vec![0; length.next_multiple_of(WIDTH)],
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
        let (pair, gap_bucket) = ([second, first], self.starts.len() - 1);
        let places = &mut bytemuck::cast_slice_mut(&mut self.places)[..self.length];
        Bell::fit(self.length, |i| second[i] - first[i]).place(pair, gap_bucket, places);
        count(places, &mut self.starts, &mut self.crowded);
        deal(pair, &mut self.starts, places, &mut self.dealt[REACH..]);
        let (ranks, present) = (&mut self.ranks[..], self.starts[gap_bucket] as usize);
        let strips = ranks[..present.next_multiple_of(WIDTH)].as_chunks_mut().0;
        rank_among_neighbours(&self.dealt, strips);
        ranks[present..].fill(0);
        for &bucket in self.crowded.iter().filter(|&&b| b as usize != gap_bucket) {
            let [start, end] = [bucket, bucket + 1].map(|b| self.starts[b as usize] as usize);
            let (values, ranks) = (&self.dealt[REACH..][start..end], &mut ranks[start..end]);
            rank_crowd(values, start as u32, ranks, &mut self.sorted);
        }
        by_eights(places, |place| *place = ranks[*place as usize]);
        Ranks {
            doubled: &bytemuck::cast_slice(&self.places)[..self.length],
            strips: &self.places,
            present,
        }
    }
}

/// Finds where each bucket ends, and which are too full for `REACH`.
#[inline(never)]
fn count(buckets: &mut [u32], ends: &mut [u32], crowded: &mut Vec<u32>) {
    ends.fill(0);
    crowded.clear();
    by_eights(buckets, |bucket| ends[*bucket as usize] += 1);
    let mut total = 0;
    let mut bucket = 0;
    by_eights(ends, |end| {
        if *end > REACH as u32 + 1 {
            note(crowded, bucket);
        }
        total += *end;
        (*end, bucket) = (total, bucket + 1);
    });
}

#[cold]
fn note(crowded: &mut Vec<u32>, bucket: u32) {
    crowded.push(bucket);
}

#[inline(never)]
fn deal([from, amounts]: [&[f64]; 2], ends: &mut [u32], places: &mut [u32], dealt: &mut [f64]) {
    let mut touched = 0;
    for ((place, from), amount) in places.iter_mut().zip(from).zip(amounts) {
        let free = ends[*place as usize] - 1;
        ends[*place as usize] = free;
        *place = free;
        // Stores wait for the cache one by one, while loads overlap: this load is a prefetch.
        touched |= std::mem::replace(&mut dealt[free as usize], from - amount).to_bits();
    }
    std::hint::black_box(touched);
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
