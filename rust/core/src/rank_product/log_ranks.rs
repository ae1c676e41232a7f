//! Logarithms of ranks: in fixed point for the null, so that sums are exact, and through
//! products of doubles for the rank product that is reported.

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::LN_2;

use crate::lanes::{Lanes, WIDTH, each};

/// A natural logarithm of 1 is this many units, since a doubling is 2^23.
pub const ONE: f64 = (1 << 23) as f64 / LN_2;
/// This many ranks, each under 2^22, cannot overflow a double.
const FACTORS: u32 = 40;

/// For one pair of samples, whose ranks are stretched to the full gene count.
#[derive(Clone, Copy, Default)]
pub struct Scale {
    /// A doubled rank, plus the same counted from the other end.
    mirror: i32,
    stretch: f64,
}

impl Scale {
    pub fn new(genes: usize, present: usize) -> Self {
        Self {
            mirror: 2 * present as i32 + 2,
            stretch: genes as f64 / present.max(1) as f64 / 2.0,
        }
    }

    /// The log rank, and the log rank counted from the other end. Both are 0 for a gap.
    #[inline(always)]
    pub fn logs(self, doubled: Lanes) -> [Lanes; 2] {
        let (mirrored, stretch) = (Lanes([self.mirror; WIDTH]) - doubled, self.stretch as f32);
        let [forward, backward] = fixed_logs([
            each(|i| doubled.0[i] as f32 * stretch),
            each(|i| mirrored.0[i] as f32 * stretch),
        ]);
        let kept = each(|i| -i32::from(doubled.0[i] != 0));
        [
            Lanes(each(|i| forward[i] & kept[i])),
            Lanes(each(|i| backward[i] & kept[i])),
        ]
    }
}

/// Good to two units. Each step is taken for all the values, so that none waits for another.
#[inline(always)]
fn fixed_logs(values: [[f32; WIDTH]; 2]) -> [[i32; WIDTH]; 2] {
    #[inline(always)]
    fn all<T: Copy + Default>(value: impl Fn(usize, usize) -> T) -> [[T; WIDTH]; 2] {
        [each(|i| value(0, i)), each(|i| value(1, i))]
    }
    let bits = |value: f32| value.to_bits() as i32;
    let exponent = all(|h, i| (bits(values[h][i]) - bits(FRAC_1_SQRT_2)) & (-1 << 23));
    let near_one = all(|h, i| f32::from_bits((bits(values[h][i]) - exponent[h][i]) as u32));
    // The series of 2 atanh(s) / ln 2, with its coefficients adjusted for the terms left out.
    let s = all(|h, i| (near_one[h][i] - 1.0) / (near_one[h][i] + 1.0));
    let square = all(|h, i| s[h][i] * s[h][i]);
    let inner = all(|h, i| 0.961_470_6 + square[h][i] * 0.598_978_6);
    let outer = all(|h, i| 2.885_391_2 + square[h][i] * inner[h][i]);
    // From 1 to 2, a float's bits are already fixed point.
    all(|h, i| exponent[h][i] + (bits(s[h][i] * outer[h][i] + 1.5) - bits(1.5)))
}

/// Sixteen genes' products of ranks, up and down, each as a fraction and a power of two.
#[derive(Clone)]
pub struct Products {
    fractions: [[f64; WIDTH]; 2],
    exponents: [Lanes; 2],
    /// The pairs that measured each gene.
    pub pairs: Lanes,
    factors: u32,
}

impl Default for Products {
    fn default() -> Self {
        Self {
            fractions: [[1.0; WIDTH]; 2],
            exponents: Default::default(),
            pairs: Lanes::default(),
            factors: 0,
        }
    }
}

impl Products {
    /// `doubled` ranks one sample's excess over another; `is_up` where the one is the case.
    #[inline(always)]
    pub fn multiply(&mut self, doubled: Lanes, scale: Scale, is_up: bool) {
        let mirrored = Lanes([scale.mirror; WIDTH]) - doubled;
        for (side, ranks) in [(!is_up, doubled), (is_up, mirrored)] {
            let fractions = &mut self.fractions[usize::from(side)];
            *fractions = each(|i| {
                let rank = f64::from(ranks.0[i]) * scale.stretch;
                fractions[i] * if doubled.0[i] == 0 { 1.0 } else { rank }
            });
        }
        self.pairs += Lanes(each(|i| i32::from(doubled.0[i] != 0)));
        self.factors += 1;
        if self.factors.is_multiple_of(FACTORS) {
            for (fractions, exponents) in self.fractions.iter_mut().zip(&mut self.exponents) {
                let powers = each(|i| (fractions[i].to_bits() >> 52) - 1023);
                *exponents += Lanes(each(|i| powers[i] as i32));
                *fractions = each(|i| f64::from_bits(fractions[i].to_bits() - (powers[i] << 52)));
            }
        }
    }

    /// Each gene's log rank product; NaN where no pair measured it.
    pub fn mean_logs<'a>(
        strips: impl Iterator<Item = &'a Self>,
        side: usize,
        genes: usize,
    ) -> Vec<f64> {
        let of_strip = |own: &Self| {
            let powers = own.exponents[side].0;
            let logs = each(|i| own.fractions[side][i].ln() + f64::from(powers[i]) * LN_2);
            each(|i| match own.pairs.0[i] {
                0 => f64::NAN,
                pairs => logs[i] / f64::from(pairs),
            })
        };
        let mut logs = strips.map(of_strip).collect::<Vec<_>>().into_flattened();
        logs.truncate(genes);
        logs
    }
}

#[test]
fn fixed_logs_are_good_to_two_units() {
    for doubled in 2..1 << 20 {
        let rank = f64::from(doubled) / 2.0;
        assert!((f64::from(fixed_logs([[rank as f32; _]; _])[1][3]) - rank.ln() * ONE).abs() < 2.0);
    }
}
