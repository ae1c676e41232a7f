//! Which vector instructions the kernels use: AVX-512, AVX2, NEON, or none.
//!
//! A hot function is compiled for each by `#[pulp::with_simd(name = arch())]`, and whatever it
//! calls must be inlined into it. No kernel fuses a multiplication with an addition, or lets the
//! vectors' width decide the order of a sum, so every path gives the same bytes.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pulp::Arch;

/// The paths that this processor has, widest first.
pub static PATHS: LazyLock<Vec<Arch>> = LazyLock::new(|| {
    let mut paths = vec![Arch::new()];
    #[cfg(target_arch = "x86_64")]
    paths.extend(pulp::x86::V3::try_new().map(Arch::V3));
    paths.push(Arch::Scalar);
    paths.dedup_by_key(|path| std::mem::discriminant(path));
    paths
});

static CHOSEN: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn arch() -> Arch {
    PATHS[CHOSEN.load(Relaxed)]
}

/// Sends the whole process down one of `PATHS`, so that they can be compared.
pub fn choose(path: usize) {
    CHOSEN.store(path, Relaxed);
}
