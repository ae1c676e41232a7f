//! Large allocations. Where a plain `Vec` would end the process, these return an error.

use memmap2::MmapMut;
use rayon::prelude::*;

use crate::lanes::Lanes;
use crate::{Error, Result};

/// An empty vector that can take `length` items.
pub fn room_for<T>(length: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    match items.try_reserve_exact(length) {
        Ok(()) => Ok(items),
        Err(_) => Err(Error::Memory(length.saturating_mul(size_of::<T>()))),
    }
}

pub fn filled<T: Clone>(value: T, length: usize) -> Result<Vec<T>> {
    let mut items = room_for(length)?;
    items.resize(length, value);
    Ok(items)
}

/// Zeroed lanes straight from the system, on huge pages where it has them: faulting in
/// ordinary pages would cost a tenth of a study's time.
pub(crate) struct Slab {
    memory: MmapMut,
    needed: usize,
}

impl Slab {
    pub fn new(length: usize) -> Result<Self> {
        const HUGE_PAGE: usize = 2 << 20;
        let needed = length * size_of::<Lanes>();
        // Only whole huge pages are granted, and one is quicker than a hundred small ones.
        let bytes = if needed > HUGE_PAGE / 8 {
            needed.next_multiple_of(HUGE_PAGE)
        } else {
            needed
        };
        let mut memory = MmapMut::map_anon(bytes).map_err(|_| Error::Memory(bytes))?;
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        // Threads that came to the same pages in the same order would each wait for every one.
        let pages = memory[..needed].par_chunks_mut(HUGE_PAGE);
        pages.for_each(|page| page.iter_mut().step_by(4096).for_each(|byte| *byte = 0));
        Ok(Self { memory, needed })
    }

    pub fn lanes(&mut self) -> &mut [Lanes] {
        bytemuck::cast_slice_mut(&mut self.memory[..self.needed])
    }
}
