//! Sixteen genes side by side: one cache line, which the compiler turns into vector code.

use std::ops::{Add, AddAssign, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

pub const WIDTH: usize = 16;

/// Arithmetic wraps: a sum is exact whenever its final value fits, whatever happened on the way.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [i32; WIDTH]);

/// `array::from_fn`, but certain to be inlined into a caller that was compiled for wider vectors.
#[inline(always)]
pub fn each<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> [T; WIDTH] {
    let mut lanes = [T::default(); WIDTH];
    for (lane, slot) in lanes.iter_mut().enumerate() {
        *slot = value(lane);
    }
    lanes
}

/// For a `value` from 0 to 2^23. Unlike a cast, this becomes two vector instructions: adding 2^23
/// leaves the rounded number in the low bits.
#[inline(always)]
pub fn nearest_whole(value: f32) -> u32 {
    const SHIFT: f32 = (1 << 23) as f32;
    (value + SHIFT).to_bits() - SHIFT.to_bits()
}

macro_rules! lanewise {
    ($operator:ident, $method:ident, $wrapping:ident) => {
        impl $operator for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each(|lane| self.0[lane].$wrapping(other.0[lane])))
            }
        }
    };
}
lanewise!(Add, add, wrapping_add);
lanewise!(Sub, sub, wrapping_sub);
lanewise!(Mul, mul, wrapping_mul);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The sum of the rows (`Lanes`, or several) that `picks` names. Most of a study's time is spent here, so
/// the vectors are spelt out: left to itself, the compiler made this three times slower.
#[inline(always)]
pub fn sum_of<S: Simd, Row: Pod>(simd: S, table: &[Row], picks: &[u16]) -> Row {
    let mut sum = Row::zeroed();
    let parts: &mut [S::u32s] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut sum));
    let row = |pick: u16| {
        bytemuck::cast_slice::<_, S::u32s>(std::slice::from_ref(&table[usize::from(pick)]))
    };
    let (fours, rest) = picks.as_chunks::<4>();
    for four in fours {
        for row in [row(four[0]), row(four[1]), row(four[2]), row(four[3])] {
            for (part, &one) in parts.iter_mut().zip(row) {
                *part = simd.add_u32s(*part, one);
            }
        }
    }
    for &pick in rest {
        for (part, &one) in parts.iter_mut().zip(row(pick)) {
            *part = simd.add_u32s(*part, one);
        }
    }
    sum
}
