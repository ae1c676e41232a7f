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

/// The compiler does not unroll a loop that checks bounds.
#[inline(always)]
pub fn by_eights(items: &mut [u32], mut work: impl FnMut(&mut u32)) {
    let (eights, rest) = items.as_chunks_mut::<8>();
    for eight in eights {
        eight.iter_mut().for_each(&mut work);
    }
    rest.iter_mut().for_each(work);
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

impl Lanes {
    /// `+=` with the vectors spelt out, for loops that the compiler would otherwise rearrange.
    #[inline(always)]
    pub fn add_in<S: Simd>(&mut self, simd: S, other: &Self) {
        let parts: &mut [S::u32s] = bytemuck::cast_slice_mut(std::slice::from_mut(self));
        for (part, &one) in parts
            .iter_mut()
            .zip(bytemuck::cast_slice(std::slice::from_ref(other)))
        {
            *part = simd.add_u32s(*part, one);
        }
    }
}

/// The sum of the rows that `picks` names.
#[inline(always)]
pub fn sum_of<S: Simd>(simd: S, table: &[Lanes], picks: &[u16]) -> Lanes {
    let mut sum = Lanes::default();
    let (fours, rest) = picks.as_chunks::<4>();
    for four in fours {
        for &pick in four {
            sum.add_in(simd, &table[usize::from(pick)]);
        }
    }
    for &pick in rest {
        sum.add_in(simd, &table[usize::from(pick)]);
    }
    sum
}
