//! The few special functions of a default run, which then need not import SciPy.
//! Each gives NaN outside its domain.

use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2};

use statrs::function::{erf::erfc_inv, gamma::checked_gamma_ur};

/// P(Z > z).
pub fn normal_tail(z: f64) -> f64 {
    libm::erfc(z * FRAC_1_SQRT_2) / 2.0
}

/// The inverse of `normal_tail`.
pub fn normal_score(tail: f64) -> f64 {
    match (0.0..=1.0).contains(&tail) {
        true => SQRT_2 * erfc_inv(2.0 * tail),
        false => f64::NAN,
    }
}

pub fn chi_square_tail(squares: f64, df: f64) -> f64 {
    match squares {
        0.0 => 1.0,
        f64::INFINITY => 0.0,
        _ => checked_gamma_ur(df / 2.0, squares / 2.0).unwrap_or(f64::NAN),
    }
}

/// The digamma function and its first two derivatives.
pub fn polygammas(mut x: f64) -> [f64; 3] {
    const BERNOULLI: [f64; 5] = [1. / 6., -1. / 30., 1. / 42., -1. / 30., 5. / 66.];
    if x <= 0.0 {
        return [f64::NAN; 3];
    }
    let [mut digamma, mut trigamma, mut slope] = [0.0; 3];
    while x < 20.0 {
        digamma -= 1.0 / x;
        trigamma += 1.0 / (x * x);
        slope -= 2.0 / (x * x * x);
        x += 1.0;
    }
    digamma += libm::log(x) - 0.5 / x;
    trigamma += (1.0 + 0.5 / x) / x;
    slope -= (1.0 + 1.0 / x) / (x * x);
    let (mut order, mut power) = (0.0, 1.0);
    for number in BERNOULLI {
        (order, power) = (order + 2.0, power / (x * x));
        digamma -= number * power / order;
        trigamma += number * power / x;
        slope -= number * power * (order + 1.0) / (x * x);
    }
    [digamma, trigamma, slope]
}

pub fn log_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

/// P(T > |t|) for each pair of t and degrees of freedom, which neighbours mostly share.
pub fn student_tails(t: &[f64], df: &[f64]) -> Vec<f64> {
    let mut student = Student::new(f64::NAN);
    let tail = |(&t, &df): (&f64, &f64)| {
        if df != student.df {
            student = Student::new(df);
        }
        student.tail(t)
    };
    t.iter().zip(df).map(tail).collect()
}

struct Student {
    df: f64,
    /// The density at zero.
    peak: f64,
}

impl Student {
    /// Past this, the normal tail is nearer than rounding leaves the continued fraction.
    const NORMAL_DF: f64 = 1e10;

    fn new(df: f64) -> Self {
        // Two large logarithms would cancel.
        let log_ratio = match df < 200.0 {
            true => log_gamma(df / 2.0 + 0.5) - log_gamma(df / 2.0) - libm::log(df / 2.0) / 2.0,
            false => (1.0 / (24.0 * df * df) - 0.25) / df,
        };
        let peak = libm::exp(log_ratio) / (2.0 * PI).sqrt();
        Self { df, peak }
    }

    fn tail(&self, t: f64) -> f64 {
        let (df, square) = (self.df, t * t);
        if df > Self::NORMAL_DF || (df > 0.0 && square.is_infinite()) {
            return normal_tail(t.abs());
        }
        let front = t.abs() * self.peak * libm::exp(-(df + 1.0) / 2.0 * libm::log1p(square / df));
        match square < df.min(6.0) {
            true => 0.5 - front * beta_fraction(0.5, df / 2.0, square / (df + square)),
            false => front / df * beta_fraction(df / 2.0, 0.5, df / (df + square)),
        }
    }
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22). Its forward recurrence,
/// unlike the Lentz method of statrs, has no division that the next step must wait for.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut numerators, mut denominators) = ([0.0, 1.0], [1.0, 1.0]);
    let step = |[before, last]: [f64; 2], term: f64| [last, last + term * before];
    for m in (0..200).map(f64::from) {
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
        let (before, scale) = (numerators[1] / denominators[1], 1.0 / denominators[1]);
        numerators = step(step(numerators, odd), even).map(|each| each * scale);
        denominators = step(step(denominators, odd), even).map(|each| each * scale);
        let change = (numerators[1] / denominators[1] / before - 1.0).abs();
        if change < 1e-14 || change.is_nan() {
            break;
        }
    }
    numerators[1] / denominators[1]
}
