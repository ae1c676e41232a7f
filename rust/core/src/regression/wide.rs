//! One number for each of eight genes, which the compiler turns into vector code.
//!
//! Lanes never mix, so a gene's result does not depend on its neighbours.

use std::f64::consts::LOG2_E;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

pub const GENES: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(64))]
pub struct Wide(pub [f64; GENES]);

pub const ZERO: Wide = Wide::all(0.0);
pub const ONE: Wide = Wide::all(1.0);

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// Adding this rounds a number to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = (3u64 << (FRACTION_BITS - 1)) as f64;

impl Wide {
    #[inline(always)]
    pub const fn all(value: f64) -> Self {
        Self([value; GENES])
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..GENES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        self.zip(self, |value, _| change(value))
    }

    /// One where this is the greater, and otherwise zero.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { 1.0 } else { 0.0 })
    }

    /// `yes` where this is not zero, and otherwise `no`.
    #[inline(always)]
    pub fn choose(self, yes: Self, mut no: Self) -> Self {
        for lane in 0..GENES {
            let (yes, otherwise) = (yes.0[lane], no.0[lane]);
            no.0[lane] = if self.0[lane] != 0.0 { yes } else { otherwise };
        }
        no
    }

    /// The quotient, or zero where `bottom` is zero.
    #[inline(always)]
    pub fn over(self, bottom: Self) -> Self {
        bottom.choose(self / bottom, ZERO)
    }

    /// Good to about 1e-14 from -700 to 700. A library's `exp` would take one lane at a time.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let doublings = self * Self::all(LOG2_E) + Self::all(ROUNDER);
        let rest = self - (doublings - Self::all(ROUNDER)) * Self::all(std::f64::consts::LN_2);
        let (mut series, mut coefficient) = (ZERO, 1.0 / 479_001_600.0);
        for order in (1..=12).rev() {
            series = (series + Self::all(coefficient)) * rest;
            coefficient *= f64::from(order);
        }
        (series + ONE).zip(doublings, |value, doublings| {
            f64::from_bits((doublings.to_bits() << FRACTION_BITS).wrapping_add(value.to_bits()))
        })
    }

    /// A positive number as a factor from 1 to 2, and a power of two.
    #[inline(always)]
    pub fn split(self) -> (Self, Self) {
        let fraction = |bits: u64| bits & ((1 << FRACTION_BITS) - 1);
        let factor = self.map(|value| f64::from_bits(fraction(value.to_bits()) | 1f64.to_bits()));
        let biased = |value: f64| (value.to_bits() >> FRACTION_BITS) | ROUNDER.to_bits();
        let power = self.map(|value| f64::from_bits(biased(value)) - (ROUNDER + 1023.0));
        (factor, power)
    }
}

#[inline(always)]
pub fn sum(column: &[Wide]) -> Wide {
    let mut total = ZERO;
    for &value in column {
        total += value;
    }
    total
}

#[inline(always)]
pub fn dot(left: &[Wide], right: &[Wide]) -> Wide {
    let mut total = ZERO;
    for (&a, &b) in left.iter().zip(right) {
        total += a * b;
    }
    total
}

#[inline(always)]
pub fn add_multiple(target: &mut [Wide], factor: Wide, source: &[Wide]) {
    for (slot, &value) in target.iter_mut().zip(source) {
        *slot += factor * value;
    }
}

macro_rules! lanewise {
    ($operator:ident, $method:ident $(, $assigning:ident, $assign:ident)?) => {
        impl $operator for Wide {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
        $(impl $assigning for Wide {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        })?
    };
}
lanewise!(Add, add, AddAssign, add_assign);
lanewise!(Sub, sub, SubAssign, sub_assign);
lanewise!(Mul, mul);
lanewise!(Div, div);

#[test]
fn exp_and_split_agree_with_the_library() {
    for step in -3000..3000 {
        let power = f64::from(step) * 0.1003;
        let found = Wide::all(power).exp();
        assert!((found.0[0] / power.exp() - 1.0).abs() < 1e-13);
        let (factor, doublings) = found.split();
        assert_eq!(factor.0[0] * doublings.0[0].exp2(), found.0[0]);
    }
}
