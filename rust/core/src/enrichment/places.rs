//! A set of places in the ranking. A bit for each takes the place of a sort.

pub(super) struct Places(Vec<u64>);

impl Places {
    pub fn new(genes: usize) -> Self {
        Self(vec![0; genes.div_ceil(64)])
    }

    pub fn holds(&self, place: usize) -> bool {
        self.0[place / 64] >> (place % 64) & 1 == 1
    }

    pub fn flip(&mut self, place: usize) {
        self.0[place / 64] ^= 1 << (place % 64);
    }

    /// Takes them all out, in ascending order.
    pub fn drain(&mut self, mut take: impl FnMut(usize)) {
        for (words, first) in self.0.chunks_mut(64).zip((0..).step_by(64 * 64)) {
            // Bit by bit within a word, and without a branch for each empty word.
            let mut full =
                (words.iter().rev()).fold(0u64, |full, &word| full << 1 | u64::from(word != 0));
            while full != 0 {
                let at = full.trailing_zeros() as usize;
                let word = &mut words[at];
                take(first + 64 * at + word.trailing_zeros() as usize);
                *word &= *word - 1;
                full &= full - u64::from(*word == 0);
            }
        }
    }
}
