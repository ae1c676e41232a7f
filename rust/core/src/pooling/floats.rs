//! Sixteen floats side by side, with the functions that the compiler cannot vectorise itself.
//! They use only plain arithmetic, so every processor gives the same bytes.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};
use std::hint::black_box;
use std::ops::{Add, Div, Mul, Sub};

use crate::lanes::{WIDTH, each, nearest_whole};

/// Compiles a block for the processor's widest vectors; what it calls must be inlined into it, or
/// have a block of its own. Small blocks keep the build short.
macro_rules! widely {
    ($block:block) => {
        $crate::pooling::floats::dispatch(
            #[inline(always)]
            || $block,
        )
    };
}
pub(super) use widely;

/// Without the `FnOnce` bound, a closure is called through a shim that loses the wide vectors.
#[inline(never)]
pub fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    crate::vectors::arch().dispatch(work)
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Floats(pub [f32; WIDTH]);

macro_rules! lanewise {
    ($operator:ident, $method:ident) => {
        impl<Other: Into<Floats>> $operator<Other> for Floats {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Other) -> Self {
                self.zip(other, |one, other| one.$method(other))
            }
        }
    };
}
lanewise!(Add, add);
lanewise!(Sub, sub);
lanewise!(Mul, mul);
lanewise!(Div, div);

impl From<f32> for Floats {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; WIDTH])
    }
}

pub const ONES: Floats = Floats([1.0; WIDTH]);
const MANTISSA_BITS: u32 = 23;

impl Floats {
    #[inline(always)]
    pub fn each(value: impl FnMut(usize) -> f32) -> Self {
        Self(each(value))
    }

    #[inline(always)]
    pub fn map(self, function: impl Fn(f32) -> f32) -> Self {
        Self::each(|lane| function(self.0[lane]))
    }

    #[inline(always)]
    pub fn zip(self, other: impl Into<Self>, function: impl Fn(f32, f32) -> f32) -> Self {
        let other = other.into();
        Self::each(|lane| function(self.0[lane], other.0[lane]))
    }

    /// `self` where `test` is positive, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn where_positive(self, test: Self, otherwise: impl Into<Self>) -> Self {
        let otherwise = otherwise.into();
        Self::each(|lane| {
            let (one, other) = (self.0[lane], otherwise.0[lane]);
            if test.0[lane] > 0.0 { one } else { other }
        })
    }

    /// NaN gives the bound, here and in `at_most`.
    #[inline(always)]
    pub fn at_least(self, bound: impl Into<Self>) -> Self {
        self.zip(bound, larger)
    }

    #[inline(always)]
    pub fn at_most(self, bound: f32) -> Self {
        self.map(|value| if value < bound { value } else { bound })
    }

    #[inline(always)]
    fn reduce(self, join: impl Fn(f32, f32) -> f32) -> f32 {
        // Seeing the lanes taken apart, the compiler would use narrow vectors for all before.
        let lanes = black_box(self).0;
        let mut four = [0.0; 4];
        for (lane, slot) in four.iter_mut().enumerate() {
            let at = |quarter: usize| lanes[4 * quarter + lane];
            *slot = join(join(at(0), at(2)), join(at(1), at(3)));
        }
        join(join(four[0], four[2]), join(four[1], four[3]))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.reduce(|one, other| one + other)
    }

    #[inline(always)]
    pub fn largest(self) -> f32 {
        self.reduce(larger)
    }

    #[inline(always)]
    pub fn shares(self) -> Self {
        self * (1.0 / self.sum())
    }

    /// The coefficients start with the highest power's.
    #[inline(always)]
    fn polynomial<const TERMS: usize>(self, coefficients: [f32; TERMS]) -> Self {
        let mut value = Self::from(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            value = value * self + coefficient;
        }
        value
    }

    /// For positive, normal numbers.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let twos = |value: f32| {
            value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> MANTISSA_BITS
        };
        let near_one = self.map(|value| {
            f32::from_bits((value.to_bits()).wrapping_sub((twos(value) << MANTISSA_BITS) as u32))
        });
        let ratio = (near_one - 1.0) / (near_one + 1.0);
        let series = (ratio * ratio).polynomial([2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
        ratio * series + self.map(|value| twos(value) as f32) * LN_2
    }

    /// For numbers up to zero. It stops at 2^-70, so that products stay clear of slow subnormals.
    #[inline(always)]
    pub fn exp(self) -> Self {
        const BIAS: f32 = 127.0;
        let twos = (self * LOG2_E).at_least(-70.0);
        let biased = |twos: f32| nearest_whole(twos + BIAS);
        let rest = twos.map(|twos| twos - (biased(twos) as i32 as f32 - BIAS)) * LN_2;
        let series = [
            1.0 / 720.0,
            1.0 / 120.0,
            1.0 / 24.0,
            1.0 / 6.0,
            0.5,
            1.0,
            1.0,
        ];
        rest.polynomial(series) * twos.map(|twos| f32::from_bits(biased(twos) << MANTISSA_BITS))
    }

    /// The normal tail beyond z >= 0, times exp(z^2 / 2). The polynomial is a least-squares fit,
    /// good to 2 parts in a million.
    #[inline(always)]
    pub fn scaled_tail(self) -> Self {
        let t = Self::from(4.0) / (self + 4.0);
        t * t.polynomial([
            -0.040_077_653,
            0.088_635_564,
            0.003_057_920_8,
            0.076_303_69,
            0.078_959_346,
            0.093_652_815,
            0.099_732_07,
            0.099_735_58,
        ])
    }

    /// From minus the logarithm of a two-sided p-value to its normal score, with the same sign.
    pub fn normal_score(self) -> Self {
        widely!({
            let depth = self.map(f32::abs);
            let mut z = (depth * 2.0 + 0.64).map(f32::sqrt) - 0.8;
            for _ in 0..3 {
                let tail = z.scaled_tail();
                z = z + ((tail * 2.0).ln() - z * z * 0.5 + depth) * tail * TAU.sqrt();
            }
            z.zip(self, f32::copysign)
        })
    }
}

#[inline(always)]
fn larger(one: f32, other: f32) -> f32 {
    if one > other { one } else { other }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: Floats, expected: f64, tolerance: f64) {
        let found = f64::from(found.0[7]);
        assert!((found - expected).abs() <= tolerance, "{found} {expected}");
    }

    #[test]
    fn functions_match_the_library() {
        for step in 0..3000 {
            let x = step as f32 / 81.0;
            let (wide, exact) = (Floats::from(x), f64::from(x));
            let tail = libm::erfc(exact / 2f64.sqrt()) / 2.0;
            let scaled = tail * (exact * exact / 2.0).exp();
            assert_close((wide * -1.0).exp(), (-exact).exp(), 1e-5 * (-exact).exp());
            assert_close(Floats::from((x - 18.0).exp()).ln(), exact - 18.0, 1e-5);
            assert_close(wide.scaled_tail(), scaled, 3e-6 * scaled);
            let depth = Floats::from((2.0 * tail).ln() as f32);
            assert_close(depth.normal_score(), -exact, 1e-5);
        }
    }
}
